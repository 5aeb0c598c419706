"""Which subschemas apply to a value, and to its members."""

from collections.abc import Sequence

from returnkit.schema import patterns
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema

_BRANCHING = ("anyOf", "oneOf", "not", "if", "then", "else")


def children(nodes: Sequence[Node], keyword: str) -> list[Node]:
    """The subschema that each of `nodes` has under a keyword such as `contains`."""
    return [node.child(keyword) for node in nodes if keyword in node.keywords]


def with_branches(schema: Schema, nodes: Sequence[Node]) -> list[Node]:
    """`nodes`, and every subschema that may apply to the same value."""
    found = schema.always_applied(*nodes)
    for node in found:
        branches = [child for keyword, child in node.subschemas() if keyword in _BRANCHING]
        found += (new for new in schema.always_applied(*branches) if new not in found)
    return found


def member_nodes(schema: Schema, nodes: Sequence[Node], step: str | int) -> list[Node]:
    """The subschemas that `nodes` always apply to one field or item."""
    found = []
    for node in schema.always_applied(*nodes):
        found += _of_field(node, step) if isinstance(step, str) else _of_item(node, step)
    return found


def _of_field(node: Node, name: str) -> list[Node]:
    own = [child for key, child in node.under("properties").items() if key == name]
    own += (child for key, child in node.under("patternProperties").items() if patterns.matches(key, name))
    return own or children([node], "additionalProperties")


def _of_item(node: Node, index: int) -> list[Node]:
    is_old_tuple = isinstance(node.keywords.get("items"), list)
    head, rest = ("items", "additionalItems") if is_old_tuple else ("prefixItems", "items")
    prefix = node.under(head)
    return [prefix[index]] if index in prefix else children([node], rest)
