"""The model of a schema: its files, subschemas and references, and a view of what applies to a value."""
