"""A valid document that shows a schema's shape and reads as if someone had written it.

`search.find` returns the smallest document that passes. This one has optional fields, an item in each list, and
values taken from the schema's examples, defaults, listed values, formats, descriptions and field names.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any, NamedTuple

from returnkit.generate.builder import ValueBuilder
from returnkit.generate.candidates import candidates
from returnkit.generate.sample_values import (
    MAP_KEYS,
    SPECIMENS,
    USUALLY_FALSE,
    Hints,
    like_pattern,
    numbers_for,
    singular_words,
    texts_for,
    variants_of,
)
from returnkit.generate.search import Accept, Fixed
from returnkit.schema import json_types
from returnkit.schema.keywords import UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError, matches
from returnkit.schema.view import Union, View
from returnkit.values import ABSENT, distinct, size_of

_ROOMS = (60, 24, 10, 4, 1, 0)
"""About how many values a document gets, from the first attempt to the last."""

_TERSE_ROOM = 4  # with this much room or less, single words replace sentences
_MOST_STEPS = 3000
_DEEPEST = 24
_MOST_VARIANTS = 400
_CONTAINERS = frozenset({"object", "array"})
_EMPTY: tuple[Any, ...] = (None, "", [], {})


def believable(builder: ValueBuilder, accept: Accept, fixed: Sequence[Fixed] = ({},)) -> Any:
    """The fullest realistic document that the builder's schema and `accept` both take; or `ABSENT`.

    It has the fields of one of `fixed`, as with `search.find`. The same schema always gives the same document.
    """
    root = builder.schema.root_view
    for room in _ROOMS:
        for fields in fixed:
            with suppress(PatternLimitError, RecursionError, _OutOfStepsError):
                document = _DocumentWriter(builder, is_terse=room <= _TERSE_ROOM).value(
                    root, _DocumentSlot(room, fields)
                )
                if document is not ABSENT and accept(document):
                    return document
    return ABSENT


class _OutOfStepsError(Exception):
    pass


class _DocumentSlot(NamedTuple):
    """A place in the document that needs a value."""

    room: int
    """About how many values may go inside it. With none, it gets only what is required."""
    fixed: Fixed
    names: tuple[str, ...] = ()
    """The names of the fields on the way to it."""
    description: str = ""
    """For an item, the description of its list."""
    variant: int = 0
    """Which of several values to take, so that the items of a list differ."""
    trail: frozenset[Node | Union] = frozenset()
    """The subschemas and unions of the values around it. Meeting them again means that the schema is recursive."""
    depth: int = 0

    def field(self, name: str, room: int) -> "_DocumentSlot":
        fixed = {steps[1:]: value for steps, value in self.fixed.items() if steps[0] == name}
        return _DocumentSlot(room, fixed, (*self.names, name), "", self.variant, self.trail, self.depth + 1)

    def item(self, variant: int, room: int, description: str) -> "_DocumentSlot":
        return _DocumentSlot(
            room, {}, self.names, description, self.variant + variant, self.trail, self.depth + 1
        )


class _DocumentWriter:
    """Writes each value from the top down, and checks it as soon as it is whole."""

    def __init__(self, builder: ValueBuilder, *, is_terse: bool) -> None:
        self._builder = builder
        self._is_terse = is_terse
        self._steps = 0

    def value(self, view: View, slot: _DocumentSlot, chosen: frozenset[Union] = frozenset()) -> Any:
        """A value that `view` accepts, or `ABSENT`. The view has a branch of each union in `chosen` already."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _OutOfStepsError
        if view.matches_nothing or slot.depth > _DEEPEST:
            return ABSENT
        if () in slot.fixed:
            return self._first(view, [slot.fixed[()]])
        if not slot.fixed and (stated := self._stated(view, slot)) is not ABSENT:
            return stated
        if union := next((union for union in view.unions if union not in chosen), None):
            return self._of_union(view, union, slot, chosen | {union})
        for name in _types_to_try(view, slot):
            if name == "object":
                value = self._object(view, slot, chosen)
            elif name == "array":
                value = self._list(view, _entered(view, slot))
            else:
                value = self._scalar(view, name, slot)
            if value is not ABSENT:
                return value
        return ABSENT

    def _accepts(self, view: View, value: Any) -> bool:
        return value is not ABSENT and self._builder.view_accepts(view, value)

    def _first(self, view: View, values: Iterable[Any], variant: int = 0) -> Any:
        """The first value that `view` accepts, or a later one for a later `variant`; or `ABSENT`."""
        accepted = list(islice((value for value in values if self._accepts(view, value)), variant + 1))
        return accepted[variant % len(accepted)] if accepted else ABSENT

    def _stated(self, view: View, slot: _DocumentSlot) -> Any:
        """A value that the schema itself gives: an example, a default or a listed value."""
        defaults = (value for value in view.all("default") if not isinstance(value, dict))
        given = [*chain.from_iterable(view.all("examples")), *defaults]
        given = [value for value in given if value not in _EMPTY]
        if view.values is not None:
            given += sorted(view.values, key=lambda value: value in _EMPTY)
        elif slot.variant >= len(given):
            return ABSENT
        return self._first(view, distinct(given), slot.variant)

    def _of_union(self, view: View, union: Union, slot: _DocumentSlot, chosen: frozenset[Union]) -> Any:
        if union in slot.trail:
            slot = slot._replace(room=0)
        slot = slot._replace(trail=slot.trail | {union})
        branches = [branch for branch in union.branches if _allows(branch, slot.fixed)]
        if slot.room:
            branches.sort(key=lambda branch: (branch.types == {"null"}, True in branch.all("deprecated")))
        else:
            branches.sort(key=_required_containers)
        fallback = ABSENT
        for branch in branches:
            value = self.value(view.plus(*branch.starts), slot, chosen)
            if value is not ABSENT and (value not in ([], {}) or (slot.depth and not slot.room)):
                return value
            fallback = value if fallback is ABSENT else fallback
        return fallback

    def _object(self, view: View, slot: _DocumentSlot, chosen: frozenset[Union]) -> Any:
        inner = _entered(view, slot)
        value = self._fields(view, inner)
        if value is ABSENT:
            return ABSENT
        applied, passed_over = self._outcomes(view, value)
        if new := [node for node in applied if node not in view.nodes]:
            narrowed = self.value(view.plus(*new), slot, chosen)
            if narrowed is not ABSENT:
                return narrowed
        needed = {*view.required, *(steps[0] for steps in slot.fixed)}
        # A field that only another case asks for, such as the reason for a failure, would mislead in this one.
        of_other_cases = {name for node in passed_over for name in view.schema.view(node).required} - needed
        value = {name: field for name, field in value.items() if name not in of_other_cases} or value
        if self._accepts(view, value):
            return value
        # Some fields exclude each other. Start from those that are needed, and add each other that fits.
        kept = {name: field for name, field in value.items() if name in needed}
        kept = self._builder.repair(view, kept, keep=[(), *slot.fixed])
        if not isinstance(kept, dict):
            return ABSENT
        for name, field in value.items():
            if self._accepts(view, more := {**kept, name: field}):
                kept = more
        return kept

    def _outcomes(self, view: View, value: dict[str, Any]) -> tuple[list[Node], list[Node]]:
        """The outcomes of the view's conditionals that apply to a value, and those that do not."""
        applied, passed_over = [], []
        for conditional in view.conditionals:
            holds = conditional.holds(value, self._builder.accepts)
            applied.append(conditional.then if holds else conditional.otherwise)
            passed_over.append(conditional.otherwise if holds else conditional.then)
        return list(filter(None, applied)), list(filter(None, passed_over))

    def _fields(self, view: View, slot: _DocumentSlot) -> Any:
        """An object with the needed fields and as many others as there is room for, or `ABSENT`."""
        needed = dict.fromkeys([*view.required, *(str(steps[0]) for steps in slot.fixed)])
        least = int(max(view.all("minProperties"), default=0))
        names = _names_to_show(view, needed, slot.room, least)
        for conditional in view.conditionals:
            if conditional.test in names:
                names += (name for name in conditional.requires if name not in names)
        value: dict[str, Any] = {}
        room, nested = slot.room - len(names), sum(_may_hold_members(view.member(name)) for name in names)
        for name in names:
            share = max(room // max(nested, 1), min(slot.room, 1))
            field = self.value(view.member(name), slot.field(name, share))
            if field is not ABSENT:
                value[name] = field
            elif name in needed:
                return ABSENT
            room -= size_of(field) - 1
            nested -= _may_hold_members(view.member(name))
        # An empty list or object shows nothing, so an optional one stays only if there is too little without it.
        filled = {name: field for name, field in value.items() if name in needed or field not in ([], {})}
        value = filled if len(filled) >= max(least, 1) else value
        is_map = not value and (not slot.depth or (slot.room and not view.fields))
        for name in islice(self._new_names(view, slot), _MOST_VARIANTS):
            if len(value) >= max(least, 1 if is_map else 0):
                break
            inner = slot.item(len(value), max(room, min(slot.room, 1)), "")
            member = view.member(name)
            member = member if member.nodes else member.plus(*view.children("unevaluatedProperties"))
            if name not in value and (field := self.value(member, inner)) is not ABSENT:
                value[name] = field if any(node.rules for node in member.nodes) else "value"
        return value

    def _new_names(self, view: View, slot: _DocumentSlot) -> Iterator[str]:
        """Names for the fields of a map, which the schema does not list."""
        naming = view.key_view
        words = singular_words(slot.names[-1]) if slot.names else []
        names = [*(naming.choices or ()), *(MAP_KEYS[word] for word in words if word in MAP_KEYS)]
        patterns = [*chain.from_iterable(view.all("patternProperties")), *naming.all("pattern")]
        for pattern in patterns:
            matching = chain(["example"], like_pattern(pattern), SPECIMENS)
            names += islice((name for name in matching if matches(pattern, name)), 1)
        names.append("key")
        if naming.nodes:
            names.append(self._scalar(naming, "string", slot))
        names = [name for name in names if isinstance(name, str)]
        for name in chain(
            names, *(islice(variants_of(name), _MOST_VARIANTS // len(names)) for name in names)
        ):
            if not view.member(name).is_forbidden and self._accepts(naming, name):
                yield name

    def _list(self, view: View, slot: _DocumentSlot) -> Any:
        wanted = [
            node.child("contains")
            for node in view.nodes
            if "contains" in node.rules
            for _ in range(min(int(node.rules.get("minContains", 1)), _MOST_STEPS))
        ]
        prefix = view.prefix_length
        least = int(max([len(wanted), *view.all("minItems")]))
        size = int(min([max(least, prefix, min(slot.room, 1)), *view.all("maxItems")]))
        room = max((slot.room - size) // max(size, 1), min(slot.room, 1))
        items: list[Any] = []
        for index in range(size):
            described = view.member(index).plus(*wanted[index : index + 1])
            variant = 0 if index < prefix and described.first("description") else index
            item = self.value(described, slot.item(variant, room, view.first("description", "")))
            if item is ABSENT:
                break
            items.append(item)
        return items if self._accepts(view, items) else self._builder.repair(view, items, keep=[()])

    def _scalar(self, view: View, name: str, slot: _DocumentSlot) -> Any:
        hints = Hints(slot.names, view.first("description") or slot.description)
        if name == "null":
            return self._first(view, [None])
        if name == "boolean":
            is_true = USUALLY_FALSE.isdisjoint(hints.words)
            return self._first(view, [is_true, not is_true], slot.variant)
        natural = (
            texts_for(view, hints, self._is_terse) if name == "string" else numbers_for(view, hints, name)
        )
        # The search's candidates come last: they are valid more often, but mean nothing.
        plain = (value for value in candidates(view) if type_of(value) in json_types.named(name))
        first = self._first(view, chain(natural, plain))
        if first is ABSENT or not slot.variant:
            return first
        others = variants_of(first) if name == "string" else (first + step for step in count(1))
        return self._first(view, chain([first], islice(others, _MOST_VARIANTS)), slot.variant)


def _types_to_try(view: View, slot: _DocumentSlot) -> list[str]:
    """The declared types, or else those that the rules are about. Null comes last."""
    keywords = {keyword for node in view.nodes for keyword in node.rules}
    implied = [name for name, own in json_types.KEYWORDS_OF_TYPE.items() if not keywords.isdisjoint(own)]
    others = (
        ["string", "object"]
        if (slot.depth or "format" in keywords) and not slot.fixed
        else ["object", "string"]
    )
    names = view.declared_types or [*reversed(implied), *others, "number", "boolean", "array", "null"]
    return sorted(dict.fromkeys(names), key=lambda name: name == "null")


def _entered(view: View, slot: _DocumentSlot) -> _DocumentSlot:
    """The slot for what is inside a list or an object. A recursive one is shown once more, with no extras."""
    own = {node for node in view.nodes if not node.rules.keys().isdisjoint(("properties", "items"))}
    is_repeat = own and own <= slot.trail
    return slot._replace(room=0 if is_repeat else slot.room, trail=slot.trail | own)


def _allows(branch: View, fixed: Fixed) -> bool:
    listed = ((branch.at(steps).values, value) for steps, value in fixed.items())
    return all(values is None or value in values for values, value in listed)


def _may_hold_members(view: View) -> bool:
    return bool(view.fields or (view.types & _CONTAINERS and view.types != json_types.ANY))


def _required_containers(view: View) -> int:
    """A rough count of the containers that a value needs. Choosing the branch with the fewest ends a recursion."""
    inner = sum(_may_hold_members(view.member(name)) for name in view.required)
    return _may_hold_members(view) + bool(view.all(*UNIONS)) + inner


def _names_to_show(view: View, needed: dict[str, None], room: int, least: int) -> list[str]:
    """The needed fields, and the first optional ones, in the schema's order."""
    optional = [
        name
        for name, field in view.fields.items()
        if name not in needed and not field.matches_nothing and True not in field.all("deprecated")
    ]
    if not room:
        optional = [name for name in optional if not _may_hold_members(view.member(name))]
    elif len(needed) + len(optional) > room:
        room //= 2  # leave some for what is inside them
    # Such names as $schema and _meta are for programs, and say little about the shape.
    plain = [name for name in optional if not name.startswith(("$", "_"))]
    if len(needed) + len(plain) >= max(least, 1):
        optional = plain
    shown = {*needed, *optional[: max(max(room, least, 1) - len(needed), 0)]}
    return [name for name in dict.fromkeys([*view.fields, *needed]) if name in shown]
