"""Finds the code fences of a CommonMark text, in one pass and in constant memory.

A general Markdown parser takes quadratic time on some quotes, and longer to import than a whole check takes.
Only what decides where a fence lies is modelled: quotes, list items and paragraphs. The tests compare this
module with markdown-it-py. It departs from CommonMark on purpose in two ways: the only HTML that hides a fence
is a comment, and a YAML block scalar hides one too. Block scalars are found by their indentation alone, so
that this works in broken YAML.
"""

import re
from array import array
from collections.abc import Iterator
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.reading.limits import MAX_DEPTH
from returnkit.reading.source import Block

HEADER = lazy_re.compile(
    r"^(?P<indent> *(?:- +){0,64})(?:(?P<key>[\w\"'$<].{0,200}?):[ \t]+|(?<=- ))"
    r"(?:[&!]\S*[ \t]+){0,2}[|>][-+0-9]{0,2}(?:[ \t]+#.*|[ \t]*)$",
    re.MULTILINE,
)
"""A line that opens a block scalar, such as `summary: |` or `- >-`."""


OPENER = lazy_re.compile(r"(`{3,}(?!`)(?!.*`)|~{3,})(.*)")
_QUOTE = 0  # in the stack of containers; any other number is the indentation of a list item
_LIST_MARKER = lazy_re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])(?=[ \t]|$)")
_HEADING = lazy_re.compile(r"#{1,6}(?:[ \t]|$)")
_UNDERLINE = lazy_re.compile(r"(?:=+|-+)[ \t]*$")
_BLANKS = lazy_re.compile(r"[ \t]*")
_NOT_PLAIN_PROSE = lazy_re.compile(r"^(?:[-+*>`~<#=_0-9]|[ \t]+[^ \t\n]|.*: +[&!|>])", re.MULTILINE)
_MARKER = lazy_re.compile("```|~~~")
# Half the limit, since one tab can continue two list items.
_LONG_PREFIX = lazy_re.compile(rf"\n[-+*>0-9.) \t]{{{MAX_DEPTH // 2}}}")
_FILLED_LINE = lazy_re.compile(r"^[ \t]*[^ \t\n]", re.MULTILINE)


class Fence(NamedTuple):
    marker: str
    info: str
    """What follows the marker on its line."""
    content: Block
    start: int
    """Where the opening marker is."""
    end: int
    """Where the text after the fence starts."""
    closer_indent: int | None
    """How far the closing marker is indented, relative to the content. None if the fence never closes."""

    @property
    def label(self) -> str:
        return self.info.split(maxsplit=1)[0].lower() if self.info else ""


class FenceScanner:
    def __init__(self, block: Block) -> None:
        self._block = block
        self._text = block.text
        self._containers: list[int] = []
        self._in_paragraph = False
        self._item_is_empty = False
        self._next_line = 0
        # The cursor. `_spare` counts the columns before `_at` that no container has claimed.
        self._at = self._column = self._spare = self._line_start = self._line_end = 0

    def fences(self) -> Iterator[Fence]:
        while fence := self._fence_at_the_margin():
            yield fence
        if _MARKER.search(self._text, self._next_line) or self._may_be_too_deep(len(self._text)):
            yield from (part for part in self.parts() if isinstance(part, Fence))

    def parts(self) -> Iterator[Fence | range]:
        """Yield each fence, and the offsets of each block scalar."""
        while self._advance():
            matched = self._match_containers()
            if self._is_blank():
                del self._containers[matched:]
                self._in_paragraph = self._item_is_empty = False
                self._skip_blank_lines()
            elif part := self._read_line(matched):
                yield part

    def _fence_at_the_margin(self) -> Fence | None:
        """Return the next fence quickly, if it opens and closes at the margin and nothing could hide it.

        A marker there ends any list, quote or block scalar, so the prose before it need not be read.
        """
        text, prose_start = self._text, self._next_line
        start = text.find("```", prose_start)
        if start < 0 or (start and text[start - 1] != "\n"):
            return None
        prose, opener = text[prose_start:start], OPENER.match(text, start)
        if opener is None or "~~~" in prose or "<!--" in prose or self._may_be_too_deep(start):
            return None
        marker, content_start = opener[1], opener.end() + 1
        closer = text.find("```", content_start)
        if closer < 0 or text[closer - 1 : closer + len(marker) + 1] not in (f"\n{marker}\n", f"\n{marker}"):
            return None
        self._next_line = min(closer + len(marker) + 1, len(text))
        content = self._block.slice(content_start, closer)
        return Fence(marker, opener[2].strip(), content, start, self._next_line, closer_indent=0)

    def _may_be_too_deep(self, end: int) -> bool:
        return _LONG_PREFIX.search("\n" + self._text[self._next_line : end]) is not None

    def _advance(self, *, in_fence: bool = False) -> bool:
        text, start = self._text, self._next_line
        if not (self._containers or in_fence) and start < len(text):
            found = _NOT_PLAIN_PROSE.search(text, start)
            if found is None:
                return False
            if found.start() > start:
                start = found.start()
                self._in_paragraph = bool(text[text.rfind("\n", 0, start - 1) + 1 : start].strip(" \t\n"))
        if start >= len(text):
            return False
        end = text.find("\n", start)
        self._line_end = len(text) if end < 0 else end
        self._next_line = self._line_end + 1
        self._at = self._line_start = start
        self._column = self._spare = 0
        self._step(0)
        return True

    def _skip_blank_lines(self) -> None:
        if _QUOTE not in self._containers:
            filled = _FILLED_LINE.search(self._text, self._next_line)
            self._next_line = filled.start() if filled else len(self._text)

    def _step(self, width: int) -> None:
        """Move past a marker of `width` characters and the blanks after it."""
        start, column = self._at + width, self._column + width
        blanks = next(_BLANKS.finditer(self._text, start))[0]
        self._spare = len((" " * (column % 4) + blanks).expandtabs(4)) - column % 4
        self._at, self._column = start + len(blanks), column + self._spare

    def _is_blank(self) -> bool:
        return self._at == self._line_end

    def _take_quote_marker(self) -> bool:
        if self._spare > 3 or not self._text.startswith(">", self._at):
            return False
        self._step(1)
        self._spare = max(self._spare - 1, 0)
        return True

    def _match_containers(self) -> int:
        """Consume the prefixes of the open containers that this line continues, and count them."""
        for depth, indent in enumerate(self._containers):
            if indent == _QUOTE:
                if not self._take_quote_marker():
                    return depth
            elif self._is_blank():
                if self._item_is_empty and depth == len(self._containers) - 1:
                    return depth
                self._spare = max(self._spare - indent, 0)
            elif self._spare >= indent:
                self._spare -= indent
            else:
                return depth
        return len(self._containers)

    def _read_line(self, matched: int) -> Fence | range | None:
        text, end = self._text, self._line_end
        interrupts = self._in_paragraph and matched == len(self._containers)
        opened = self._open_containers(matched, interrupts)
        is_code = self._spare > 3
        opener = None if is_code else OPENER.match(text, self._at, end)
        is_comment = not is_code and text.startswith("<!--", self._at)
        is_other = opener or is_comment or self._is_blank()
        is_text = not is_other and (is_code or not self._ends_paragraph(interrupts and not opened))
        if opened or not (is_text and self._in_paragraph):  # else it continues a paragraph, perhaps lazily
            self._containers[matched:] = opened
            self._in_paragraph = is_text and not is_code
        self._item_is_empty = bool(opened) and opened[-1] != _QUOTE and self._is_blank()
        if opener:
            return self._read_fence(opener)
        if is_comment:
            self._skip_comment()
        elif header := HEADER.match(text, self._line_start, end):
            scalar = range(self._next_line, scalar_end(text, header))
            self._next_line = scalar.stop
            return scalar
        return None

    def _open_containers(self, depth: int, interrupts: bool) -> list[int]:
        opened: list[int] = []
        while self._spare < 4 and not self._is_blank():
            if self._take_quote_marker():
                opened.append(_QUOTE)
            elif indent := self._take_list_marker(interrupts and not opened):
                opened.append(indent)
            else:
                break
            if depth + len(opened) > MAX_DEPTH:
                message = (
                    f"these quotes and lists are nested deeper than the depth limit of {MAX_DEPTH} levels"
                )
                raise self._block.error("limit", message, self._at)
        return opened

    def _take_list_marker(self, interrupts: bool) -> int:
        """Consume the marker of a new list item, and return the indentation of its content; or 0."""
        marker = _LIST_MARKER.match(self._text, self._at, self._line_end)
        if marker is None or self._is_rule():
            return 0
        is_empty = _BLANKS.fullmatch(self._text, marker.end(), self._line_end) is not None
        if interrupts and (is_empty or int(marker[1] or 1) != 1):
            return 0
        before = self._spare + len(marker[0])
        self._step(len(marker[0]))
        padding = 1 if is_empty or self._spare > 4 else self._spare
        self._spare = max(self._spare - padding, 0)
        return before + padding

    def _is_rule(self) -> bool:
        char = self._text[self._at]
        if char not in "-*_" or self._text[self._line_end - 1] not in (char, " ", "\t"):
            return False
        rest = self._text[self._at : self._line_end]
        return rest.count(char) >= 3 and not rest.strip(char + " \t")

    def _ends_paragraph(self, may_underline: bool) -> bool:
        place = self._text, self._at, self._line_end
        return bool(_HEADING.match(*place) or self._is_rule() or (may_underline and _UNDERLINE.match(*place)))

    def _skip_comment(self) -> None:
        while self._text.find("-->", self._at, self._line_end) < 0:
            resume = self._next_line
            if not self._advance(in_fence=True) or self._match_containers() < len(self._containers):
                self._next_line = resume
                return

    def _read_fence(self, opener: re.Match[str]) -> Fence:
        marker, info = opener[1], opener[2].strip()
        if self._containers or self._spare:
            content, closer_indent = self._read_prefixed_content(marker)
        else:
            content, closer_indent = self._read_plain_content(marker)
        end = min(self._next_line, len(self._text))
        is_suspect = closer_indent and not self._containers
        if is_suspect and (header := scalar_open_at_end(content.text, closer_indent or 0)):
            # The closer is the scalar's text, and so is any fence in the rest of that scalar.
            self._next_line = max(self._next_line, scalar_end(self._text, header, self._next_line))
        return Fence(marker, info, content, opener.start(), end, closer_indent)

    def _read_plain_content(self, marker: str) -> tuple[Block, int | None]:
        start = min(self._next_line, len(self._text))
        closer = closer_of(marker).search(self._text, start)
        self._next_line = closer.end() + 1 if closer else len(self._text)
        return self._block.slice(start, closer and closer.start()), closer and len(closer[1])

    def _read_prefixed_content(self, marker: str) -> tuple[Block, int | None]:
        indent, closer, closer_indent = self._spare, closer_of(marker), None
        lines, length = [], 0
        ends, source_ends = array("q"), array("q")
        while self._advance(in_fence=True):
            if self._match_containers() < len(self._containers):
                self._next_line = self._line_start
                break
            rest = self._text[self._at : self._line_end]
            if self._spare < 4 and closer.match(rest):
                closer_indent = max(self._spare - indent, 0)
                break
            lines.append(line := self._blanks(max(self._spare - indent, 0)) + rest)
            ends.append(length + len(line))
            source_ends.append(self._block.source_offset(self._line_end))
            length += len(line) + 1
        if not lines:
            return self._block.slice(self._line_start, self._line_start), closer_indent
        return Block(self._block.source, "\n".join([*lines, ""]), ends, source_ends), closer_indent

    def _blanks(self, width: int) -> str:
        """Return the last `width` columns of white space before the cursor, keeping whole tabs."""
        prefix = self._text[self._line_start : self._at]
        if "\t" not in prefix:
            return " " * width
        start, column, first_kept = 0, 0, self._column - width
        while column < first_kept:
            column += 4 - column % 4 if prefix[start] == "\t" else 1
            start += 1
        return " " * (column - first_kept) + prefix[start:]


def closer_of(marker: str) -> re.Pattern[str]:
    return re.compile(rf"^( {{0,3}}){marker[0]}{{{len(marker)},}}[ \t]*$", re.MULTILINE)


def scalar_end(text: str, header: re.Match[str], start: int | None = None) -> int:
    """Return the offset of the first line after a block scalar, searching from `start` or from its header."""
    outdented = re.compile(rf"^ {{0,{_parent_indent(header)}}}[^ \n]", re.MULTILINE)
    line = outdented.search(text, header.end() if start is None else start)
    return line.start() if line else len(text)


def scalar_open_at_end(text: str, indent: int) -> re.Match[str] | None:
    """Return the header of the block scalar that another line, indented by `indent`, would belong to."""
    at = 0
    while header := HEADER.search(text, at):
        at = scalar_end(text, header)
        if at == len(text):
            return header if indent > _parent_indent(header) else None
    return None


def _parent_indent(header: re.Match[str]) -> int:
    return len(header["indent"]) if header["key"] else header["indent"].rindex("-")
