"""How each value is written in a form. The form's schema is generated from this, and answers are decoded by it.

Parts are shared, and in a recursive schema they form cycles.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from returnkit.schema.case_terms import Terms

RESULT, CASE, OTHER_FIELDS, KEY, VALUE, JSON = "result", "case", "other-fields", "key", "value", "json"
"""The names of the fields that a form adds."""


@dataclass(eq=False)
class Scalar:
    keywords: dict[str, Any]


@dataclass(eq=False)
class Text:
    """Any value, written as JSON inside a string."""


@dataclass(eq=False)
class LayoutSlot:
    """A place for a value, such as a field or a list's items."""

    options: list["Part"]
    """With several, the written value's JSON type picks one, or else its wrapper's key does."""
    notes: list[str] = field(default_factory=list)
    """The sentences of its description."""
    terms: Terms | None = None
    """What is true of the value. None for a place that the form adds."""

    @property
    def takes_null(self) -> bool:
        return any(is_null(option) for option in self.options)


@dataclass(eq=False)
class Field:
    slot: LayoutSlot
    absence: Literal["never", "omitted", "null"] = "never"
    """How it is written when the document lacks it."""
    is_spread: bool = False
    """Whether its value is an object whose fields belong to the parent."""
    is_half: bool = False
    """Whether its value is an object whose other fields are written elsewhere: see `unions`."""


@dataclass(eq=False)
class Object:
    fields: dict[str, Field] = field(default_factory=dict)
    rest: LayoutSlot | None = None
    """What its other fields hold. None if it is closed."""
    is_entries: bool = False
    """Whether it is written as a list of `KEY` and `VALUE` pairs. Then those are its `fields`."""
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Array:
    prefix: list[LayoutSlot] = field(default_factory=list)
    items: LayoutSlot | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Wrapper:
    """A value inside an object whose only field is `key`."""

    key: str
    slot: LayoutSlot


Part = Scalar | Text | Object | Array | Wrapper


def is_null(part: Part) -> bool:
    return isinstance(part, Scalar) and part.keywords["type"] == "null"


def written_type(part: Part) -> str:
    """The JSON type that a part has in an answer."""
    if isinstance(part, Scalar):
        return str(part.keywords["type"])
    if isinstance(part, Text):
        return "string"
    return "array" if isinstance(part, Array) or (isinstance(part, Object) and part.is_entries) else "object"


def slots_of(part: Part) -> Iterator[tuple[LayoutSlot, Field | None]]:
    """Each slot directly inside a part, with its field if it has one."""
    if isinstance(part, Wrapper):
        yield part.slot, None
    elif isinstance(part, Object):
        yield from ((member.slot, member) for member in part.fields.values())
        yield from [(part.rest, None)] if part.rest else []
    elif isinstance(part, Array):
        yield from ((slot, None) for slot in [*part.prefix, part.items] if slot)
