"""Where returns and their schemas have drifted apart: undeclared fields, and declared things that never vary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from operator import countOf
from typing import Any, NamedTuple
from zlib import crc32

from returnkit.output.counting import Tally, TopCounter
from returnkit.stats.slots import ANY, Shape, Slot, choice_key
from returnkit.text import near_miss
from returnkit.values import to_pointer, unescaped

MOST_UNDECLARED = 20_000
_LONGEST_KEY = 200
_MOST_LISTED = 500_000  # marks, and characters of keys
_MOST_SAMPLED = 60  # for each object in each part, since a sample costs much more than a count
_SMALLEST_FLOOD = 500
_MARGIN = 1.25
_MOST_SAMPLES = 5


class _Sample(NamedTuple):
    """One object that has an undeclared field."""

    place: str
    slot_mark: int
    declared: tuple[str, ...]
    """The declared fields that it has."""


class _Stray(NamedTuple):
    """The undeclared keys of one object, less any that the same return had at the same pointer before."""

    keys: Sequence[str]
    place: str
    shape: Shape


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
    """Walks documents along their schemas' slots, and counts what it sees. It does not enter undeclared fields.

    What it sees is listed and counted in bulk, which is several times faster. Call `flush` at the end.
    """

    def __init__(self, counts: DriftCounts) -> None:
        self._counts = counts
        self._marks: list[int] = []
        self._strays: dict[str, list[_Stray]] = defaultdict(list)
        """By the pointer of the object."""
        self._returns = self._size = 0
        self._in_all = 0
        self._holders: set[int] = set()
        self._found: dict[str, list[tuple[Sequence[str], Shape]]] = {}
        """The undeclared keys in the return that is being walked."""

    def count(self, root: Slot, prefix: str, value: Any, place: str, in_all: int) -> None:
        """Count one return. `prefix` is its schema's name as a pointer. The run has about `in_all` returns."""
        self._holders, self._found = set(), {}
        self._walk(root, prefix, value)
        self._marks += self._holders
        for pointer, objects in self._found.items():
            for keys, shape in objects if len(objects) == 1 else _without_repeats(objects):
                self._strays[pointer].append(_Stray(keys, place, shape))
                self._size += len("/".join(keys))
        self._returns += 1
        self._in_all = in_all
        if len(self._marks) + self._size > _MOST_LISTED:
            self.flush()

    def flush(self) -> None:
        self._counts.marks.update(self._marks)
        for holder, strays in self._strays.items():
            keys = Counter(chain.from_iterable(stray.keys for stray in strays))
            if is_flood := self._is_flood(keys):
                keys = Counter({key: keys[key] for key in compress(keys, map((1).__lt__, keys.values()))})
            pointers = _pointers(holder, list(keys))
            self._counts.undeclared.update(dict(zip(pointers, keys.values(), strict=True)), int(is_flood))
            self._sample(holder, keys, strays)
        self._marks, self._strays = [], defaultdict(list)
        self._returns = self._size = 0

    def _is_flood(self, keys: Counter[str]) -> bool:
        """Whether these keys show that the run has more different ones than there is room for.

        Those seen once would soon be evicted, and sending them to the parent costs more than validating.
        """
        if len(keys) < _SMALLEST_FLOOD:
            return False
        once, twice = countOf(keys.values(), 1), countOf(keys.values(), 2)
        vocabulary = len(keys) + once**2 / (2 * twice + 1)  # Chao's estimate, from how rarely keys repeat
        return min(vocabulary, once * self._in_all / self._returns) > 2 * MOST_UNDECLARED * _MARGIN

    def _sample(self, holder: str, keys: Counter[str], strays: list[_Stray]) -> None:
        undeclared = self._counts.undeclared
        commonest = [key for key, _ in keys.most_common(_MOST_SAMPLED)]
        pointers = zip(commonest, _pointers(holder, commonest), strict=True)
        wanted = {key: pointer for key, pointer in pointers if pointer in undeclared.counts}
        for own, place, shape in strays:
            if not wanted:
                break
            for key in wanted.keys() & own:
                samples = undeclared.details.setdefault(wanted[key], [])
                samples.append(_Sample(place, shape.slot_mark, shape.names))
                if len(samples) >= min(keys[key], _MOST_SAMPLES):
                    del wanted[key]

    def _walk(self, slot: Slot, pointer: str, value: Any) -> None:
        if slot.choice_marks:
            self._marks += slot.value_mark, slot.choice_marks.get(choice_key(value), 0)
        if not slot.has_content:
            return
        if type(value) is dict:
            self._walk_object(slot, pointer, value)
        elif type(value) is list:
            *first, (_, rest) = slot.items
            for (step, inner), item in zip(first, value, strict=False):
                self._walk(inner, pointer + step, item)
            if rest.is_walked:
                pointer += ANY
                for item in value[len(first) :]:
                    self._walk(rest, pointer, item)

    def _walk_object(self, slot: Slot, pointer: str, value: dict[str, Any]) -> None:
        if slot.tags:
            slot = slot.narrowed(value)
        shape, others = slot.split(value)
        self._marks += shape.marks
        self._holders.add(slot.return_mark)
        for name, marks in shape.choices:
            self._marks.append(marks.get(choice_key(value[name]), 0))
        for field in shape.nested:
            self._walk(field.slot, pointer + field.step, value[field.name])
        if others and slot.is_map:
            others = self._walk_map(slot, pointer + ANY, value, others)
        if others and not slot.allows_any_key:
            self._found.setdefault(pointer, []).append((others, shape))

    def _walk_map(self, slot: Slot, pointer: str, value: dict[str, Any], keys: Sequence[str]) -> list[str]:
        """Return the keys that the map does not provide for."""
        if slot.can_skip(keys):
            return []
        unknown = []
        for key in keys:
            if (inner := slot.map_member(key)) is None:
                unknown.append(key)
            elif inner.is_walked:
                self._walk(inner, pointer, value[key])
        return unknown


def _without_repeats(objects: list[tuple[Sequence[str], Shape]]) -> Iterator[tuple[Sequence[str], Shape]]:
    """The items of a list may repeat a key, which counts once for the return."""
    seen: set[str] = set()
    for keys, shape in objects:
        if new := [key for key in keys if key not in seen]:
            seen.update(new)
            yield new, shape


def _pointers(holder: str, keys: Sequence[str]) -> list[str]:
    joined = "".join(keys)
    if "/" in joined or "~" in joined:
        pointers = [holder + to_pointer((key,)) for key in keys]
    else:
        start = holder + "/"
        pointers = [start + key for key in keys]
    is_short = len(holder) + len(joined) < _LONGEST_KEY or max(map(len, pointers), default=0) <= _LONGEST_KEY
    return pointers if is_short else list(map(shortened, pointers))


def shortened(key: str) -> str:
    """Cut a key that is too long to keep. A checksum keeps it apart from others that start alike."""
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[:_LONGEST_KEY]}…{crc32(key.encode(errors='replace')):08x}"


class Undeclared(NamedTuple):
    """A field that the schema does not declare. The tally's key is its pointer."""

    tally: Tally
    meant: str | None = None
    """The pointer of the declared field that it is probably meant to be."""
    place: str | None = None
    is_of_another_branch: bool = False
    """Whether the schema declares it, but only for other values of a union's tag."""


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
            return Undeclared(tally)
        holder, _, step = tally.key.rpartition("/")
        name = unescaped(step)
        slot = self._by_mark.get(samples[0].slot_mark)  # there is none below a key that fits several patterns
        if slot is None or name in slot.fields:
            return Undeclared(tally, None, samples[0].place, is_of_another_branch=slot is not None)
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
