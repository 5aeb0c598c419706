"""Names for places in the documents that a schema accepts, where one step may stand for many members."""

from collections.abc import Sequence

from returnkit.text import field_name, printable

ANY_ITEM, ANY_FIELD = "\0item", "\0field"
"""Steps that stand for every item of a list, and for every field that is not declared."""


def path_name(steps: Sequence[str | int]) -> str:
    """Such as `findings[].id` or `timings.*`."""
    name = ""
    for step in steps:
        name = member_name(name, step)
    return name or "the document"


def member_name(parent: str, step: str | int) -> str:
    """The name of a field or an item of `parent`, which is empty for the document itself."""
    return _joined(parent, "[]" if step == ANY_ITEM else "*" if step == ANY_FIELD else field_name((step,)))


def matching_fields_name(parent: str, pattern: str) -> str:
    return _joined(parent, f"/{printable(pattern)}/")


def later_items_name(parent: str, start: int) -> str:
    """The name of a list's items from the index `start` on."""
    return f"{parent}[{start}:]" if start else f"{parent}[]"


def _joined(parent: str, part: str) -> str:
    return parent + part if not parent or part.startswith("[") else f"{parent}.{part}"
