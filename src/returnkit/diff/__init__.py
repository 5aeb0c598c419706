"""What changed between two versions of a schema or a registry, and which bump that needs."""
