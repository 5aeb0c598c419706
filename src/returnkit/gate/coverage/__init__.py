"""Mutation testing for schemas: which rules the fixtures test, and generated cases for the other rules.

Start with `run`, which has the whole workflow.

- Measuring: `mutations` lists the rules, `mutant` is a schema with one rule weakened, `samples` checks whether any
  fixture then fails, and `measure` counts the results.
- A rule that changes no verdict is not counted. `redundancy` has quick proofs of that, and `proof` slower ones.
- Writing: `search` finds a case for each untested rule, `case_file` saves it, and `first_fixture` creates the valid
  fixtures that cases start from.
- Pruning: `origin` records what was generated, and `stale` finds what of that now fails.
"""
