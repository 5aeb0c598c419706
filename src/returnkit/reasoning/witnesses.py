"""Documents near a valid one that may tell two versions of a schema apart, where they differ in one subschema."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from returnkit.pointers import Steps
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.edits import ABSENT, edits_between, get, identity, put
from returnkit.reasoning.routes import Route, Want
from returnkit.reasoning.seeds import seeds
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
        builder, root = self._old, self._old.schema.root
        keep: list[Steps] = []
        for index, want in enumerate(route.wants):
            before = document = self._reach(document, want.steps, route.wants[: index + 1])
            if before is ABSENT:
                return ABSENT
            value = get(document, want.steps)
            if want.holds and not builder.accepts(want.node, value):
                nodes = self._nodes_at(want.steps, route.wants[: index + 1])
                mended = (
                    builder.mend(nodes, value),
                    builder.example(nodes),
                    builder.mend([want.node], value),
                )
                if (value := next((found for found in mended if found is not ABSENT), ABSENT)) is ABSENT:
                    return ABSENT
                document = put(document, want.steps, value)
            elif not want.holds and want.node.steps[-1] == "if":
                document = next(self._break(document, [want], keep), document)
            keep += (edit.steps for edit in edits_between(before, document))
        for steps in (*route.present, route.steps):
            if (document := self._reach(document, steps, route.wants)) is ABSENT:
                return ABSENT
        mended = builder.mend([root], document, [*keep, route.steps])
        mended = builder.mend([root], document, keep) if mended is ABSENT else mended
        return document if mended is ABSENT or get(mended, route.steps) is ABSENT else mended

    def _reach(self, document: Any, steps: Steps, wants: Sequence[Want]) -> Any:
        """`document` with something at `steps`."""
        for depth, step in enumerate(steps):
            holder, kind = get(document, steps[:depth]), list if isinstance(step, int) else dict
            if not isinstance(holder, kind):
                holder = self._old.mend(self._nodes_at(steps[:depth], wants), kind(), keep=[()])
                document = put(document, steps[:depth], holder := kind() if holder is ABSENT else holder)
            for missing in (
                range(len(holder), step + 1) if isinstance(step, int) else [step] * (step not in holder)
            ):
                place = (*steps[:depth], missing)
                example = self._old.example(self._nodes_at(place, wants))
                document = put(document, place, 1 if example is ABSENT else example)
        return document

    def _nodes_at(self, steps: Steps, wants: Sequence[Want]) -> list[Node]:
        nodes = [self._old.schema.root]
        for depth in range(len(steps) + 1):
            nodes = self._old.member_nodes(nodes, steps[depth - 1]) if depth else nodes
            nodes += (want.node for want in wants if want.holds and want.steps == steps[:depth])
        return nodes

    def _telling_values(self, route: Route, current: Any) -> Iterator[Any]:
        old, node = self._old, self._old_node
        if route.is_about_keys:
            keys = (seed for seed in ["extra", *seeds(old.with_branches([node]))] if isinstance(seed, str))
            for key in filter(self._tells, keys) if isinstance(current, dict) else ():
                member = old.example(self._nodes_at((*route.steps, key), route.wants))
                yield put(current, (key,), 1 if member is ABSENT else member)
            return
        nodes, seen = [node, *self._nodes_at(route.steps, route.wants)], set()
        for value in self._values_near(nodes, current):
            if identity(value) not in seen and self._tells(value):
                seen.add(identity(value))
                yield value

    def _values_near(self, nodes: list[Node], current: Any) -> Iterator[Any]:
        old, node = self._old, self._old_node
        starts = [current]
        # A conditional, or a dependency, shows only in a value that meets it.
        for condition in (child for keyword, child in node.subschemas() if keyword == "if"):
            starts.append(old.mend([condition, node], current))
            starts += islice(
                (
                    v
                    for v in old.variations([condition], current, _VARIED_DEPTH)
                    if type(v) is type(current) and not old.accepts(condition, v)
                ),
                2,
            )
        for trigger in (
            name for key in ("dependentRequired", "dependencies") for name in node.keywords.get(key, ())
        ):
            if (
                isinstance(current, dict)
                and (member := old.example(old.member_nodes(nodes, trigger))) is not ABSENT
            ):
                starts.append(old.mend([node], {trigger: member} | current, keep=[(trigger,)]))
        for branch in (child for keyword, child in node.subschemas() if keyword == "not"):
            starts.append(old.mend([branch], current))
        for depth in (0, _VARIED_DEPTH):
            for start in (start for start in starts if start is not ABSENT):
                yield start
                yield from islice(old.variations(nodes, start, depth), _MOST_VARIATIONS)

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
        near = islice(
            self._old.variations([node, *self._nodes_at(steps, ())], value, _VARIED_DEPTH), _MOST_VARIATIONS
        )
        broken = (
            put(document, steps, new)
            for new in near
            if type(new) is type(value) and not self._old.accepts(node, new)
        )
        intact = (
            new
            for new in broken
            if all(identity(get(new, kept)) == identity(get(document, kept)) for kept in keep)
        )
        for new in islice(intact, _MOST_BREAKS):
            yield from islice(self._break(new, others, keep), 1)
