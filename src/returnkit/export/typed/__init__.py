"""Typed results: a schema's cases as Python classes or TypeScript types."""
