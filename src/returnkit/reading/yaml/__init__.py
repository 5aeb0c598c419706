"""Reads YAML 1.2 into JSON values, with the position of each."""
