"""Validating a document against a schema, and explaining each failure as a problem."""
