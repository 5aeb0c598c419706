"""Where returns and their schemas have drifted apart: undeclared fields, and declared things that never vary."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from zlib import crc32

from returnkit.output.counting import Tally, TopCounter
from returnkit.stats.slots import ANY, Slot, choice_key
from returnkit.text import near_miss
from returnkit.values import to_pointer

MOST_UNDECLARED = 20_000
_LONGEST_KEY = 200
# Keeping samples costs more than counting. In each part, the first fields get them, and then only repeated ones.
_MOST_SAMPLED_AT_FIRST_SIGHT = 100
_MOST_SAMPLED = 300
_MOST_SAMPLES = 5


class _Sample(NamedTuple):
    """One object that has an undeclared field."""

    place: str
    slot_mark: int
    declared: tuple[str, ...]
    """The declared fields that it has."""


class DriftCounts:
    """The counts for all schemas, which share one bound on memory."""

    def __init__(self) -> None:
        self.marks = Counter[int]()
        self.undeclared = TopCounter[list[_Sample]](MOST_UNDECLARED)
        """By pointer, with the schema's name as the first step."""

    def merge(self, later: "DriftCounts") -> None:
        self.marks.update(later.marks)
        ours, theirs = self.undeclared.details, later.undeclared.details
        for key in ours.keys() & theirs.keys():
            ours[key] = (ours[key] + theirs[key])[:_MOST_SAMPLES]
        self.undeclared.merge(later.undeclared)


class DriftWalker:
    """Walks documents along their schemas' slots, and counts what it sees. It does not enter undeclared fields."""

    def __init__(self, counts: DriftCounts) -> None:
        self._counts = counts
        self._marks: list[int] = []
        self._holders: set[int] = set()
        self._strays: list[tuple[Slot, dict[str, Any], list[str]]] = []

    def count(self, root: Slot, prefix: str, value: Any, place: str) -> None:
        """Count one return. `prefix` is its schema's name as a pointer."""
        self._walk(root, prefix, value)
        self._marks += self._holders
        self._counts.marks.update(self._marks)
        if self._strays:
            self._count_undeclared(place)
        self._marks, self._holders, self._strays = [], set(), []

    def _walk(self, slot: Slot, pointer: str, value: Any) -> None:
        kind = type(value)
        if slot.choice_marks:
            self._marks += slot.value_mark, slot.choice_marks.get(choice_key(value), 0)
        if kind is dict and slot.has_content:
            self._walk_object(slot, pointer, value)
        elif kind is list and slot.has_content:
            *first, (_, rest) = slot.items
            for (step, inner), item in zip(first, value, strict=False):
                self._walk(inner, pointer + step, item)
            if rest.has_content or rest.choice_marks:
                for item in value[len(first) :]:
                    self._walk(rest, pointer + ANY, item)

    def _walk_object(self, slot: Slot, pointer: str, value: dict[str, Any]) -> None:
        fields, marks, others = slot.fields, self._marks, []
        marks.append(slot.object_mark)
        self._holders.add(slot.return_mark)
        for key in value:
            if key in fields:
                field = fields[key]
                marks.append(field.mark)
                if field.slot.has_content or field.slot.choice_marks:
                    self._walk(field.slot, pointer + field.step, value[key])
            else:
                others.append(key)
        if others and slot.is_map:
            others = self._walk_map(slot, pointer, value, others)
        if others and not slot.allows_any_key:
            self._strays.append((slot, value, _pointers(pointer, others)))

    def _walk_map(self, slot: Slot, pointer: str, value: dict[str, Any], keys: list[str]) -> list[str]:
        """Return the keys that the map does not provide for."""
        rest = slot.map_value
        if rest and not slot.has_patterns and not (rest.has_content or rest.choice_marks):
            return []
        unknown = []
        for key in keys:
            if inner := slot.other_field(key):
                self._walk(inner, pointer + ANY, value[key])
            else:
                unknown.append(key)
        return unknown

    def _count_undeclared(self, place: str) -> None:
        undeclared, strays = self._counts.undeclared, self._strays
        for slot, value, pointers in strays:
            if len(undeclared.details) >= _MOST_SAMPLED_AT_FIRST_SIGHT:
                is_full = len(undeclared.details) >= _MOST_SAMPLED
                pointers = [] if is_full else list(filter(undeclared.counts.__contains__, pointers))
            sample = None
            for pointer in pointers:
                if len(samples := undeclared.details.setdefault(pointer, [])) < _MOST_SAMPLES:
                    declared = filter(value.__contains__, slot.fields)
                    sample = sample or _Sample(place, slot.object_mark, tuple(declared))
                    samples.append(sample)
        if len(strays) == 1:
            undeclared.update(strays[0][2])
        else:  # the items of a list may repeat a field
            undeclared.update(list({pointer: None for _, _, pointers in strays for pointer in pointers}))


def _pointers(holder: str, keys: list[str]) -> list[str]:
    joined = "".join(keys)
    if "/" in joined or "~" in joined:
        pointers = [holder + to_pointer((key,)) for key in keys]
    else:
        pointers = list(map(f"{holder}/".__add__, keys))
    is_short = len(holder) + len(joined) < _LONGEST_KEY or max(map(len, pointers)) <= _LONGEST_KEY
    return pointers if is_short else list(map(shortened, pointers))


def shortened(key: str) -> str:
    """Cut a key that is too long to keep. A checksum keeps it apart from others that start alike."""
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[:_LONGEST_KEY]}…{crc32(key.encode(errors='replace')):08x}"


class Undeclared(NamedTuple):
    """A field that the schema does not declare. The tally's key is its pointer."""

    tally: Tally
    meant: str | None
    """The pointer of the declared field that it is probably meant to be."""
    place: str | None


class Usage(NamedTuple):
    """A declared field that was never or always there, or listed `values` that it never had."""

    pointer: str
    chances: int
    """How many returns had the object that holds the field. For `values`, how many values were seen."""
    values: tuple[Any, ...] = ()


class SchemaDrift:
    """Reads one schema's drift off the counts."""

    def __init__(self, root: Slot, counts: DriftCounts) -> None:
        self._counts = counts
        self._marks = counts.marks
        self._pointers = {root: ""}
        """Each slot that a return reached, with the shortest pointer to it."""
        self._parents: dict[Slot, Slot] = {}
        pending = [root]
        for slot in pending:
            if self._marks[slot.object_mark] or slot.view.all("items", "prefixItems"):
                for step, child in slot.children():
                    if child not in self._pointers:
                        self._pointers[child], self._parents[child] = self._pointers[slot] + step, slot
                        pending.append(child)
        self._by_mark = {slot.object_mark: slot for slot in pending}

    def unused_fields(self) -> Iterator[Usage]:
        for slot, pointer in self._pointers.items():
            if chances := self._marks[slot.return_mark]:
                for name, field in slot.fields.items():
                    if (
                        not self._marks[field.mark]
                        and name in slot.view.fields
                        and not field.slot.is_forbidden
                    ):
                        yield Usage(pointer + field.step, chances)

    def always_present(self) -> Iterator[Usage]:
        for slot, pointer in self._pointers.items():
            if objects := self._marks[slot.object_mark]:
                for field in slot.fields.values():
                    if field.is_optional and self._marks[field.mark] == objects:
                        yield Usage(pointer + field.step, self._marks[slot.return_mark])

    def unused_values(self) -> Iterator[Usage]:
        for slot, pointer in self._pointers.items():
            if chances := self._marks[slot.value_mark]:
                marked = zip(slot.choices, slot.choice_marks.values(), strict=True)
                if unused := tuple(value for value, mark in marked if not self._marks[mark]):
                    yield Usage(pointer, chances, unused)

    def explain(self, prefix: str, tally: Tally) -> Undeclared:
        """Add an example and the likely meaning to an undeclared field of the schema that `prefix` names."""
        samples = self._counts.undeclared.details.get(prefix + tally.key)
        if not samples:
            return Undeclared(tally, None, None)
        holder, _, step = tally.key.rpartition("/")
        name = step.replace("~1", "/").replace("~0", "~")
        if (slot := self._by_mark.get(samples[0].slot_mark)) is None:  # a key that matches several patterns
            return Undeclared(tally, None, samples[0].place)
        meant = self._misplaced(slot, holder, name, tally) or _misspelt(slot, holder, name, samples)
        return Undeclared(tally, meant, samples[0].place)

    def _misplaced(self, slot: Slot, holder: str, name: str, tally: Tally) -> str | None:
        """The one field of that name a level in or out, if it is absent often enough to be what was meant."""
        homes = [(holder + field.step, field.slot) for field in slot.fields.values()]
        if slot in self._parents and not holder.endswith(ANY):
            homes.append((holder.rpartition("/")[0], self._parents[slot]))
        found = [(pointer, home.fields[name]) for pointer, home in homes if name in home.view.fields]
        if len(found) != 1:
            return None
        pointer, field = found[0]
        absences = self._marks[slot.object_mark] - self._marks[field.mark]
        return pointer + field.step if 2 * absences >= tally.number and not field.slot.is_forbidden else None


def _misspelt(slot: Slot, holder: str, name: str, samples: list[_Sample]) -> str | None:
    """The declared field with a similar name. One that mostly stands beside the field is not what it means."""
    beside = Counter(declared for sample in samples for declared in sample.declared)
    allowed = (field.name for field in slot.fields.values() if not field.slot.is_forbidden)
    meant = near_miss(name, [other for other in allowed if 2 * beside[other] <= len(samples)])
    return None if meant is None else holder + slot.fields[meant].step
