"""Adding members to objects in JSON text, in the layout of the text around them. Nothing is ever removed."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from returnkit.reading.document import Document
from returnkit.values import Steps, value_at

_WHITESPACE = " \t\r\n"
_LAST_LINE = re.compile(r"(\r\n|\r|\n)([ \t]*)\Z")
_FIRST_INDENT = re.compile(r"[\r\n]([ \t]+)[^ \t\r\n]")
_ONE_LINE_OBJECT = re.compile(r'"\s*:[ \t]*\{( ?)"[^\r\n]*\}')


class Insertion(NamedTuple):
    offset: int
    text: str


class _Layout(NamedTuple):
    """How the members of one object are separated."""

    colon: str
    gap: str
    """What follows a comma: nothing, a space, or a line ending and an indent."""


class JsonEditor:
    """`document` must have been read from the text as it is on disk, with its own line endings."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.block.text

    def add(self, steps: Steps, members: dict[str, Any], after: str | None) -> Insertion:
        """Put `members` into the object at `steps`: after the member named, or else first."""
        existing = list(value_at(self._document.value, steps))
        if not existing:
            return self._fill(steps, members)
        layout = self._layout(steps, existing)
        written = self._members(members, layout)
        if after is None:
            return Insertion(self._document.spans((*steps, existing[0]))[0].start, f"{written},{layout.gap}")
        return Insertion(self._document.spans((*steps, after))[1].end, f",{layout.gap}{written}")

    def apply(self, insertions: Iterable[Insertion]) -> str:
        pieces, position = [], 0
        for offset, text in sorted(insertions):
            pieces += [self._text[position:offset], text]
            position = offset
        return "".join(pieces) + self._text[position:]

    def _fill(self, steps: Steps, members: dict[str, Any]) -> Insertion:
        start, end = self._document.spans(steps)[1]
        outer = self._layout(steps[:-1], list(value_at(self._document.value, steps[:-1])))
        inside = self._object(members, outer)[1:-1]
        is_open = end - start > len("{}") and _LAST_LINE.search(self._text, start, end - 1)
        return Insertion(start + 1, inside.rstrip(_WHITESPACE) if is_open else inside)

    def _layout(self, steps: Steps, keys: list[str]) -> _Layout:
        key, value = self._document.spans((*steps, keys[-1]))
        colon = self._text[key.end : value.start]
        if "\n" in colon or "\r" in colon:
            colon = ": "
        start = key.start
        while self._text[start - 1] in _WHITESPACE:
            start -= 1
        if line := _LAST_LINE.search(self._text[start : key.start]):
            return _Layout(colon, line[0])
        is_spaced = start < key.start if len(keys) > 1 else colon.endswith(" ")
        return _Layout(colon, " " if is_spaced else "")

    def _members(self, members: dict[str, Any], layout: _Layout) -> str:
        return f",{layout.gap}".join(
            self._value(name, layout) + layout.colon + self._value(value, layout)
            for name, value in members.items()
        )

    def _value(self, value: Any, layout: _Layout) -> str:
        if not isinstance(value, dict):
            comma = ", " if layout.gap else ","
            return json.dumps(value, ensure_ascii=self._is_ascii, separators=(comma, layout.colon))
        is_stub = list(value) == ["type"] and isinstance(value["type"], str | list)
        if is_stub and self._padding is not None and layout.gap:
            layout = layout._replace(gap=" ")
        return self._object(value, layout)

    def _object(self, members: dict[str, Any], outer: _Layout) -> str:
        if not _LAST_LINE.match(outer.gap):
            padding = self._padding or ""
            return f"{{{padding}{self._members(members, outer)}{padding}}}"
        inner = outer._replace(gap=outer.gap + self._indent)
        return f"{{{inner.gap}{self._members(members, inner)}{outer.gap}}}"

    @cached_property
    def _indent(self) -> str:
        first = _FIRST_INDENT.search(self._text)
        return first[1] if first else ""

    @cached_property
    def _padding(self) -> str | None:
        """The padding inside the braces of the text's one-line objects. None if it has none."""
        example = _ONE_LINE_OBJECT.search(self._text)
        return example[1] if example else None

    @cached_property
    def _is_ascii(self) -> bool:
        return self._text.isascii()
