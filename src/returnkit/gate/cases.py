"""`<name>-cases.yaml`: small edits of a schema's fixtures, each with what is expected of it."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from returnkit.gate.expectations import Expectation
from returnkit.phrases import did_you_mean, listing, quote
from returnkit.pointers import Steps, follow_pointer
from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.reading.shapes import first_content
from returnkit.reasoning.edits import ABSENT, get, put

VALID = "valid"

_KEYS = ("base", "set", "remove", "expect")


class Case(NamedTuple):
    name: str
    value: Any
    expectations: list[Expectation]
    """Empty for a valid case."""


class _MalformedCaseError(Exception):
    def __init__(self, message: str, *steps: str | int, at_key: bool = False) -> None:
        super().__init__(message)
        self.steps = steps
        self.at_key = at_key


def has_no_cases(text: str) -> bool:
    return first_content(text) == len(text)


def base_names(paths: list[str]) -> dict[str, str]:
    """The path of each fixture by its file name, and by that without its extension where this is clear."""
    names = {os.path.basename(path): path for path in paths}
    stems = [os.path.splitext(name)[0] for name in names]
    return {
        stem: path for stem, path in zip(stems, names.values(), strict=True) if stems.count(stem) == 1
    } | names


def read_cases(document: Document, bases: Mapping[str, Any]) -> Iterator[Case | Problem]:
    """`bases` holds each fixture's value by its names."""
    if not isinstance(document.value, dict):
        yield document.problem(
            "malformed-case", "a file of cases is a mapping from each case's name to the case"
        )
        return
    for name, fields in document.value.items():
        try:
            yield _case(document, name, fields, bases)
        except _MalformedCaseError as error:
            message = f"the case {quote(name)} {error}"
            yield document.problem(
                "malformed-case", message, (name, *error.steps), at_key=error.at_key or not error.steps
            )


def _case(document: Document, name: str, fields: Any, bases: Mapping[str, Any]) -> Case:
    if not isinstance(fields, dict):
        raise _MalformedCaseError(
            "must be a mapping such as {base: probe-valid, set: {/pass: 0}, expect: /pass minimum}"
        )
    for key in fields.keys() - _KEYS:
        advice = did_you_mean(key, _KEYS) or f"\na case has {listing(_KEYS)}"
        raise _MalformedCaseError(f"has the unknown key {quote(key)}{advice}", key, at_key=True)
    for key in ("base", "expect"):
        if key not in fields:
            raise _MalformedCaseError(f"has no {key}")
    base = fields["base"]
    if not isinstance(base, str) or base not in bases:
        advice = did_you_mean(str(base), bases)
        raise _MalformedCaseError(
            f"starts from {quote(base)}, which is no readable fixture of this schema{advice}", "base"
        )
    source, value = document.block, _edited(bases[base], fields)
    expectations = [
        Expectation(
            " ".join(text.split()),
            source.source,
            *map(source.source_offset, document.spans((name, *steps))[1]),
        )
        for steps, text in _texts(fields, "expect")
    ]
    if not expectations:
        raise _MalformedCaseError(f"expects nothing; write {VALID}, or the reasons for failing", "expect")
    return Case(name, value, [] if fields["expect"] in (VALID, [VALID]) else expectations)


def _edited(value: Any, fields: dict[str, Any]) -> Any:
    for steps, pointer in _texts(fields, "remove"):
        place = follow_pointer(value, pointer) if pointer.startswith("/") else None
        if not place:
            raise _MalformedCaseError(f"removes {quote(pointer)}, which is no pointer into its base", *steps)
        value = put(value, place, ABSENT)
    if not isinstance(fields.get("set", {}), dict):
        raise _MalformedCaseError("must set a mapping from pointers to values, such as {/pass: 0}", "set")
    for pointer, new in fields.get("set", {}).items():
        if (place := _place_to_set(value, pointer)) is None:
            raise _MalformedCaseError(
                f"sets {quote(pointer)}, which is no pointer to a place in its base",
                "set",
                pointer,
                at_key=True,
            )
        value = put(value, place, new)
    return value


def _place_to_set(value: Any, pointer: str) -> Steps | None:
    if pointer == "/":
        return ()
    parent, slash, last = pointer.rpartition("/")
    steps = follow_pointer(value, parent) if pointer.startswith("/") else None
    holder = ABSENT if steps is None or not slash else get(value, steps)
    if steps is not None and isinstance(holder, dict):
        return (*steps, last.replace("~1", "/").replace("~0", "~"))
    if steps is not None and isinstance(holder, list):
        return (*steps, len(holder)) if last in ("-", str(len(holder))) else follow_pointer(value, pointer)
    return None


def _texts(fields: dict[str, Any], key: str) -> list[tuple[Steps, str]]:
    """One text, or a list of them, each with its place."""
    given = fields.get(key, [])
    texts: list[tuple[Steps, Any]] = (
        [((key, index), text) for index, text in enumerate(given)]
        if isinstance(given, list)
        else [((key,), given)]
    )
    for steps, text in texts:
        if not isinstance(text, str):
            raise _MalformedCaseError(
                f"has {quote(text)} where {key} needs a text, or a list of texts", *steps
            )
    return texts
