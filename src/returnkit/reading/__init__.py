"""Reads bytes into a document that knows the position of each of its values."""
