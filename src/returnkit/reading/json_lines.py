"""Splits a JSON Lines stream into records, and reads the document in each, in bounded memory."""

import codecs
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import IncrementalNewlineDecoder
from itertools import chain
from typing import Any, NamedTuple

from returnkit import lazy_re
from returnkit.problems import Excerpt, Problem, UnreadableError
from returnkit.reading.document import Document, Span
from returnkit.reading.json_text import read_json
from returnkit.reading.report import read_document
from returnkit.reading.source import Source, check_encoding, decode, encoding_of, normalise
from returnkit.text import did_you_mean, field_name, quote
from returnkit.values import Steps

_MOST_RECORDS_IN_A_PART = 200
_RECORDS_IN_A_LARGE_PART = 1000
_TEXT_IN_A_LARGE_PART = 2**18
_BLANK = " \t\ufeff"
# As UTF-8, this is a character that was cut off. It stands for the half of a UTF-16 one.
_CUT_CHARACTER = "\udce2"
_INDEX = lazy_re.compile(r"-?[0-9]{1,9}")
# Each of these is one character of a string's text, once its line endings are normalised.
_ESCAPE = lazy_re.compile(r"(?i)\\(?:r|u000d)\\(?:n|u000a)|\\ud[89ab]..\\u....|\\u....|\\.")


class Records(NamedTuple):
    """Consecutive records of one input."""

    name: str
    encoding: str
    lines: list[tuple[int, str]]
    """Each record's line number and text. Bytes that could not be decoded are lone surrogates."""


def split_records(chunks: Iterable[bytes], name: str, max_size: int) -> Iterator[Records | Problem]:
    """Yield the records as they arrive, some at a time, and a problem if there are none or the input fails."""
    is_empty, next_line = True, 1
    try:
        encoding, texts = _decoded(iter(chunks), name)
        for lines in _lines(texts, max_size):
            numbered = enumerate(lines, next_line)
            records = [
                (number, line) for number, line in numbered if line.strip(_BLANK) or len(line) > max_size
            ]
            next_line += len(lines)
            for start in range(0, len(records), _MOST_RECORDS_IN_A_PART):
                is_empty = False
                yield Records(name, encoding, records[start : start + _MOST_RECORDS_IN_A_PART])
    except UnreadableError as error:
        yield error.problem
    else:
        if is_empty:
            message = "this is empty; it should hold one JSON value on each line"
            yield Problem(code="no-document", file=name, message=message)


def in_larger_parts(parts: Iterable[Records | Problem]) -> Iterator[Records | Problem]:
    """Join the parts of one input, for a caller that pays for each part and need not answer at once.

    Where they are cut depends only on the records, and not on how a pipe delivered them.
    """
    lines: list[tuple[int, str]] = []
    size, problems = 0, []
    for part in parts:
        if isinstance(part, Problem):
            problems.append(part)
            continue
        records = part
        for line in records.lines:
            lines.append(line)
            size += len(line[1])
            if size > _TEXT_IN_A_LARGE_PART or len(lines) == _RECORDS_IN_A_LARGE_PART:
                yield records._replace(lines=lines)
                lines, size = [], 0
    if lines:
        yield records._replace(lines=lines)
    yield from problems


def _decoded(chunks: Iterator[bytes], name: str) -> tuple[str, Iterator[str]]:
    """Return the encoding, and the text in pieces with every line ending converted to a line feed."""
    head = next(chunks, b"")
    if len(head) == 1:  # a pipe may deliver half of a byte-order mark
        head += next(chunks, b"")
    check_encoding(head, name)
    encoding = encoding_of(head)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)

    def texts() -> Iterator[str]:
        yield from map(decoder.decode, chain([head], chunks))
        try:
            yield decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            yield _CUT_CHARACTER

    return encoding, texts()


def _lines(texts: Iterable[str], max_size: int) -> Iterator[list[str]]:
    """Yield the lines that each piece of text completes. A line is kept only until it is past `max_size`."""
    unfinished: list[str] = []
    size = 0
    for text in texts:
        first, *others = text.split("\n")
        if size <= max_size:
            unfinished.append(first)
            size += len(first)
        if others:
            last = others.pop()
            yield ["".join(unfinished), *others]
            unfinished, size = [last], len(last)
    yield ["".join(unfinished)]


class RecordReader(NamedTuple):
    """Reads the document in a record: the whole record, or what it holds at the keys of `field`.

    A string there is the text of a report, unless the schema `wants_text`.
    """

    max_size: int
    field: tuple[str, ...] = ()
    wants_text: bool = False

    def read(self, records: Records, line: int, text: str) -> Document:
        """Raises `UnreadableError`, with the problem at the record's line."""
        record = self.read_whole(records, line, text)
        return self.inside(record) if self.field else record

    def read_whole(self, records: Records, line: int, text: str) -> Document:
        """The first step of `read`: the record itself."""
        if not text.isascii() or len(text) > self.max_size or "\0" in text:
            text = self._checked(records, line, text)
        try:
            return read_json(RecordSource(records.name, text, line).block())
        except UnreadableError as error:
            raise UnreadableError(_reworded(error.problem, text.rstrip())) from None

    def inside(self, record: Document) -> Document:
        """The second step of `read`: the document at `field`."""
        steps, value = _follow(record, self.field)
        if isinstance(value, str) and not self.wants_text:
            return read_document(_StringSource(record, steps, value))
        warnings = [
            warning._replace(steps=warning.steps[len(steps) :])
            for warning in record.value_warnings
            if warning.steps[: len(steps)] == steps
        ]
        return Document(value, record.block, "json", lambda: _PlacesBelow(record, steps), warnings)

    def _checked(self, records: Records, line: int, text: str) -> str:
        """Check a record's size and encoding as those of a file are checked."""
        if records.encoding == "utf-8" or text.endswith(_CUT_CHARACTER):
            content = _as_utf8(text)
        else:
            content = codecs.BOM_UTF16_LE + text.encode("utf-16-le", "surrogatepass")
        try:
            return decode(content, records.name, self.max_size).text
        except UnreadableError as error:
            raise UnreadableError(error.problem._replace(line=line)) from None


def _reworded(problem: Problem, text: str) -> Problem:
    """Name the true cause where a line looks like a part of ordinary JSON, laid out over several lines."""
    if text in ("[", "{"):
        advice = "JSON Lines has one whole record on each line; if this file is one JSON value, name it .json"
        return problem._replace(message=f"{problem.message}\n{advice}")
    if problem.code == "syntax" and text.endswith("},") and problem.column == len(text):
        return problem._replace(message="JSON Lines has no comma after a record; remove it")
    return problem


def _as_utf8(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # UTF-16 that is both malformed and cut off
        return text.encode("utf-8", "surrogatepass")


def _follow(record: Document, field: tuple[str, ...]) -> tuple[Steps, Any]:
    """Return the path and the value of a field. In a list, a key is an index, from the end if it is negative."""
    steps: Steps = ()
    value = record.value
    for key in field:
        step: str | int
        if isinstance(value, dict) and key in value:
            step = key
        elif isinstance(value, list) and _INDEX.fullmatch(key) and -len(value) <= int(key) < len(value):
            step = int(key) % len(value)
        else:
            raise UnreadableError(_no_such_field(record, field, steps, value))
        steps, value = (*steps, step), value[step]
    return steps, value


def _no_such_field(record: Document, field: tuple[str, ...], steps: Steps, value: Any) -> Problem:
    message = f"this record has no field {quote('.'.join(field))}"
    if isinstance(value, dict):
        message += did_you_mean(field[len(steps)], value)
    else:
        message += f"\n{field_name(steps, 'the record')} is {quote(value)}"
    return record.block.problem("no-document", message, *record.spans(steps)[0])


class _PlacesBelow(NamedTuple):
    record: Document
    prefix: Steps

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        return self.record.spans((*self.prefix, *steps))


class RecordSource(Source):
    """Text that lies on one line of a file."""

    def __init__(self, name: str, text: str, line: int) -> None:
        super().__init__(name, text)
        self._line = line

    def line(self, offset: int) -> int:
        return self._line


class _StringSource(RecordSource):
    """A report's text in a JSON string. Excerpts show that text, and columns count the record as it is written."""

    def __init__(self, record: Document, steps: Steps, text: str) -> None:
        super().__init__(record.block.source.name, normalise(text), record.block.line(0))
        self._record = record
        self._steps = steps
        self._marks_removed = len(text) - len(text.lstrip("\ufeff"))

    def excerpt(self, start: int, width: int) -> tuple[int, Excerpt]:
        offsets, shifts = self._escapes
        offset = start + self._marks_removed
        return offset + shifts[bisect_left(offsets, offset)] + 1, super().excerpt(start, width)[1]

    @cached_property
    def _escapes(self) -> tuple["array[int]", "array[int]"]:
        """Each escape's offset in the text, and how much later the record has the text before and after each."""
        start, end = self._record.spans(self._steps)[1]
        offsets, shifts = array("q"), array("q", [start + 1])
        for escape in _ESCAPE.finditer(self._record.block.text, start, end):
            offsets.append(escape.start() - shifts[-1])
            shifts.append(shifts[-1] + len(escape[0]) - 1)
        return offsets, shifts
