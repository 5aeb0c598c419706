"""Tells apart twins: branches that begin with the same call.

A branch is named by its first call and a tag. The tag is made from the branch's function and arguments, and a number
if those are alike too. Arguments such as an index change between runs, so a tag must matter only between twins.
"""

import asyncio
from collections import Counter
from itertools import accumulate

from returnkit.workflow.journal import Journal

_TICKS_TO_BEGIN = 10


class Tags:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._counts: Counter[str] = Counter()
        self._idle: set[str] = set()
        """The branches that have not begun. Any of them may turn out to be a twin."""
        self._taken: set[tuple[str, str]] = set()

    def new(self, description: str, outer: str | None) -> str:
        """Return the tag of a new branch. `outer` is its parent's, if that has made no call."""
        stem = f"{outer or ''}{description}"
        self._counts[stem] += 1
        self._idle.add(tag := f"{stem}-{self._counts[stem]}/")
        return tag

    def has_begun(self, tag: str | None) -> None:
        self._idle.discard(tag or "")

    async def choose(self, first_call: str, own: str) -> str:
        """Return the tag of the only recorded branch with this first call, unless a twin has a right to it."""
        self.has_begun(own)
        if (recorded := self._journal.only_tag(first_call)) is None:
            return own
        is_ours = own == recorded or await self._is_free(recorded)
        if is_ours and (first_call, recorded) not in self._taken:
            self._taken.add((first_call, recorded))
            return recorded
        return f"{own}late" if own == recorded else own

    async def _is_free(self, tag: str) -> bool:
        """Let the branch that has this tag now, or an outer one that may still make it, show how it begins."""
        owners = list(accumulate(f"{part}/" for part in tag.split("/")))
        for _ in range(_TICKS_TO_BEGIN):
            if self._idle.isdisjoint(owners):
                return True
            await asyncio.sleep(0)
        return False
