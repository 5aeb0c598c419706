"""Splits a value into its cases, by deciding each union, conditional and `not` that applies to it.

Strict forms and typed results are both made from this one split. `cases` says what a case is.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

from returnkit.schema import json_types
from returnkit.schema.case_terms import (
    Fails,
    Has,
    Holds,
    HoldsOne,
    Inside,
    KeywordRule,
    Lacks,
    Term,
    Terms,
    Unsplit,
    failures,
    outcomes,
    rule_of,
)
from returnkit.schema.cases import ValueCase
from returnkit.schema.keywords import SAME_VALUE, TYPE_NAMES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, Union, View

MOST_CASES = 64
"""The most cases for one value. A rule that would take the count past this is left unsplit."""

_MOST_BRANCHES = 256  # one union alone only adds cases, where conditionals multiply them
_MOST_STEPS = 40_000  # for a whole schema; after that, every further rule is left unsplit

Accepts = Callable[[Node, Any], bool]
_Branching = Union | Conditional | Fails | HoldsOne


class Splitter:
    """Splits the values of one schema. `accepts` gives a subschema's verdict on a value."""

    def __init__(self, schema: Schema, accepts: Accepts, most_cases: int = MOST_CASES) -> None:
        self.schema = schema
        self.accepts = accepts
        self.most_cases = most_cases
        self.largest = 1
        """The most cases that conditionals have given for one value so far."""
        self.root: Terms = (Holds(schema.root),)
        self._cases: dict[Terms, list[ValueCase]] = {}
        self._open: set[Terms] = set()
        self._steps = 0

    def view_of(self, terms: Terms) -> View:
        return self.schema.view(*(term.node for term in terms if isinstance(term, Holds)))

    def cases(self, terms: Terms) -> list[ValueCase]:
        """The cases of a value, such as `root` or a `ValueCase.field`. Empty if no value passes."""
        if terms not in self._cases:
            self._open.add(terms)
            view = self.view_of(terms)
            types = [name for name in TYPE_NAMES if name in view.types]
            if "number" in types:
                types.remove("integer")
            found: dict[Hashable, ValueCase] = {}
            for name in types:
                for case in self._narrow(ValueCase(self, name, ()), terms):
                    found.setdefault(case.key, case)
            self._cases[terms] = list(found.values())
            self._open.discard(terms)
        return self._cases[terms]

    def meant_cases(self, terms: Terms | None) -> list[ValueCase]:
        """The `cases` that are not incidental. None stands for a field that must be absent, and has none."""
        cases = [] if terms is None else self.cases(terms)
        return [case for case in cases if not case.is_incidental] or cases

    def is_possible(self, terms: Terms) -> bool:
        """False only if no value passes. A value that is being split, in a recursive schema, counts as possible."""
        return terms in self._open or self._steps > _MOST_STEPS or bool(self.cases(terms))

    def is_true(self, term: Term, value: Any) -> bool:
        """Whether a term is true of a value. One that only follows from a `Fails` beside it is taken as true."""
        match term:
            case Holds(node):
                return self.accepts(node, value)
            case HoldsOne(nodes):
                return any(self.accepts(node, value) for node in nodes)
            case Fails(node):
                return not self.accepts(node, value)
            case Has(name):
                return name in value
            case Lacks(name):
                return term.is_assumed or name not in value
            case Inside(None, inner):
                return all(self.is_true(inner, item) for item in value)
            case Inside(name, inner):
                return name not in value or self.is_true(inner, value[name])
        return True

    def _narrow(self, case: ValueCase, terms: Terms) -> list[ValueCase]:
        """The cases that are left when `terms` are true too, with each choice that they bring decided."""
        self._steps += 1
        narrowed = case.plus(terms)
        if narrowed.is_empty:
            return []
        cases = [narrowed]
        for choice in _new_choices(case, narrowed) if narrowed.values is None else ():
            cases = self._decide(cases, choice)
        return cases

    def _decide(self, cases: list[ValueCase], choice: _Branching) -> list[ValueCase]:
        is_lone_union = isinstance(choice, Union | HoldsOne) and len(cases) == 1
        most = _MOST_BRANCHES if is_lone_union else max(self.most_cases, len(cases))
        if self._steps <= _MOST_STEPS:
            split = list(islice((new for case in cases for new in self._split(case, choice)), most + 1))
            if len(split) <= most:
                if not is_lone_union and len(split) > len(cases):
                    self.largest = max(self.largest, len(split))
                return split
        origin = _origin(choice)
        return [case.plus((Unsplit(origin, is_too_large=True),)) for case in cases] if origin else cases

    def _split(self, case: ValueCase, choice: _Branching) -> Iterator[ValueCase]:
        if case.values is not None:
            yield case
            return
        for terms in self._alternatives(case, choice):
            yield from self._narrow(case, terms)

    def _alternatives(self, case: ValueCase, choice: _Branching) -> Iterable[Terms]:
        if isinstance(choice, HoldsOne):
            return [(Holds(node),) for node in choice.nodes]
        if isinstance(choice, Union):
            return self._branches(case, choice)
        if isinstance(choice, Fails):
            return self._failures(case, choice)
        has_outcome = choice.requires or any(
            node and node.value not in (True, {}) for node in (choice.then, choice.otherwise)
        )
        if not has_outcome or (isinstance(choice.test, str) and case.type != "object"):
            return [()]
        return outcomes(choice)

    def _branches(self, case: ValueCase, union: Union) -> Iterator[Terms]:
        is_exclusive = union.keyword == "oneOf" and not (case.type == "object" and _requires_tag(case, union))
        whole = json_types.named(case.type)
        nodes = [node for node, view in zip(union.nodes, union.branches, strict=True) if view.types & whole]
        origin = KeywordRule(union.holder, union.keyword)
        for node in nodes:
            chosen = (Holds(node),)
            if is_exclusive and self._steps > _MOST_STEPS:
                yield (*chosen, Unsplit(origin, is_too_large=True))
                continue
            narrowed = case.plus(chosen)
            needs_others = is_exclusive and narrowed.values is None and not narrowed.is_empty
            others = [other for other in nodes if other is not node] if needs_others else []
            self._steps += len(others)
            overlapping = (other for other in others if self._may_hold(narrowed, other))
            yield (*chosen, *(Fails(other, origin) for other in overlapping))

    def _may_hold(self, case: ValueCase, node: Node) -> bool:
        """Whether a subschema may hold for a value of a case that still has choices to decide."""
        both = case.plus((Holds(node),))
        if both.values is None:
            return not both.is_empty
        # Listed values are tested against whole subschemas, which would take those choices as decided.
        plain = [
            other
            for other in case.view.nodes
            if SAME_VALUE.isdisjoint(other.rules) and "$ref" not in other.rules
        ]
        return not ValueCase(self, case.type, tuple(map(Holds, [*plain, node]))).is_empty

    def _failures(self, case: ValueCase, term: Fails) -> Iterable[Terms]:
        if not self._may_hold(case, term.node):
            return [()]
        if case.type == "object":
            for name in self.schema.view(term.node).required:
                if name not in case.names:
                    return [(Lacks(name, term.origin, is_assumed=True),)]
        ways = list(dict.fromkeys(failures(self.schema, term, case.type)))
        # A failure that no term can express gives a case with every value, which makes the other ways redundant.
        return [(Unsplit(term.origin),)] if (Unsplit(term.origin),) in ways else ways


def _new_choices(before: ValueCase, after: ValueCase) -> list[_Branching]:
    """The choices that `after` adds: unions first, so that a limit on cases leaves other rules unsplit instead."""
    known, schema = set(before.view.nodes), after.view.schema
    nodes = [node for node in after.view.nodes if node not in known]
    terms = after.terms[len(before.terms) :]
    return [
        *(term for term in terms if isinstance(term, HoldsOne)),
        *(union for node in nodes for union in schema.unions_of(node)),
        *(conditional for conditional in after.view.conditionals if conditional.holder not in known),
        *(Fails(node.child("not"), KeywordRule(node, "not")) for node in nodes if "not" in node.rules),
        *(term for term in terms if isinstance(term, Fails)),
    ]


def _origin(choice: _Branching) -> KeywordRule | None:
    if isinstance(choice, Union):
        return KeywordRule(choice.holder, choice.keyword)
    if isinstance(choice, HoldsOne):
        return None
    return choice.origin if isinstance(choice, Fails) else rule_of(choice)


def _requires_tag(case: ValueCase, union: Union) -> bool:
    """Whether a field that is always present keeps the branches apart."""
    tag = union.tag
    if tag is None or len(tag) > 1 or len(union.forms) != len(union.branches):
        return False
    return tag[0] in case.required or all(tag[0] in branch.required for branch in union.branches)
