"""Answers in a shape, from an agent or a person."""
