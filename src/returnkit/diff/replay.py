"""Validates real returns under both sides of a diff, and counts those whose verdict changes, by cause."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from returnkit.diff.attribution import MOST_PLACES, Attribution, Cause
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
_UNKNOWN = Cause(None, ())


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


class _Pairing(NamedTuple):
    """What the two sides pick for a return. Each tuple has one entry for each side."""

    choices: tuple[Choice, ...]
    contracts: tuple[Contract | None, ...]
    attribution: Attribution | None
    """None unless the two schemas were compared, and differ."""
    is_by_rules: bool
    """Whether only a schema's rules can reject the return, and nothing in a map."""

    def name(self, side: int) -> str:
        """The schema on one side, by the name that it has in the changes."""
        return self.choices[NEW if self.attribution else side].schema or ""

    def accepts(self, side: int, document: Document) -> bool:
        contract = self.contracts[side]
        try:
            return contract is not None and not self.choices[side].barred_role and contract.accepts(document)
        except UnreadableError:  # it is past a pattern's backtracking limit, so `validate` fails it
            return False

    def causes_in_rules(self, side: int, document: Document) -> list[Cause]:
        """At least one cause, for a document that only the schema on `side` accepts."""
        try:
            return self.attribution.causes(document.value, side) if self.attribution else [_UNKNOWN]
        except (PatternLimitError, RecursionError):
            return [_UNKNOWN]


class _Flip(NamedTuple):
    """A return that only the version on `side` accepts."""

    document: Document
    side: int
    pairing: _Pairing

    @property
    def rejecting(self) -> tuple[Contract | None, str | None]:
        """The other side's contract, and the agent role that may not return it."""
        return self.pairing.contracts[1 - self.side], self.pairing.choices[1 - self.side].barred_role

    @property
    def fails_a_rule(self) -> bool:
        contract, _ = self.rejecting
        return contract is not None and not contract.subschema_accepts(
            contract.schema.root, self.document.value
        )

    def faults(self, near: Steps = ()) -> list[Fault]:
        """The rejecting side's first faults, and the first at or below `near` if that comes later."""
        if contract := self.rejecting[0]:
            with suppress(UnreadableError):
                faults = contract.faults(self.document)
                first = list(islice(faults, MOST_PLACES))
                later = (fault for fault in chain(first, faults) if _is_within(fault, near))
                return [*first, *(fault for fault in islice(later, 1) if fault not in first)]
        return []


class _Replayer:
    def __init__(self, sides: Sequence[Catalog] | Sequence[Schema], diff: Diff, schema: str | None) -> None:
        self._sides, self._diff = sides, diff
        self._contract, self._pairing = cache(self._open), cache(self._pair)
        self._selector: Selector | None = None
        old, new = sides
        if isinstance(old, Catalog) and isinstance(new, Catalog):
            self._selector = Selector(old, new, schema)
            self.named = (
                None if schema is None else self._contract(int(schema not in old.map.entries), schema)
            )
        else:
            self._only_pairing = self._pair(Choice(old.name), Choice(new.name))
            self.named = self._only_pairing.contracts[OLD]
        self._by_map_key = {change.map_key: index for index, change in enumerate(diff.changes)}
        self._by_cause = {change.cause: index for index, change in enumerate(diff.changes)}
        # A worker takes its parts in order, so the first examples of all are among its own first.
        self._explained = Counter[Reason | str]()
        self._only_counted: tuple[dict[int | None, Reason], ...] = ({}, {})
        """For each side, the changes that have all their examples."""

    def tally(self, returns: Iterator[Return]) -> Tally:
        tally = Tally()
        tally.outcomes.update(self._replay(found, tally) for found in returns)
        return tally

    def _open(self, side: int, name: str) -> Contract:
        source = self._sides[side]
        return Contract(source if isinstance(source, Schema) else source.schema(name))

    def _pair(self, *choices: Choice) -> _Pairing:
        old, new = names = [choice.schema for choice in choices]
        contracts = tuple(self._contract(side, name) if name else None for side, name in enumerate(names))
        attribution = self._diff.attributions.get((old, new)) if old and new else None
        is_by_map = any(own.barred_role for own in choices) or any(
            own is None or own.schema.max_bytes for own in contracts
        )
        return _Pairing(choices, contracts, attribution, is_by_rules=bool(attribution) and not is_by_map)

    def _replay(self, found: Return, tally: Tally) -> str:
        """Return the outcome, and add the reasons and examples to the tally."""
        document, selector = found.content, self._selector
        if document is None:
            return "without_text"
        if isinstance(document, Problem):
            if self._wants_example("unreadable"):
                tally.examples.setdefault("unreadable", []).append(document)
            return "unreadable"
        pairing = self._pairing(*selector.choices(document, found.log)) if selector else self._only_pairing
        if selector and pairing.contracts == (None, None):
            if self._wants_example("unmatched"):
                tally.examples.setdefault("unmatched", []).append(selector.unmatched(NEW, document))
            return "unmatched"
        was_valid = pairing.accepts(OLD, document)
        if was_valid == pairing.accepts(NEW, document):
            return "still_valid" if was_valid else "still_invalid"
        self._count(document, OLD if was_valid else NEW, pairing, tally)
        return "newly_invalid" if was_valid else "newly_valid"

    def _wants_example(self, key: Reason | str) -> bool:
        if self._explained[key] == _MOST_EXAMPLES:
            return False
        self._explained[key] += 1
        return True

    def _count(self, document: Document, side: int, pairing: _Pairing, tally: Tally) -> None:
        """Count a return that only `side` accepts under each of its reasons. Most need no example."""
        tally.schemas.add((side, pairing.name(side)))
        if pairing.is_by_rules:
            causes = pairing.causes_in_rules(side, document)
        else:
            causes = self._causes(_Flip(document, side, pairing))
        changes, only_counted = {cause.change for cause in causes}, self._only_counted[side]
        if changes <= only_counted.keys():
            for change in changes:
                tally.reasons[only_counted[change]] += 1
        else:
            self._explain(_Flip(document, side, pairing), causes, tally)

    def _explain(self, flip: _Flip, causes: list[Cause], tally: Tally) -> None:
        for reason, culprit in self._reasons(flip, causes).items():
            tally.reasons[reason] += 1
            if self._wants_example(reason):
                tally.examples.setdefault(reason, []).append(self._problem(flip, culprit, causes))
                if self._explained[reason] == 1 and (witness := self._witness(flip, reason)) is not ABSENT:
                    tally.witnesses[reason] = flip.pairing.name(flip.side), witness
            elif reason.change is not None:
                self._only_counted[flip.side][reason.change] = reason

    def _causes(self, flip: _Flip) -> list[Cause]:
        """At least one cause, in the map or in the rules."""
        (document, side, pairing), (contract, role) = flip, flip.rejecting
        names = [choice.schema for choice in pairing.choices]
        causes = []
        if role:
            causes += self._in_map([("role", role, names[1 - side]), ("role", role)], "not-allowed")
        if self._selector and names[OLD] != names[NEW] and not pairing.attribution:
            for own in (side, 1 - side):
                if found := self._in_map(list(self._selector.grounds(own, names[own], document))):
                    return causes + found
            return causes or [_UNKNOWN]
        if contract and not contract.fits(document.value):
            found = self._in_map([("max-bytes", names[NEW])], "max-bytes")
            causes += found or [Cause(None, (), "max-bytes")]
        return causes + pairing.causes_in_rules(side, document) if not causes or flip.fails_a_rule else causes

    def _in_map(self, keys: list[MapKey], keyword: str | None = None) -> list[Cause]:
        return [Cause(self._by_map_key[key], (), keyword) for key in keys if key in self._by_map_key]

    def _reasons(self, flip: _Flip, causes: list[Cause]) -> dict[Reason, Cause | Fault]:
        """Each reason once. Where no change is known, the faults that no other cause accounts for stand in."""
        reasons: dict[Reason, Cause | Fault] = {}
        for cause in causes:
            if cause.change is not None:
                reasons.setdefault(Reason(flip.side, cause.change), cause)
        if unknown := [cause for cause in causes if cause.change is None]:
            known = {cause.steps for cause in causes if cause.change is not None}
            for fault in flip.faults():
                if fault.subject not in known and any(_is_within(fault, cause.steps) for cause in unknown):
                    reasons.setdefault(self._reason_for(flip, fault), fault)
        return reasons or {Reason(flip.side, None, flip.pairing.name(flip.side)): causes[0]}

    def _reason_for(self, flip: _Flip, fault: Fault) -> Reason:
        """The change to the rule that fails, or one that is listed only by a place around it, or else the rule."""
        side, node, attribution = flip.side, fault.rule.node, flip.pairing.attribution
        if attribution:
            if (change := attribution.change_to(node, fault.value, side)) is not None:
                return Reason(side, change)
            path = tuple(ANY_ITEM if isinstance(step, int) else step for step in fault.steps)
            for end in range(len(path), -1, -1):
                change = self._by_cause.get((side, path[:end]))
                if change is not None and flip.pairing.name(flip.side) in self._diff.changes[change].schemas:
                    return Reason(side, change)
        missing = fault.constraint if fault.is_missing else None
        return Reason(
            side, None, flip.pairing.name(flip.side), (node.file.location, node.steps, fault.keyword, missing)
        )

    def _problem(self, flip: _Flip, culprit: Cause | Fault, causes: list[Cause]) -> Problem:
        """What the rejecting side says about the place of one cause."""
        document, (contract, role) = flip.document, flip.rejecting
        if contract is None:
            assert self._selector is not None  # a schema file applies to every return
            return self._selector.unmatched(1 - flip.side, document)
        if isinstance(culprit, Fault):
            return contract.problem(document, culprit)
        if culprit.keyword != "not-allowed" and (faults := flip.faults(culprit.steps)):
            return contract.problem(
                document, max(_with_options(faults), key=lambda own: _fit(own, culprit, causes))
            )
        name = bare(contract.schema.name)
        if role:
            return document.problem("not-allowed", f"the agent role {bare(role)} may not return {name}")
        try:
            contract.accepts(document)
        except UnreadableError as error:
            return error.problem
        return document.problem("schema", f"{name} rejects the document")

    def _witness(self, flip: _Flip, reason: Reason) -> Any:
        """The return, shrunk, if it shows a break that no witness does yet. Otherwise `ABSENT`."""
        value = flip.document.value
        is_needed = reason.change is None or not self._diff.changes[reason.change].is_proven
        if not (is_needed and flip.side == OLD and size_of(value) <= _MOST_VALUES_SHRUNK):
            return ABSENT

        def shows_it(smaller: Any) -> bool:
            own = flip._replace(document=flip.document._replace(value=smaller))
            is_broken = own.pairing.accepts(OLD, own.document) and own.fails_a_rule
            return is_broken and reason in self._reasons(own, self._causes(own))

        return shrink(value, shows_it) if shows_it(value) else ABSENT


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
