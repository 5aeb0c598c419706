"""YAML 1.2 as JSON values, with the position of each."""
