"""The map, the schemas that it lists, and their fixtures."""
