"""Rules and schemas in plain words."""
