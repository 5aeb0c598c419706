"""Tagged unions: those whose branches each pin one required field to a value of their own."""

from collections.abc import Sequence
from typing import Any

from returnkit.diff.terms import Term, clauses_of, rules_of, with_field
from returnkit.schema.view import find_tag
from returnkit.values import ABSENT, canonical


def tag_of(branches: Sequence[Term]) -> str | None:
    return find_tag(list(map(pinned, branches)))


def picked_branch(branches: Sequence[Term], value: Term) -> tuple[Term, Term] | None:
    """The branch whose tag `value` is sure to have, and the condition that says so."""
    if (tag := tag_of(branches)) is None:
        return None
    own = canonical(pinned(value).get(tag, ABSENT))
    for branch in branches:
        if canonical(pinned(branch)[tag]) == own:
            return branch, has_tag(tag, pinned(branch)[tag])
    return None


def has_tag(tag: str, value: Any) -> Term:
    return with_field(tag, Term({"enum": [value]}))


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
