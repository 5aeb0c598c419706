"""Two versions of one schema: each change, with its bump and its evidence. `docs/versions.md` has the policy."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from returnkit.evolution.changes import Change, Diff, Direction
from returnkit.evolution.declarations import Declarations, Declared
from returnkit.evolution.doubts import Doubt
from returnkit.evolution.evidence import Version, find_witness
from returnkit.evolution.guarantees import guarantees
from returnkit.evolution.places import Place, place_name
from returnkit.evolution.proving import Prover
from returnkit.evolution.telling import subject_of, tell
from returnkit.evolution.terms import ANYTHING, Term
from returnkit.phrases import count, printable, quote
from returnkit.problems import Problem
from returnkit.reasoning.edits import ABSENT, identity
from returnkit.registry.schema_file import Node


def compare(old: Version, new: Version) -> Diff:
    if [identity(file.root.value) for file in old.schema.files] == [
        identity(f.root.value) for f in new.schema.files
    ]:
        return Diff([])
    try:
        diff = _Comparison(old, new).diff()
    except RecursionError:
        message = "the schemas are nested too deeply to compare"
        diff = Diff([Change(message=message, bump="major", is_proven=False, cause=message)], None, None)
    return replace(diff, changes=[replace(change, schemas=(new.schema.name,)) for change in diff.changes])


class _Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        self.declared = Declarations(old.term, new.term)
        self.narrowing = Prover().doubts([old.term], new.term)
        self.widening = Prover().doubts([new.term], old.term)

    def diff(self) -> Diff:
        changes = [*self._for_writers(), *self._for_readers(), *self._of_declared_fields()]
        changes = _each_once(changes)
        narrows, widens = (
            self._answer("narrows", self.narrowing, changes),
            self._answer("widens", self.widening, changes),
        )
        for direction, answer in (("narrows", narrows), ("widens", widens)):
            if answer is None and all(change.is_proven for change in changes):
                message = f"whether the schema {direction} could not be settled"
                changes.append(Change(message=message, bump="major", is_proven=False, cause=message))
        return Diff(changes or list(self._rewordings()), narrows, widens, list(self._default_warnings()))

    def _answer(self, direction: Direction, doubts: list[Doubt], changes: list[Change]) -> bool | None:
        if any(change.direction == direction for change in changes):
            return True
        # Every witness must be shown, so one that no listed change brought gets a change of its own.
        for doubt in doubts:
            if (change := self._change(doubt, direction, is_major=False)).is_proven:
                changes.append(change)
                return True
        return None if doubts else False

    def _for_writers(self) -> Iterator[Change]:
        """What breaks a document that uses only the fields that were declared."""
        limit = self.declared.without_new_fields
        doubts = Prover().doubts([self.old.term, limit], self.new.term) if self.narrowing else []
        for doubt in _without_echoes(doubts):
            is_removal = doubt.clause.kind == "false" and doubt.place in (
                field.place for field in self.declared.removed
            )
            if not is_removal:
                yield self._change(doubt, "narrows", is_major=True, limit=limit)

    def _for_readers(self) -> Iterator[Change]:
        lost = Prover().doubts([self.new.term], guarantees(self.old.term)) if self.widening else []
        told = [field.place for field in self.declared.removed]
        told += (field.place for field in self.declared.added if not field.when)
        for doubt in _without_echoes(lost):
            if not _lies_under(subject_of(doubt), (field.place for field in self.declared.removed)):
                yield self._change(doubt, "widens", is_major=True)
        same_rules = {(subject_of(doubt), doubt.clause.kind) for doubt in lost}
        retyped = [doubt.place for doubt in lost if doubt.clause.kind == "type"]
        for doubt in _without_echoes(self.widening):
            place, kind = subject_of(doubt), doubt.clause.kind
            if (
                (place, kind) not in same_rules
                and not _lies_under(place, told)
                and (kind == "enum" or not _lies_under(place, retyped))
            ):
                is_opened = kind in ("enum", "anyOf", "oneOf") and place in self.declared.opened_enums
                yield self._change(doubt, "widens", is_major=is_opened)

    def _of_declared_fields(self) -> Iterator[Change]:
        for field in self.declared.removed:
            change = Change(
                message=f"{place_name(field.place)} is removed{field.when}", bump="major", hurts=("readers",)
            )
            change = self._with_evidence(change, field, self.old)
            yield replace(change, hurts=("writers", "readers")) if change.direction == "narrows" else change
        for field in self.declared.added:
            change = Change(message=f"{place_name(field.place)} is a new field{field.when}", bump="minor")
            yield self._with_evidence(change, field, self.new)

    def _with_evidence(self, change: Change, field: Declared, owner: Version) -> Change:
        change = replace(
            change, cause=(change.bump, field.place[-1], field.when, _where(field.origin, owner))
        )
        sides: list[tuple[Direction, list[Doubt]]] = [("narrows", self.narrowing), ("widens", self.widening)]
        for direction, doubts in sides:
            for doubt in (doubt for doubt in doubts if _lies_under(doubt.place, [field.place])):
                if (witness := self._witness(doubt, direction, ANYTHING)) is not ABSENT:
                    return replace(change, direction=direction, witness=witness)
        return change

    def _change(
        self, doubt: Doubt, direction: Direction, *, is_major: bool, limit: Term = ANYTHING
    ) -> Change:
        witness, clause = self._witness(doubt, direction, limit), doubt.clause
        is_proven = witness is not ABSENT
        place = _where(clause.origin, self.new if direction == "narrows" else self.old)
        return Change(
            message=tell(doubt, direction),
            bump="major" if is_major or not is_proven else "minor",
            hurts=("writers" if direction == "narrows" else "readers",) if is_major or not is_proven else (),
            direction=direction if is_proven else None,
            witness=witness,
            is_proven=is_proven,
            cause=(
                direction,
                place,
                tell(
                    replace(doubt, place=doubt.place[-1:] * (clause.kind != "required"), conditions=()),
                    direction,
                ),
            ),
        )

    def _witness(self, doubt: Doubt, direction: Direction, limit: Term) -> Any:
        accepting, rejecting = (self.old, self.new) if direction == "narrows" else (self.new, self.old)
        return find_witness(accepting, rejecting, doubt.leads(), limit)

    def _rewordings(self) -> Iterator[Change]:
        before = {identity(file.root.value) for file in self.old.schema.files}
        changed = [file for file in self.new.schema.files if identity(file.root.value) not in before]
        for file in changed or self.new.schema.files[:1]:
            name = printable(self.new.schema.folder.relative(file.path) if file.path else file.name)
            yield Change(
                message=f"{name} is reworded or rearranged, and accepts and declares the same",
                bump="patch",
                cause=name,
            )

    def _default_warnings(self) -> Iterator[Problem]:
        for place, node, before in self.declared.changed_defaults:
            message = (
                f"the default of {place_name(place)} changes from {quote(before)} to {quote(node.value['default'])}\n"
                "no verdict changes, but a consumer that fills in defaults will act otherwise"
            )
            yield node.problem("default-changed", message, "default", level="warning")


def _each_once(changes: list[Change]) -> list[Change]:
    """A definition that is used in several places, or in itself, changes once."""
    groups: dict[Hashable, dict[str, Change]] = {}
    for change in {(c.message, c.direction): c for c in reversed(changes)}.values():
        groups.setdefault((change.cause, change.bump, change.is_proven), {})[change.message] = change
    merged = []
    for group in reversed(groups.values()):
        first = group[min(group, key=len)]
        others = f", and likewise in {count(len(group) - 1, 'other place')}" * (len(group) > 1)
        merged.append(replace(first, message=first.message + others))
    return merged


def _without_echoes(doubts: list[Doubt]) -> list[Doubt]:
    """Where a value's type changes, all its other rules change with it; and a stub repeats its field's."""
    retyped = [doubt for doubt in doubts if doubt.clause.kind == "type" and not doubt.conditions]
    firsts = {doubt.place: doubt for doubt in reversed(retyped)}
    return [doubt for doubt in doubts if doubt in firsts.values() or not _lies_under(doubt.place, firsts)]


def _lies_under(place: Place, others: Iterable[Place]) -> bool:
    return any(place[: len(other)] == other for other in others)


def _where(node: Node | None, version: Version) -> Hashable:
    return (node.file.location, node.steps) if node else version.schema.name
