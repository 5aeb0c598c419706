"""Building values that a view accepts, and varying a value so that it may break a rule.

Building is a search, steered by the faults that the validator finds. It may give up, but what it returns is checked.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from string import ascii_lowercase
from typing import Any, TypeVar, cast

from returnkit.generate.candidates import candidates, new_keys, sizes
from returnkit.generate.strings import more_strings_for
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import View
from returnkit.validation.engine import Engine
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Fault, Rule
from returnkit.values import ABSENT, Steps, agree_at, canonical, distinct, get, members, put

T = TypeVar("T")

_MOST_REPAIRS = 60
_DEEPEST_NESTING = 12
_DEEPEST_PLACE = 10
_MOST_EFFORT = 1500
_MOST_MATCHES = 200
_STEPS_TO_EXPLAIN = 20
_ITEMS_VARIED = 2
_OF_SIZE = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")
_FIXED_BY_MEMBERS = ("min", "max", "contains", "unique", "not", "oneOf")
"""Prefixes of the keywords that a list or an object may satisfy by gaining or losing members."""


class StepLimitError(Exception):
    """A search has used up the steps that `ValueBuilder.limited_to` gave it."""


@dataclass
class _Budget:
    steps: float = math.inf


class ValueBuilder:
    """Builds, repairs and varies values for the views of one schema, and caches its examples."""

    def __init__(self, schema: Schema, engine: Engine) -> None:
        self.schema = schema
        self.engine = engine
        self._examples: dict[View, Any] = {}
        self._nesting = self._effort = 0
        self._budget = _Budget()
        self._remembered: dict[Hashable, Any] = {}

    def for_version(self, schema: Schema, engine: Engine) -> "ValueBuilder":
        """A builder for another version of the schema. It shares the steps, and the examples of shared views."""
        other = ValueBuilder(schema, engine)
        other._budget, other._examples = self._budget, self._examples
        return other

    @contextmanager
    def limited_to(self, steps: int) -> Iterator[None]:
        """Raise `StepLimitError` inside the block after so many steps. A step is about one verdict."""
        self._budget.steps = steps
        try:
            yield
        finally:
            self._budget.steps = math.inf

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result of `work`, which is done only once for each key."""
        if key not in self._remembered:
            self._remembered[key] = work()
        return cast(T, self._remembered[key])

    def spend(self, steps: int) -> None:
        self._budget.steps -= steps
        if self._budget.steps < 0:
            raise StepLimitError

    def accepts(self, node: Node, value: Any) -> bool:
        self.spend(1)
        return value is not ABSENT and self.engine.subschema_accepts(node, value)

    def view_accepts(self, view: View, value: Any) -> bool:
        return all(self.accepts(node, value) for node in view.starts)

    def example(self, view: View) -> Any:
        """A small value that `view` accepts, or `ABSENT`."""
        if view not in self._examples:
            self._examples[view] = ABSENT  # a schema that needs itself has no finite example
            try:
                self._examples[view] = next(self.examples(view), ABSENT)
            except StepLimitError:
                del self._examples[view]
                raise
        return self._examples[view]

    def filler(self, view: View) -> Any:
        """An example, or else any value, for a place that must hold something."""
        value = self.example(view)
        return 1 if value is ABSENT else value

    def examples(self, view: View) -> Iterator[Any]:
        """Distinct values that `view` accepts."""
        if view.is_forbidden:  # each of thousands of strings for a pattern would be tried in vain
            return
        seen = set()
        for start in self._starts(view):
            for value in chain([start], self._others_like(view, start)):
                if canonical(value) not in seen and self.view_accepts(view, value):
                    seen.add(canonical(value))
                    yield value

    def repair(self, view: View, value: Any, keep: Collection[Steps] = ()) -> Any:
        """`value`, changed until `view` accepts it; or `ABSENT`.

        What is at the places in `keep` is not replaced, nor added if it is absent; members may be added to it.
        """
        if self._nesting > _DEEPEST_NESTING:
            return ABSENT
        if not self._nesting:
            self._effort = 0
        self._nesting += 1
        try:
            return self._repair(view, value, keep)
        finally:
            self._nesting -= 1

    def variations(self, view: View, value: Any, depth: int = 0) -> Iterator[Any]:
        """Values near `value`, each of which may break a rule of `view`, down to `depth` levels inside it."""
        return _Variations(self).of(view, value, depth)

    def _starts(self, view: View) -> Iterator[Any]:
        """The candidates that pass the simple rules. An empty list or object is filled as need be."""
        rules = [(node, keyword) for node in view.nodes for keyword in node.rules if keyword in ASSERTIONS]
        rules_before_filling = [(node, keyword) for node, keyword in rules if keyword not in _OF_SIZE]
        for start in candidates(view.with_branches()):
            is_empty = start in ([], {})
            to_pass = rules_before_filling if is_empty else rules
            if all(self.engine.keyword_accepts(node, keyword, start) for node, keyword in to_pass):
                value = self.repair(view, start, keep=[()]) if is_empty else start
                if value is not ABSENT:
                    yield value

    def _others_like(self, view: View, value: Any) -> Iterator[Any]:
        """More values of the same kind, for a list whose items must differ."""
        if isinstance(value, dict):
            for key in [*value, *islice(new_keys(view, value), 3)]:
                members = islice(self.examples(view.member(key)), 60)
                yield from (put(value, (key,), member) for member in members)
        elif type(value) is int:
            yield from range(value + 1, value + 30)
        elif isinstance(value, str):
            yield from (value[:-1] + char for char in ascii_lowercase + "123456789")
            yield from (f"{value[:-2]}{number}" for number in range(10, 100))
            for pattern in view.all("pattern"):
                yield from islice(more_strings_for(pattern), _MOST_MATCHES)

    def _repair(self, view: View, value: Any, keep: Collection[Steps]) -> Any:
        rules, seen = [Rule(node) for node in view.starts], {canonical(value)}
        for _ in range(_MOST_REPAIRS):
            is_valid = self.view_accepts(view, value)  # far quicker than finding no fault
            fault = None if is_valid else next(self._faults(rules, value), None)
            if fault is None:
                return value
            self._effort += 1
            if self._effort > _MOST_EFFORT or len(fault.steps) > _DEEPEST_PLACE:
                break
            edits = chain(self._fixes(fault, value, keep), self._condition_changes(fault, value, keep))
            value = next((new for new in edits if canonical(new) not in seen), ABSENT)
            if value is ABSENT:
                break
            seen.add(canonical(value))
        return ABSENT

    def _faults(self, rules: list[Rule], value: Any) -> Iterator[Fault]:
        self.spend(_STEPS_TO_EXPLAIN)
        return Explainer(self.schema, self.engine).faults(rules, value)

    def _fixes(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        """Edits of `root` that may fix the fault."""
        steps = fault.steps
        kept_here = [kept[len(steps) :] for kept in keep if kept[: len(steps)] == steps]
        if fault.is_missing:
            if (fault.constraint,) not in kept_here:
                yield from (put(root, (*steps, fault.constraint), new) for new in self._missing_values(fault))
        elif fault.is_forbidden or fault.at_key:
            if steps and not kept_here:
                yield put(root, steps, ABSENT)
        elif fault.options:
            for option in filter(None, fault.options):
                yield from self._fixes(option[0], root, keep)
        else:
            for new in self._resized(fault):
                if all(get(new, kept) == get(fault.value, kept) for kept in kept_here if kept):
                    yield put(root, steps, new)
            if not kept_here:
                for view in self._views_at(fault):
                    yield from (put(root, steps, new) for new in islice(self.examples(view), 3))

    def _views_at(self, fault: Fault) -> list[View]:
        """All that applies to the value at fault, and then only the subschema that found the fault.

        The siblings of a union's shared fault come from all its branches, which may contradict each other.
        """
        return [self.schema.view(*(fault.siblings or [fault.rule.node])), self.schema.view(fault.rule.node)]

    def _missing_values(self, fault: Fault) -> Iterator[Any]:
        for view in self._views_at(fault):
            own = view.member(fault.constraint)
            if (first := self.example(own)) is not ABSENT:
                yield first
                yield from islice(self.examples(own), 1, 4)

    def _resized(self, fault: Fault) -> Iterator[Any]:
        """The list or object at fault, with other members so that it meets the keyword."""
        if fault.keyword.startswith(_FIXED_BY_MEMBERS) and isinstance(fault.value, dict | list):
            for new in self.variations(self._views_at(fault)[0], fault.value):
                if type(new) is type(fault.value) and self._is_fixed(fault, new):
                    yield new

    def _is_fixed(self, fault: Fault, value: Any) -> bool:
        if fault.keyword in ASSERTIONS:
            return self.engine.keyword_accepts(fault.rule.node, fault.keyword, value)
        remaining = self._faults([fault.rule], value)
        return not any(other.keyword == fault.keyword and not other.steps for other in remaining)

    def _condition_changes(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        """Edits that flip a condition which led to the fault, so that the failing rule no longer applies."""
        kept_inside = [kept for kept in keep if kept]
        for conditional, value, steps, held in reversed(fault.rule.because):
            if isinstance(test := conditional.test, str):
                continue
            others: Iterable[Any]
            if held:
                view = self.schema.view(test) if steps else self.schema.root_view.plus(test)
                others = islice(self.variations(view, value, depth=2), 200)
            else:
                others = [self.repair(self.schema.view(test), value)]
            for other in others:
                if type(other) is type(value) and self.accepts(test, other) != held:
                    new = put(root, steps, other)
                    if agree_at(new, root, kept_inside):
                        yield new


class _Variations:
    """Makes values near a given one. `builder` supplies the members that are added."""

    def __init__(self, builder: ValueBuilder) -> None:
        self._builder = builder

    def of(self, view: View, value: Any, depth: int) -> Iterator[Any]:
        near = view.with_branches()
        if isinstance(value, dict):
            yield from self._objects(near, value)
        elif isinstance(value, list):
            yield from self._lists(near, value)
        elif isinstance(value, str):
            yield from ("other", value + "!", "!" + value[1:])
        yield from candidates(near)
        if not depth:
            return
        for step, member in members(value[:_ITEMS_VARIED] if isinstance(value, list) else value):
            if (inner := near.member(step)).nodes:
                yield from (put(value, (step,), other) for other in self.of(inner, member, depth - 1))

    def _objects(self, view: View, value: dict[str, Any]) -> Iterator[Any]:
        yield from (put(value, (key,), ABSENT) for key in value)
        required = view.required
        for size in sizes(view, "Properties"):
            kept = sorted(value, key=lambda key: key not in required)[:size]
            added = islice(self._new_fields(view, value), size - len(kept))
            yield {key: value[key] for key in value if key in kept} | dict(added)
        for key in new_keys(view, value):
            yield put(value, (key,), self._builder.filler(view.member(key)))

    def _new_fields(self, view: View, value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        naming = view.children("propertyNames")
        for key in new_keys(view, value):
            member = self._builder.example(view.member(key))
            if member is not ABSENT and all(self._builder.accepts(node, key) for node in naming):
                yield key, member

    def _lists(self, view: View, value: list[Any]) -> Iterator[Any]:
        for size in sorted({*sizes(view, "Items"), len(value) + 1}):
            yield self._filled(view, value[:size], size)
        if first := self._filled(view, value[:1], 1):
            yield (value[:-1] or first) + first  # a repeated item
            yield [*value, 1]
        for wanted in view.children("contains"):
            yield from self._with_other_matches(view, value, wanted)
        yield distinct(value)

    def _with_other_matches(self, view: View, value: list[Any], wanted: Node) -> Iterator[Any]:
        """Lists in which no item meets a `contains`, and then each number of items that its bounds name."""
        others = [item for item in value if not self._builder.accepts(wanted, item)]
        yield others
        items = self._builder.examples(view.member(len(value)))
        spare = (item for item in items if not self._builder.accepts(wanted, item))
        yield [*others, *islice(spare, len(value) - len(others) or 1)]
        for number in (1, *sizes(view, "Contains")):
            yield self._filled(view, others, len(others) + number, [wanted])

    def _filled(self, view: View, items: list[Any], size: int, also: Sequence[Node] = ()) -> list[Any]:
        """`items`, with examples added up to `size` if there are any."""
        items, is_unique = list(items), True in view.all("uniqueItems")
        while len(items) < size:
            described = view.member(len(items)).plus(*also)
            item = self._example_besides(described, items if is_unique else [])
            if item is ABSENT:
                break
            items.append(item)
        return items

    def _example_besides(self, view: View, others: list[Any]) -> Any:
        if not others:
            return self._builder.example(view)
        taken = set(map(canonical, others))
        return next((item for item in self._builder.examples(view) if canonical(item) not in taken), ABSENT)
