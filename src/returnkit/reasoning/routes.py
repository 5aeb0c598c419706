"""The ways from a schema's root to one of its subschemas, each with what a document must do to take it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from returnkit.pointers import Steps
from returnkit.reasoning.applying import member_nodes, with_branches
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.seeds import new_keys
from returnkit.reasoning.strings import strings_for
from returnkit.registry.keywords import DEFINITIONS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node

_MOST_ROUTES = 3
_OF_ANY_FIELD = ("additionalProperties", "unevaluatedProperties")
_OF_LATER_ITEMS = ("items", "additionalItems", "unevaluatedItems", "contains")


class Want(NamedTuple):
    """A subschema that must accept, or must reject, the value at `steps`."""

    steps: Steps
    node: Node
    holds: bool


class Route(NamedTuple):
    steps: Steps = ()
    """Where the value is that the subschema judges."""
    wants: tuple[Want, ...] = ()
    """What makes the subschema's verdict matter there."""
    present: tuple[Steps, ...] = ()
    """Other fields that must exist."""
    is_about_keys: bool = False
    """The subschema judges the names in the object at `steps`."""


def all_routes(builder: Builder) -> dict[Node, list[Route]]:
    """The shortest few routes to each subschema that validation can reach."""
    routes: dict[Node, list[Route]] = {}
    pending = [(builder.schema.root, Route())]
    for node, route in pending:
        known = routes.setdefault(node, [])
        if len(known) < _MOST_ROUTES and route not in known:
            known.append(route)
            pending += _onward(builder.schema, node, route)
    return routes


def _onward(schema: Schema, node: Node, route: Route) -> Iterator[tuple[Node, Route]]:
    yield from ((target, route) for key in REFERENCES if (target := schema.target(node, key)))
    if node.file.ignores_siblings_of_ref(node.keywords):
        return
    for keyword, child in node.subschemas():
        if keyword in DEFINITIONS or keyword == "contentSchema":
            continue
        for step in _steps_into(schema, node, keyword, child):
            steps = (*route.steps, step)
            wants: tuple[Want, ...] = (Want(steps, child, True),) if keyword == "contains" else ()
            yield child, route._replace(steps=steps, wants=route.wants + wants)
        for wanted in _wants(node, keyword, child):
            wants = tuple(Want(route.steps, other, holds) for other, holds in wanted)
            trigger = ((*route.steps, child.steps[-1]),) if keyword.startswith("depend") else ()
            is_about_keys = route.is_about_keys or keyword == "propertyNames"
            yield child, Route(route.steps, route.wants + wants, route.present + trigger, is_about_keys)


def _steps_into(schema: Schema, node: Node, keyword: str, child: Node) -> list[str | int]:
    last = child.steps[-1]
    if keyword == "properties" or (keyword in ("prefixItems", "items") and isinstance(last, int)):
        return [last]
    if keyword == "patternProperties":
        return list(strings_for(str(last))[:2]) or ["extra"]
    if keyword in _OF_ANY_FIELD:
        declared = schema.fields(*with_branches(schema, [node]))
        keys = new_keys(schema, [node], declared)
        return list(islice((key for key in keys if member_nodes(schema, [node], key) in ([], [child])), 2))
    if keyword in _OF_LATER_ITEMS:
        head = node.keywords.get("prefixItems", node.keywords.get("items"))
        return [len(head) if isinstance(head, list) else 0]
    return []


def _wants(node: Node, keyword: str, child: Node) -> list[list[tuple[Node, bool]]]:
    """The alternative ways to make a subschema of the same value count. None at all, if it never does."""
    if keyword in ("anyOf", "oneOf"):
        rivals = [(branch, False) for branch in node.under(keyword).values() if branch != child]
        return [[(child, True), *rivals]]
    if keyword == "if":
        outcomes = [node.child(outcome) for outcome in ("then", "else") if outcome in node.keywords]
        return [[(child, True), (outcome, False)] for outcome in outcomes]
    if keyword in ("then", "else"):
        return [[(node.child("if"), keyword == "then")]] if "if" in node.keywords else []
    if keyword == "not":
        return [[(child, True)]]
    return [[]] if keyword in ("allOf", "dependentSchemas", "dependencies", "propertyNames") else []
