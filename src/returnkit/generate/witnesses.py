"""Edits of a valid document that show the effect of one subschema.

The search first makes the document take one of the subschema's `routes`. It then tries values there on which two
versions of the subschema disagree.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from returnkit.generate.builder import ValueBuilder
from returnkit.generate.candidates import OF_EACH_TYPE, candidate_strings
from returnkit.generate.routes import SubschemaRoute, Want
from returnkit.schema.keywords import ASSERTIONS, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.view import View, conditionals_of
from returnkit.values import ABSENT, Steps, agree_at, canonical, edits_between, get, put

_MOST_VALUES = 6
_MOST_VARIATIONS = 600
_MOST_BREAKS = 4
_VARIED_DEPTH = 2


class WitnessSearch:
    """Finds documents on which two versions of one subschema, `old_node` and `new_node`, disagree.

    `changed` is the path from the subschema to the rule that differs.
    """

    def __init__(
        self, old: ValueBuilder, new: ValueBuilder, old_node: Node, new_node: Node, changed: Steps
    ) -> None:
        self._changed = changed
        self._old, self._new = old, new
        self._old_node, self._new_node = old_node, new_node
        self._view = old.schema.view

    def candidates(self, base: Any, route: SubschemaRoute) -> Iterator[Any]:
        """Edits of `base` in which the two subschemas differ on a value. The caller validates the whole.

        `base` must live as long as the builder, which remembers it by its identity.
        """
        document = self._old.remembered((id(base), route), lambda: self._put_on_route(base, route))
        if document is ABSENT:
            return
        current = get(document, route.steps)
        for value in islice(self._differing_values(route, current), _MOST_VALUES):
            edited = put(document, route.steps, value)
            changed = [(*route.steps, *edit.steps) for edit in edits_between(current, value)]
            for broken in self._break(edited, [want for want in route.wants if not want.holds], changed):
                yield broken
                # Whatever else the edit upset is repaired, so that only the difference is left.
                keep = [*changed, *(edit.steps for edit in edits_between(edited, broken))]
                for builder in (self._new, self._old):
                    if (repaired := builder.repair(builder.schema.root_view, broken, keep)) is not ABSENT:
                        yield repaired

    def _put_on_route(self, base: Any, route: SubschemaRoute) -> Any:
        """A document that takes the route, and is otherwise valid as far as it can be."""
        document, keep = self._meet_all(base, route.wants)
        if document is ABSENT:
            return ABSENT
        for steps in (*route.present, route.steps):
            document = self._reach(document, steps, route.wants)
        root = self._old.schema.root_view
        repaired = self._old.repair(root, document, [*keep, route.steps])
        if repaired is ABSENT:
            repaired = self._old.repair(root, document, keep)
        return document if get(repaired, route.steps) is ABSENT else repaired

    def _meet_all(self, base: Any, wants: tuple[Want, ...]) -> tuple[Any, list[Steps]]:
        """`base`, edited to meet the wants, or `ABSENT`; and the places that were edited."""
        if not wants:
            return base, []

        def meet_the_last() -> tuple[Any, list[Steps]]:
            document, keep = self._meet_all(base, wants[:-1])
            if document is ABSENT:
                return ABSENT, []
            want = wants[-1]
            before = document = self._reach(document, want.steps, wants)
            if want.holds:
                document = self._meet(document, want, wants)
            elif want.node.steps[-1] == "if":
                document = next(self._break(document, [want], keep), document)
            return document, [*keep, *(edit.steps for edit in edits_between(before, document))]

        return self._old.remembered((id(base), wants), meet_the_last)

    def _meet(self, document: Any, want: Want, wants: Sequence[Want]) -> Any:
        """`document`, with a value that the wanted subschema accepts; or `ABSENT`."""
        builder, value = self._old, get(document, want.steps)
        if builder.accepts(want.node, value):
            return document
        view = self._view_at(want.steps, wants)
        attempts: list[Callable[[], Any]] = [
            lambda: builder.repair(view, value),
            lambda: builder.example(view),
            lambda: builder.repair(self._view(want.node), value),
        ]
        for attempt in attempts:
            if (found := attempt()) is not ABSENT:
                return put(document, want.steps, found)
        return ABSENT

    def _reach(self, document: Any, steps: Steps, wants: Sequence[Want]) -> Any:
        """`document` with something at `steps`."""
        for depth, step in enumerate(steps):
            place, kind = steps[:depth], list if isinstance(step, int) else dict
            holder = get(document, place)
            if not isinstance(holder, kind):
                repaired = self._old.repair(self._view_at(place, wants), kind(), keep=[()])
                holder = kind() if repaired is ABSENT else repaired
                document = put(document, place, holder)
            for missing in _missing_steps(holder, step):
                inner = (*place, missing)
                document = put(document, inner, self._old.filler(self._view_at(inner, wants)))
        return document

    def _view_at(self, steps: Steps, wants: Sequence[Want]) -> View:
        view = self._view_at(steps[:-1], wants).member(steps[-1]) if steps else self._old.schema.root_view
        return view.plus(*(want.node for want in wants if want.holds and want.steps == steps))

    def _differing_values(self, route: SubschemaRoute, current: Any) -> Iterator[Any]:
        if route.is_about_keys:
            yield from self._with_differing_keys(route, current)
            return
        view, seen = self._view(self._old_node, *self._view_at(route.steps, route.wants).starts), set()
        for value in self._values_near(view, current):
            if canonical(value) not in seen and self._versions_differ(value):
                seen.add(canonical(value))
                yield value

    def _with_differing_keys(self, route: SubschemaRoute, current: Any) -> Iterator[Any]:
        if not isinstance(current, dict):
            return
        for key in filter(self._versions_differ, ["extra", *candidate_strings(self._view(self._old_node))]):
            yield put(current, (key,), self._old.filler(self._view_at((*route.steps, key), route.wants)))

    def _values_near(self, view: View, current: Any) -> Iterator[Any]:
        if self._changed[:1] == ("enum",) and self._changed[1:]:
            yield get(self._old_node.value, self._changed)
        elif self._changed[:1] == ("type",):
            yield from OF_EACH_TYPE
        starts = [start for start in (current, *self._triggering(view, current)) if start is not ABSENT]
        yield from starts
        for depth in (0, _VARIED_DEPTH):
            for start in starts:
                yield from islice(self._old.variations(view, start, depth), _MOST_VARIATIONS)

    def _triggering(self, view: View, current: Any) -> Iterator[Any]:
        """Values that trigger a conditional or a `not`, or match a branch. Only such values can test those rules."""
        builder, node = self._old, self._old_node
        keyword = self._changed[0] if self._changed else None
        if keyword in UNIONS and self._changed[1:]:
            branch = node.child(*self._changed)
            yield builder.example(view.plus(branch))
            yield from islice(builder.examples(self._view(branch)), 3)
        if keyword in ASSERTIONS or keyword == "required":
            return
        for conditional in conditionals_of(builder.schema, node):
            if isinstance(test := conditional.test, Node):
                yield builder.repair(self._view(test, node), current)
                near = builder.variations(self._view(test), current, _VARIED_DEPTH)
                yield from islice(self._rejected(test, near, like=current), 2)
            elif isinstance(current, dict) and (member := builder.example(view.member(test))) is not ABSENT:
                yield builder.repair(self._view(node), {test: member} | current, keep=[(test,)])
        if banned := node.rule_child("not"):
            yield builder.repair(self._view(banned), current)

    def _rejected(self, node: Node, values: Iterator[Any], like: Any) -> Iterator[Any]:
        return (value for value in values if type(value) is type(like) and not self._old.accepts(node, value))

    def _versions_differ(self, value: Any) -> bool:
        return self._old.accepts(self._old_node, value) != self._new.accepts(self._new_node, value)

    def _break(self, document: Any, wants: Sequence[Want], keep: Sequence[Steps]) -> Iterator[Any]:
        """Variations of `document` that each of `wants` rejects, with the places in `keep` as they are."""
        holding = [want for want in wants if self._old.accepts(want.node, get(document, want.steps))]
        if not holding:
            yield document
            return
        (steps, node, _), *others = holding
        value = get(document, steps)
        near = self._old.variations(self._view(node, *self._view_at(steps, ()).starts), value, _VARIED_DEPTH)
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
