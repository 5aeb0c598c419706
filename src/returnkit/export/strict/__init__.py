"""Strict forms: a schema rewritten for a provider's structured output, and answers decoded from it.

Start with `form`. It has `builder` make a `layout` for one of the `dialects`, and retries with a smaller plan until
the layout is within the `limits`. `render` writes a layout as a schema, and `decoding` reads an answer by it.
The builder's helpers are `keywords`, `patterns`, `unions`, and `losses`, which words the rules that it drops.
"""
