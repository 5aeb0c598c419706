"""Values near a given one, each of which may break a rule."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from returnkit.pointers import members
from returnkit.reasoning.applying import children, member_nodes, with_branches
from returnkit.reasoning.edits import ABSENT, identity, put
from returnkit.reasoning.seeds import constraints, new_keys, seeds, sizes
from returnkit.registry.schema_file import Node

if TYPE_CHECKING:
    from returnkit.reasoning.builder import Builder

_ITEMS_VARIED = 2


class Variations:
    """`builder` supplies the members that are added."""

    def __init__(self, builder: "Builder") -> None:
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
