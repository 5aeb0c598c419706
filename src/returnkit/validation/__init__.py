"""A document meets a schema, and what is wrong becomes problems."""
