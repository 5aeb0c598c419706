"""Checks the map against `registry.schema.json`, and words each error from that schema's titles."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.text import did_you_mean, field_name, listing, near_miss, quote
from returnkit.values import Steps, put, value_at

SCHEMA_PATH = os.path.join(os.path.dirname(__file__), "registry.schema.json")


def check_shape(document: Document) -> tuple[Any, list[Problem]]:
    """Return the map with None in place of each invalid value, and the problems."""
    # JSON Schema counts 1.0 as an integer and the map does not, so every float is checked as a fraction.
    instance = json.loads(json.dumps(document.value), parse_float=lambda _: 0.5)
    value = document.value
    problems: list[Problem] = []
    for error in _validator().iter_errors(instance):
        path, kind = tuple(error.instance_path), error.kind.name
        rule = _subschema_of(error)
        if kind == "required":
            problems += _missing_key(document, path, error.kind.as_dict()["property"], rule)
        elif kind == "additionalProperties":
            problems += (
                _unknown_key(document, path, key, rule) for key in error.kind.as_dict()["unexpected"]
            )
        elif kind == "propertyNames":
            key = error.kind.as_dict()["error"].instance
            problems.append(
                document.problem("map", f"{quote(key)} {rule['title']}", (*path, key), at_key=True)
            )
        else:
            problems.append(_invalid_value(document, path, rule))
            value = put(value, path, None)
    return value, problems


@cache
def _schema() -> Any:
    with open(SCHEMA_PATH, "rb") as stream:
        return json.load(stream)


@cache
def _validator() -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(_schema(), offline=True)


def _subschema_of(error: jsonschema_rs.ValidationError) -> dict[str, Any]:
    """The subschema whose keyword failed, with the title of any `$ref` that led straight to it."""
    rule = _schema()
    for step in error.evaluation_path[:-1]:
        rule = (
            _schema()["$defs"][rule["$ref"].removeprefix("#/$defs/")] | rule if step == "$ref" else rule[step]
        )
    return dict(rule)


def _missing_key(document: Document, path: Steps, key: str, rule: dict[str, Any]) -> Iterator[Problem]:
    """Yields nothing if the key is there but misspelt, which is reported as an unknown key."""
    known = rule["properties"]
    unknown = (given for given in value_at(document.value, path) if given not in known)
    if all(near_miss(given, known) != key for given in unknown):
        yield document.problem("map", f"{field_name((*path, key))} is missing", path, at_key=True)


def _unknown_key(document: Document, path: Steps, key: str, rule: dict[str, Any]) -> Problem:
    known = list(rule["properties"])
    hint = did_you_mean(key, known) or f"\nthe keys here are {listing(known)}"
    message = f"{field_name((*path, key))} is not a key of the map{hint}"
    return document.problem("map", message, (*path, key), at_key=True)


def _invalid_value(document: Document, path: Steps, rule: dict[str, Any]) -> Problem:
    value = value_at(document.value, path)
    shown = "empty" if value is None else quote(value)
    return document.problem("map", f"{field_name(path)} is {shown}; it must be {_expected(rule)}", path)


def _expected(rule: dict[str, Any]) -> str:
    if "required" in rule:
        return f"a mapping with {listing(rule['required'])}"
    if "additionalProperties" in rule:
        return "a mapping"
    return "a list, such as [a, b] or []" if "items" in rule else str(rule["title"])
