"""Tagged unions: those whose branches each pin one required field to a value of their own."""

from collections.abc import Sequence
from typing import Any

from returnkit.evolution.terms import Term, clauses_of, rules_of
from returnkit.reasoning.edits import identity


def tag_of(branches: Sequence[Term]) -> str | None:
    if len(branches) < 2:
        return None
    pins = list(map(pinned, branches))
    for name in pins[0]:
        if len({identity(own[name]) for own in pins if name in own}) == len(pins):
            return name
    return None


def required_by(branch: Term) -> list[str]:
    return [name for part in branch.applied() for name in part.get("required")]


def describing(branch: Term, name: str) -> list[Term]:
    return [part.get("properties")[name] for part in branch.applied() if name in part.get("properties")]


def pinned(branch: Term) -> dict[str, Any]:
    """The required fields that a branch pins to one value."""
    pins = {}
    for name in required_by(branch):
        for values in rules_of(clauses_of(describing(branch, name)), "enum"):
            if len(values) == 1:
                pins[name] = values[0]
    return pins
