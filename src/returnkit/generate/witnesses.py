"""Documents near a valid one that may tell two versions of a schema apart, where they differ in one subschema."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from returnkit.generate.builder import Builder
from returnkit.generate.candidates import new_keys, string_seeds
from returnkit.generate.strings import strings_for
from returnkit.schema.keywords import DEFINITIONS, REFERENCES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import children, member_nodes, with_branches
from returnkit.values import ABSENT, Steps, agree_at, edits_between, get, identity, put

# Merged:
# The ways from a schema's root to one of its subschemas, each with what a document must do to take it.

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


_MOST_VALUES = 6
_MOST_VARIATIONS = 600
_MOST_BREAKS = 4
_VARIED_DEPTH = 2


class WitnessSearch:
    """`old_node` and `new_node` are the two versions of the subschema."""

    def __init__(self, old: Builder, new: Builder, old_node: Node, new_node: Node) -> None:
        self._old, self._new = old, new
        self._old_node, self._new_node = old_node, new_node

    def candidates(self, base: Any, route: Route) -> Iterator[Any]:
        """Edits of `base` in which the two subschemas differ on a value. The caller judges the whole."""
        document = self._set_out(base, route)
        if document is ABSENT:
            return
        current = get(document, route.steps)
        for value in islice(self._telling_values(route, current), _MOST_VALUES):
            edited = put(document, route.steps, value)
            changed = [(*route.steps, *edit.steps) for edit in edits_between(current, value)]
            for broken in self._break(edited, [want for want in route.wants if not want.holds], changed):
                yield broken
                # Whatever else the edit upset is put right, so that only the difference is left.
                keep = [*changed, *(edit.steps for edit in edits_between(edited, broken))]
                for builder in (self._new, self._old):
                    if (mended := builder.mend([builder.schema.root], broken, keep)) is not ABSENT:
                        yield mended

    def _set_out(self, document: Any, route: Route) -> Any:
        """A document that takes the route, and is otherwise valid as far as it can be."""
        keep: list[Steps] = []
        for index, want in enumerate(route.wants):
            so_far = route.wants[: index + 1]
            before = document = self._reach(document, want.steps, so_far)
            if want.holds:
                document = self._meet(document, want, so_far)
            elif want.node.steps[-1] == "if":
                document = next(self._break(document, [want], keep), document)
            if document is ABSENT:
                return ABSENT
            keep += (edit.steps for edit in edits_between(before, document))
        for steps in (*route.present, route.steps):
            document = self._reach(document, steps, route.wants)
        root = [self._old.schema.root]
        mended = self._old.mend(root, document, [*keep, route.steps])
        if mended is ABSENT:
            mended = self._old.mend(root, document, keep)
        return document if get(mended, route.steps) is ABSENT else mended

    def _meet(self, document: Any, want: Want, wants: Sequence[Want]) -> Any:
        """`document`, with a value that the wanted subschema accepts; or `ABSENT`."""
        builder, value = self._old, get(document, want.steps)
        if builder.accepts(want.node, value):
            return document
        nodes = self._nodes_at(want.steps, wants)
        for found in (builder.mend(nodes, value), builder.example(nodes), builder.mend([want.node], value)):
            if found is not ABSENT:
                return put(document, want.steps, found)
        return ABSENT

    def _reach(self, document: Any, steps: Steps, wants: Sequence[Want]) -> Any:
        """`document` with something at `steps`."""
        for depth, step in enumerate(steps):
            place, kind = steps[:depth], list if isinstance(step, int) else dict
            holder = get(document, place)
            if not isinstance(holder, kind):
                mended = self._old.mend(self._nodes_at(place, wants), kind(), keep=[()])
                holder = kind() if mended is ABSENT else mended
                document = put(document, place, holder)
            for missing in _missing_steps(holder, step):
                inner = (*place, missing)
                document = put(document, inner, self._old.filler(self._nodes_at(inner, wants)))
        return document

    def _nodes_at(self, steps: Steps, wants: Sequence[Want]) -> list[Node]:
        schema = self._old.schema
        nodes = member_nodes(schema, self._nodes_at(steps[:-1], wants), steps[-1]) if steps else [schema.root]
        return nodes + [want.node for want in wants if want.holds and want.steps == steps]

    def _telling_values(self, route: Route, current: Any) -> Iterator[Any]:
        if route.is_about_keys:
            yield from self._with_telling_keys(route, current)
            return
        nodes, seen = [self._old_node, *self._nodes_at(route.steps, route.wants)], set()
        for value in self._values_near(nodes, current):
            if identity(value) not in seen and self._tells(value):
                seen.add(identity(value))
                yield value

    def _with_telling_keys(self, route: Route, current: Any) -> Iterator[Any]:
        if not isinstance(current, dict):
            return
        for key in filter(self._tells, ["extra", *string_seeds(self._old.schema, [self._old_node])]):
            yield put(current, (key,), self._old.filler(self._nodes_at((*route.steps, key), route.wants)))

    def _values_near(self, nodes: list[Node], current: Any) -> Iterator[Any]:
        starts = [start for start in (current, *self._triggering(nodes, current)) if start is not ABSENT]
        for depth in (0, _VARIED_DEPTH):
            for start in starts:
                yield start
                yield from islice(self._old.variations(nodes, start, depth), _MOST_VARIATIONS)

    def _triggering(self, nodes: list[Node], current: Any) -> Iterator[Any]:
        """A conditional, a dependency or a ban shows only in a value that sets it off."""
        builder, node = self._old, self._old_node
        for condition in children([node], "if"):
            yield builder.mend([condition, node], current)
            near = builder.variations([condition], current, _VARIED_DEPTH)
            yield from islice(self._rejected(condition, near, like=current), 2)
        if isinstance(current, dict):
            for name in (*node.keywords.get("dependentRequired", ()), *node.keywords.get("dependencies", ())):
                member = builder.example(member_nodes(builder.schema, nodes, name))
                if member is not ABSENT:
                    yield builder.mend([node], {name: member} | current, keep=[(name,)])
        for banned in children([node], "not"):
            yield builder.mend([banned], current)

    def _rejected(self, node: Node, values: Iterator[Any], like: Any) -> Iterator[Any]:
        return (value for value in values if type(value) is type(like) and not self._old.accepts(node, value))

    def _tells(self, value: Any) -> bool:
        return self._old.accepts(self._old_node, value) != self._new.accepts(self._new_node, value)

    def _break(self, document: Any, wants: Sequence[Want], keep: Sequence[Steps]) -> Iterator[Any]:
        """Variations of `document` that each of `wants` rejects, with the places in `keep` as they are."""
        holding = [want for want in wants if self._old.accepts(want.node, get(document, want.steps))]
        if not holding:
            yield document
            return
        (steps, node, _), *others = holding
        value = get(document, steps)
        near = self._old.variations([node, *self._nodes_at(steps, ())], value, _VARIED_DEPTH)
        rejected = self._rejected(node, islice(near, _MOST_VARIATIONS), like=value)
        broken = (put(document, steps, new) for new in rejected)
        intact = (new for new in broken if agree_at(new, document, keep))
        for new in islice(intact, _MOST_BREAKS):
            yield from islice(self._break(new, others, keep), 1)


def _missing_steps(holder: Any, step: str | int) -> Sequence[str | int]:
    """The members that a list or an object must gain to have one at `step`."""
    if isinstance(step, int):
        return range(len(holder), step + 1)
    return [] if step in holder else [step]
