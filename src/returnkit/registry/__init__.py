"""The map, the schema files that it lists, and the references between them."""
