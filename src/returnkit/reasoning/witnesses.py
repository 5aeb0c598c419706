"""Documents near a valid one that may tell two versions of a schema apart, where they differ in one subschema."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from returnkit.pointers import Steps
from returnkit.reasoning.applying import children, member_nodes
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.edits import ABSENT, agree_at, edits_between, get, identity, put
from returnkit.reasoning.routes import Route, Want
from returnkit.reasoning.seeds import string_seeds
from returnkit.registry.schema_file import Node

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
