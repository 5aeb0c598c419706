"""Turns subschemas into clauses, for the rules that a list of fields cannot show."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from returnkit.export.bundle import refers_to_metaschema
from returnkit.export.clauses import (
    Clause,
    Either,
    ForEach,
    IfPresent,
    Implication,
    Not,
    SimpleClause,
    Subject,
    grouped,
)
from returnkit.export.named_types import NamedTypes
from returnkit.schema import json_types
from returnkit.schema.keywords import ANNOTATIONS, ASSERTIONS
from returnkit.schema.node import Node
from returnkit.schema.view import Conditional, Union, View
from returnkit.text import count, series
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM, later_items_name, matching_fields_name, member_name
from returnkit.wording.rules import NOT_PRESENT, PRESENT, Phrase, phrase_for


class ClauseContext(NamedTuple):
    """The value that clauses are being written about, and what is already known of it."""

    subject: Subject
    known: View
    """What has been said of the value already, and need not be repeated."""
    depth: int = 0

    def member(self, step: str | int) -> "ClauseContext":
        return self.inside(Subject(member_name(self.subject.path, step)), self.known.member(step))

    def inside(self, subject: Subject, known: View | None = None) -> "ClauseContext":
        return ClauseContext(subject, known or self.known.schema.view(), self.depth + 1)

    def items(self, start: int = 0) -> "ClauseContext":
        """The context of a list's items from the index `start` on."""
        known = [] if self.known.all("prefixItems") else self.known.children("items")
        path = self.subject.path
        subject = Subject(later_items_name(path, start)) if path or start else Subject("item", "the item")
        return self.inside(subject, self.known.schema.view(*known))

    def local(self) -> "ClauseContext":
        """The context of a rule that is printed below its value, and so names fields from there."""
        if not self.subject.path:
            return self
        noun = "this object" if self.known.declared_types == ["object"] else "this value"
        return self._replace(subject=Subject("", noun))

    def deeper(self) -> "ClauseContext":
        """The context of a branch or a condition on the same value."""
        return self._replace(depth=self.depth + 1)

    def says(self, *phrases: Phrase) -> SimpleClause:
        return SimpleClause(self.subject, phrases)


class ClauseWriter:
    def __init__(self, types: NamedTypes) -> None:
        self._types = types

    def clauses(self, view: View, at: ClauseContext) -> tuple[Clause, ...]:
        """The clauses for all of a view's rules, less those that are already known. May be empty."""
        if view.is_impossible:
            return (at.says(NOT_PRESENT),)
        at = at.deeper()
        own = self._types.split(view, at.depth)
        phrases = [Phrase("match", own.named)] if own.named else []
        found: list[Clause] = [at.says(*phrases, *_assertions(own, at.known)), *self._fields(own, at)]
        for node in own.nodes:
            found += self.other_members(node, at)
        for union in own.unions:
            found += self.union(union, at)
        for conditional in own.conditionals:
            found += self.conditional(conditional, at)
        return _merged([*found, *self.other_rules(own, at)])

    def union(self, union: Union, at: ClauseContext) -> tuple[Clause, ...]:
        options = [self.clauses(branch, at) for branch in union.branches if not branch.is_impossible]
        if len(options) == 1:
            return options[0]
        is_exclusive = union.keyword == "oneOf"
        return (Either(tuple(options), is_exclusive),) if is_exclusive or all(options) else ()

    def test(self, conditional: Conditional, at: ClauseContext) -> tuple[Clause, ...]:
        """What must hold for a conditional's `then` to apply. Empty if that always holds."""
        if isinstance(conditional.test, str):
            return (at.member(conditional.test).says(PRESENT),)
        return self.clauses(conditional.schema.view(conditional.test), at)

    def conditional(self, conditional: Conditional, at: ClauseContext) -> Iterator[Clause]:
        test = self.test(conditional, at)
        if conditional.requires:
            yield Implication(test, tuple(at.member(name).says(PRESENT) for name in conditional.requires))
        for outcome, is_else in ((conditional.then, False), (conditional.otherwise, True)):
            if outcome and (test or not is_else):
                yield from self.outcome(test, conditional.schema.view(outcome), at, is_else=is_else)

    def outcome(
        self, test: tuple[Clause, ...], view: View, at: ClauseContext, *, is_else: bool
    ) -> Iterable[Clause]:
        """The clauses for a `then` or an `else`."""
        if test and view.is_impossible:
            return test if is_else else [_negated(test)]
        clauses = self.clauses(view, at)
        return [Implication(test, clauses, is_else)] if test and clauses else clauses

    def other_rules(self, view: View, at: ClauseContext) -> Iterator[Clause]:
        """The clauses for `not`, `contains`, `propertyNames`, the unevaluated members and the metaschema."""
        schema = view.schema
        for node in view.nodes:
            for forbidden in map(schema.view, node.negated()):
                if not forbidden.is_impossible:
                    test = self.clauses(forbidden, at)
                    yield _negated(test) if test else at.says(NOT_PRESENT)
            if "contains" in node.rules:
                yield from self._contains(node, at)
            if names := node.rule_child("propertyNames"):
                yield from self._field_names(schema.view(names), at)
            yield from self._unevaluated(node, at)
            if refers_to_metaschema(schema, node):
                yield at.says(Phrase("be", "a JSON Schema of draft 2020-12"))

    def _fields(self, view: View, at: ClauseContext) -> Iterator[Clause]:
        for name in dict.fromkeys([*view.required, *view.fields]):
            field = at.member(name)
            clauses = self.clauses(view.member(name), field) if name in view.fields else ()
            if name in at.known.required:
                yield from clauses
            elif name in view.required:
                yield from _with_presence(field, clauses)
            elif clauses == (field.says(NOT_PRESENT),):
                yield from clauses
            elif clauses:
                yield IfPresent(field.subject, clauses)

    def other_members(self, node: Node, at: ClauseContext) -> Iterator[Clause]:
        schema, path = at.known.schema, at.subject.path
        for index, item in node.rule_children("prefixItems").items():
            if clauses := self.clauses(schema.view(item), at.member(index)):
                yield IfPresent(at.member(index).subject, clauses)
        if items := node.rule_child("items"):
            start = len(node.rules.get("prefixItems", ()))
            if items.value is False:
                yield at.says(Phrase("have", f"at most {count(start, 'item')}"))
            elif clauses := self.clauses(schema.view(items), at.items(start)):
                yield ForEach(f"item of {at.subject}", clauses)
        for pattern, field in node.rule_children("patternProperties").items():
            matching = at.inside(Subject(matching_fields_name(path, pattern), "that field"))
            if clauses := self.clauses(schema.view(field), matching):
                name = matching_fields_name("", pattern)
                yield ForEach(f"field of {at.subject} whose name matches {name}", clauses)
        if others := node.rule_child("additionalProperties"):
            names = [member_name("", name) for name in node.rules.get("properties", ())]
            names += (matching_fields_name("", key) for key in node.rules.get("patternProperties", ()))
            besides = f" besides {series(names)}" if names else ""
            if others.value is False:
                yield at.says(Phrase("have", f"no fields{besides}"))
            elif clauses := self.clauses(
                schema.view(others), at.inside(Subject(member_name(path, ANY_FIELD)))
            ):
                yield ForEach(f"field of {at.subject}{besides}", clauses)

    def _contains(self, node: Node, at: ClauseContext) -> Iterator[Clause]:
        least, most = node.rules.get("minContains", 1), node.rules.get("maxContains")
        bounds = [f"at least {count(least, 'item')}"] if least else []
        bounds += [] if most is None else [f"at most {count(most, 'item')}"]
        if bounds:
            test = self.clauses(at.known.schema.view(node.child("contains")), at.items())
            yield at.says(Phrase("have", series(bounds) + (f" where {grouped(test, False)}" if test else "")))

    def _field_names(self, view: View, at: ClauseContext) -> Iterable[Clause]:
        if view.is_impossible:
            return [at.says(Phrase("have", "no fields"))]
        if all(node.rules.keys() - ANNOTATIONS <= {"type"} for node in view.nodes) and "string" in view.types:
            return []
        return self.clauses(view, at.inside(Subject("", f"each field name in {at.subject}")))

    def _unevaluated(self, node: Node, at: ClauseContext) -> Iterator[Clause]:
        for keyword, noun in (("unevaluatedProperties", "field"), ("unevaluatedItems", "item")):
            if not (rest := node.rule_child(keyword)):
                continue
            if rest.value is False:
                yield at.says(Phrase("have", f"no {noun}s besides those described for its case"))
            else:
                path = member_name(at.subject.path, ANY_FIELD if noun == "field" else ANY_ITEM)
                other = at.inside(Subject(path, f"each other {noun} of {at.subject}"))
                yield from self.clauses(at.known.schema.view(rest), other)


def _assertions(view: View, known: View) -> Iterator[Phrase]:
    is_type_implied = view.values and json_types.types_of(view.values) <= view.types
    keywords = ASSERTIONS - {"type"} if is_type_implied else ASSERTIONS
    for node in view.nodes:
        for keyword, value in node.rules.items():
            phrase = phrase_for(keyword, value, full=True) if keyword in keywords else None
            if phrase and phrase not in (
                phrase_for(keyword, other, full=True) for other in known.all(keyword)
            ):
                yield phrase


def _merged(clauses: Iterable[Clause]) -> tuple[Clause, ...]:
    """The clauses without repeats or empty statements, and with one statement for a run about one subject."""
    merged: list[Clause] = []
    for clause in dict.fromkeys(clauses):
        if not isinstance(clause, SimpleClause):
            merged.append(clause)
        elif merged and isinstance(last := merged[-1], SimpleClause) and last.subject == clause.subject:
            merged[-1] = SimpleClause(
                last.subject, last.phrases + clause.phrases, last.is_required or clause.is_required
            )
        elif clause.phrases:
            merged.append(clause)
    return tuple(merged)


def _with_presence(field: ClauseContext, clauses: tuple[Clause, ...]) -> tuple[Clause, ...]:
    """The clauses about a required field, with its presence among them."""
    first = clauses[0] if clauses else None
    if (
        isinstance(first, SimpleClause)
        and first.phrases[0].verb != "not be"
        and NOT_PRESENT not in first.phrases
    ):
        # What is said of the field, or of a required field inside it, can only hold if the field is there.
        if first.subject != field.subject:
            return clauses
        return (SimpleClause(first.subject, first.phrases, is_required=True), *clauses[1:])
    return _merged([field.says(PRESENT), *clauses])


def _negated(test: tuple[Clause, ...]) -> Clause:
    only = test[0]
    if len(test) > 1 or not isinstance(only, SimpleClause) or len(only.phrases) > 1:
        return Not(test)
    phrase = only.phrases[0]
    if phrase in (PRESENT, NOT_PRESENT):
        return SimpleClause(only.subject, (NOT_PRESENT if phrase == PRESENT else PRESENT,))
    return SimpleClause(only.subject, (Phrase("not be", phrase.rest),)) if phrase.verb == "be" else Not(test)
