"""How a union of objects and lists is laid out: each under a key of its own, with or without their shared fields."""

import re

from returnkit.export.strict import layout
from returnkit.export.strict.layout import Field, Object, Part, Slot, Wrapper
from returnkit.schema.cases import Case
from returnkit.text import unused_name

_LONGEST_KEY = 60


def wrapped(labelled: dict[Part, str], *, is_factored: bool) -> list[Part]:
    """The options of a union, given each part's label."""
    taken: set[str] = set()
    keys = [unused_name(_as_key(label), taken) for label in labelled.values()]
    objects = [part for part in labelled if isinstance(part, Object) and not (part.rest or part.is_entries)]
    if is_factored and len(objects) == len(labelled) and (factored := _factored(objects, keys)):
        return [factored]
    return [Wrapper(key, Slot([part])) for key, part in zip(keys, labelled, strict=True)]


def needs_wrappers(cases: list[Case]) -> bool:
    """Whether each object and list of a union goes under a key of its own.

    The key tells the decoder which case was written, and OpenAI has refused branches that begin with the same one.
    """
    return sum(len(case.values or [None]) for case in cases) > 1


def _as_key(label: str) -> str:
    return re.sub(r"[^\w.-]+", "-", label).strip("-")[:_LONGEST_KEY] or layout.CASE


def _factored(objects: list[Object], keys: list[str]) -> Object | None:
    """One object with the fields that all of these share, and a union of what is left of each."""
    first = objects[0]
    shared = {
        name
        for name, field in first.fields.items()
        if all(name in other.fields and _is_same(field, other.fields[name]) for other in objects)
    }
    rests = [{name: field for name, field in one.fields.items() if name not in shared} for one in objects]
    if not shared or len(objects) < 2:
        return None
    notes = [note for note in first.notes if all(note in other.notes for other in objects)]
    options: list[Part] = [
        Wrapper(key, Slot([Object(rest, notes=[note for note in one.notes if note not in notes])]))
        for key, rest, one in zip(keys, rests, objects, strict=True)
    ]
    case_key = unused_name(layout.CASE, {name.casefold() for one in objects for name in one.fields})
    fields: dict[str, Field] = {}
    for name, field in first.fields.items():
        if name in shared:
            fields[name] = field
        else:
            fields.setdefault(case_key, Field(Slot(options), is_spread=True))
    fields.setdefault(case_key, Field(Slot(options), is_spread=True))
    return Object(fields, notes=notes)


def _is_same(one: Field, other: Field) -> bool:
    return (one.absence, one.slot.options, one.slot.notes) == (
        other.absence,
        other.slot.options,
        other.slot.notes,
    )
