"""Reads the lines of `returnkit hook --log`, as any release wrote them, and finds such logs among inputs."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, get_args

from returnkit.problems import Outcome, Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.files import JSON_LINES_EXTENSIONS, REPORT_EXTENSIONS
from returnkit.reading.inputs import Input, Inputs
from returnkit.reading.json_lines import Records, in_larger_parts
from returnkit.text import quote

_SIGNS_OF_A_LOG = frozenset({"session", "agent-type", "attempt", "outcome", "problems"})
_OUTCOMES = (*get_args(Outcome), "not-allowed", "ambiguous", "not-reviewed", "unchecked")
_TEXT, _TEXT_OR_NULL = (str,), (str, type(None))
_LINE_TYPES: dict[str, tuple[type, ...]] = {
    "time": _TEXT,
    "session": _TEXT,
    "agent": _TEXT_OR_NULL,
    "agent-type": _TEXT,
    "description": _TEXT,
    "attempt": (int,),
    "source": _TEXT_OR_NULL,
    "schema": _TEXT_OR_NULL,
    "digest": _TEXT_OR_NULL,
    "outcome": _TEXT,
    "text": _TEXT_OR_NULL,
    "problems": (list,),
}
_PROBLEM_TYPES: dict[str, tuple[type, ...]] = {"code": _TEXT, "message": _TEXT, "pointer": _TEXT_OR_NULL}
_NEVER_LOGS = (".md", ".markdown", ".yaml", ".yml")
_BYTES_TO_RECOGNISE = 2**12


class LogLine(NamedTuple):
    """What the hook logged about one review. `output/schemas/hook-log.schema.json` describes the fields."""

    time: str
    session: str
    agent: str | None
    agent_type: str
    description: str
    attempt: int
    source: str | None
    schema: str | None
    digest: str | None
    outcome: str
    text: str | None
    problems: tuple[Problem, ...]
    """Each is placed at the log's line."""
    is_from_log_returns: bool
    """Whether the hook ran with `--log-returns`. Without it, a dispatch with no schema leaves no line."""

    @property
    def report(self) -> str | None:
        """The text that was validated, if it was kept. With other outcomes, `text` may be no return at all."""
        return self.text if self.outcome in ("valid", "invalid", "unreadable") else None


def read_log_line(record: Document) -> LogLine | None:
    """Return None if a JSON Lines record is not from a hook log. Raises `UnreadableError` if it is damaged."""
    fields = record.value
    if type(fields) is not dict or not fields.keys() >= _SIGNS_OF_A_LOG:
        return None
    if wrong := _wrong_field(fields, _LINE_TYPES):
        raise _damaged(record, wrong)
    if fields["outcome"] not in _OUTCOMES:
        raise _damaged(record, "outcome")
    if any(type(one) is not dict or _wrong_field(one, _PROBLEM_TYPES) for one in fields["problems"]):
        raise _damaged(record, "problems")
    problems = tuple(
        Problem(
            level="warning" if one.get("level") == "warning" else "error",
            code=one["code"],
            file=record.block.source.name,
            line=record.block.line(0),
            pointer=one.get("pointer"),
            message=one["message"],
        )
        for one in fields["problems"]
    )
    *plain, _ = map(fields.get, _LINE_TYPES)
    return LogLine._make([*plain, problems, "text" in fields])


def _wrong_field(fields: dict[str, Any], types: dict[str, tuple[type, ...]]) -> str | None:
    return next((name for name, allowed in types.items() if type(fields.get(name)) not in allowed), None)


def _damaged(record: Document, field: str) -> UnreadableError:
    message = f"this looks like a line of a hook log, but its {quote(field)} is not as the hook writes it"
    return record.block.error("hook-log", message, 0)


class InputsWithLogs(Inputs):
    """Like `Inputs`, but JSON Lines in folders are always read, and so is a hook log under another name.

    A file that several paths cover is given once.
    """

    def __init__(
        self, paths: Sequence[str], max_size: int, *, jsonl: bool = False, field: tuple[str, ...] = ()
    ) -> None:
        super().__init__(paths, max_size, jsonl=jsonl, field=field)
        self._extensions = REPORT_EXTENSIONS + JSON_LINES_EXTENSIONS
        self._given = Counter[bool]()
        """How many inputs iterating gave, by whether they have records."""
        self._real_folder: Callable[[str], str] = cache(os.path.realpath)
        self._unwanted: set[str] = set()
        self._logs: set[str] = set()
        self._opened: dict[str, Iterator[bytes]] = {}
        """The streams whose starts were looked at, with those put back."""
        for path in dict.fromkeys(paths):
            if not path.lower().endswith(_NEVER_LOGS) and not self.has_records(path):
                self._recognise(path)

    def __iter__(self) -> Iterator[Input]:
        seen, named = set(), set(self._paths) - self.streams
        self._given.clear()
        for found in super().__iter__():
            path = found.file if isinstance(found, Problem) else found
            is_a_named_link = path in named and os.path.islink(path)
            if (real := os.path.realpath(path) if is_a_named_link else self._located(path)) not in seen:
                seen.add(real)
                self._given[self.has_records(found)] += 1
                yield found
        self.skipped = len(self._unwanted - seen)

    def estimate_returns(self, line: int | None) -> int:
        """Roughly how many reports there are, or, going by one record's `line`, how many records."""
        return self._given[False] if line is None else line * self._given[True]

    def has_records(self, report: Input) -> bool:
        return report in self._logs or super().has_records(report)

    def read(self, report: Input) -> tuple[str, bytes]:
        if isinstance(report, Problem) or report not in self._opened:
            return super().read(report)
        return report, _first_bytes(self._opened[report], self.max_size + 1)

    def records(self, path: str) -> Iterator[Records | Problem]:
        return in_larger_parts(super().records(path))

    def _chunks(self, path: str) -> Iterator[bytes]:
        return self._opened.get(path) or super()._chunks(path)

    def _is_wanted(self, path: str) -> bool:
        if not (is_wanted := super()._is_wanted(path) or self._recognise(path)):
            self._unwanted.add(self._located(path))
        return is_wanted

    def _located(self, path: str) -> str:
        """The path with its folder resolved. Resolving each file too would take longer than reading it."""
        folder, separator, name = path.rpartition(os.sep)
        return self._real_folder(folder + separator).rstrip(os.sep) + os.sep + name

    def _recognise(self, path: str) -> bool:
        """Look at an input's start, and remember it if it is a log. The first line may be torn."""
        with suppress(UnreadableError):  # it is reported when the input is read
            chunks = self._chunks(path)
            start = _first_bytes(chunks, _BYTES_TO_RECOGNISE)
            if path in self.streams:
                self._opened[path] = chain([start], chunks)
            if any(map(_looks_logged, start.split(b"\n", 2)[:2])):
                self._logs.add(path)
        return path in self._logs


def _looks_logged(line: bytes) -> bool:
    return line.startswith(b"{") and all(f'"{key}":'.encode() in line for key in _SIGNS_OF_A_LOG)


def _first_bytes(chunks: Iterator[bytes], size: int) -> bytes:
    """Join chunks until they hold `size` bytes, or end."""
    content = bytearray()
    while len(content) < size and (chunk := next(chunks, b"")):
        content += chunk
    return bytes(content)
