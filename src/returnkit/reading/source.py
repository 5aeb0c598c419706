"""Decoded text, and stretches of it that can say where in the file an offset lies."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from returnkit.problems import Excerpt, Level, Problem, UnreadableError

_CHUNK = 4096
_EXCERPT_MARGIN = 60


class Source:
    """All of one input. Its lines end in a line feed, whatever they ended in on disk."""

    def __init__(self, name: str, text: str, *, is_cut: bool = False) -> None:
        self.name = name
        self.text = text
        self.is_cut = is_cut
        """The bytes ended inside a character, which the last one here stands for."""

    def line(self, offset: int) -> int:
        chunk = offset // _CHUNK
        return self._lines_before[chunk] + self.text.count("\n", chunk * _CHUNK, offset) + 1

    def excerpt(self, start: int, width: int) -> tuple[int, Excerpt]:
        """The column of `start`, and its line around the `width` characters from there."""
        text = self.text
        line_start = text.rfind("\n", 0, start) + 1
        left = max(line_start, start - _EXCERPT_MARGIN)
        rest, _, _ = text[start : start + 2 * _EXCERPT_MARGIN].partition("\n")
        before = ("…" if left > line_start else "") + text[left:start]
        after = rest[width:] + ("…" if len(rest) == 2 * _EXCERPT_MARGIN else "")
        return start - line_start + 1, Excerpt(before, rest[:width], after)

    def block(self) -> "Block":
        ends = (len(self.text),)
        return Block(self, self.text, ends, ends)

    @cached_property
    def _lines_before(self) -> list[int]:
        starts = range(0, len(self.text) + 1, _CHUNK)
        return [0, *accumulate(self.text.count("\n", start, start + _CHUNK) for start in starts)]


class Block(NamedTuple):
    """Text taken from a source, perhaps with list indentation or quote markers removed from its lines.

    It is made of unbroken runs: the one that ends at `ends[i]` here ends at `source_ends[i]` in the source.
    """

    source: Source
    text: str
    ends: Sequence[int]
    source_ends: Sequence[int]

    def source_offset(self, offset: int) -> int:
        offset = min(offset, self.ends[-1])
        run = bisect_left(self.ends, offset)
        return self.source_ends[run] - (self.ends[run] - offset)

    def line(self, offset: int) -> int:
        return self.source.line(self.source_offset(offset))

    def slice(self, start: int, end: int | None = None) -> "Block":
        """Part of a block that is a single run."""
        text = self.text[start:end]
        return Block(self.source, text, (len(text),), (self.source_offset(start) + len(text),))

    def problem(
        self,
        code: str,
        message: str,
        start: int,
        end: int = 0,
        *,
        level: Level = "error",
        pointer: str | None = None,
    ) -> Problem:
        source, offset = self.source, self.source_offset(start)
        column, excerpt = source.excerpt(offset, max(end - start, 1))
        return Problem(
            level=level,
            code=code,
            file=source.name,
            line=source.line(offset),
            column=column,
            pointer=pointer,
            message=message,
            _excerpt=excerpt,
        )

    def error(self, code: str, message: str, start: int, end: int = 0) -> UnreadableError:
        return UnreadableError(self.problem(code, message, start, end))

    def error_at_end(self, code: str, message: str) -> UnreadableError:
        """An error just after the last thing written."""
        return self.error(code, message, len(self.text.rstrip()))
