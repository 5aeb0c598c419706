"""Tells apart twins: branches that begin with the same call.

A branch is named by its first call and a tag. The tag is made from the branch's function and arguments, and a number
if those are alike too. Arguments such as an index change between runs, so a tag must matter only between twins.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

_TICKS_TO_BEGIN = 10


@dataclass(slots=True)
class _Recorded:
    """The branches in the journal that began with one call."""

    stems: set[str] = field(default_factory=set)
    """Their tags without the numbers."""
    left: dict[str, None] = field(default_factory=dict)
    """The tags that no branch of this run has taken, in order."""
    taken: set[str] = field(default_factory=set)


class Tags:
    def __init__(self) -> None:
        self._recorded: dict[str, _Recorded] = {}
        self._counts: Counter[str] = Counter()
        self._idle: set[str] = set()
        """The branches that have not begun. Any of them may turn out to be a twin."""

    def note(self, first_call: str, tag: str) -> None:
        """Add a branch from the journal."""
        recorded = self._recorded.setdefault(first_call, _Recorded())
        recorded.stems.add(tag.rpartition("-")[0])
        recorded.left[tag] = None

    def new(self, description: str, outer: str | None) -> str:
        """Return the tag of a new branch. `outer` is its parent's, if that has made no call."""
        stem = f"{outer or ''}{description}"
        self._counts[stem] += 1
        self._idle.add(tag := f"{stem}-{self._counts[stem]}/")
        return tag

    def has_begun(self, tag: str | None) -> None:
        self._idle.discard(tag or "")

    async def choose(self, first_call: str, own: str) -> str:
        """Return the tag to use: a recorded one if nothing but its number told it from its twins, else `own`."""
        self.has_begun(own)
        if (recorded := self._recorded.get(first_call)) is None:
            return own
        if own in recorded.taken:  # this branch was not forked yet, so another one took its tag
            return f"{own}late"
        tag = own
        while tag not in recorded.left:
            if not recorded.left or len(recorded.stems) > 1:
                return own
            same_number = f"{min(recorded.stems)}-{own.rpartition('-')[2]}"
            tag = same_number if same_number in recorded.left else next(iter(recorded.left))
            if not await self._is_free(tag):
                return own
        del recorded.left[tag]
        recorded.taken.add(tag)
        return tag

    async def _is_free(self, tag: str) -> bool:
        """Let the branch that has this tag now, or an outer one that may still make it, show how it begins."""
        owners = list(accumulate(f"{part}/" for part in tag.split("/")))
        for _ in range(_TICKS_TO_BEGIN):
            if self._idle.isdisjoint(owners):
                return True
            await asyncio.sleep(0)
        return False
