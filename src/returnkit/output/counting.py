"""Counting the commonest of any number of different keys, in bounded memory."""

from collections import Counter
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

Detail = TypeVar("Detail")

_FLOOD = 2000
_SHARE_IN_A_FLOOD = 0.98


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

    def update(self, keys: Iterable[str]) -> None:
        """Count many keys, much faster than `add`."""
        self.counts.update(keys)
        self._stay_small()

    def merge(self, other: "TopCounter[Detail]") -> None:
        """Add another counter. Where both have a detail for a key, this one's stays."""
        self.error += other.error
        for key, spared in other._spared.items():
            self._spared[key] = self._spared.get(key, 0) + spared
        counts = self.counts
        sums = {key: counts[key] + other.counts[key] for key in counts.keys() & other.counts.keys()}
        dict.update(counts, other.counts)  # Counter's own update would loop over every key in Python
        dict.update(counts, sums)
        for key, detail in other.details.items():
            self.details.setdefault(key, detail)
        self._stay_small()

    def drop_flood(self) -> None:
        """Forget the keys that were seen once, if there are thousands and they are nearly all.

        At that rate they would soon be evicted after a merge, and sending them there costs more than counting.
        """
        singles = list(self.counts.values()).count(1)
        if not self.error and singles >= max(_FLOOD, _SHARE_IN_A_FLOOD * len(self.counts)):
            self._keep_above(1, self.counts)

    def most_common(self, number: int | None = None) -> list[Tally]:
        """Keys with equal counts are in the order that they were first seen."""
        common = self.counts.most_common(number)
        return [Tally(key, seen, self.error - self._spared.get(key, 0)) for key, seen in common]

    def _stay_small(self) -> None:
        if len(self.counts) > 2 * self._size:
            self._evict()

    def _evict(self) -> None:
        """Keep at most `size` keys: those that may have been seen most."""
        ranks = {**self.counts, **{key: self.counts[key] - spared for key, spared in self._spared.items()}}
        self._keep_above(max(sorted(ranks.values(), reverse=True)[self._size], 0), ranks)

    def _keep_above(self, cutoff: int, ranks: dict[str, int]) -> None:
        """A key's rank is how far above `error` its true count may be."""
        self._spared = {
            key: self._spared.get(key, 0) + cutoff for key, rank in ranks.items() if rank > cutoff
        }
        self.counts = Counter({key: self.counts[key] for key in self._spared})
        self.details = {key: detail for key, detail in self.details.items() if key in self._spared}
        self.error += cutoff
