"""Generates documents: ones that a schema accepts, and ones that only one of two versions accepts.

Start with `builder`, which builds, repairs and varies a value. Three searches use it:

- `search` finds a small valid document, and shrinks one.
- `believable` writes a realistic example, with strings and numbers from `sample_values`.
- `witnesses` edits a valid document to test one rule, along one of the `routes` to that rule.

`candidates` lists the values worth trying at one place. Its strings come from `texts`, which tries the quick
guesses of `strings` before the exact search of `automata`.
"""
