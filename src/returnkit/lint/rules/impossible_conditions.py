"""Conditions on values that the field can never hold, which are most often slips of the pen."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from returnkit.lint.context import Place, Places, outcomes, possible_values, reachable, refusal, single
from returnkit.lint.findings import Finding, finding
from returnkit.schema import json_types
from returnkit.schema.keywords import is_number
from returnkit.schema.node import Node
from returnkit.text import field_name, listing, near_miss, quote

_PARTS = ("properties", "items", "contains", "allOf", "anyOf", "oneOf")
_OPPOSITE_BOUNDS = (
    *product(("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
)
_CORRECT_IT = "correct the condition, or let the field hold such a value"


def impossible_conditions(node: Node, places: Places) -> Iterator[Finding]:
    if (condition := single(node, "if")) is None:
        return
    tested = set(reachable([condition], _PARTS, places.schema))
    for part in reachable([condition], (*_PARTS, "not"), places.schema):
        if part.file is node.file:
            # Under `not`, a type or range that cannot occur is mere caution, but such a value is a slip.
            yield from _impossible_values(part, places)
            if part in tested:
                yield from _impossible_range(part, places)
    for part in reachable(outcomes(node), ("properties", "allOf")):
        # An outcome may list more values than can occur, as long as one of them can.
        faults = list(_impossible_values(part, places))
        if len(faults) == len(part.listed_values or ()):
            yield from faults
        yield from _impossible_range(part, places)


def _impossible_values(node: Node, places: Places) -> Iterator[Finding]:
    if not (values := node.listed_values):
        return
    field = places.apart_from(node)
    for index, value in enumerate(values):
        if reason := refusal(value, field.facts, places):
            fault = f"{_name(node, places)} can never be {quote(value)}: {reason}"
            steps: tuple[str | int, ...] = ("const",) if "const" in node.keywords else ("enum", index)
            yield finding(node, "impossible-condition", fault, _mend(node, value, field, places), *steps)


def _mend(node: Node, value: Any, field: Place, places: Places) -> str:
    if not field.types and places.keyword_holding(node) == "properties":
        parent, _ = places.parents[node]
        meant = near_miss(str(node.steps[-1]), places.field_names(places.at(parent)))
        return f"did you mean the field {quote(meant)}?" if meant else _CORRECT_IT
    words = [word for word in possible_values(field.facts, places) or () if isinstance(word, str)]
    if isinstance(value, str) and (meant := near_miss(value, words)):
        return f"did you mean {quote(meant)}?"
    for retyped in _retyped(value):
        if not refusal(retyped, field.facts, places):
            return f"did you mean {quote(retyped)}?"
    return _CORRECT_IT


def _retyped(value: Any) -> list[Any]:
    """The value with its quotes added or taken away."""
    if not isinstance(value, str):
        return [] if isinstance(value, dict | list) else [quote(value)]
    if value.isascii() and value.isdigit() and len(value) < 16:
        return [int(value)]
    return [literal for literal in (True, False, None) if quote(literal) == value]


def _impossible_range(node: Node, places: Places) -> Iterator[Finding]:
    """For a subschema that lists no values, but limits their type or size."""
    if node.listed_values or not any(key == "type" or key in json_types.APPLIES_TO for key in node.keywords):
        return
    field = places.apart_from(node)
    stated = json_types.declared(node.keywords)
    name = _name(node, places)
    if stated and field.types and not stated & field.types:
        fault = f"{name} can never be {json_types.in_words(stated)}: it is {json_types.in_words(field.types)}"
        yield finding(node, "impossible-condition", fault, _CORRECT_IT, "type")
    elif (values := possible_values(field.facts, places)) and all(refusal(v, [node], places) for v in values):
        fault = f"{name} can never meet this condition: it allows {listing(values)}"
        yield finding(node, "impossible-condition", fault, _CORRECT_IT)
    elif clash := next(_clashing_bounds(node, field), None):
        own, opposite, limit = clash
        fault = f"{name} can never meet {own} {quote(node.value[own])}: its {opposite} is {quote(limit)}"
        yield finding(node, "impossible-condition", fault, _CORRECT_IT, own)


def _clashing_bounds(node: Node, field: Place) -> Iterator[tuple[str, str, Any]]:
    """Each bound of `node` that leaves no room, with the field's opposite bound and its value."""
    types = field.types & (json_types.declared(node.keywords) or json_types.ANY)
    for lower, upper in _OPPOSITE_BOUNDS:
        if not types <= json_types.APPLIES_TO[lower]:
            continue  # a value of another type passes any bound
        is_exclusive = "exclusive" in lower + upper
        for fact in field.facts:
            if _leave_no_room(node.keywords.get(lower), fact.keywords.get(upper), is_exclusive):
                yield lower, upper, fact.value[upper]
            if _leave_no_room(fact.keywords.get(lower), node.keywords.get(upper), is_exclusive):
                yield upper, lower, fact.value[lower]


def _leave_no_room(least: Any, most: Any, is_exclusive: bool) -> bool:
    are_numbers = is_number(least) and is_number(most)
    return are_numbers and bool(least >= most if is_exclusive else least > most)


def _name(node: Node, places: Places) -> str:
    path = places.path(node)
    return field_name(path) if path else "this value"
