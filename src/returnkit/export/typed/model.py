"""The types of a schema's values, in no particular language. Each case of an object is one record."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from returnkit.export.bundle import Bundle
from returnkit.export.case_labels import case_labels
from returnkit.export.named_types import cap_words
from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.schema.case_terms import Holds, Terms
from returnkit.schema.cases import ValueCase, is_any_value
from returnkit.schema.keywords import type_of
from returnkit.schema.schema import Schema
from returnkit.schema.splitter import Splitter
from returnkit.validation.contract import Contract
from returnkit.values import Steps, distinct

_MOST_RECORDS = 2_000
_DEEPEST_UNNAMED = 5  # lists and maps inside each other, which are spelt out at each use
_LONGEST_NAME = 60


@dataclass
class Type:
    """The type of a value, as a union of these parts. If all are empty, no value is possible."""

    is_any: bool = False
    scalars: list[str] = field(default_factory=list)
    """JSON type names, for those of which every value is possible."""
    literals: list[Any] = field(default_factory=list)
    records: list["RecordType"] = field(default_factory=list)
    items: "Type | None" = None
    """For a list of any length."""
    positions: "list[Type] | None" = None
    """For a list of one length. It never comes with `items`."""
    values: "Type | None" = None
    """For an object whose names are open."""

    @property
    def takes_null(self) -> bool:
        return self.is_any or "null" in self.scalars

    def walk(self) -> Iterator["Type"]:
        """This type and those inside it, without entering records."""
        yield self
        for inner in filter(None, [self.items, self.values, *(self.positions or ())]):
            yield from inner.walk()


class Member(NamedTuple):
    steps: Steps
    """Its key, or for the status, its path."""
    type: Type
    is_required: bool
    description: str


@dataclass(eq=False)
class RecordType:
    name: str
    case: ValueCase
    description: str
    members: list[Member] = field(default_factory=list)
    rest: Type | None = None
    """The type of its other fields, if the schema describes them."""
    status: Member | None = None
    """Only for a case of the whole document."""


class TypeModel:
    """The types of one schema. `reserved` holds the names that the generated code uses for other things."""

    def __init__(self, source: Schema, reserved: Iterable[str]) -> None:
        self.source = source
        self.bundle = Bundle(source)
        bundled = self.bundle.schema
        bundled.paths = source.paths
        self._splitter = Splitter(bundled, Contract(bundled).subschema_accepts)
        self._taken = set(reserved)
        self._records: dict[Hashable, RecordType] = {}
        self._warnings: list[Problem] = []
        self.records: list[RecordType] = []
        """All records, each after those that it holds, except in a cycle."""
        cases = self._splitter.meant_cases(self._splitter.root)
        if not cases:
            message = "this schema has no types: no value passes it"
            raise UnusableError([Problem(code="export", file=source.root.file.name, message=message)])
        self.name = self._unused(_ascii_name(source.name))
        self._is_one_record = len(cases) == 1 and _is_record(cases[0])
        self._top = {case.key for case in cases}
        self.root = self._type(cases, self.name, 0)
        for record in self.root.records:
            record.status = self._status(record)

    @property
    def warnings(self) -> list[Problem]:
        """One for each rule that has too many cases to be reflected in the types."""
        return in_file_order(self._warnings)

    def _type(self, cases: Sequence[ValueCase], name: str, depth: int) -> Type:
        cases = list({case.key: case for case in cases}.values())
        if is_any_value(cases) or depth > _DEEPEST_UNNAMED:
            return Type(is_any=True)
        found = _scalars(cases)
        objects = [case for case in cases if _is_record(case)]
        if len(self._records) + sum(case.key not in self._records for case in objects) > _MOST_RECORDS:
            return Type(is_any=True)
        labels = case_labels(self._splitter, objects) if len(objects) > 1 else [""] * len(objects)
        for case, label in zip(objects, labels, strict=True):
            found.records.append(self._record(case, objects, name, label))
        if maps := [case for case in cases if case.type == "object" and case not in objects]:
            rests = [() if case.values else case.rest for case in maps]
            found.values = self._type_of(rests, f"{name}Value", depth + 1)
        if lists := [case for case in cases if case.type == "array"]:
            self._add_lists(found, lists, f"{name}Item", depth + 1)
        return found

    def _type_of(self, alternatives: Iterable[Terms | None], name: str, depth: int) -> Type:
        return self._type(
            [case for terms in alternatives for case in self._splitter.meant_cases(terms)], name, depth
        )

    def _add_lists(self, found: Type, lists: list[ValueCase], name: str, depth: int) -> None:
        first, length = lists[0], lists[0].prefix_length
        least, most = first.limits("minItems", "maxItems")
        is_closed = most == length or not self._splitter.cases(first.item(length))
        if len(lists) == 1 and length and least == length and is_closed:
            found.positions = [self._type_of([first.item(index)], name, depth) for index in range(length)]
        else:
            items = (case.item(index) for case in lists for index in range(case.prefix_length + 1))
            found.items = self._type_of(items, name, depth)

    def _record(self, case: ValueCase, siblings: list[ValueCase], base: str, label: str) -> RecordType:
        if case.key in self._records:
            return self._records[case.key]
        defined = [str(node.steps[1]) for node in case.ruling_nodes[:1] if node.steps[:-1] == ("$defs",)]
        is_plain = len(case.ruling_nodes) == 1 and all(isinstance(term, Holds) for term in case.terms)
        if self._is_one_record and case.key in self._top:
            name = self.name
        elif defined and is_plain:
            name = base = self._unused(_ascii_name(defined[0]))
        else:
            name = self._unused(base + _ascii_name(label, ""))
        described = (node.rules["description"] for node in case.ruling_nodes if "description" in node.rules)
        record = self._records[case.key] = RecordType(name, case, next(described, ""))
        for key in case.names:
            if self._splitter.meant_cases(terms := case.field(key)):
                inner = self._type_of(
                    [terms], base + self._variant(case, siblings, key) + _ascii_name(key, "Field"), 0
                )
                description = self._splitter.view_of(terms or ()).first("description", "")
                record.members.append(Member((key,), inner, key in case.required, description))
        if case.is_map:
            record.rest = self._type_of([case.rest], f"{name}Value", 1)
        for origin in (term.origin for term in case.unsplit if term.is_too_large):
            message = "the types do not reflect this rule: splitting on it would give too many cases"
            self._warnings.append(self.bundle.warning(origin.node, "lost-rule", message, origin.keyword))
        self.records.append(record)
        return record

    def _variant(self, case: ValueCase, siblings: list[ValueCase], key: str) -> str:
        """What sets a field's object apart from those that it holds in the other cases, for its name."""
        own = self._splitter.meant_cases(case.field(key))
        if len(own) > 1 or not _is_record(own[0]):
            return ""
        fields = (inner for other in siblings for inner in self._splitter.meant_cases(other.field(key)))
        variants = {inner.key: inner for inner in fields}
        labels = dict(zip(variants, case_labels(self._splitter, list(variants.values())), strict=True))
        return _ascii_name(labels[own[0].key], "") if len(variants) > 1 else ""

    def _status(self, record: RecordType) -> Member | None:
        """The status of a case, if the schema declares it and limits it to scalars."""
        cases, is_required, description = [record.case], True, ""
        for step in map(str, self.source.paths.status):
            holders = [case for case in cases if case.type == "object" and step in case.names]
            is_required = is_required and holders == cases and all(step in case.required for case in cases)
            if not holders or any(case.type == "object" and case not in holders for case in cases):
                return None
            description = holders[0].view.member(step).first("description", "")
            cases = [inner for case in holders for inner in self._splitter.meant_cases(case.field(step))]
        if not cases or any(case.type in ("object", "array") for case in cases):
            return None
        return Member(self.source.paths.status, _scalars(cases), is_required, description)

    def _unused(self, wanted: str) -> str:
        wanted = wanted[:_LONGEST_NAME] if wanted[0].isalpha() else f"Schema{wanted[:_LONGEST_NAME]}"
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}{number}"
        self._taken.add(name)
        return name


def _is_record(case: ValueCase) -> bool:
    return case.type == "object" and case.values is None and (bool(case.names) or not case.is_map)


def _scalars(cases: Sequence[ValueCase]) -> Type:
    """The type of those cases that are neither objects nor lists."""
    scalars = [case for case in cases if case.type not in ("object", "array")]
    names = [case.type for case in scalars if case.values is None or case.is_free]
    values = distinct(value for case in scalars if case.type not in names for value in case.values or ())
    if any(type_of(value) == "number" for value in values):  # Python has no literal type for a fraction
        names.append("number")
    if "number" in names:
        names = [name for name in names if name != "integer"]
    covered = {*names, *(["integer"] if "number" in names else [])}
    literals = [int(v) if isinstance(v, float) else v for v in values if type_of(v) not in covered]
    return Type(scalars=list(dict.fromkeys(names)), literals=literals)


def _ascii_name(text: str, otherwise: str = "Document") -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return cap_words(plain) or otherwise
