"""What a schema declares for each place in a document, in a form that is quick to walk."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import filterfalse
from typing import Any, NamedTuple

from returnkit.schema.keywords import ANNOTATIONS, DEPENDENCIES, REFERENCES, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError, all_match, matches
from returnkit.schema.schema import Schema
from returnkit.schema.view import View
from returnkit.values import Steps, canonical, distinct, get, to_pointer, unescaped

ANY = "/*"
"""In a pointer, any item of a list, or any key of a map."""

_MAY_APPLY = (*UNIONS, "then", "else", *DEPENDENCIES)
_MOST_SHAPES = 256
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


class Slot:
    """The place of a value. A field counts as declared if any branch or conditional declares it.

    Places with the same subschemas share a slot, so a recursive schema has finitely many. A mark is a number
    that stands for something seen here. It is the same in every process.

    Where a tag picks a branch, `narrowed` gives a slot without the other branches. It shares the marks of its `whole`.
    """

    def __init__(
        self,
        slots: dict[Hashable, "Slot"],
        certain: View,
        possible: View,
        whole: "Slot | None" = None,
        without: frozenset[Node] = frozenset(),
    ) -> None:
        self._slots = slots
        self._whole = whole
        self._possible = possible
        self._certain = certain
        """What always applies."""
        self.view = possible.with_branches(_MAY_APPLY, without)
        """All that may apply."""
        self._name: str = whole._name if whole else repr((certain.starts, possible.starts))
        self.object_mark = self._mark("object")
        self.return_mark = self._mark("return")
        """Stands for a return that has at least one object here."""
        self.value_mark = self._mark("value")
        self.patterns = [
            one for node in self.view.nodes for one in node.rule_children("patternProperties").items()
        ]
        self._shapes: dict[tuple[str, ...], Shape] = {}
        self._of_nodes: dict[tuple[Node, ...], Slot] = {}
        self._narrowed: dict[tuple[View | None, ...], Slot] = {}

    @classmethod
    def root(cls, schema: Schema) -> "Slot":
        return cls({}, schema.root_view, schema.root_view)

    @cached_property
    def fields(self) -> dict[str, "Field"]:
        view = self.view
        tested = [steps[0] for conditional in view.conditionals for steps in conditional.tested if steps]
        dependent = [name for conditional in view.conditionals for name in conditional.requires]
        names = dict.fromkeys([*view.fields, *view.required, *dependent, *tested])
        return {
            str(name): Field(self, str(name), is_optional=name not in (*view.required, *dependent))
            for name in names
        }

    @cached_property
    def choices(self) -> list[Any]:
        """The listed values, if there are several."""
        if self._whole:
            return self._whole.choices
        values = self._certain.possible_values or self._certain.choices
        if values is None:
            values = distinct(value for node in self.view.nodes for value in node.listed_values or ())
        return values if len(values) > 1 else []

    @cached_property
    def choice_marks(self) -> dict[object, int]:
        """In the order of `choices`, by `choice_key`."""
        return {choice_key(value): self._mark("choice", value) for value in self.choices}

    @cached_property
    def is_forbidden(self) -> bool:
        starts = map(self.view.schema.view, self.view.starts)
        return self._certain.matches_nothing or {view.matches_nothing for view in starts} == {True}

    @cached_property
    def allows_any_key(self) -> bool:
        """Whether no key here is drift: it is a map, a free-form object, or described by a schema that is not read."""
        view = self.view
        is_unknown = any(
            keyword in node.rules and view.schema.fixed_target(node, keyword) is None
            for node in view.nodes
            for keyword in REFERENCES
        )
        is_closed = False in view.all("additionalProperties", "unevaluatedProperties")
        return is_unknown or bool(self.map_value) or not (view.fields or self.patterns or is_closed)

    @cached_property
    def map_value(self) -> "Slot | None":
        """The slot of every other key's value, where the schema has rules for it. `true` and `{}` are no rules."""
        rests = [*self.view.children("additionalProperties"), *self.view.children("unevaluatedProperties")]
        nodes = [node for node in rests if node.rules.keys() - ANNOTATIONS]
        if not nodes:
            return None
        view_of = self.view.schema.view
        return self._slot(view_of(), view_of(*nodes), self._whole and self._whole.map_value)

    @cached_property
    def tags(self) -> list["_Tag"]:
        """One for each union here in which a field's value picks the branch."""
        tags = []
        for union in self.view.unions:
            if steps := union.discriminator:
                forms = {
                    choice_key(value): form
                    for form in union.forms
                    for value in form.listed_fields.get(steps, ())
                }
                tags.append(_Tag(steps, forms))
        return tags

    def narrowed(self, value: dict[str, Any]) -> "Slot":
        """Return the slot for an object, without the branches that its tags rule out. An unknown tag rules out none."""
        picked = tuple(tag.forms.get(choice_key(get(value, tag.steps))) for tag in self.tags)
        if picked not in self._narrowed:
            without = frozenset(
                node
                for tag, own in zip(self.tags, picked, strict=True)
                for form in tag.forms.values()
                if own is not None and form is not own
                for node in form.starts
            )
            self._narrowed[picked] = Slot(
                self._slots, self._certain, self._possible, self._whole or self, without
            )
        return self._narrowed[picked]

    def locate(self, pointer: str) -> Iterator[tuple[str | int, bool]]:
        """Yield each step of a pointer into a document, and whether it is a key of a map."""
        slot: Slot | None = self
        for step in pointer.split("/")[1:]:
            key = unescaped(step)
            if slot and key in slot.fields:
                slot = slot.fields[key].slot
                yield key, False
            elif _INDEX.fullmatch(key) and not (slot and slot.is_map):
                slot = slot and slot.items[min(int(key), len(slot.items) - 1)][1]
                yield int(key), False
            else:
                slot = slot and slot.map_member(key)
                yield key, slot is not None

    def map_member(self, key: str) -> "Slot | None":
        """The slot for a key that is none of `fields`, if it is a key of a map. `View.member` would keep each key."""
        try:
            nodes = [node for pattern, node in self.patterns if matches(pattern, key)]
        except (ValueError, PatternLimitError):  # validation reports it
            return self._slot_of()
        return self._slot_of(*nodes) if nodes else self.map_value

    def can_skip(self, keys: Sequence[str]) -> bool:
        """Whether these are plainly all keys of a map, whose values hold nothing to count."""
        if any(self._slot_of(node).is_walked for _, node in self.patterns):
            return False
        if self.map_value:
            return not self.map_value.is_walked
        return any(all_match(pattern, keys) for pattern, _ in self.patterns)

    def split(self, value: dict[str, Any]) -> tuple["Shape", Sequence[str]]:
        """Return the declared keys of an object as a shape, and the others."""
        fields = self.fields
        if len(value) > len(fields):
            names = tuple(filter(value.__contains__, fields))
        elif shape := self._shapes.get(tuple(value)):
            return shape, ()
        else:
            names = tuple(filter(fields.__contains__, value))
        if (shape := self._shapes.get(names)) is None:
            if len(self._shapes) == _MOST_SHAPES:
                self._shapes.clear()
            shape = self._shapes[names] = self._shape(names)
        return shape, list(filterfalse(fields.__contains__, value) if names else value)

    @cached_property
    def is_walked(self) -> bool:
        """Whether there is anything to count in a value here."""
        return self.has_content or bool(self.choices)

    @cached_property
    def is_map(self) -> bool:
        return bool(self.patterns) or self.map_value is not None

    @cached_property
    def items(self) -> list[tuple[str, "Slot"]]:
        """The pointer step and the slot of each item with rules of its own, and last those of the other items."""
        length = self.view.prefix_length
        return [(f"/{index}" if index < length else ANY, self.member(index)) for index in range(length + 1)]

    @cached_property
    def has_content(self) -> bool:
        """Whether the schema says anything of what an object or a list here holds."""
        has_items = bool(self.view.all("items", "prefixItems"))
        return bool(self.fields) or self.is_map or has_items or not self.allows_any_key

    def member(self, step: str | int) -> "Slot":
        return self._slot(
            self._certain.member(step), self.view.member(step), self._whole and self._whole.member(step)
        )

    def children(self) -> Iterator[tuple[str, "Slot"]]:
        """Each slot directly inside this one, with its pointer step."""
        yield from ((field.step, field.slot) for field in self.fields.values())
        yield from self.items if self.view.all("items", "prefixItems") else ()
        yield from ((ANY, self._slot_of(node)) for _, node in self.patterns)
        if self.map_value:
            yield ANY, self.map_value

    def _shape(self, names: tuple[str, ...]) -> "Shape":
        fields = [self.fields[name] for name in names]
        listed = [field for field in fields if field.slot.choices and not field.slot.has_content]
        marks = [
            self.object_mark,
            *(field.mark for field in fields),
            *(field.slot.value_mark for field in listed),
        ]
        choices = [(field.name, field.slot.choice_marks) for field in listed]
        return Shape(self.object_mark, names, marks, choices, [one for one in fields if one.slot.has_content])

    def _slot_of(self, *nodes: Node) -> "Slot":
        """The slot of a map's values."""
        if nodes not in self._of_nodes:
            self._of_nodes[nodes] = self._slot(self.view.schema.view(), self.view.schema.view(*nodes))
        return self._of_nodes[nodes]

    def _slot(self, certain: View, possible: View, whole: "Slot | None" = None) -> "Slot":
        if whole and whole._possible is possible:
            return whole
        if (key := (certain, possible, whole)) not in self._slots:
            self._slots[key] = Slot(self._slots, *key)
        return self._slots[key]

    def _mark(self, *what: Any) -> int:
        text = ascii((self.view.schema.name, self._name, what))
        return int.from_bytes(blake2b(text.encode(), digest_size=7).digest(), "big")


class Field:
    """A declared field."""

    def __init__(self, holder: Slot, name: str, *, is_optional: bool) -> None:
        self.name = name
        self.step = to_pointer((name,))
        self.mark = holder._mark("field", name)
        self.slot = holder.member(name)
        self.is_optional = is_optional and name in holder.view.fields
        """False also if only some branch or conditional requires it."""


class _Tag(NamedTuple):
    """The field that picks a union's branch, and the branch for each `choice_key` of its value."""

    steps: Steps
    forms: dict[object, View]


class Shape(NamedTuple):
    """The declared fields that an object has. Most objects share a few shapes, so each is worked out once."""

    slot_mark: int
    names: tuple[str, ...]
    marks: list[int]
    choices: list[tuple[str, dict[object, int]]]
    """The fields that only have listed values, each with its `choice_marks`."""
    nested: list[Field]


def choice_key(value: Any) -> object:
    """A dictionary key that is the same for equal JSON values."""
    return value if type(value) is str else (canonical(value),)
