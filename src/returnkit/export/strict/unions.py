"""How a union of objects and lists is laid out: each under a key of its own, with or without their shared fields."""

import re
from typing import TypeGuard

from returnkit.export.strict import layout
from returnkit.export.strict.layout import Field, LayoutSlot, Object, Part, Wrapper
from returnkit.schema.cases import ValueCase
from returnkit.text import unused_name

_LONGEST_KEY = 60


def wrapped(labelled: dict[Part, str], *, is_factored: bool) -> list[Part]:
    """The options of a union, given each part's label."""
    taken: set[str] = set()
    keys = [unused_name(_as_key(label), taken) for label in labelled.values()]
    objects = [part for part in labelled if _is_closed(part)]
    if is_factored and len(objects) == len(labelled) and (factored := _factored(objects, keys)):
        return [factored]
    return [Wrapper(key, LayoutSlot([part])) for key, part in zip(keys, labelled, strict=True)]


def needs_wrappers(cases: list[ValueCase]) -> bool:
    """Whether each object and list of a union goes under a key of its own.

    The key tells the decoder which case was written, and OpenAI has refused branches that begin with the same one.
    """
    return sum(len(case.values or [None]) for case in cases) > 1


def _as_key(label: str) -> str:
    return re.sub(r"[^\w.-]+", "-", label).strip("-")[:_LONGEST_KEY] or layout.CASE


def _factored(objects: list[Object], keys: list[str]) -> Object | None:
    """One object with the fields that all of these share, and a union of what is left of each.

    A field that holds a slightly different object in each, as an envelope does, is divided in the same way.
    """
    shared, rests = _divided(objects)
    for name in list(rests[0].fields):
        if inner := _inner_objects([rest.fields.get(name) for rest in rests]):
            common, own = _divided(inner)
            if any(field.absence != "never" for field in common.fields.values()):
                shared.fields[name] = Field(
                    LayoutSlot([common], rests[0].fields[name].slot.notes), is_half=True
                )
                for rest, half in zip(rests, own, strict=True):
                    rest.fields[name] = Field(LayoutSlot([half]), is_half=True)
    if not shared.fields or len(objects) < 2:
        return None
    options: list[Part] = [Wrapper(key, LayoutSlot([rest])) for key, rest in zip(keys, rests, strict=True)]
    case_key = unused_name(layout.CASE, {name.casefold() for one in objects for name in one.fields})
    fields: dict[str, Field] = {}
    for name in objects[0].fields:
        if name in shared.fields:
            fields[name] = shared.fields[name]
        if name in rests[0].fields:
            fields.setdefault(case_key, Field(LayoutSlot(options), is_spread=True))
    fields.setdefault(case_key, Field(LayoutSlot(options), is_spread=True))
    return Object(fields, notes=shared.notes)


def _divided(objects: list[Object]) -> tuple[Object, list[Object]]:
    """The fields and notes that all of these objects share, and what is left of each."""
    first = objects[0]
    fields = {
        name: field
        for name, field in first.fields.items()
        if all(name in other.fields and _is_same(field, other.fields[name]) for other in objects)
    }
    notes = [note for note in first.notes if all(note in other.notes for other in objects)]
    rests = [
        Object(
            {name: field for name, field in one.fields.items() if name not in fields},
            notes=[note for note in one.notes if note not in notes],
        )
        for one in objects
    ]
    return Object(fields, notes=notes), rests


def _inner_objects(fields: list[Field | None]) -> list[Object]:
    """The object that each field holds. Empty unless all are required, described alike, and hold only that."""
    slots = [field.slot for field in fields if field and field.absence == "never" and not field.is_spread]
    objects = [
        only
        for slot in slots
        if len(slot.options) == 1 and _is_closed(only := slot.options[0]) and slot.notes == slots[0].notes
    ]
    is_plain = not any(field.is_spread for one in objects for field in one.fields.values())
    return objects if is_plain and len(objects) == len(fields) else []


def _is_closed(part: Part) -> TypeGuard[Object]:
    return isinstance(part, Object) and not (part.rest or part.is_entries)


def _is_same(one: Field, other: Field) -> bool:
    return (one.absence, one.slot.options, one.slot.notes) == (
        other.absence,
        other.slot.options,
        other.slot.notes,
    )
