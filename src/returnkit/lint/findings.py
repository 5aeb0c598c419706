"""What a lint rule reports."""

from typing import NamedTuple

from returnkit.problems import Problem
from returnkit.schema.node import Node


class Finding(NamedTuple):
    problem: Problem
    """The linter sets its level, from the rule's row in the table."""
    node: Node
    """The subschema to fix."""
    field: str | None = None
    """The required field, where the fix is a stub for it."""


def finding(
    node: Node, code: str, message: str, advice: str, *steps: str | int, at_key: bool = False
) -> Finding:
    """What is wrong with `node`, or at `steps` below it, and how to fix that."""
    return Finding(node.problem(code, f"{message}\n{advice}", *steps, at_key=at_key), node)


def problem_key(problem: Problem) -> tuple[str, str, str | None]:
    """Identifies a problem whatever its wording and line number."""
    return problem.code, problem.file, problem.pointer
