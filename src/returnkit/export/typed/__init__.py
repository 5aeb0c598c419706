"""Typed results: a schema's cases as Python classes or TypeScript types.

Start with `model`, which works out the types. `python` and `typescript` print them.
"""
