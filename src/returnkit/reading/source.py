"""Decodes input into a `Source`. A `Block` is a part of one, and maps its offsets to lines and columns."""

import codecs
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from returnkit.problems import Excerpt, Level, Problem, UnreadableError
from returnkit.reading.limits import MAX_SIZE
from returnkit.text import byte_size

_CHUNK = 4096
_EXCERPT_MARGIN = 60


CUT_IN_A_CHARACTER = "the text ends in the middle of a character; it was cut off"
_UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_UTF16_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CUT_REASONS = ("unexpected end of data", "truncated data")
_SAVE_AS_UTF8 = "save it as UTF-8"


class Source:
    """The whole text of one input, with every line ending converted to a line feed."""

    def __init__(self, name: str, text: str, *, is_cut: bool = False) -> None:
        self.name = name
        self.text = text
        self.is_cut = is_cut
        """Whether the bytes ended inside a character. If so, the text ends in a replacement character."""

    def line(self, offset: int) -> int:
        chunk = offset // _CHUNK
        return self._lines_before[chunk] + self.text.count("\n", chunk * _CHUNK, offset) + 1

    def excerpt(self, start: int, width: int) -> tuple[int, Excerpt]:
        """Return the column of `start`, and its line split around the `width` characters from there."""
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
    """Part of a source, perhaps with list indentation or quote markers removed from its lines.

    It is made of unbroken runs: the one that ends at `ends[i]` here ends at `source_ends[i]` in the source.
    """

    source: Source
    text: str
    ends: Sequence[int]
    source_ends: Sequence[int]

    @property
    def has_lines(self) -> bool:
        return True

    def source_offset(self, offset: int) -> int:
        offset = min(offset, self.ends[-1])
        run = bisect_left(self.ends, offset)
        return self.source_ends[run] - (self.ends[run] - offset)

    def line(self, offset: int) -> int:
        return self.source.line(self.source_offset(offset))

    def slice(self, start: int, end: int | None = None) -> "Block":
        """Return part of this block, which must consist of a single run."""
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
        """Return an error positioned just after the last character that is not white space."""
        return self.error(code, message, len(self.text.rstrip()))


def decode(content: bytes | str, name: str, max_size: int = MAX_SIZE, *, may_be_cut: bool = False) -> Source:
    """Decode UTF-8, or UTF-16 with a byte-order mark. Raises `UnreadableError` for anything else.

    `may_be_cut` allows the bytes to end inside a character: a report's document may be complete even if the
    prose after it was cut off.
    """
    if isinstance(content, str):
        content = content[: max_size + 1].encode("utf-8", "surrogatepass")
    if len(content) > max_size:
        message = f"this is larger than the size limit of {byte_size(max_size)}"
        raise _whole_file_error(name, "limit", message)
    check_encoding(content, name)
    encoding = encoding_of(content)
    if encoding == "utf-8" and b"\0" in content[:8]:
        raise _whole_file_error(name, "encoding", _explain_nul(content))
    try:
        return Source(name, normalise(content.decode(encoding)))
    except UnicodeDecodeError as error:
        if may_be_cut and error.reason in _CUT_REASONS:
            return Source(name, normalise(content.decode(encoding, "replace")), is_cut=True)
        raise _undecodable(content, name, encoding, error) from None


def check_encoding(content: bytes, name: str) -> None:
    """Raise `UnreadableError` if the start of `content` shows UTF-32, or UTF-16 without a byte-order mark."""
    if content.startswith(_UTF32_MARKS):
        raise _whole_file_error(name, "encoding", f"this is UTF-32, which is not read; {_SAVE_AS_UTF8}")
    if b"\0" in content[:2] and _looks_like_utf16(content):
        raise _whole_file_error(name, "encoding", _explain_nul(content))


def encoding_of(content: bytes) -> str:
    """Return the codec for `content`. It keeps any byte-order mark, so encoding gives the same bytes back."""
    return _UTF16_BY_MARK.get(content[:2], "utf-8")


def normalise(text: str) -> str:
    """Remove leading byte-order marks, and convert every line ending to a line feed."""
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _looks_like_utf16(content: bytes) -> bool:
    zeros = sorted((content[0:64:2].count(0), content[1:64:2].count(0)))
    return zeros[0] == 0 and zeros[1] > len(content[:64]) / 4


def _explain_nul(content: bytes) -> str:
    if _looks_like_utf16(content):
        return f"this looks like UTF-16 without a byte-order mark; {_SAVE_AS_UTF8}"
    return "this is binary data, not text"


def _undecodable(content: bytes, name: str, encoding: str, error: UnicodeDecodeError) -> UnreadableError:
    if encoding == "utf-8" and b"\0" in content:
        return _whole_file_error(name, "encoding", _explain_nul(content))
    if error.reason in _CUT_REASONS:
        code, message = "truncated", CUT_IN_A_CHARACTER
    elif encoding == "utf-8":
        code = "encoding"
        message = (
            f"byte 0x{content[error.start]:02X} is not UTF-8; "
            f"if the file is in a legacy encoding such as Windows-1252, {_SAVE_AS_UTF8}"
        )
    else:
        code, message = "encoding", f"this is not well-formed UTF-16; {_SAVE_AS_UTF8}"
    readable = normalise(content[: error.start].decode(encoding))
    return Source(name, readable + "\ufffd").block().error(code, message, len(readable))


def _whole_file_error(name: str, code: str, message: str) -> UnreadableError:
    return UnreadableError(Problem(code=code, file=name, line=1, column=1, message=message))
