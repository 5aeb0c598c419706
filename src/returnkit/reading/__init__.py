"""Bytes become a document that knows where each of its values was written."""
