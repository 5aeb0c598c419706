"""Counting the commonest of any number of different keys, in bounded memory."""

from collections import Counter
from collections.abc import Iterable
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
        self._missed: dict[str, int] = {}
        """The same for each key that has outlived an eviction, which is often less."""

    def add(self, key: str) -> None:
        """Count one key, which is then sure to be held until the next call."""
        if key not in self.counts and len(self.counts) >= 2 * self._size:
            self._evict()
        self.counts[key] += 1

    def update(self, keys: Iterable[str]) -> None:
        """Count many keys, much faster than `add`."""
        self.counts.update(keys)
        self._stay_small()

    def merge(self, other: "TopCounter[Detail]") -> None:
        """Add another counter. Where both have a detail for a key, this one's stays."""
        if other.error:
            keys = [*self.counts, *other.counts]
            self._missed = {key: self._missed_of(key) + other._missed_of(key) for key in keys}
            self.error += other.error
        counts = self.counts
        sums = {key: counts[key] + other.counts[key] for key in counts.keys() & other.counts.keys()}
        dict.update(counts, other.counts)  # Counter's own update would loop over every key in Python
        dict.update(counts, sums)
        for key, detail in other.details.items():
            self.details.setdefault(key, detail)
        self._stay_small()

    def most_common(self, number: int | None = None) -> list[Tally]:
        """Keys with equal counts are in the order that they were first seen."""
        return [Tally(key, seen, self._missed_of(key)) for key, seen in self.counts.most_common(number)]

    def _missed_of(self, key: str) -> int:
        return self._missed.get(key, self.error)

    def _stay_small(self) -> None:
        if len(self.counts) > 2 * self._size:
            self._evict()

    def _evict(self) -> None:
        """Keep at most `size` keys: those that may have been seen most."""
        counts, missed, error = self.counts, self._missed, self.error
        # Newcomers share one error, so their counts are compared as they are, and only the others' are shifted.
        ranks = {**counts, **{key: counts[key] + own - error for key, own in missed.items()}}
        cutoff = sorted(ranks.values(), reverse=True)[self._size]
        self._missed = {key: missed.get(key, error) for key, rank in ranks.items() if rank > cutoff}
        self.counts = Counter({key: counts[key] for key in self._missed})
        self.details = {key: self.details[key] for key in self._missed if key in self.details}
        self.error += max(cutoff, 0)
