"""A condition on a value that the field can never hold, which is usually a typo."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from returnkit.lint.context import Context, Contexts, outcomes
from returnkit.lint.findings import Finding, finding
from returnkit.lint.rejections import accepted_choices, rejection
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


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    if (condition := node.rule_child("if")) is None:
        return
    tested = set(contexts.schema.reachable([condition], _PARTS))
    for part in contexts.schema.reachable([condition], (*_PARTS, "not")):
        if part.file is node.file:
            # Under `not`, a type or range that cannot occur is only caution, but such a value is a mistake.
            yield from _impossible_values(part, contexts)
            if part in tested:
                yield from _impossible_range(part, contexts)
    for part in contexts.schema.reachable(outcomes(node), ("properties", "allOf"), references=False):
        # An outcome may list more values than can occur, as long as one of them can.
        found = list(_impossible_values(part, contexts))
        if len(found) == len(part.listed_values or ()):
            yield from found
        yield from _impossible_range(part, contexts)


def _impossible_values(node: Node, contexts: Contexts) -> Iterator[Finding]:
    if not (values := node.listed_values):
        return
    field = contexts.apart_from(node)
    for index, value in enumerate(values):
        if reason := rejection(value, field.nodes, contexts.schema):
            message = f"{_name(node, contexts)} can never be {quote(value)}: {reason}"
            steps: tuple[str | int, ...] = ("const",) if "const" in node.keywords else ("enum", index)
            yield finding(
                node, "impossible-condition", message, _advice(node, value, field, contexts), *steps
            )


def _advice(node: Node, value: Any, field: Context, contexts: Contexts) -> str:
    if not field.types and contexts.keyword_holding(node) == "properties":
        parent, _ = contexts.parents[node]
        meant = near_miss(str(node.steps[-1]), contexts.at(parent).field_names)
        return f"did you mean the field {quote(meant)}?" if meant else _CORRECT_IT
    words = [word for word in accepted_choices(field.nodes, contexts.schema) if isinstance(word, str)]
    if isinstance(value, str) and (meant := near_miss(value, words)):
        return f"did you mean {quote(meant)}?"
    for retyped in _retyped(value):
        if not rejection(retyped, field.nodes, contexts.schema):
            return f"did you mean {quote(retyped)}?"
    return _CORRECT_IT


def _retyped(value: Any) -> list[Any]:
    """The value with its quotes added or taken away."""
    if not isinstance(value, str):
        return [] if isinstance(value, dict | list) else [quote(value)]
    if value.isascii() and value.isdigit() and len(value) < 16:
        return [int(value)]
    return [literal for literal in (True, False, None) if quote(literal) == value]


def _impossible_range(node: Node, contexts: Contexts) -> Iterator[Finding]:
    """Check a subschema that lists no values, but limits their type or size."""
    if node.listed_values or not any(key == "type" or key in json_types.APPLIES_TO for key in node.keywords):
        return
    field = contexts.apart_from(node)
    stated = json_types.declared(node.keywords)
    name = _name(node, contexts)
    values = accepted_choices(field.nodes, contexts.schema)
    if stated and field.types and not stated & field.types:
        message = (
            f"{name} can never be {json_types.in_words(stated)}: it is {json_types.in_words(field.types)}"
        )
        yield finding(node, "impossible-condition", message, _CORRECT_IT, "type")
    elif values and all(rejection(value, [node], contexts.schema) for value in values):
        message = f"{name} can never meet this condition: it allows {listing(values)}"
        yield finding(node, "impossible-condition", message, _CORRECT_IT)
    elif clash := next(_clashing_bounds(node, field), None):
        own, opposite, limit = clash
        message = f"{name} can never meet {own} {quote(node.value[own])}: its {opposite} is {quote(limit)}"
        yield finding(node, "impossible-condition", message, _CORRECT_IT, own)


def _clashing_bounds(node: Node, field: Context) -> Iterator[tuple[str, str, Any]]:
    """Each bound of `node` that leaves no room, with the field's opposite bound and its value."""
    types = field.types & (json_types.declared(node.keywords) or json_types.ANY)
    for lower, upper in _OPPOSITE_BOUNDS:
        if not types <= json_types.APPLIES_TO[lower]:
            continue  # a value of another type passes any bound
        is_exclusive = "exclusive" in lower + upper
        for other in field.nodes:
            if _leave_no_room(node.keywords.get(lower), other.rules.get(upper), is_exclusive):
                yield lower, upper, other.rules[upper]
            if _leave_no_room(other.rules.get(lower), node.keywords.get(upper), is_exclusive):
                yield upper, lower, other.rules[lower]


def _leave_no_room(least: Any, most: Any, is_exclusive: bool) -> bool:
    are_numbers = is_number(least) and is_number(most)
    return are_numbers and bool(least >= most if is_exclusive else least > most)


def _name(node: Node, contexts: Contexts) -> str:
    path = contexts.path(node)
    return field_name(path) if path else "this value"
