"""Collects an answer from a person, one question at a time, without showing them the schema."""
