"""A document meets a schema, and what is wrong becomes problems."""

from returnkit.validation.loading import load_validator

load_validator()
