"""Building values that subschemas accept.

This is a search, steered by the faults that the validator finds. It may give up, but what it returns is checked.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from string import ascii_lowercase
from typing import Any

from returnkit.generate.candidates import constraints, new_keys, seeds, sizes
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import children, member_nodes, with_branches
from returnkit.validation.engine import Engine
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Fault, Rule
from returnkit.values import ABSENT, Steps, agree_at, get, identity, members, put

_MOST_MENDS = 60
_DEEPEST_NESTING = 12
_DEEPEST_PLACE = 10
_MOST_EFFORT = 1500
_OF_SIZE = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")
_CURED_BY_MEMBERS = ("min", "max", "contains", "unique", "not", "oneOf")
"""How the keywords start that a list or an object may meet with more members, or fewer."""


class Builder:
    def __init__(self, schema: Schema, engine: Engine) -> None:
        self.schema = schema
        self.engine = engine
        self._examples: dict[tuple[Node, ...], Any] = {}
        self._nesting = self._effort = 0

    def accepts(self, node: Node, value: Any) -> bool:
        return value is not ABSENT and self.engine.subschema_accepts(node, value)

    def example(self, nodes: Sequence[Node]) -> Any:
        """A small value that all of `nodes` accept, or `ABSENT`."""
        key = tuple(nodes)
        if key not in self._examples:
            self._examples[key] = ABSENT  # a schema that needs itself has no finite example
            self._examples[key] = next(self.examples(nodes), ABSENT)
        return self._examples[key]

    def filler(self, nodes: Sequence[Node]) -> Any:
        """An example, or else any value, for a place that must hold something."""
        value = self.example(nodes)
        return 1 if value is ABSENT else value

    def examples(self, nodes: Sequence[Node]) -> Iterator[Any]:
        """Distinct values that all of `nodes` accept."""
        seen = set()
        for start in self._starts(nodes):
            for value in chain([start], self._others_like(nodes, start)):
                if identity(value) not in seen and all(self.accepts(node, value) for node in nodes):
                    seen.add(identity(value))
                    yield value

    def mend(self, nodes: Sequence[Node], value: Any, keep: Collection[Steps] = ()) -> Any:
        """`value`, changed until all of `nodes` accept it; or `ABSENT`.

        What is at the places in `keep` is not replaced, nor added if it is absent; members may be added to it.
        """
        if self._nesting > _DEEPEST_NESTING:
            return ABSENT
        if not self._nesting:
            self._effort = 0
        self._nesting += 1
        try:
            return self._mend(nodes, value, keep)
        finally:
            self._nesting -= 1

    def variations(self, nodes: Sequence[Node], value: Any, depth: int = 0) -> Iterator[Any]:
        """Values near `value`, each of which may break a rule of `nodes`, down to `depth` levels inside it."""
        return Variations(self).of(nodes, value, depth)

    def _starts(self, nodes: Sequence[Node]) -> Iterator[Any]:
        """The seeds that pass the simple rules. An empty list or object is filled as need be."""
        applied = self.schema.always_applied(*nodes)
        rules = [(node, keyword) for node in applied for keyword in node.keywords if keyword in ASSERTIONS]
        rules_before_filling = [(node, keyword) for node, keyword in rules if keyword not in _OF_SIZE]
        for seed in seeds(with_branches(self.schema, nodes)):
            is_empty = seed in ([], {})
            to_pass = rules_before_filling if is_empty else rules
            if all(self.engine.keyword_accepts(node, keyword, seed) for node, keyword in to_pass):
                value = self.mend(nodes, seed, keep=[()]) if is_empty else seed
                if value is not ABSENT:
                    yield value

    def _others_like(self, nodes: Sequence[Node], value: Any) -> Iterator[Any]:
        """More values of the same kind, for a list whose items must differ."""
        if isinstance(value, dict):
            for key in [*value, *islice(new_keys(self.schema, nodes, value), 3)]:
                members = islice(self.examples(member_nodes(self.schema, nodes, key)), 60)
                yield from (put(value, (key,), member) for member in members)
        elif type(value) is int:
            yield from range(value + 1, value + 30)
        elif isinstance(value, str):
            yield from (value[:-1] + char for char in ascii_lowercase + "123456789")
            yield from (f"{value[:-2]}{number}" for number in range(10, 100))

    def _mend(self, nodes: Sequence[Node], value: Any, keep: Collection[Steps]) -> Any:
        rules, seen = [Rule(node) for node in nodes], {identity(value)}
        for _ in range(_MOST_MENDS):
            fault = next(self._faults(rules, value), None)
            if fault is None:
                return value
            self._effort += 1
            if self._effort > _MOST_EFFORT or len(fault.steps) > _DEEPEST_PLACE:
                break
            edits = chain(self._cures(fault, value, keep), self._escapes(fault, value, keep))
            value = next((new for new in edits if identity(new) not in seen), ABSENT)
            if value is ABSENT:
                break
            seen.add(identity(value))
        return ABSENT

    def _faults(self, rules: list[Rule], value: Any) -> Iterator[Fault]:
        return Explainer(self.schema, self.engine).faults(rules, value)

    def _cures(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        """Edits of `root` that may do away with the fault."""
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
                yield from self._cures(option[0], root, keep)
        else:
            for new in self._resized(fault):
                if all(get(new, kept) == get(fault.value, kept) for kept in kept_here if kept):
                    yield put(root, steps, new)
            if not kept_here:
                for nodes in _describing(fault):
                    yield from (put(root, steps, new) for new in islice(self.examples(nodes), 3))

    def _missing_values(self, fault: Fault) -> Iterator[Any]:
        for nodes in _describing(fault):
            own = member_nodes(self.schema, nodes, fault.constraint)
            if (first := self.example(own)) is not ABSENT:
                yield first
                yield from islice(self.examples(own), 1, 4)

    def _resized(self, fault: Fault) -> Iterator[Any]:
        """The list or object at fault, with other members so that it meets the keyword."""
        if fault.keyword.startswith(_CURED_BY_MEMBERS) and isinstance(fault.value, dict | list):
            for new in self.variations(fault.siblings or [fault.rule.node], fault.value):
                if type(new) is type(fault.value) and self._is_cured(fault, new):
                    yield new

    def _is_cured(self, fault: Fault, value: Any) -> bool:
        if fault.keyword in ASSERTIONS:
            return self.engine.keyword_accepts(fault.rule.node, fault.keyword, value)
        remaining = self._faults([fault.rule], value)
        return not any(other.keyword == fault.keyword and not other.steps for other in remaining)

    def _escapes(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        """Edits after which the condition that brought a fault comes out the other way."""
        kept_inside = [kept for kept in keep if kept]
        for test, value, steps, held in reversed(fault.rule.because):
            if isinstance(test, str):
                continue
            others: Iterable[Any]
            if held:
                nodes = [test] if steps else [self.schema.root, test]
                others = islice(self.variations(nodes, value, depth=2), 200)
            else:
                others = [self.mend([test], value)]
            for other in others:
                if type(other) is type(value) and self.accepts(test, other) != held:
                    new = put(root, steps, other)
                    if agree_at(new, root, kept_inside):
                        yield new


def _describing(fault: Fault) -> list[list[Node]]:
    """All the subschemas of the value at fault, and then only the one that found it.

    The siblings of a union's shared fault come from all its branches, which may contradict each other.
    """
    return [fault.siblings or [fault.rule.node], [fault.rule.node]]


# Merged:
# Values near a given one, each of which may break a rule.

_ITEMS_VARIED = 2


class Variations:
    """`builder` supplies the members that are added."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._schema = builder, builder.schema

    def of(self, nodes: Sequence[Node], value: Any, depth: int) -> Iterator[Any]:
        near = with_branches(self._schema, nodes)
        if isinstance(value, dict):
            yield from self._objects(near, value)
        elif isinstance(value, list):
            yield from self._lists(near, value)
        elif isinstance(value, str):
            yield from ("other", value + "!", "!" + value[1:])
        yield from seeds(near)
        if not depth:
            return
        for step, member in members(value[:_ITEMS_VARIED] if isinstance(value, list) else value):
            if inner := member_nodes(self._schema, near, step):
                yield from (put(value, (step,), other) for other in self.of(inner, member, depth - 1))

    def _objects(self, nodes: Sequence[Node], value: dict[str, Any]) -> Iterator[Any]:
        yield from (put(value, (key,), ABSENT) for key in value)
        required = {name for names in constraints(nodes, "required") for name in names}
        for size in sizes(nodes, "Properties"):
            kept = sorted(value, key=lambda key: key not in required)[:size]
            added = islice(self._new_fields(nodes, value), size - len(kept))
            yield {key: value[key] for key in value if key in kept} | dict(added)
        for key in new_keys(self._schema, nodes, value):
            yield put(value, (key,), self._builder.filler(member_nodes(self._schema, nodes, key)))

    def _new_fields(self, nodes: Sequence[Node], value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        naming = children(nodes, "propertyNames")
        for key in new_keys(self._schema, nodes, value):
            member = self._builder.example(member_nodes(self._schema, nodes, key))
            if member is not ABSENT and all(self._builder.accepts(node, key) for node in naming):
                yield key, member

    def _lists(self, nodes: Sequence[Node], value: list[Any]) -> Iterator[Any]:
        for size in sorted({*sizes(nodes, "Items"), len(value) + 1}):
            yield self._filled(nodes, value[:size], size)
        if first := self._filled(nodes, value[:1], 1):
            yield (value[:-1] or first) + first  # a repeated item
            yield [*value, 1]
        for wanted in children(nodes, "contains"):
            yield from self._with_other_matches(nodes, value, wanted)
        yield list({identity(item): item for item in value}.values())

    def _with_other_matches(self, nodes: Sequence[Node], value: list[Any], wanted: Node) -> Iterator[Any]:
        """Lists in which no item meets a `contains`, and then each number of items that its bounds name."""
        others = [item for item in value if not self._builder.accepts(wanted, item)]
        yield others
        items = self._builder.examples(member_nodes(self._schema, nodes, len(value)))
        spare = (item for item in items if not self._builder.accepts(wanted, item))
        yield [*others, *islice(spare, len(value) - len(others) or 1)]
        for number in (1, *sizes(nodes, "Contains")):
            yield self._filled(nodes, others, len(others) + number, [wanted])

    def _filled(
        self, nodes: Sequence[Node], items: list[Any], size: int, also: Sequence[Node] = ()
    ) -> list[Any]:
        """`items`, with examples added up to `size` if there are any."""
        items, is_unique = list(items), True in constraints(nodes, "uniqueItems")
        while len(items) < size:
            described = [*member_nodes(self._schema, nodes, len(items)), *also]
            item = self._example_besides(described, items if is_unique else [])
            if item is ABSENT:
                break
            items.append(item)
        return items

    def _example_besides(self, nodes: Sequence[Node], others: list[Any]) -> Any:
        if not others:
            return self._builder.example(nodes)
        taken = set(map(identity, others))
        return next((item for item in self._builder.examples(nodes) if identity(item) not in taken), ABSENT)
