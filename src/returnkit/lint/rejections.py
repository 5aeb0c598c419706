"""Why subschemas are certain to reject a value. A value that might pass counts as not rejected.

The schema may be malformed, so it cannot be compiled whole. Each keyword is tried alone.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.schema import js_patterns, json_types
from returnkit.schema.keywords import UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import listing
from returnkit.values import equal
from returnkit.wording.rules import phrase_for

_DEEPEST_UNION = 3
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


def rejection(value: Any, nodes: Iterable[Node], schema: Schema, depth: int = _DEEPEST_UNION) -> str | None:
    """Why one of `nodes` rejects `value`, as a clause about the field."""
    for node in nodes:
        if reason := _own_rejection(value, node):
            return reason
        for keyword in UNIONS if depth else ():
            branches = [schema.view(branch) for branch in node.rule_children(keyword).values()]
            if branches and all(rejection(value, branch.nodes, schema, depth - 1) for branch in branches):
                if allowed := accepted_choices([node], schema):
                    return f"it allows {listing(allowed)}"
                return f"no branch of its {keyword} allows that"
    return None


def accepted_choices(nodes: Sequence[Node], schema: Schema) -> list[Any]:
    """The first list of values in `nodes`, less those that the other nodes reject. Empty if there is none."""
    for node in nodes:
        has_union = not node.rules.keys().isdisjoint(UNIONS)
        if choices := node.listed_values or (has_union and schema.view(node).choices):
            others = [other for other in nodes if other != node]
            return [value for value in choices if not any(_own_rejection(value, other) for other in others)]
    return []


def _own_rejection(value: Any, node: Node) -> str | None:
    if node.value is False:
        return "the field is not allowed"
    rules, allowed = node.rules, node.listed_values
    if allowed and not any(equal(value, other) for other in allowed):
        return f"it allows {listing(allowed)}"
    # Lint follows Ajv on `nullable` and on patterns, so the validator decides only the bounds.
    types = json_types.declared(node.keywords) if "type" in rules else None
    if types and type_of(value) not in types:
        return f"it must {phrase_for('type', json_types.as_keyword(types))}"
    if "pattern" in rules and isinstance(value, str) and js_patterns.finds(rules["pattern"], value) is False:
        return f"it must {phrase_for('pattern', rules['pattern'])}"
    for keyword in _BOUNDS:
        if keyword in rules and (bound := _validator(keyword, rules[keyword])) and not bound.is_valid(value):
            return f"it must {phrase_for(keyword, rules[keyword])}"
    return None


@lru_cache(maxsize=1024)
def _validator(keyword: str, limit: float) -> jsonschema_rs.Validator | None:
    """None for a malformed limit, such as a negative length."""
    try:
        return jsonschema_rs.Draft202012Validator({keyword: limit}, offline=True)
    except ValueError:
        return None
