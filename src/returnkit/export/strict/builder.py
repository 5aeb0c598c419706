"""Lays out a schema's cases in one dialect, and records each rule that the layout loses."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from returnkit.export.case_labels import case_labels
from returnkit.export.strict import layout
from returnkit.export.strict.dialects import Dialect
from returnkit.export.strict.keywords import lacks, scalar_keywords, size_keywords
from returnkit.export.strict.layout import Array, Field, LayoutSlot, Object, Part, Scalar, Text, Wrapper
from returnkit.export.strict.losses import Descriptions
from returnkit.export.strict.patterns import portable
from returnkit.export.strict.unions import needs_wrappers, wrapped
from returnkit.schema.case_terms import Holds, HoldsOne, Inside, KeywordRule, Lacks, Terms
from returnkit.schema.cases import ValueCase, is_any_value
from returnkit.schema.keywords import type_of
from returnkit.schema.node import Node
from returnkit.schema.splitter import MOST_CASES, Splitter
from returnkit.schema.view import View
from returnkit.text import unused_name
from returnkit.values import distinct, members

_CONTAINERS = ("object", "array")
_MOST_SLOTS = 20_000


class LayoutPlan(NamedTuple):
    """How much of the schema to lay out. Each is lowered in turn until the form is within its dialect's limits."""

    most_cases: int = MOST_CASES
    most_values: int | None = None
    depth: int = 24
    most_fields: int | None = None
    as_text: frozenset[Terms] = frozenset()
    """The values that are written as JSON in a string, whatever their level."""
    is_factored: bool = False
    """Whether the fields that all of a union's objects share are stated once, outside it."""


class TooLargeError(Exception):
    """The layout has more slots than any dialect takes."""


@dataclass
class _Frame:
    """An object or a list that is being laid out."""

    case: ValueCase
    part: Object | Array
    level: int
    lowest: int
    """The deepest level that anything in it reaches."""
    is_cut: bool = False
    """Whether something in it is written as text because of its level."""
    is_in_optional: bool = False
    """Whether the member that is being laid out is an optional field."""


class LayoutBuilder:
    """Makes the layout of a schema for one dialect and one plan. Call `root`, and then read `lost`.

    A value's level is the number of objects and lists around it, those that the form adds included.
    """

    def __init__(self, splitter: Splitter, dialect: Dialect, plan: LayoutPlan, words: Descriptions) -> None:
        self._splitter = splitter
        self._dialect = dialect
        self._plan = plan
        self._too_large = f"the form would be past the limits of {dialect.title}"
        self.lost: dict[tuple[KeywordRule, str], None] = {}
        """Each lost rule with its warning's message."""
        self.depth = 0
        self.longest_enum = 0
        self.widest_object = 0
        self._open: dict[Hashable, _Frame] = {}
        self._finished: dict[Hashable, list[_Frame]] = {}
        self._scalars: dict[str, Scalar] = {}
        self._words = words
        self._slots = 0

    def root(self) -> Object | Wrapper:
        """The whole layout. Dialects need an object at the top, so anything else is wrapped. Raises `TooLargeError`."""
        terms = self._splitter.root
        cases = self._splitter.meant_cases(terms)
        is_object = all(case.type == "object" and case.values is None for case in cases)
        is_bare = is_object and (len(cases) == 1 or self._plan.is_factored)
        is_bare = is_bare and not any(map(self._is_entries, cases))
        slot = self._slot(terms, 0 if is_bare else 1)
        if is_bare and len(slot.options) == 1 and isinstance(only := slot.options[0], Object):
            only.notes[:0] = (note for note in slot.notes if note not in only.notes)
            return only
        return Wrapper(layout.RESULT, slot)

    def _slot(self, terms: Terms, level: int) -> LayoutSlot:
        self._slots += 1
        if self._slots > _MOST_SLOTS:
            raise TooLargeError
        view, cases = self._splitter.view_of(terms), self._splitter.meant_cases(terms)
        slot = LayoutSlot([], [text] if (text := view.first("description")) else [], terms)
        if terms in self._plan.as_text:
            return self._as_text(slot, view, self._too_large)
        if not cases:
            return self._as_text(slot, view, "no value passes them")
        if is_any_value(cases):
            return self._any_value(slot, view, level)
        containers = [case for case in cases if case.type in _CONTAINERS]
        below = level + needs_wrappers(containers)
        if reason := self._obstacle(containers, below):
            return self._as_text(slot, view, reason)
        slot.options += self._containers(containers, below, slot)
        slot.options += self._scalar_options([case for case in cases if case.type not in _CONTAINERS], slot)
        return slot

    def _obstacle(self, cases: list[ValueCase], level: int) -> str | None:
        """Why these objects and lists cannot be written here as they are, if they cannot."""
        if cases and level + max(self._levels_of(case) for case in cases) > self._plan.depth:
            for frame in self._open.values():
                frame.is_cut = True
            return self._too_large
        if self._dialect.recursion == "none" and any(case.key in self._open for case in cases):
            return f"{self._dialect.title} has no recursion"
        if self._dialect.recursion == "optional" and any(map(self._closes_a_required_cycle, cases)):
            return f"{self._dialect.title} has recursion only through optional fields"
        return None

    def _levels_of(self, case: ValueCase) -> int:
        if case.values is not None:
            return max(map(_depth_of, case.values))
        if case.is_map and not self._dialect.has_open_objects:
            return 3 if case.names else 2  # a list of entries, which may be in a field
        return 1

    def _closes_a_required_cycle(self, case: ValueCase) -> bool:
        chain: set[Part] = set()
        for frame in reversed(self._open.values()):
            if frame.is_in_optional:
                break
            chain.add(frame.part)
        frames = [self._open[case.key]] if case.key in self._open else self._finished.get(case.key, [])
        pending: list[Part] = [frame.part for frame in frames]
        seen = set(pending)
        # The slot that an open part is filling is not in it yet, but it leads to the next open part.
        following: dict[Part, Part] = {
            a.part: b.part for a, b in pairwise(self._open.values()) if not a.is_in_optional
        }
        for part in pending:
            slots = (slot for slot, field in layout.slots_of(part) if not field or field.absence == "never")
            for inner in [*(option for slot in slots for option in slot.options), following.get(part, part)]:
                if inner not in seen:
                    seen.add(inner)
                    pending.append(inner)
        return not chain.isdisjoint(seen)

    def _as_text(self, slot: LayoutSlot, view: View, reason: str) -> LayoutSlot:
        slot.options = [Text()]
        slot.notes += filter(None, ["Write this value as JSON, inside a string.", self._words.of_value(view)])
        self._lose_value(
            view, f"this value is written as JSON in a string, so its rules are not enforced: {reason}"
        )
        return slot

    def _lose_value(self, view: View, message: str) -> None:
        frames = list(self._open.values())
        nodes = view.starts or (frames[-1].case.view.starts if frames else ()) or (view.schema.root,)
        self.lost[KeywordRule(nodes[0], ""), message] = None

    def _any_value(self, slot: LayoutSlot, view: View, level: int) -> LayoutSlot:
        if self._dialect.has_open_objects:
            return slot
        note = "An object or a list, as JSON inside a string."
        slot.options = [Scalar({"type": name}) for name in ("string", "number", "boolean", "null")]
        slot.options.append(Wrapper(layout.JSON, LayoutSlot([Text()], [note])))
        if level >= self._plan.depth:
            return self._as_text(slot, view, self._too_large)
        self._reach(level + 1)
        reason = f"{self._dialect.title} has no schema for any value"
        self._lose_value(
            view, f"an object or a list here is written as JSON in a string, unchecked: {reason}"
        )
        return slot

    def _scalar_options(self, cases: list[ValueCase], slot: LayoutSlot) -> list[Part]:
        options: list[Part] = []
        for name in dict.fromkeys(case.type for case in cases):
            own = [case for case in cases if case.type == name]
            if any(case.is_free for case in own):
                options.append(self._shared_scalar({"type": name}))
                continue
            if listed := [case for case in own if case.values is not None]:
                options.append(self._enum(listed, slot))
            options += (self._scalar(case, slot, len(cases) > 1) for case in own if case.values is None)
        return list(dict.fromkeys(options))

    def _shared_scalar(self, keywords: dict[str, Any]) -> Scalar:
        return self._scalars.setdefault(repr(keywords), Scalar(keywords))

    def _scalar(self, case: ValueCase, slot: LayoutSlot, is_one_of_several: bool) -> Scalar:
        losses = self._unsplit(case)
        keywords = scalar_keywords(case, self._dialect, lambda rule, reason: losses.append((rule, reason)))
        for rule, reason in losses:
            self._lose(rule, reason, case, slot.notes, f"As {case.type}: " if is_one_of_several else "")
        return self._shared_scalar(keywords)

    def _enum(self, cases: list[ValueCase], slot: LayoutSlot) -> Scalar:
        values = distinct(value for case in cases for value in case.values or ())
        keywords: dict[str, Any] = {"type": cases[0].type}
        if cases[0].type == "boolean" and not self._dialect.has_boolean_enums:
            self._lose_values(cases, lacks(self._dialect, "enum of booleans"), slot.notes)
        elif len(values) > (self._plan.most_values or len(values)):
            self._lose_values(cases, self._too_large, slot.notes)
        elif cases[0].type != "null":
            keywords["enum"] = values
            self.longest_enum = max(self.longest_enum, len(values))
        return self._shared_scalar(keywords)

    def _lose_values(self, cases: Sequence[ValueCase], reason: str, notes: list[str]) -> None:
        for case in cases:
            rules = [rule for keyword in ("const", "enum") for _, rule in case.rules(keyword)]
            for rule in rules or [term.origin for term in case.terms if hasattr(term, "origin")]:
                self._lose(rule, reason, case, notes)

    def _unsplit(self, case: ValueCase) -> list[tuple[KeywordRule, str]]:
        too_many = "splitting on it would give too many cases"
        if self._plan.most_cases < MOST_CASES:
            too_many = f"with a case for each outcome, {self._too_large}"
        unsaid = f"{self._dialect.title} cannot express what it tests"
        return [(term.origin, too_many if term.is_too_large else unsaid) for term in case.unsplit]

    def _lose(
        self, rule: KeywordRule, reason: str, case: ValueCase, notes: list[str], opening: str = ""
    ) -> None:
        """Record a lost rule, and describe it at the value that it is written for, which may enclose `case`."""
        name = "this conditional" if rule.keyword == "if" else rule.node.written_as(rule.keyword)
        self.lost[rule, f"{name} is not enforced: {reason}"] = None
        if rule.node not in case.view.nodes:
            holders = (frame for frame in reversed(self._open.values()) if rule.node in frame.case.view.nodes)
            if holder := next(holders, None):
                notes, opening = holder.part.notes, ""
        if (words := self._words.of_rule(rule)) and opening + words not in notes:
            notes.append(opening + words)

    def _containers(self, cases: list[ValueCase], level: int, slot: LayoutSlot) -> list[Part]:
        labelled: dict[Part, str] = {}
        for case, label in zip(
            cases, case_labels(self._splitter, cases) if len(cases) > 1 else ["value"], strict=False
        ):
            if case.values is None:
                labelled.setdefault(self._container(case, level), label)
            else:
                self._reach(level + self._levels_of(case))
                labelled |= {self._literal(value, case, slot): label for value in case.values}
        return (
            wrapped(labelled, is_factored=self._plan.is_factored) if needs_wrappers(cases) else list(labelled)
        )

    def _literal(self, value: Any, case: ValueCase, slot: LayoutSlot) -> Part:
        """A part that takes just this value, or as little else as the dialect allows."""
        if isinstance(value, dict):
            return Object(
                {name: Field(LayoutSlot([self._literal(held, case, slot)])) for name, held in value.items()}
            )
        if isinstance(value, list):
            items = [LayoutSlot([self._literal(item, case, slot)]) for item in value]
            if "prefixItems" in self._dialect.keywords and len(value) <= self._dialect.largest.get(
                "maxItems", 10**6
            ):
                return Array(items, keywords={"minItems": len(value), "maxItems": len(value)})
            self._lose_values([case], lacks(self._dialect, "enum of lists"), slot.notes)
            is_flat = not any(isinstance(item, dict | list) for item in value)
            options = [option for item in items for option in item.options]
            return Array(
                items=LayoutSlot(options)
                if options and is_flat
                else LayoutSlot([Text()], ["JSON inside a string."])
            )
        if isinstance(value, bool) and not self._dialect.has_boolean_enums:
            self._lose_values([case], lacks(self._dialect, "enum of booleans"), slot.notes)
            return Scalar({"type": "boolean"})
        return Scalar({"type": "null"} if value is None else {"type": type_of(value), "enum": [value]})

    def _reach(self, level: int) -> None:
        self.depth = max(self.depth, level)
        for frame in self._open.values():
            frame.lowest = max(frame.lowest, level)

    def _container(self, case: ValueCase, level: int) -> Object | Array:
        if case.key in self._open:
            return self._open[case.key].part
        for done in self._finished.get(case.key, ()):
            lowest = done.lowest - done.level + level
            if lowest <= self._plan.depth and (not done.is_cut or done.level <= level):
                self._reach(lowest)
                return done.part
        part = Object() if case.type == "object" else Array()
        with self._opened(case, part, level) as frame:
            if isinstance(part, Array):
                self._fill_array(part, frame)
            else:
                self._fill_object(part, frame)
            for rule, reason in self._unsplit(case):
                self._lose(rule, reason, case, part.notes)
        return part

    @contextmanager
    def _opened(self, case: ValueCase, part: Object | Array, level: int) -> Iterator[_Frame]:
        frame = self._open[case.key] = _Frame(case, part, level, level)
        self._reach(level + self._levels_of(case))
        described = (
            node for node in case.ruling_nodes if "description" in node.rules and _is_definition(node)
        )
        part.notes += [node.rules["description"] for node in described][:1]
        yield frame
        self._finished.setdefault(case.key, []).append(self._open.pop(case.key))

    def _lose_keywords(self, frame: _Frame, *keywords: str) -> None:
        for keyword in keywords:
            for value, rule in frame.case.rules(keyword):
                if not (keyword == "uniqueItems" and value is False):
                    self._lose(rule, lacks(self._dialect, keyword), frame.case, frame.part.notes)

    def _fill_array(self, array: Array, frame: _Frame) -> None:
        case, level = frame.case, frame.level + 1
        array.keywords = size_keywords(
            case, "Items", self._dialect, lambda rule, reason: self._lose(rule, reason, case, array.notes)
        )
        self._lose_keywords(frame, "uniqueItems", "contains")
        if case.view.with_branches().all("contains") or case.unsplit:
            self._lose_keywords(frame, "unevaluatedItems")
        most = case.limits("minItems", "maxItems")[1]
        positions: list[Terms] = []
        while len(positions) <= min(case.prefix_length, most - 1) and self._splitter.meant_cases(
            case.item(len(positions))
        ):
            positions.append(case.item(len(positions)))
        is_bounded = len(positions) <= case.prefix_length
        if is_bounded and "maxItems" in self._dialect.keywords:
            array.keywords["maxItems"] = len(positions)
        elif is_bounded and len(positions) < most:
            self._lose_length(frame)
        if not positions:
            array.items = LayoutSlot([Scalar({"type": "null"})])
        elif "prefixItems" in self._dialect.keywords or not case.prefix_length:
            array.prefix = [self._slot(terms, level) for terms in positions]
            array.items = None if is_bounded else array.prefix.pop()
        else:
            array.items = self._slot(self._any_position(frame, positions), level)

    def _lose_length(self, frame: _Frame) -> None:
        case = frame.case
        rules = [
            rule
            for keyword in ("items", "unevaluatedItems", "prefixItems")
            for _, rule in case.rules(keyword)
        ]
        rules += (term.term.origin for term in case.terms_of(Inside) if hasattr(term.term, "origin"))
        for rule in rules:
            self._lose(rule, lacks(self._dialect, "maxItems"), case, frame.part.notes)

    def _any_position(self, frame: _Frame, positions: list[Terms]) -> Terms:
        """What is true of every item of a tuple."""
        if (
            len({frozenset(case.key for case in self._splitter.meant_cases(terms)) for terms in positions})
            == 1
        ):
            return positions[0]
        kinds = {repr([node.value for node in self._splitter.view_of(terms).starts]) for terms in positions}
        if len(kinds) == 1:
            return positions[0]
        self._lose_keywords(frame, "prefixItems")
        starts = [self._splitter.view_of(terms).starts for terms in positions]
        return (HoldsOne(tuple(nodes[0] for nodes in starts)),) if all(starts) else ()

    def _is_entries(self, case: ValueCase) -> bool:
        """Whether a whole object is written as a list of entries."""
        return case.is_map and not case.names and not self._dialect.has_open_objects

    def _fill_object(self, part: Object, frame: _Frame) -> None:
        case = frame.case
        fields = {name: terms for name in case.names if (terms := self._writable(case, name)) is not None}
        self.widest_object = max(self.widest_object, len(fields))
        least, most = case.limits("minProperties", "maxProperties")
        for name in (name for name in case.required if name not in fields):
            self._lose_value(
                case.view.member(name), "no value passes this field, so no answer with it is valid"
            )
        kept = set(sorted(fields, key=lambda name: name not in case.required)[: self._plan.most_fields])
        for name in (name for name in fields if name in kept):
            frame.is_in_optional = name not in case.required
            slot = self._slot(fields[name], frame.level + 1)
            part.fields[name] = Field(slot)
            if name not in case.required:
                part.fields[name].absence = "omitted" if self._dialect.has_optional_fields else "null"
            if part.fields[name].absence == "null" and most < len(fields):
                # Read as a value, null would count towards maxProperties, and no field could be left out.
                slot.options = [one for one in slot.options if not layout.is_null(one)] or slot.options
        frame.is_in_optional = False
        if others := [name for name in fields if name not in kept]:
            self._add_other_fields(part, case, others)
        if case.is_map:
            self._fill_map(part, frame, fields)
        if least > len(case.required):
            self._lose_keywords(frame, "minProperties")
        if most < (float("inf") if case.is_map else len(fields)):
            self._lose_keywords(frame, "maxProperties")

    def _writable(self, case: ValueCase, name: str) -> Terms | None:
        terms = case.declared_field(name)
        return terms if self._splitter.meant_cases(terms) else None

    def _add_other_fields(self, part: Object, case: ValueCase, names: list[str]) -> None:
        notes = ["The other fields, as one JSON object inside a string."]
        for name in names:
            words = self._words.of_value(case.view.member(name))
            notes.append(f"{name} ({'required' if name in case.required else 'optional'}): {words}")
        key = unused_name(layout.OTHER_FIELDS, {name.casefold() for name in case.names})
        part.fields[key] = Field(LayoutSlot([Text()], notes), is_spread=True)
        message = (
            f"this field is written as JSON in a string, so its rules are not enforced: {self._too_large}"
        )
        for name in names:
            self._lose_value(case.view.member(name), message)

    def _only_key_pattern(self, case: ValueCase) -> str | None:
        """The pattern that every key must match, if that is all that is said of keys."""
        holders = [node for node in case.view.nodes if "patternProperties" in node.rules]
        if len(holders) != 1 or case.view.all("propertyNames"):
            return None
        rules = holders[0].rules
        is_only = len(rules["patternProperties"]) == 1 and rules.get("additionalProperties", False) is False
        return portable(next(iter(rules["patternProperties"])), self._dialect) if is_only else None

    def _fill_map(self, part: Object, frame: _Frame, fields: dict[str, Terms]) -> None:
        case, view = frame.case, frame.case.view
        key_pattern = None if self._dialect.has_open_objects else self._only_key_pattern(case)
        if key_pattern is None:
            self._lose_keywords(frame, "patternProperties")
        if view.all("unevaluatedProperties") and view.all("additionalProperties", "patternProperties"):
            self._lose_keywords(frame, "unevaluatedProperties")
        for term in case.terms_of(Lacks):
            self._lose(term.origin, f"{self._dialect.title} cannot forbid one name", case, part.notes)
        names = tuple(map(Holds, view.children("propertyNames")))
        keys = [key for key in self._splitter.cases(names) if key.type == "string"]
        if self._dialect.has_open_objects:
            if not any(key.is_free for key in keys):
                self._lose_keywords(frame, "propertyNames")
            for name in (name for name in case.names if name not in fields):
                self._lose_value(
                    view.member(name),
                    f"this field is not ruled out: {self._dialect.title} cannot forbid one name",
                )
            part.rest = self._slot(case.declared_rest, frame.level + 1)
            return
        entries = part if self._is_entries(case) else Object()
        entries.is_entries = True
        key = LayoutSlot([])
        key.options = self._scalar_options(keys, key) or [Scalar({"type": "string"})]
        if key_pattern is not None:
            key.options = [Scalar({"type": "string", "pattern": key_pattern})]
        value = self._slot(case.declared_rest, frame.level + self._levels_of(case))
        entries.fields = {layout.KEY: Field(key), layout.VALUE: Field(value)}
        entries.notes.append("An object, written as a list of its keys and values. No key may appear twice.")
        what = "this object is"
        if entries is not part:
            name = unused_name(layout.OTHER_FIELDS, {name.casefold() for name in (*case.names, *part.fields)})
            part.fields[name] = Field(
                LayoutSlot([entries], ["The fields that are not named here."]), is_spread=True
            )
            what = "this object's unnamed fields are"
        reason = f"{self._dialect.title} has no open objects"
        self._lose_value(view, f"{what} written as a list of entries, whose keys may repeat: {reason}")


def _is_definition(node: Node) -> bool:
    """Whether a subschema's description is about a kind of value, rather than about one field."""
    return len(node.steps) < 2 or node.steps[-2] != "properties"


def _depth_of(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max((_depth_of(member) for _, member in members(value)), default=0)
