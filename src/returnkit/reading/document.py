"""A JSON value that was read from a block, and can place a problem at any of its parts."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from returnkit.pointers import Steps, to_pointer
from returnkit.problems import Level, Problem
from returnkit.reading.outline import Places, Span
from returnkit.reading.source import Block
from returnkit.records import Record

Syntax = Literal["json", "yaml"]


class Doubt(NamedTuple):
    """Something that reads without fault here, but that the writer or another reader may take otherwise."""

    code: str
    message: str
    start: int
    end: int
    steps: Steps


class Document(Record):
    value: Any
    block: Block
    syntax: Syntax
    find_places: Callable[[], Places]
    doubts: Sequence[Doubt] = ()
    remarks: Sequence[Problem] = ()
    """Warnings about the report around the document."""
    caveats: Sequence[Problem] = ()
    """Warnings that are worth showing only if the document fails."""

    @cached_property
    def _places(self) -> Places:
        # Positions take a second pass, which a valid report never pays for.
        return self.find_places()

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        """The key and the value at `steps`, as offsets into the block."""
        return self._places.spans(steps)

    def written(self, steps: Steps) -> str:
        start, end = self.spans(steps)[1]
        return self.block.text[start:end]

    def line(self, steps: Steps) -> int:
        return self.block.line(self.spans(steps)[0].start)

    def problem(
        self, code: str, message: str, steps: Steps = (), *, level: Level = "error", at_key: bool = False
    ) -> Problem:
        key, value = self.spans(steps)
        start, end = key if at_key or value.start == value.end else value
        return self.block.problem(code, message, start, end, level=level, pointer=to_pointer(steps))

    def warning(self, doubt: Doubt) -> Problem:
        code, message, start, end, steps = doubt
        return self.block.problem(code, message, start, end, level="warning", pointer=to_pointer(steps))

    def warnings(self, most: int | None = None) -> list[Problem]:
        return [*self.remarks, *map(self.warning, self.doubts[:most])][:most]

    @property
    def warning_count(self) -> int:
        return len(self.remarks) + len(self.doubts)
