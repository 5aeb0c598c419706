"""Checks workflow scripts without running or importing them.

`awaiting` and `clock` look at the syntax alone. The rest follows what a script does with its results:

- `statements`, `patterns`, `calls`, `expressions` and `access` walk the code, with `symbols` in place of values.
- `flow` keeps the `conditions` that lead to each point.
- At each use of a result, `reads` asks `logic` whether it can fail there, and `logic` asks the schema's `outline`.
"""

from returnkit.workflow.check.run import check_scripts

__all__ = ["check_scripts"]
