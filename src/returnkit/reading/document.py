"""A parsed document, and the index that gives the position of each of its keys and values."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from returnkit.problems import Level, Problem
from returnkit.reading.source import Block
from returnkit.values import Steps, to_pointer

Syntax = Literal["json", "yaml"]


class Span(NamedTuple):
    start: int
    end: int


class Places(Protocol):
    def spans(self, steps: Steps) -> tuple[Span, Span]:
        """Return the spans of the key and the value at `steps`. If there is no key, both are the value's."""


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


class ValueWarning(NamedTuple):
    """A value that parses, but that its writer or another parser may understand differently."""

    code: str
    message: str
    start: int
    end: int
    steps: Steps


class Document:
    """A parsed JSON value, with the block that it was read from and any warnings from reading it."""

    def __init__(
        self,
        value: Any,
        block: Block,
        syntax: Syntax,
        find_places: Callable[[], Places],
        value_warnings: Sequence[ValueWarning] = (),
        report_warnings: Sequence[Problem] = (),
        failure_warnings: Sequence[Problem] = (),
    ) -> None:
        self.value = value
        self.block = block
        self.syntax = syntax
        self.find_places = find_places
        self.value_warnings = value_warnings
        """Warnings about single values. They become problems only when they are shown."""
        self.report_warnings = report_warnings
        """Warnings about the report around the document."""
        self.failure_warnings = failure_warnings
        """Warnings that are shown only if the document is invalid."""

    def _replace(self, **changes: Any) -> "Document":
        """Return a copy with some attributes changed."""
        attributes = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return Document(**attributes | changes)

    @cached_property
    def _places(self) -> Places:
        # Finding positions takes a second pass, which a valid report never needs.
        return self.find_places()

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        """Return the spans of the key and the value at `steps`, as offsets into the block."""
        return self._places.spans(steps)

    def written(self, steps: Steps) -> str:
        """Return the value at `steps` as it was written."""
        start, end = self.spans(steps)[1]
        return self.block.text[start:end]

    def line(self, steps: Steps) -> int:
        return self.block.line(self.spans(steps)[0].start)

    def on_line(self, steps: Steps) -> str:
        """Return " on line 3" for a message, or nothing if the reader has never seen this text."""
        return f" on line {self.line(steps)}" if self.block.has_lines else ""

    def problem(
        self, code: str, message: str, steps: Steps = (), *, level: Level = "error", at_key: bool = False
    ) -> Problem:
        """Return a problem positioned at the value at `steps`, or with `at_key` at its key."""
        key, value = self.spans(steps)
        start, end = key if at_key or value.start == value.end else value
        return self.block.problem(code, message, start, end, level=level, pointer=to_pointer(steps))

    def _as_problem(self, warning: ValueWarning) -> Problem:
        code, message, start, end, steps = warning
        return self.block.problem(code, message, start, end, level="warning", pointer=to_pointer(steps))

    def warnings(self, most: int | None = None) -> list[Problem]:
        return [*self.report_warnings, *map(self._as_problem, self.value_warnings[:most])][:most]

    @property
    def warning_count(self) -> int:
        return len(self.report_warnings) + len(self.value_warnings)
