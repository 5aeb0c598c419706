"""Edits to the map that leave every other byte as it was. Each is read back, to prove what it changed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.source import decode, encoding_of
from returnkit.reading.yaml.reader import read_yaml
from returnkit.text import field_name
from returnkit.values import Steps, members, value_at
from returnkit.yaml_writer import PLAIN, Style, block_lines, flow, flow_field

_ANCHOR_OR_TAG = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")
_REST_OF_A_FLOW_LINE = re.compile(r"[ \t]*(,)?[ \t]*(?:#.*)?(?=\n)")
_DASH = re.compile(r"^( *)-(?=\s)", re.MULTILINE)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class MapEditor:
    """Raises `UnusableError` for an edit that would change more than it should, as through an alias."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self._name = name
        self._document = self._original = self._read(content)
        self._is_json = re.match(r'\s*\{\s*"', self._text) is not None

    def set_text(self, key: str, text: str) -> None:
        """Replace a text at the top level, inside whatever quotes it has."""
        old = self._document.value[key]
        start, end = self._document.spans((key,))[1]
        found = self._text.rfind(old, start, end)
        edit = _Edit(start, end, flow(text)) if found < 0 else _Edit(found, found + len(old), text)
        self._apply([edit], {**self._document.value, key: text}, (key,))

    def add_field(self, section: str, key: str, value: Any) -> None:
        """Add to a mapping at the top level, which may be empty or absent."""
        top = self._document.value
        if section not in top:
            edits = self._field((), section, {key: value})
        elif top[section] is None:
            edits = self._first_field(section, key, value)
        else:
            edits = self._field((section,), key, value)
        self._apply(edits, {**top, section: {**(top.get(section) or {}), key: value}}, (section,))

    def add_item(self, steps: Steps, item: str) -> None:
        intended = deepcopy(self._document.value)
        value_at(intended, steps).append(item)
        text = flow(item, self._style(steps))
        if self._is_flow(steps):
            edits = self._in_flow(steps, text)
        else:
            edits = self._in_block(steps, self._dash_indent(steps), ["- " + text])
        self._apply(edits, intended, steps)

    @property
    def _text(self) -> str:
        return self._document.block.text

    def _read(self, content: bytes) -> Document:
        return read_yaml(decode(content, self._name).block())

    def _apply(self, edits: list[_Edit], intended: Any, steps: Steps) -> None:
        content = _spliced(self.content, edits)
        with suppress(UnreadableError):
            if (document := self._read(content)).value == intended:
                self.content, self._document = content, document
                return
        message = (
            f"{field_name(steps)} cannot be edited without changing something else\n"
            "write it out in full, with no anchor, alias or merge key"
        )
        place = steps if steps[0] in self._original.value else ()
        raise UnusableError([self._original.problem("map", message, place)])

    def _field(self, steps: Steps, key: str, value: Any) -> list[_Edit]:
        style = self._style(steps)
        if self._is_flow(steps):
            return self._in_flow(steps, flow_field(key, value, style))
        last = self._last(steps)
        is_one_line = bool(steps) and self._is_flow(last)
        lines = [flow_field(key, value, style)] if is_one_line else list(block_lines({key: value}, style))
        if self._text.endswith("\n\n", 0, self._line_start(self._key_start(last))):
            lines.insert(0, "")  # the members are set apart by blank lines
        return self._in_block(steps, self._indent(last), lines)

    def _first_field(self, section: str, key: str, value: Any) -> list[_Edit]:
        start, end = self._document.spans((section,))[1]
        style = self._style(())
        if start < end or self._is_flow(()):
            return [_Edit(start, end, flow({key: value}, style))]
        indent = self._indent((section,)) + style.step
        end = self._line_end(end)
        return [_Edit(end, end, _new_lines(block_lines({key: value}, style), indent))]

    def _in_flow(self, steps: Steps, text: str) -> list[_Edit]:
        if not self._has_members(steps):
            inside = self._start(steps) + 1
            return [_Edit(inside, inside, text)]
        key, (_, end) = self._document.spans(self._last(steps))
        before = self._text[self._line_start(key.start) : key.start]
        if before.strip():
            return [_Edit(end, end, f", {text}")]
        if not (rest := _REST_OF_A_FLOW_LINE.match(self._text, end)):
            return [_Edit(end, end, f",\n{before}{text}")]
        # The new line goes after any comment, which stays with the item that it is about.
        line = _Edit(rest.end(), rest.end(), f"\n{before}{text}{rest[1] or ''}")
        return [line] if rest[1] else [_Edit(end, end, ","), line]

    def _in_block(self, steps: Steps, indent: int, lines: list[str]) -> list[_Edit]:
        # A block's span runs on to the next key, over comments that belong to that key.
        start, end = self._document.spans(steps)[1]
        own_lines = re.compile(rf"^(?: *[^\s#]| {{{indent + 1},}}#)", re.MULTILINE)
        last = max((line.start() for line in own_lines.finditer(self._text, start, end)), default=start)
        end = self._line_end(last)
        return [_Edit(end, end, _new_lines(lines, indent))]

    def _style(self, steps: Steps) -> Style:
        """How the last member at `steps` is written, so that a new one looks like it."""
        trail = [steps]
        while self._has_members(trail[-1]):
            trail.append(self._last(trail[-1]))
        fields = [place for place in trail[1:] if isinstance(place[-1], str)]
        return Style(
            key_quote=self._quote_at(self._key_start(fields[0] if fields else ("format",))),
            value_quote=self._quote_at(self._start(trail[-1])) or ('"' if self._is_json else ""),
            step=self._indent_step(),
            dash_step=self._dash_step(fields),
        )

    def _indent_step(self) -> int:
        """How far the entries under `schemas` are indented."""
        schemas = ("schemas",)
        if not self._document.value.get("schemas") or self._is_flow(schemas):
            return PLAIN.step
        return max(self._indent(self._last(schemas)) - self._indent(schemas), 1)

    def _dash_step(self, fields: list[Steps]) -> int | None:
        """How far the first of `fields` that is a list with dashes indents them."""
        for steps in fields:
            if isinstance(self._value(steps), list) and not self._is_flow(steps):
                return max(self._dash_indent(steps) - self._indent(steps), 0)
        return None

    def _quote_at(self, offset: int) -> str:
        return self._text[offset] if self._text.startswith(("'", '"'), offset) else ""

    def _value(self, steps: Steps) -> Any:
        return value_at(self._document.value, steps)

    def _has_members(self, steps: Steps) -> bool:
        return any(members(self._value(steps)))

    def _key_start(self, steps: Steps) -> int:
        return self._document.spans(steps)[0].start

    def _is_flow(self, steps: Steps) -> bool:
        return self._text.startswith(("[", "{"), self._start(steps))

    def _start(self, steps: Steps) -> int:
        """Where a value starts, past its anchor or tag."""
        start = self._document.spans(steps)[1].start
        prefix = _ANCHOR_OR_TAG.match(self._text, start)
        return prefix.end() if prefix else start

    def _last(self, steps: Steps) -> Steps:
        places = ((*steps, step) for step, _ in members(self._value(steps)))
        return max(places, key=self._key_start)

    def _indent(self, steps: Steps) -> int:
        start = self._key_start(steps)
        before = self._text[self._line_start(start) : start]
        return len(before) - len(before.lstrip(" "))

    def _dash_indent(self, steps: Steps) -> int:
        dash = _DASH.search(self._text, self._line_start(self._start(steps)))
        return len(dash[1]) if dash else 0

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        return (self._text + "\n").index("\n", offset)


def _new_lines(lines: Iterable[str], indent: int) -> str:
    """Text for the end of a line. A blank line gets no indent."""
    return "".join("\n" + " " * indent + line if line else "\n" for line in lines)


def _spliced(content: bytes, edits: list[_Edit]) -> bytes:
    """Apply edits, given in order, whose offsets count no byte-order mark and one character a line end."""
    encoding = encoding_of(content)
    text = content.decode(encoding)
    body = text.lstrip("\ufeff")
    marks = text[: len(text) - len(body)]
    characters: list[str] = re.findall(r"\r\n|.", body, re.DOTALL)
    for start, end, new in reversed(edits):
        nearby = (*characters[end:], *reversed(characters[:end]))
        line_end = next((character for character in nearby if character[0] in "\r\n"), "\n")
        characters[start:end] = [new.replace("\n", line_end)]
    return (marks + "".join(characters)).encode(encoding)
