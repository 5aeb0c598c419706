"""Validates real returns under both sides of a diff, and counts those whose verdict changes, by cause."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from returnkit.diff.attribution import MOST_PLACES, Cause
from returnkit.diff.changes import Diff, MapKey
from returnkit.diff.evidence import NEW, OLD
from returnkit.diff.selection import Choice, Selector
from returnkit.generate.search import shrink
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.hook_log import InputsWithLogs
from returnkit.reading.inputs import STDIN
from returnkit.reading.limits import MAX_SIZE
from returnkit.registry.catalog import Catalog
from returnkit.results import OnProgress
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.text import bare
from returnkit.validation.contract import Contract
from returnkit.validation.faults import Fault
from returnkit.validation.returns import Return, tally_returns
from returnkit.values import ABSENT, Steps, size_of
from returnkit.wording.paths import ANY_ITEM

_MOST_EXAMPLES = 3
_MOST_VALUES_SHRUNK = 1000


@dataclass(frozen=True)
class Replay:
    """What to replay. Raises `UnusableError` if a path does not exist."""

    paths: Sequence[str]
    schema: str | None = None
    jsonl: bool = False
    field: tuple[str, ...] = ()
    on_progress: OnProgress | None = None

    def __post_init__(self) -> None:
        message = "there is no such file or folder to replay"
        if absent := [path for path in self.paths if path != STDIN and not os.path.exists(path)]:
            raise UnusableError(Problem(code="missing", file=path, message=message) for path in absent)


class Reason(NamedTuple):
    """Why only one side accepts some returns: a change, by its index, or else a rule that they fail."""

    side: int
    change: int | None
    schema: str | None = None
    rule: Hashable = None


@dataclass
class Tally:
    """Its size depends on the schemas alone, since no key comes from a return."""

    outcomes: Counter[str] = field(default_factory=Counter)
    reasons: Counter[Reason] = field(default_factory=Counter)
    examples: dict[Reason | str, list[Problem]] = field(default_factory=dict)
    """The first few problems for each reason, and for the outcomes `unreadable` and `unmatched`."""
    witnesses: dict[Reason, tuple[str, Any]] = field(default_factory=dict)
    """For each break that the prover has no witness for, a schema and a shrunk return of it."""
    schemas: set[tuple[int, str]] = field(default_factory=set)
    """Each side with each schema that accepts a return only on that side."""

    def merge(self, later: "Tally") -> None:
        self.outcomes.update(later.outcomes)
        self.reasons.update(later.reasons)
        for key, problems in later.examples.items():
            self.examples[key] = [*self.examples.get(key, ()), *problems][:_MOST_EXAMPLES]
        self.witnesses = later.witnesses | self.witnesses
        self.schemas |= later.schemas


def tally_replay(sides: Sequence[Catalog] | Sequence[Schema], diff: Diff, replay: Replay) -> Tally:
    """`diff` must have been made with `attribute`. Raises `UnusableError`."""
    replayer = _Replayer(sides, diff, replay.schema)
    inputs = InputsWithLogs(replay.paths, MAX_SIZE, jsonl=replay.jsonl, field=replay.field)
    return tally_returns(inputs, replayer.tally, contract=replayer.named, on_progress=replay.on_progress)


class _Flip(NamedTuple):
    """A return that only the version on `side` accepts."""

    document: Document
    side: int
    choices: list[Choice]

    @property
    def rejecting(self) -> Choice:
        return self.choices[1 - self.side]


class _Replayer:
    def __init__(self, sides: Sequence[Catalog] | Sequence[Schema], diff: Diff, schema: str | None) -> None:
        self._sides, self._diff = sides, diff
        self._contract = cache(self._open)
        self._selector: Selector | None = None
        old, new = sides
        if isinstance(old, Catalog) and isinstance(new, Catalog):
            self._selector = Selector(old, new, schema)
            self.named = (
                None if schema is None else self._contract(int(schema not in old.map.entries), schema)
            )
        else:
            assert isinstance(new, Schema)
            self._only_choice = [Choice(new.name)] * 2
            self.named = self._contract(OLD, new.name)
        self._by_map_key = {change.map_key: index for index, change in enumerate(diff.changes)}
        self._by_cause = {change.cause: index for index, change in enumerate(diff.changes)}
        # A worker takes its parts in order, so the first examples of all are among its own first.
        self._explained = Counter[Reason | str]()

    def tally(self, returns: Iterator[Return]) -> Tally:
        tally = Tally()
        for found in returns:
            tally.outcomes[self._replay(found, tally)] += 1
        return tally

    def _open(self, side: int, name: str) -> Contract:
        source = self._sides[side]
        return Contract(source if isinstance(source, Schema) else source.schema(name))

    def _replay(self, found: Return, tally: Tally) -> str:
        """Return the outcome, and add the reasons and examples to the tally."""
        document = found.content
        if document is None:
            return "without_text"
        if isinstance(document, Problem):
            if self._wants_example("unreadable"):
                tally.examples.setdefault("unreadable", []).append(document)
            return "unreadable"
        choices = self._selector.choices(document, found.log) if self._selector else self._only_choice
        if choices[OLD].schema is choices[NEW].schema is None:
            if self._wants_example("unmatched"):
                tally.examples.setdefault("unmatched", []).append(self._unmatched(NEW, document))
            return "unmatched"
        was_valid = self._accepts(OLD, choices[OLD], document)
        if was_valid == self._accepts(NEW, choices[NEW], document):
            return "still_valid" if was_valid else "still_invalid"
        self._explain(_Flip(document, OLD if was_valid else NEW, choices), tally)
        return "newly_invalid" if was_valid else "newly_valid"

    def _accepts(self, side: int, choice: Choice, document: Document) -> bool:
        if choice.schema is None or choice.barred_role:
            return False
        try:
            return self._contract(side, choice.schema).accepts(document)
        except UnreadableError:  # it is past a pattern's backtracking limit, so `validate` fails it
            return False

    def _wants_example(self, key: Reason | str) -> bool:
        if self._explained[key] == _MOST_EXAMPLES:
            return False
        self._explained[key] += 1
        return True

    def _explain(self, flip: _Flip, tally: Tally) -> None:
        name = flip.choices[flip.side].schema or ""
        tally.schemas.add((flip.side, name))
        causes = self._causes(flip)
        for reason, culprit in self._reasons(flip, name, causes).items():
            tally.reasons[reason] += 1
            if self._wants_example(reason):
                tally.examples.setdefault(reason, []).append(self._problem(flip, culprit, causes))
                if self._explained[reason] == 1 and (witness := self._witness(flip, reason)) is not ABSENT:
                    tally.witnesses[reason] = name, witness

    def _causes(self, flip: _Flip) -> list[Cause]:
        """At least one cause, with the index that its change has in the whole diff."""
        (document, side, choices), (name, role) = flip, flip.rejecting
        causes = []
        if role:
            causes += self._in_map([("role", role, name), ("role", role)], "not-allowed")
        if self._selector and name != choices[side].schema:
            for own in (side, 1 - side):
                if found := self._in_map(list(self._selector.grounds(own, choices[own].schema, document))):
                    return causes + found
            return causes or [Cause(None, ())]
        assert name is not None
        contract = self._contract(1 - side, name)
        if not contract.fits(document.value):
            causes += self._in_map([("max-bytes", name)], "max-bytes") or [Cause(None, (), "max-bytes")]
        if causes and contract.subschema_accepts(contract.schema.root, document.value):
            return causes
        if attribution := self._diff.attributions.get(name):
            with suppress(PatternLimitError, RecursionError):
                return causes + attribution.causes(document.value, side)
        return [*causes, Cause(None, ())]

    def _in_map(self, keys: list[MapKey], keyword: str | None = None) -> list[Cause]:
        return [Cause(self._by_map_key[key], (), keyword) for key in keys if key in self._by_map_key]

    def _reasons(self, flip: _Flip, name: str, causes: list[Cause]) -> dict[Reason, Cause | Fault]:
        """Each reason once. Where no change is known, the faults that no other cause accounts for stand in."""
        side = flip.side
        reasons: dict[Reason, Cause | Fault] = {}
        for cause in causes:
            if cause.change is not None:
                reasons.setdefault(Reason(side, cause.change), cause)
        if unknown := [cause for cause in causes if cause.change is None]:
            known = {cause.steps for cause in causes if cause.change is not None}
            for fault in self._faults(flip):
                if fault.subject not in known and any(_is_within(fault, cause.steps) for cause in unknown):
                    reasons.setdefault(self._reason_for(side, name, fault), fault)
        return reasons or {Reason(side, None, name): causes[0]}

    def _reason_for(self, side: int, name: str, fault: Fault) -> Reason:
        """A change that is listed only by the place where its witness fails, or else the fault's rule."""
        path = tuple(ANY_ITEM if isinstance(step, int) else step for step in fault.steps)
        change = self._by_cause.get((side, path))
        if change is not None and name in self._diff.changes[change].schemas:
            return Reason(side, change)
        node, missing = fault.rule.node, fault.constraint if fault.is_missing else None
        return Reason(side, None, name, (node.file.location, node.steps, fault.keyword, missing))

    def _faults(self, flip: _Flip, near: Steps = ()) -> list[Fault]:
        """The rejecting side's first faults, and the first at or below `near` if that comes later."""
        if name := flip.rejecting.schema:
            with suppress(UnreadableError):
                faults = self._contract(1 - flip.side, name).faults(flip.document)
                first = list(islice(faults, MOST_PLACES))
                later = (fault for fault in chain(first, faults) if _is_within(fault, near))
                return [*first, *(fault for fault in islice(later, 1) if fault not in first)]
        return []

    def _problem(self, flip: _Flip, culprit: Cause | Fault, causes: list[Cause]) -> Problem:
        """What the rejecting side says about the place of one cause."""
        document, (name, role) = flip.document, flip.rejecting
        if name is None:
            return self._unmatched(1 - flip.side, document)
        contract = self._contract(1 - flip.side, name)
        if isinstance(culprit, Fault):
            return contract.problem(document, culprit)
        if culprit.keyword != "not-allowed" and (faults := self._faults(flip, culprit.steps)):
            return contract.problem(
                document, max(_with_options(faults), key=lambda own: _fit(own, culprit, causes))
            )
        if role:
            return document.problem("not-allowed", f"the agent role {bare(role)} may not return {bare(name)}")
        try:
            contract.accepts(document)
        except UnreadableError as error:
            return error.problem
        return document.problem("schema", f"{bare(name)} rejects the document")

    def _unmatched(self, side: int, document: Document) -> Problem:
        assert self._selector is not None  # a schema file applies to every return
        return self._selector.unmatched(side, document)

    def _witness(self, flip: _Flip, reason: Reason) -> Any:
        """The return, shrunk, if it shows a break that no witness does yet. Otherwise `ABSENT`."""
        name, value = flip.rejecting.schema, flip.document.value
        is_needed = reason.change is None or not self._diff.changes[reason.change].is_proven
        if not (name and is_needed and flip.side == OLD and size_of(value) <= _MOST_VALUES_SHRUNK):
            return ABSENT

        def shows_it(smaller: Any) -> bool:
            document = flip.document._replace(value=smaller)
            verdicts = [self._accepts(side, choice, document) for side, choice in enumerate(flip.choices)]
            own = flip._replace(document=document)
            return verdicts == [True, False] and reason in self._reasons(own, name, self._causes(own))

        root = self._contract(NEW, name).schema.root
        is_by_schema = not self._contract(NEW, name).subschema_accepts(root, value)
        return shrink(value, shows_it) if is_by_schema and shows_it(value) else ABSENT


def _is_within(fault: Fault, steps: Steps) -> bool:
    return fault.subject[: len(steps)] == steps


def _with_options(faults: list[Fault]) -> Iterator[Fault]:
    """The faults, and for a union that no branch satisfies, those within its branches too."""
    for fault in faults:
        yield fault
        for option in fault.options:
            yield from _with_options(option)


def _fit(fault: Fault, cause: Cause, causes: list[Cause]) -> tuple[int, ...]:
    """A sort key that is highest for the fault that best shows a cause."""
    subjects = [fault.subject, (*fault.steps, fault.misspelt_as)]
    shared = max(end for own in subjects for end in range(len(own) + 1) if own[:end] == cause.steps[:end])
    is_of_another = any(other.steps == fault.subject for other in causes if other.change != cause.change)
    return shared, fault.keyword == cause.keyword, not is_of_another
