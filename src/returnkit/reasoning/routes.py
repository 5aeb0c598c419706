"""The ways from a schema's root to one of its subschemas, each with what a document must do to take it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from returnkit.pointers import Steps
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.strings import strings_for
from returnkit.registry.keywords import DEFINITIONS, REFERENCES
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
            pending += _onward(builder, node, route)
    return routes


def _onward(builder: Builder, node: Node, route: Route) -> Iterator[tuple[Node, Route]]:
    yield from ((target, route) for key in REFERENCES if (target := builder.schema.target(node, key)))
    for keyword, child in () if node.file.ignores_siblings_of_ref(node.keywords) else node.subschemas():
        if keyword in DEFINITIONS or keyword == "contentSchema":
            continue
        for step in _steps_into(builder, node, keyword, child):
            wants = (Want((*route.steps, step), child, True),) * (keyword == "contains")
            yield child, route._replace(steps=(*route.steps, step), wants=route.wants + wants)
        for wanted in _wants(node, keyword, child):
            wants = tuple(Want(route.steps, other, holds) for other, holds in wanted)
            trigger = ((*route.steps, child.steps[-1]),) if keyword.startswith("depend") else ()
            is_about_keys = route.is_about_keys or keyword == "propertyNames"
            yield child, Route(route.steps, route.wants + wants, route.present + trigger, is_about_keys)


def _steps_into(builder: Builder, node: Node, keyword: str, child: Node) -> list[str | int]:
    last = child.steps[-1]
    if keyword == "properties" or (keyword in ("prefixItems", "items") and isinstance(last, int)):
        return [last]
    if keyword == "patternProperties":
        return list(strings_for(str(last))[:2]) or ["extra"]
    if keyword in _OF_ANY_FIELD:
        declared = builder.schema.fields(*builder.with_branches([node]))
        unknown = (
            key
            for key in builder.new_keys([node], declared)
            if builder.member_nodes([node], key) in ([], [child])
        )
        return list(islice(unknown, 2))
    if keyword in _OF_LATER_ITEMS:
        head = node.keywords.get("prefixItems", node.keywords.get("items"))
        return [len(head) if isinstance(head, list) else 0]
    return []


def _wants(node: Node, keyword: str, child: Node) -> list[list[tuple[Node, bool]]]:
    """The alternative ways to make a subschema of the same value count. None at all, if it never does."""
    if keyword in ("anyOf", "oneOf"):
        return [
            [(branch, branch == child) for branch in sorted(node.under(keyword).values(), key=child.__ne__)]
        ]
    if keyword == "if":
        outcomes = [node.child(outcome) for outcome in ("then", "else") if outcome in node.keywords]
        return [[(child, True), (outcome, False)] for outcome in outcomes]
    if keyword in ("then", "else"):
        return [[(node.child("if"), keyword == "then")]] if "if" in node.keywords else []
    if keyword == "not":
        return [[(child, True)]]
    return [[]] if keyword in ("allOf", "dependentSchemas", "dependencies", "propertyNames") else []
