"""Whether a subschema certainly refuses a value. What cannot be told counts as not refused."""

import operator
from collections.abc import Iterable
from typing import Any

from returnkit.gate.lint import json_types, regexes
from returnkit.gate.lint.places import Places
from returnkit.phrases import listing, quote
from returnkit.registry.keywords import is_number, type_of
from returnkit.registry.schema_file import Node

_MOST_NESTED_CHOICES = 3
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "minLength": operator.ge,
    "maxLength": operator.le,
    "minItems": operator.ge,
    "maxItems": operator.le,
}


def refusal(
    value: Any, facts: Iterable[Node], places: Places, choices: int = _MOST_NESTED_CHOICES
) -> str | None:
    """Why one of `facts` refuses `value`, as a clause about the field."""
    for fact in facts:
        if reason := _own_refusal(value, fact):
            return reason
        for keyword in ("anyOf", "oneOf"):
            branches = [places.applied(branch) for branch in fact.under(keyword).values()]
            if choices and branches and all(refusal(value, parts, places, choices - 1) for parts in branches):
                if allowed := possible_values([fact], places):
                    return f"it allows {listing(allowed)}"
                return f"no branch of its {keyword} allows that"
    return None


def possible_values(facts: Iterable[Node], places: Places) -> list[Any] | None:
    """The values that `facts` leave, if they list them."""
    facts = list(facts)
    for fact in facts:
        if (values := fact.listed_values or _values_of_branches(fact, places)) is not None:
            others = [other for other in facts if other != fact]
            return [value for value in values if not any(_own_refusal(value, other) for other in others)]
    return None


def _values_of_branches(node: Node, places: Places) -> list[Any] | None:
    """None unless every branch lists its values."""
    values = []
    for branch in (node.under("oneOf") or node.under("anyOf")).values():
        listed = next(filter(None, (part.listed_values for part in places.applied(branch))), None)
        if listed is None:
            return None
        values += listed
    return values or None


def _own_refusal(value: Any, node: Node) -> str | None:
    if node.value is False:
        return "the field is not allowed"
    allowed = node.listed_values
    if allowed and not any(_is_same(value, other) for other in allowed):
        return f"it allows {listing(allowed)}"
    kind = type_of(value)
    types = json_types.declared(node.keywords)
    if types and kind not in types:
        return f"its type is {json_types.in_words(types)}"
    pattern = node.keywords.get("pattern")
    if isinstance(pattern, str) and isinstance(value, str) and regexes.finds(pattern, value) is False:
        return f"it must match {quote(pattern)}"
    for keyword, holds in _BOUNDS.items():
        limit = node.keywords.get(keyword)
        applies = is_number(limit) and kind in json_types.APPLIES_TO[keyword]
        if applies and not holds(value if is_number(value) else len(value), node.value[keyword]):
            return f"its {keyword} is {quote(limit)}"
    return None


def _is_same(one: Any, other: Any) -> bool:
    """Equality as JSON has it, where true is not 1."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return all(map(_is_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool)
