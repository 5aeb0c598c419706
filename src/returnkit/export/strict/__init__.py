"""Strict forms: a schema rewritten for a provider's structured output, and answers decoded from it."""
