"""Counting the commonest of any number of different keys, in bounded memory."""

from collections import Counter
from collections.abc import Mapping
from itertools import repeat
from operator import add
from typing import Generic, NamedTuple, TypeVar

Detail = TypeVar("Detail")


class Tally(NamedTuple):
    """How often one key was seen."""

    key: str
    number: int
    missed: int
    """The most times that the key may have been seen and forgotten. If 0, `number` is exact."""

    @property
    def shown(self) -> str:
        return f"{'at least ' if self.missed else ''}{self.number:,}"


class TopCounter(Generic[Detail]):
    """Counts by the Space-Saving algorithm, with evictions in bulk.

    It holds up to twice `size` keys. One that makes up more than 1/`size` of all is kept, however late it comes.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self.counts = Counter[str]()
        self.details: dict[str, Detail] = {}
        """What the caller keeps for a key. It is evicted with the key."""
        self.error = 0
        """The most times that any key may have been seen and forgotten. If 0, all counts are exact."""
        self._spared: dict[str, int] = {}
        """For each key that has outlived an eviction, how much of `error` does not apply to it."""

    def add(self, key: str) -> None:
        """Count one key, which is then sure to be held until the next call."""
        if key not in self.counts and len(self.counts) >= 2 * self._size:
            self._evict()
        self.counts[key] += 1

    def update(self, counts: Mapping[str, int], missed: int = 0) -> None:
        """Add exact counts. Any key that they leave out was seen at most `missed` times."""
        self._add_all(counts, missed, dict.fromkeys(counts, missed) if missed else {})
        self._stay_small()

    def merge(self, other: "TopCounter[Detail]") -> None:
        """Add another counter. Where both have a detail for a key, this one's stays."""
        self._add_all(other.counts, other.error, other._spared)
        for key, detail in other.details.items():
            self.details.setdefault(key, detail)
        self._stay_small()

    def most_common(self, number: int | None = None) -> list[Tally]:
        """Keys with equal counts are in the order that they were first seen."""
        common = self.counts.most_common(number)
        return [Tally(key, seen, self.error - self._spared.get(key, 0)) for key, seen in common]

    def _add_all(self, counts: Mapping[str, int], error: int, spared: dict[str, int]) -> None:
        self.error += error
        for key, number in spared.items():
            self._spared[key] = self._spared.get(key, 0) + number
        # Counter's own update would loop over every key in Python.
        sums = map(add, counts.values(), map(self.counts.get, counts, repeat(0)))
        dict.update(self.counts, zip(counts, sums, strict=True) if self.counts else counts)

    def _stay_small(self) -> None:
        if len(self.counts) > 2 * self._size:
            self._evict()

    def _evict(self) -> None:
        """Keep at most `size` keys: those whose true counts may be furthest above `error`."""
        ranks = {**self.counts, **{key: self.counts[key] - spared for key, spared in self._spared.items()}}
        cutoff = max(sorted(ranks.values(), reverse=True)[self._size], 0)
        self._spared = {
            key: self._spared.get(key, 0) + cutoff for key, rank in ranks.items() if rank > cutoff
        }
        self.counts = Counter({key: self.counts[key] for key in self._spared})
        self.details = {key: detail for key, detail in self.details.items() if key in self._spared}
        self.error += cutoff
