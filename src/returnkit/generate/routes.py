"""Routes to a subschema: what a document must be like for that subschema to decide its verdict."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from returnkit.generate.candidates import keys_for, new_keys
from returnkit.schema.keywords import DEFINITIONS, REFERENCES, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.values import Steps

_MOST_ROUTES = 3
_MOST_RIVALS = 8
_OF_ANY_FIELD = ("additionalProperties", "unevaluatedProperties")
_OF_LATER_ITEMS = ("items", "additionalItems", "unevaluatedItems", "contains")


class Want(NamedTuple):
    """A subschema that must accept, or must reject, the value at `steps`."""

    steps: Steps
    node: Node
    holds: bool


class SubschemaRoute(NamedTuple):
    steps: Steps = ()
    """Where the value is that the subschema applies to."""
    wants: tuple[Want, ...] = ()
    """What makes the subschema's verdict matter there."""
    present: tuple[Steps, ...] = ()
    """Other fields that must exist."""
    is_about_keys: bool = False
    """The subschema applies to the names in the object at `steps`."""


def all_routes(schema: Schema) -> dict[Node, list[SubschemaRoute]]:
    """The shortest few routes to each subschema that validation can reach."""
    routes: dict[Node, list[SubschemaRoute]] = {}
    pending = [(schema.root, SubschemaRoute())]
    for node, route in pending:
        known = routes.setdefault(node, [])
        if len(known) < _MOST_ROUTES and route not in known:
            known.append(route)
            pending += _onward(schema, node, route)
    return routes


def _onward(schema: Schema, node: Node, route: SubschemaRoute) -> Iterator[tuple[Node, SubschemaRoute]]:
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
        for wanted in _wants(schema, node, keyword, child):
            wants = tuple(Want(route.steps, other, holds) for other, holds in wanted)
            trigger = ((*route.steps, child.steps[-1]),) if keyword.startswith("depend") else ()
            is_about_keys = route.is_about_keys or keyword == "propertyNames"
            yield (
                child,
                SubschemaRoute(route.steps, route.wants + wants, route.present + trigger, is_about_keys),
            )


def _steps_into(schema: Schema, node: Node, keyword: str, child: Node) -> Sequence[str | int]:
    last = child.steps[-1]
    if keyword == "properties" or (keyword in ("prefixItems", "items") and isinstance(last, int)):
        return [last]
    if keyword == "patternProperties":
        return keys_for(str(last))[:2] or ["extra"]
    if keyword in _OF_ANY_FIELD:
        view = schema.view(node)
        keys = new_keys(view, view.with_branches().fields)
        return list(islice((key for key in keys if view.member(key).starts in ((), (child,))), 2))
    if keyword in _OF_LATER_ITEMS:
        return [len(node.rules.get("prefixItems", ()))]
    return []


def _wants(schema: Schema, node: Node, keyword: str, child: Node) -> list[list[tuple[Node, bool]]]:
    """For a subschema on the same value, each list of verdicts that makes it decisive. Empty if nothing does."""
    if keyword in UNIONS:
        return [[(child, True), *((rival, False) for rival in _rivals(schema, node, keyword, child))]]
    if keyword == "if":
        outcomes = [node.child(outcome) for outcome in ("then", "else") if outcome in node.keywords]
        return [[(child, True), (outcome, False)] for outcome in outcomes]
    if keyword in ("then", "else"):
        return [[(node.child("if"), keyword == "then")]] if "if" in node.keywords else []
    if keyword == "not":
        return [[(child, True)]]
    return [[]] if keyword in ("allOf", "dependentSchemas", "dependencies", "propertyNames") else []


def _rivals(schema: Schema, node: Node, keyword: str, branch: Node) -> list[Node]:
    """The other branches of a union, which must all fail. A large union with a tag needs no such list."""
    union = next(union for union in schema.unions_of(node) if union.keyword == keyword)
    return (
        [] if union.tag and len(union.nodes) > _MOST_RIVALS else [own for own in union.nodes if own != branch]
    )
