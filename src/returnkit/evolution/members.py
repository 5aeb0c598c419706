"""From a value to its fields and items, and back: what clauses say of a member, and a value that has one."""

from collections.abc import Callable
from functools import partial

from returnkit.evolution.doubts import Known
from returnkit.evolution.terms import ANYTHING, Term, with_field
from returnkit.validation import patterns


def applying(clause: Term, name: str) -> list[Term]:
    """What one clause says about the field `name`."""
    if clause.kind == "properties":
        return [term for key, term in clause.get("properties").items() if key == name]
    if clause.kind not in ("patternProperties", "additionalProperties"):
        return []
    matching = [term for key, term in clause.get("patternProperties").items() if patterns.matches(key, name)]
    if clause.kind == "patternProperties":
        return matching
    return [] if matching or name in clause.get("properties") else [clause.get("additionalProperties")]


def of_field(known: Known, name: str) -> list[Term]:
    return [term for clause in known for term in applying(clause, name)]


def of_item(known: Known, index: int) -> list[Term]:
    own = [
        c.get("prefixItems")[-1]
        for c in known
        if c.kind == "prefixItems" and len(c.get("prefixItems")) == index + 1
    ]
    return own + [c.get("items") for c in known if c.kind == "items" and index >= len(c.get("prefixItems"))]


def as_field(name: str) -> Callable[[Term], Term]:
    return partial(with_field, name)


def position(index: int, prefix_length: int) -> str | None:
    """An item's place in words, if the list is a tuple."""
    if not prefix_length:
        return None
    return f"at index {index}" if index < prefix_length else f"from index {index} on"


def as_item(index: int) -> Callable[[Term], Term]:
    return lambda lead: Term(
        {"type": "array", "minItems": index + 1, "prefixItems": [*[ANYTHING] * index, lead]}
    )
