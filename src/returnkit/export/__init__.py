"""Schemas in the forms that their consumers need."""
