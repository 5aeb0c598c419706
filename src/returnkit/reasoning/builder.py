"""Building values that subschemas accept, and variations that they may not.

This is a search, steered by the faults that the validator finds. It may give up, but what it returns is checked.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from returnkit.pointers import Steps, members
from returnkit.reasoning.edits import ABSENT, get, identity, put
from returnkit.reasoning.seeds import constraints, seeds, sizes
from returnkit.reasoning.strings import strings_for
from returnkit.registry.keywords import ASSERTIONS
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation import patterns
from returnkit.validation.engine import Engine
from returnkit.validation.explaining import Explainer
from returnkit.validation.faults import Fault, Rule

_MOST_MENDS = 60
_DEEPEST_NESTING = 12
_DEEPEST_PLACE = 10
_MOST_EFFORT = 1500
_ITEMS_VARIED = 2
_OF_SIZE = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")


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

    def examples(self, nodes: Sequence[Node]) -> Iterator[Any]:
        """Distinct values that all of `nodes` accept."""
        applied, seen = self.schema.always_applied(*nodes), set()
        rules = [(node, keyword) for node in applied for keyword in node.keywords if keyword in ASSERTIONS]
        for seed in seeds(self.with_branches(nodes)):
            is_empty = seed in ([], {})
            if all(
                self.engine.keyword_accepts(n, k, seed) for n, k in rules if not (is_empty and k in _OF_SIZE)
            ):
                value = self.mend(nodes, seed, keep=[()]) if is_empty else seed
                for variant in self._with_other_members(nodes, value):
                    if identity(variant) not in seen and all(self.accepts(node, variant) for node in nodes):
                        seen.add(identity(variant))
                        yield variant

    def mend(self, nodes: Sequence[Node], value: Any, keep: Collection[Steps] = ()) -> Any:
        """`value`, changed until all of `nodes` accept it; or `ABSENT`.

        What is at the places in `keep` is not replaced, nor added if it is absent; members may be added to it.
        """
        if self._nesting > _DEEPEST_NESTING:
            return ABSENT
        self._effort = self._effort if self._nesting else 0
        self._nesting += 1
        try:
            seen = {identity(value)}
            for _ in range(_MOST_MENDS):
                fault = next(
                    Explainer(self.schema, self.engine).faults([Rule(node) for node in nodes], value), None
                )
                if fault is None:
                    return value
                self._effort += 1
                if self._effort > _MOST_EFFORT or len(fault.steps) > _DEEPEST_PLACE:
                    break
                mends = chain(self._mends(fault, value, keep), self._escapes(fault, value, keep))
                untried = (new for new in mends if identity(new) not in seen)
                if (value := next(untried, ABSENT)) is ABSENT:
                    break
                seen.add(identity(value))
            return ABSENT
        finally:
            self._nesting -= 1

    def variations(self, nodes: Sequence[Node], value: Any, depth: int = 0) -> Iterator[Any]:
        """Values near `value`, each of which may break a rule of `nodes`, down to `depth` levels inside it."""
        near = self.with_branches(nodes)
        if isinstance(value, dict):
            yield from self._other_objects(near, value)
        elif isinstance(value, list):
            yield from self._other_lists(near, value)
        elif isinstance(value, str):
            yield from ("other", value + "!", "!" + value[1:])
        yield from seeds(near)
        for step, member in (
            islice(members(value), None if isinstance(value, dict) else _ITEMS_VARIED) if depth else ()
        ):
            if inner := self.member_nodes(near, step):
                yield from (put(value, (step,), other) for other in self.variations(inner, member, depth - 1))

    def with_branches(self, nodes: Sequence[Node]) -> list[Node]:
        """`nodes`, and every subschema that may apply to the same value."""
        found = self.schema.always_applied(*nodes)
        for node in found:
            inner = (
                child
                for key, child in node.subschemas()
                if key in ("anyOf", "oneOf", "not", "if", "then", "else")
            )
            found += (new for new in self.schema.always_applied(*inner) if new not in found)
        return found

    def member_nodes(self, nodes: Sequence[Node], step: str | int) -> list[Node]:
        """The subschemas that `nodes` always apply to one field or item."""
        found = []
        for node in self.schema.always_applied(*nodes):
            if isinstance(step, str):
                own = [child for key, child in node.under("properties").items() if key == step]
                own += (
                    child
                    for key, child in node.under("patternProperties").items()
                    if patterns.matches(key, step)
                )
                rest = "additionalProperties"
            else:
                is_old_tuple = isinstance(node.keywords.get("items"), list)
                head, rest = ("items", "additionalItems") if is_old_tuple else ("prefixItems", "items")
                own = [child for index, child in node.under(head).items() if index == step]
            found += own or ([node.child(rest)] if rest in node.keywords else [])
        return found

    def new_keys(self, nodes: Sequence[Node], value: dict[str, Any]) -> Iterator[str]:
        """Names that could be added to an object: the declared ones first."""
        applied = self.schema.always_applied(*nodes)
        declared = [name for node in applied for name in node.under("properties")]
        naming = [node.child("propertyNames") for node in applied if "propertyNames" in node.keywords]
        patterned = (
            text for node in applied for key in node.under("patternProperties") for text in strings_for(key)
        )
        made_up = chain(
            patterned,
            ["extra"],
            (seed for seed in seeds(self.with_branches(naming)) if isinstance(seed, str)),
        )
        names = chain(declared, made_up, (f"extra{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"))
        return (name for name in dict.fromkeys(names) if name not in value)

    def _mends(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        steps, value = fault.steps, fault.value
        nodes = fault.siblings or [fault.rule.node]
        if fault.is_missing:
            place = (*steps, fault.constraint)
            # The siblings of a union's shared fault come from all its branches, which may contradict each other.
            for described in () if place in keep else (nodes, [fault.rule.node]):
                if (new := self.example(own := self.member_nodes(described, fault.constraint))) is not ABSENT:
                    yield from (
                        put(root, place, other) for other in chain([new], islice(self.examples(own), 1, 4))
                    )
        elif fault.is_forbidden or fault.at_key:
            if steps and not any(kept[: len(steps)] == steps for kept in keep):
                yield put(root, steps, ABSENT)
        elif fault.options:
            for option in filter(None, fault.options):
                yield from self._mends(option[0], root, keep)
        else:
            is_kept = any(kept[: len(steps)] == steps for kept in keep)
            is_resized = fault.keyword.startswith(("min", "max", "contains", "unique", "not", "oneOf"))
            resized = self.variations(nodes, value) if is_resized and isinstance(value, dict | list) else ()
            resized = (new for new in resized if type(new) is type(value) and self._cures(fault, new))
            kept_inside = [
                kept[len(steps) :] for kept in keep if kept[: len(steps)] == steps and kept != steps
            ]
            resized = (
                new for new in resized if all(get(new, kept) == get(value, kept) for kept in kept_inside)
            )
            replaced = (
                ()
                if is_kept
                else chain(islice(self.examples(nodes), 3), islice(self.examples([fault.rule.node]), 3))
            )
            yield from (put(root, steps, new) for new in chain(resized, replaced))

    def _escapes(self, fault: Fault, root: Any, keep: Collection[Steps]) -> Iterator[Any]:
        """Edits after which the condition that brought a fault comes out the other way."""
        for test, value, steps, held in reversed(fault.rule.because):
            if isinstance(test, str):
                continue
            others = (
                islice(self.variations([self.schema.root] * (not steps) + [test], value, 2), 200)
                if held
                else [self.mend([test], value)]
            )
            for other in others:
                if type(other) is type(value) and self.accepts(test, other) != held:
                    new = put(root, steps, other)
                    if all(identity(get(new, kept)) == identity(get(root, kept)) for kept in keep if kept):
                        yield new

    def _cures(self, fault: Fault, value: Any) -> bool:
        if fault.keyword in ASSERTIONS:
            return self.engine.keyword_accepts(fault.rule.node, fault.keyword, value)
        faults = Explainer(self.schema, self.engine).faults([fault.rule], value)
        return not any(other.keyword == fault.keyword and not other.steps for other in faults)

    def _with_other_members(self, nodes: Sequence[Node], value: Any) -> Iterator[Any]:
        """`value`, then more like it, for a list whose items must differ."""
        if value is ABSENT:
            return
        yield value
        if isinstance(value, dict):
            for key in [*value, *islice(self.new_keys(nodes, value), 3)]:
                yield from (
                    put(value, (key,), other)
                    for other in islice(self.examples(self.member_nodes(nodes, key)), 60)
                )
        elif type(value) is int:
            yield from range(value + 1, value + 30)
        elif isinstance(value, str):
            yield from (value[:-1] + char for char in "abcdefghijklmnopqrstuvwxyz123456789")
            yield from (f"{value[:-2]}{number}" for number in range(10, 100))

    def _other_objects(self, nodes: Sequence[Node], value: dict[str, Any]) -> Iterator[Any]:
        yield from (put(value, (key,), ABSENT) for key in value)
        for size in sizes(nodes, "Properties"):
            required = {name for names in constraints(nodes, "required") for name in names}
            kept = sorted(value, key=lambda key: key not in required)[:size]
            added = islice(self._new_fields(nodes, value), size - len(kept))
            yield {key: value[key] for key in value if key in kept} | dict(added)
        for key in self.new_keys(nodes, value):
            member = self.example(self.member_nodes(nodes, key))
            yield put(value, (key,), 1 if member is ABSENT else member)

    def _new_fields(self, nodes: Sequence[Node], value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        naming = [node.child("propertyNames") for node in nodes if "propertyNames" in node.keywords]
        for key in self.new_keys(nodes, value):
            member = self.example(self.member_nodes(nodes, key))
            if member is not ABSENT and all(self.accepts(node, key) for node in naming):
                yield key, member

    def _other_lists(self, nodes: Sequence[Node], value: list[Any]) -> Iterator[Any]:
        wanted = [node.child("contains") for node in nodes if "contains" in node.keywords]
        for size in sorted({*sizes(nodes, "Items"), len(value) + 1}):
            yield self._filled(nodes, value[:size], size)
        if first := self._filled(nodes, value[:1], 1):
            yield [*(value or first)[:-1], *first] if len(value) > 1 else first * 2
            yield [*value, 1]
        for node in wanted:
            others = [item for item in value if not self.accepts(node, item)]
            yield others
            spare = (
                item
                for item in self.examples(self.member_nodes(nodes, len(value)))
                if not self.accepts(node, item)
            )
            yield [*others, *islice(spare, len(value) - len(others) or 1)]
            for number in (1, *sizes(nodes, "Contains")):
                yield self._filled(nodes, others, len(others) + number, [node])
        yield list({identity(item): item for item in value}.values())

    def _filled(
        self, nodes: Sequence[Node], items: list[Any], size: int, also: Sequence[Node] = ()
    ) -> list[Any]:
        """`items`, with examples added up to `size` if there are any."""
        items, is_unique = list(items), True in constraints(nodes, "uniqueItems")
        while len(items) < size:
            described = [*self.member_nodes(nodes, len(items)), *also]
            taken = set(map(identity, items)) if is_unique else ()
            fresh = (
                (item for item in self.examples(described) if identity(item) not in taken)
                if taken
                else iter(())
            )
            if (item := next(fresh, ABSENT) if taken else self.example(described)) is ABSENT:
                break
            items.append(item)
        return items
