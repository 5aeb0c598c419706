"""Two versions of one schema: each change, with its bump and its evidence. `docs/versions.md` has the policy."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from returnkit.diff.changes import Change, Consumer, Diff, Direction, by_cause
from returnkit.diff.declarations import Declarations, Declared
from returnkit.diff.evidence import Version, find_witness
from returnkit.diff.guarantees import guarantees
from returnkit.diff.messages import message_for
from returnkit.diff.prover import Prover, Unproven
from returnkit.diff.terms import ANYTHING, UNIONS, Place, Term
from returnkit.problems import Problem
from returnkit.schema.node import Node
from returnkit.text import count, printable, quote
from returnkit.values import ABSENT, canonical
from returnkit.wording.paths import path_name

_HURTS: dict[Direction, Consumer] = {"narrows": "writers", "widens": "readers"}


def compare(old: Version, new: Version) -> Diff:
    if _contents(old) == _contents(new):
        return Diff([])
    try:
        diff = _Comparison(old, new).diff()
    except RecursionError:
        diff = Diff([_unproven("the schemas are nested too deeply to compare")], narrows=None, widens=None)
    return replace(diff, changes=[replace(change, schemas=(new.schema.name,)) for change in diff.changes])


class _Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        self.declared = Declarations(old.term, new.term)
        self.doubts: dict[Direction, list[Unproven]] = {
            "narrows": Prover().doubts([old.term], new.term),
            "widens": Prover().doubts([new.term], old.term),
        }

    def diff(self) -> Diff:
        changes = _each_once([*self._for_writers(), *self._for_readers(), *self._of_declared_fields()])
        # Every witness must be shown, so one that no listed change brought gets a change of its own.
        for direction in self.doubts:
            if not _shows(changes, direction) and (change := self._any_proven_change(direction)):
                changes.append(change)
        answers = {direction: self._answer(direction, changes) for direction in self.doubts}
        for direction, answer in answers.items():
            if answer is None and all(change.is_proven for change in changes):
                changes.append(_unproven(f"whether the schema {direction} could not be settled"))
        warnings = list(self._default_warnings())
        return Diff(changes or list(self._rewordings()), answers["narrows"], answers["widens"], warnings)

    def _any_proven_change(self, direction: Direction) -> Change | None:
        changes = (self._change(doubt, direction, is_major=False) for doubt in self.doubts[direction])
        return next((change for change in changes if change.is_proven), None)

    def _answer(self, direction: Direction, changes: list[Change]) -> bool | None:
        if _shows(changes, direction):
            return True
        return None if self.doubts[direction] else False

    def _for_writers(self) -> Iterator[Change]:
        """What breaks a document that uses only the fields that were declared."""
        if not self.doubts["narrows"]:
            return
        limit = self.declared.without_new_fields
        removed = [field.place for field in self.declared.removed]
        for doubt in _without_echoes(Prover().doubts([self.old.term, limit], self.new.term)):
            is_removal = doubt.clause.kind == "false" and doubt.place in removed
            if not is_removal:
                yield self._change(doubt, "narrows", is_major=True, limit=limit)

    def _for_readers(self) -> Iterator[Change]:
        """First the guarantees that are lost, and then whatever else is looser."""
        if not self.doubts["widens"]:
            return
        lost = Prover().doubts([self.new.term], guarantees(self.old.term))
        removed = [field.place for field in self.declared.removed]
        for doubt in _without_echoes(lost):
            if not _lies_under(doubt.subject, removed):
                yield self._change(doubt, "widens", is_major=True)
        added = [field.place for field in self.declared.added if not field.when]
        lost_rules = {(doubt.subject, doubt.clause.kind) for doubt in lost}
        retyped = [doubt.place for doubt in lost if doubt.clause.kind == "type"]
        for doubt in _without_echoes(self.doubts["widens"]):
            place, kind = doubt.subject, doubt.clause.kind
            is_told = (place, kind) in lost_rules or _lies_under(place, removed + added)
            is_echo = kind != "enum" and _lies_under(place, retyped)
            if not is_told and not is_echo:
                is_opened = kind in ("enum", *UNIONS) and place in self.declared.opened_enums
                yield self._change(doubt, "widens", is_major=is_opened)

    def _of_declared_fields(self) -> Iterator[Change]:
        for field in self.declared.removed:
            message = f"{path_name(field.place)} is removed{field.when}"
            change = self._with_evidence(Change(message=message, bump="major"), field, self.old)
            is_rejected = change.direction == "narrows"
            yield replace(change, hurts=("writers", "readers") if is_rejected else ("readers",))
        for field in self.declared.added:
            message = f"{path_name(field.place)} is a new field{field.when}"
            yield self._with_evidence(Change(message=message, bump="minor"), field, self.new)

    def _with_evidence(self, change: Change, field: Declared, owner: Version) -> Change:
        cause = change.bump, field.place[-1], field.when, _where(field.origin, owner)
        for direction, doubts in self.doubts.items():
            for doubt in (doubt for doubt in doubts if _lies_under(doubt.place, [field.place])):
                if (witness := self._witness(doubt, direction, ANYTHING)) is not ABSENT:
                    return replace(change, cause=cause, direction=direction, witness=witness)
        return replace(change, cause=cause)

    def _change(
        self, doubt: Unproven, direction: Direction, *, is_major: bool, limit: Term = ANYTHING
    ) -> Change:
        witness = self._witness(doubt, direction, limit)
        is_proven = witness is not ABSENT
        is_breaking = is_major or not is_proven
        return Change(
            message=message_for(doubt, direction),
            bump="major" if is_breaking else "minor",
            hurts=(_HURTS[direction],) if is_breaking else (),
            direction=direction if is_proven else None,
            witness=witness,
            is_proven=is_proven,
            cause=self._cause(doubt, direction),
        )

    def _cause(self, doubt: Unproven, direction: Direction) -> Hashable:
        """Where the rule is written and what became of it, whatever the way to it."""
        owner = self.new if direction == "narrows" else self.old
        last_step = () if doubt.clause.kind == "required" else doubt.place[-1:]
        words = message_for(replace(doubt, place=last_step, conditions=()), direction)
        return direction, _where(doubt.clause.origin, owner), words

    def _witness(self, doubt: Unproven, direction: Direction, limit: Term) -> Any:
        accepting, rejecting = (self.old, self.new) if direction == "narrows" else (self.new, self.old)
        return find_witness(accepting, rejecting, doubt.leads(), limit)

    def _rewordings(self) -> Iterator[Change]:
        before = _contents(self.old)
        changed = [file for file in self.new.schema.files if canonical(file.root.value) not in before]
        for file in changed or self.new.schema.files[:1]:
            name = printable(self.new.schema.folder.relative(file.path) if file.path else file.name)
            message = f"{name} is reworded or rearranged, and accepts and declares the same"
            yield Change(message=message, bump="patch", cause=name)

    def _default_warnings(self) -> Iterator[Problem]:
        for place, node, before in self.declared.changed_defaults:
            message = (
                f"the default of {path_name(place)} changes from {quote(before)} to {quote(node.value['default'])}\n"
                "no verdict changes, but a consumer that fills in defaults will act otherwise"
            )
            yield node.problem("default-changed", message, "default", level="warning")


def _contents(version: Version) -> list[str]:
    return [canonical(file.root.value) for file in version.schema.files]


def _unproven(message: str) -> Change:
    return Change(message=message, bump="major", is_proven=False, cause=message)


def _shows(changes: list[Change], direction: Direction) -> bool:
    return any(change.direction == direction for change in changes)


def _each_once(changes: list[Change]) -> list[Change]:
    """A definition that is used in several places, or in itself, changes once."""
    distinct: dict[Hashable, Change] = {}
    for change in changes:
        distinct.setdefault((change.message, change.direction), change)
    merged = []
    for group in by_cause(distinct.values()):
        nearest = min(group, key=lambda change: len(change.message))
        if others := len({change.message for change in group}) - 1:
            message = f"{nearest.message}, and likewise in {count(others, 'other place')}"
            nearest = replace(nearest, message=message)
        merged.append(nearest)
    return merged


def _without_echoes(doubts: list[Unproven]) -> list[Unproven]:
    """Where a value's type changes, all its other rules change with it; and a stub repeats its field's."""
    retyped = [doubt for doubt in doubts if doubt.clause.kind == "type" and not doubt.conditions]
    firsts = {doubt.place: doubt for doubt in reversed(retyped)}
    return [doubt for doubt in doubts if doubt in firsts.values() or not _lies_under(doubt.place, firsts)]


def _lies_under(place: Place, others: Iterable[Place]) -> bool:
    return any(place[: len(other)] == other for other in others)


def _where(node: Node | None, version: Version) -> Hashable:
    return (node.file.location, node.steps) if node else version.schema.name
