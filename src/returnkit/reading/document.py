"""A JSON value that was read from a block, and can place a problem at any of its parts."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from returnkit.problems import Level, Problem
from returnkit.reading.source import Block
from returnkit.records import Record
from returnkit.values import Steps, to_pointer

# Merged:
# Where each value of a document was written.


class Span(NamedTuple):
    start: int
    end: int


class Places(Protocol):
    def spans(self, steps: Steps) -> tuple[Span, Span]:
        """The key that leads to `steps`, and the value there. Where there is no key, the value stands in."""


class Outline:
    """The nodes of a document in written order, keys included.

    They are kept in flat arrays, since a tree of objects would take several times the document's memory.
    """

    def __init__(self) -> None:
        self._starts = array("q")
        self._ends = array("q")
        self._following = array("q")
        self._texts: list[str | None] = []
        self._open: list[int] = []
        self._alias_targets: dict[int, int] = {}
        self._merge_keys: set[int] = set()
        self._lists: set[int] = set()
        self._item_cache: dict[int, Sequence[int]] = {}
        self._field_cache: dict[int, dict[str | None, tuple[int, int]]] = {}

    def add_scalar(self, start: int, end: int, text: str | None = None, *, merges: bool = False) -> int:
        node = len(self._starts)
        self._starts.append(start)
        self._ends.append(end)
        self._following.append(node + 1)
        self._texts.append(text)
        if merges:
            self._merge_keys.add(node)
        return node

    def add_alias(self, start: int, end: int, target: int) -> None:
        self._alias_targets[self.add_scalar(start, end, self._texts[target])] = target

    def open(self, start: int, *, is_list: bool) -> int:
        node = self.add_scalar(start, start)
        self._open.append(node)
        if is_list:
            self._lists.add(node)
        return node

    def close(self, end: int) -> None:
        node = self._open.pop()
        self._ends[node] = end
        self._following[node] = len(self._starts)

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        key = node = 0
        for step in steps:
            node = self._alias_targets.get(node, node)
            if isinstance(step, str):
                key, node = self._fields(node)[step]
            else:
                key = node = self._items(node)[step]
        return Span(self._starts[key], self._ends[key]), Span(self._starts[node], self._ends[node])

    def _items(self, node: int) -> Sequence[int]:
        if node not in self._item_cache:
            self._item_cache[node] = array("q", self._children(node))
        return self._item_cache[node]

    def _fields(self, node: int) -> dict[str | None, tuple[int, int]]:
        if node in self._field_cache:
            return self._field_cache[node]
        fields: dict[str | None, tuple[int, int]] = {}
        merged: list[int] = []
        children = self._children(node)
        for key, value in zip(children, children, strict=True):
            if key in self._merge_keys:
                value = self._alias_targets.get(value, value)
                merged += self._items(value) if value in self._lists else [value]
            else:
                fields[self._texts[key]] = (key, value)
        for mapping in merged:
            fields = self._fields(self._alias_targets.get(mapping, mapping)) | fields
        self._field_cache[node] = fields
        return fields

    def _children(self, node: int) -> Iterator[int]:
        child = node + 1
        while child < self._following[node]:
            yield child
            child = self._following[child]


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
