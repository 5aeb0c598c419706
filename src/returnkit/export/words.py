"""Single keywords in plain words. Unlike an error message, a brief must give every value in full."""

from collections.abc import Sequence
from typing import Any

from returnkit.schema.keywords import ASSERTIONS
from returnkit.text import field_name, in_full, printable, series
from returnkit.wording.old import requirement


def demand(keyword: str, value: Any) -> str | None:
    """What an assertion asks of a value, as it follows "must". None for any other keyword."""
    if keyword == "const" or (keyword == "enum" and len(value) == 1):
        return "be " + in_full(value if keyword == "const" else value[0])
    if keyword == "enum":
        return "be one of " + ", ".join(map(in_full, value)) if value else "be absent"
    if keyword == "pattern":
        return f"match /{printable(value)}/"
    if keyword == "uniqueItems":
        return "have no repeated items" if value else None
    return requirement(keyword, value) if keyword in ASSERTIONS else None


def member(parent: str, step: str | int) -> str:
    """The name of a field or an item. The document's own name is empty."""
    name = field_name((step,))
    return parent + name if not parent or name.startswith("[") else f"{parent}.{name}"


def other_members(parent: str, pattern: str | None = None) -> str:
    """The name of the fields that match a pattern, or else of all that are not declared."""
    name = "*" if pattern is None else f"/{printable(pattern)}/"
    return f"{parent}.{name}" if parent else name


def later_items(parent: str, start: int) -> str:
    """The name of a list's items, from the index `start` on."""
    return f"{parent}[{start}:]" if start else f"{parent}[]"


def all_of(phrases: Sequence[str]) -> str:
    """Several phrases as one, fit to stand among alternatives."""
    return phrases[0] if len(set(phrases)) == 1 else f"({series(phrases)})"
