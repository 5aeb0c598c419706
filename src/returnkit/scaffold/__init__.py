"""Starting a registry, adopting a folder of schemas, and adding a role."""
