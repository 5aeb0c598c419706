"""Finds the changes that make one version reject a document which the other accepts.

It takes the document down the pairs of the `alignment`, only where their verdicts differ, and there tries the same
terms that the prover put to each difference.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from returnkit.diff.alignment import Alignment
from returnkit.diff.differences import DECLARATIONS, Difference
from returnkit.diff.findings import DiffFinding
from returnkit.diff.pairs import ANY_KEY, Link, Pair, TaggedForm, UntaggedForm
from returnkit.diff.predicates import KIND_OF_TYPE, Predicates
from returnkit.diff.terms import ANYTHING, NOTHING, Kind, Predicate, Term, kind_of, negation
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError
from returnkit.values import Steps
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM

MOST_PLACES = 100
"""Past this many causes in one value, a further one is kept only if it names another change."""

_Members = Callable[[Any], Iterable[tuple[str | int, Any]]]
_Route = tuple[Link, ...]
_Reported = Sequence[tuple[_Route, int]]
"""The routes on which a difference was reported, each with the index of its change."""


class Cause(NamedTuple):
    """A place in a document that one version rejects, and the index of the change behind it, if that is known."""

    change: int | None
    steps: Steps
    keyword: str | None = None
    """The keyword that fails there, if the change is to a single one."""


class _Check(NamedTuple):
    """Whether one difference makes a version reject a value."""

    applies: Predicate
    is_echo: bool
    reported: _Reported
    name: str | None
    """The field of the value that is at fault, if it is one."""
    keyword: str | None


class _Branch(NamedTuple):
    """A link to a branch of a union, or to the outcome of a conditional."""

    link: Link
    accepts: Predicate
    """The verdict there of the version that rejects the document."""
    is_taken: Predicate
    is_closed_above: bool
    """Whether `unevaluatedProperties` around a branch can reject a field that the branch itself accepts."""


class _Plan(NamedTuple):
    """What to try at one pair, for one side and one kind of value."""

    checks: list[_Check]
    branches: list[_Branch]
    members: list[tuple[Link, Predicate, _Members]]
    """Each link to fields, items or keys, with the rejecting version's verdict on one."""


class Attribution:
    """`findings` has the findings behind each change of one schema, in the order of the changes."""

    def __init__(
        self,
        alignment: Alignment,
        differences: Mapping[Pair, Sequence[Difference]],
        findings: Sequence[Sequence[DiffFinding]],
    ) -> None:
        self._alignment, self._terms, self._differences = alignment, alignment.terms, differences
        self._predicates = Predicates(alignment.translator)
        self._reported: dict[int, list[tuple[_Route, int]]] = {}
        for index, group in enumerate(findings):
            for finding in group:
                self._reported.setdefault(id(finding.difference), []).append((finding.route.links, index))
        self._plans: dict[tuple[Pair, int, Kind], _Plan] = {}

    def renumber(self, indexes: Sequence[int]) -> None:
        """Give each change the index that it has in a longer list. Call it before `causes`."""
        for key, reported in self._reported.items():
            self._reported[key] = [(route, indexes[index]) for route, index in reported]

    def causes(self, document: Any, side: int) -> list[Cause]:
        """Why only the version on `side` accepts the document. Raises `PatternLimitError` and `RecursionError`."""
        try:
            return self._causes(self._alignment.roots[0], side, document, (), ())
        finally:
            self._terms.forget_verdicts()

    def change_to(self, node: Node, value: Any, side: int) -> int | None:
        """The change that makes one subschema reject a value, for a failure that `causes` does not lead to."""
        pairs = (pair for pair in self._alignment.pairs if node in pair.views[1 - side].nodes)
        with suppress(PatternLimitError, RecursionError):
            for pair in pairs:
                if self._predicates[pair.terms[side], None](value):
                    for cause in self._causes(pair, side, value, (), ()):
                        if cause.change is not None and not cause.steps:
                            return cause.change
        return None

    def _causes(
        self, pair: Pair, side: int, value: Any, steps: Steps, route: _Route, is_rejected: bool = True
    ) -> list[Cause]:
        key = pair, side, KIND_OF_TYPE.get(type(value)) or kind_of(value)
        checks, branches, members = self._plans.get(key) or self._plan(*key)
        found = []
        for applies, is_echo, reported, name, keyword in checks:
            if (is_rejected or is_echo) and applies(value):
                place = steps if name is None else (*steps, name)
                found.append(Cause(_change_on(route, reported), place, keyword))
        for link, accepts, is_taken, is_closed_above in branches:
            if ((rejects := not accepts(value)) or is_closed_above) and is_taken(value):
                found += self._causes(link.target, side, value, steps, (*route, link), rejects)
        for link, accepts, members_of in members:
            for step, member in members_of(value):
                if not accepts(member):
                    inner = self._causes(link.target, side, member, (*steps, step), (*route, link))
                    found += inner if len(found) < MOST_PLACES else _of_other_changes(inner, found)
        if is_rejected and not found:
            found = self._by_overlap(pair, side, value, steps, route) or [Cause(None, steps)]
        if pair.new_names and any(cause.change is None for cause in found):
            return self._by_new_fields(pair, value, route, found)
        return found

    def _by_overlap(self, pair: Pair, side: int, value: Any, steps: Steps, route: _Route) -> list[Cause]:
        """A value that matched two forms of a `oneOf` becomes valid through what removes or narrows one of them."""
        overlaps = (
            own.test for own in self._differences[pair] if own.topic == "overlap" and own.side == side
        )
        if not any(self._predicates[test, None](value) for test in overlaps):
            return []
        lost_forms = [
            Cause(_change_on(route, self._reported[id(own)]), steps)
            for own in self._differences[pair]
            if own.topic == "form" and own.side != side and id(own) in self._reported
            if self._predicates[self._alignment.translator.view(own.detail[0]), None](value)
        ]
        return lost_forms + [
            Cause(cause.change, steps)
            for link in pair.links
            if isinstance(link.condition, TaggedForm | UntaggedForm)
            if self._predicates[link.target.terms[1 - side], None](value)
            if not self._predicates[link.target.terms[side], None](value)
            for cause in self._causes(link.target, 1 - side, value, steps, (*route, link))
        ]

    def _by_new_fields(self, pair: Pair, value: Any, route: _Route, found: list[Cause]) -> list[Cause]:
        """Put the unknown causes down to the new fields that the value has.

        A rule that only a new field can set off is not listed as a change of its own.
        """
        changes = [
            _change_on(route, reported)
            for own in self._differences[pair]
            if own.topic in ("added", "new required") and isinstance(value, dict) and own.name in value
            if (reported := self._reported.get(id(own)))
        ]
        return [
            cause._replace(change=change)
            for cause in found
            for change in (changes if cause.change is None and changes else [cause.change])
        ]

    def _plan(self, pair: Pair, side: int, kind: Kind) -> _Plan:
        checks = [
            _Check(self._predicates[test, kind], own.is_echo, reported, name, _keyword_of(own))
            for difference in self._differences[pair]
            for own, reported in self._with_echoes(difference, self._reported_as(difference))
            for test, name in self._tests(own, side)
            if (reported or not own.is_echo) and self._terms.within(test, kind) is not NOTHING
        ]
        plan = _Plan(checks, [], [])
        for link in pair.links:
            target, taken = link.target, link.enclose(ANYTHING, side)
            if link.step is not None:
                if target.differs and self._terms.within(taken, kind) is not NOTHING:
                    members = _members(link, self._predicates[taken, kind])
                    plan.members.append((link, self._predicates[target.terms[1 - side], None], members))
                continue
            is_closed_above = any(view.all("unevaluatedProperties") for view in target.around[1 - side])
            if kind in target.kinds and (target.differs or is_closed_above):
                accepts = self._predicates[target.terms[1 - side], kind]
                is_taken = self._predicates[self._terms.all_of(taken, target.terms[side]), kind]
                plan.branches.append(_Branch(link, accepts, is_taken, is_closed_above))
        self._plans[pair, side, kind] = plan
        return plan

    def _reported_as(self, difference: Difference) -> _Reported:
        """For a type that is lost because the values are now listed, where that list is reported."""
        if difference.topic == "type" and difference.is_echo:
            for other in self._differences[difference.pair]:
                if other.topic == "limited" and other.side == difference.side:
                    return self._reported.get(id(other), ())
        return ()

    def _with_echoes(
        self, difference: Difference, outer: _Reported
    ) -> Iterator[tuple[Difference, _Reported]]:
        """A difference and its side effects, which belong to its change unless they have their own."""
        reported = self._reported.get(id(difference), outer)
        yield difference, reported
        for other in difference.otherwise:
            yield from self._with_echoes(other, reported)

    def _tests(self, difference: Difference, side: int) -> Iterator[tuple[Term, str | None]]:
        """The terms for a value that this difference makes invalid, each with the field at fault."""
        if difference.topic in DECLARATIONS:  # the echoes cover a field that is there
            for name in (difference.name, difference.detail):
                if name in difference.pair.views[1 - side].required:
                    yield negation(self._terms.required(name)), name
        elif difference.side == side and difference.topic == "allowed" and difference.name is not None:
            yield self._with_rejected_field(difference.pair, 1 - side, difference.name), difference.name
        elif difference.side == side:
            parts = [test for _, test in difference.parts]
            yield self._terms.any_of(*parts) if parts else difference.test, difference.name

    def _with_rejected_field(self, pair: Pair, side: int, name: str) -> Term:
        """The term for an object whose field `side` rejects, here or by `unevaluatedProperties` around a branch."""
        view = pair.views[side]
        rules = [self._alignment.field_view(view, name)]
        if name not in view.fields:
            rules += (view.schema.view(*own.children("unevaluatedProperties")) for own in pair.around[side])
        accepted = self._terms.all_of(*map(self._alignment.translator.view, rules))
        return self._terms.with_member(name, negation(accepted))


def _members(link: Link, has_member: Predicate) -> _Members:
    """A function that gives the fields, items or keys of a value that a link leads to, each with its step."""
    step = link.step
    if step == ANY_KEY:
        return lambda value: ((key, key) for key in value)
    if step == ANY_FIELD:
        return lambda value: ((key, own) for key, own in value.items() if has_member({key: own}))
    if step == ANY_ITEM:
        start = int(link.only or 0)
        return lambda value: enumerate(value[start:], start)
    if isinstance(step, int):
        return lambda value: enumerate(value[step : step + 1], step)
    assert step is not None
    return lambda value: [(step, value[step])] if step in value else ()


def _of_other_changes(causes: list[Cause], known: list[Cause]) -> list[Cause]:
    return [cause for cause in causes if all(cause.change != other.change for other in known)]


def _keyword_of(difference: Difference) -> str | None:
    return difference.detail[0][0] if difference.topic == "rule" else None


def _change_on(route: _Route, reported: _Reported) -> int | None:
    """One edit to a shared definition can be listed as different changes for the places that use it."""
    if len(reported) < 2:
        return reported[0][1] if reported else None
    return next((change for own, change in reported if own == route), reported[0][1])
