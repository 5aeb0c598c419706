"""The reports that a command line names: files, folders and standard input."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import (
    JSON_LINES_EXTENSIONS,
    REPORT_EXTENSIONS,
    chunks_of,
    is_json_lines,
    read_bytes,
    read_chunks,
    read_stream,
    walk,
)
from returnkit.text import series

if TYPE_CHECKING:
    from returnkit.reading.json_lines import Records

STDIN = "-"

Input = str | Problem
"""The path of a report, or why a folder gave none."""


class Inputs:
    """Iterating gives each file, with folders expanded. `read` or `records` then gives its content.

    With `jsonl`, folders are searched for JSON Lines too, and all without a report's extension is read as such.
    `field` holds the keys that lead to the report inside each record.
    """

    def __init__(
        self, paths: Sequence[str], max_size: int, *, jsonl: bool = False, field: tuple[str, ...] = ()
    ) -> None:
        self._paths = paths
        self.max_size = max_size
        self._jsonl = jsonl
        self._extensions = REPORT_EXTENSIONS + JSON_LINES_EXTENSIONS if jsonl else REPORT_EXTENSIONS
        self.field = field
        self.streams = set(filter(_is_stream, paths))
        """Standard input and the pipes that were named. A pipe inside a folder is never read."""
        self.skipped = 0
        """How many files in folders had an extension that reports do not have."""
        self.skipped_json_lines = 0
        """How many of those were JSON Lines."""
        self.hidden: list[str] = []
        """The hidden files and folders inside folders, which are never read."""

    def __iter__(self) -> Iterator[Input]:
        for path in self._paths:
            if path != STDIN and os.path.isdir(path):
                yield from self._in_folder(path)
            else:
                yield path

    def read(self, report: Input) -> tuple[str, bytes]:
        """Return a report's name and bytes. Raises `UnreadableError`."""
        if isinstance(report, Problem):
            raise UnreadableError(report)
        if report == STDIN:
            return report, self._stdin
        return report, read_bytes(report, report, self.max_size, allow_pipe=report in self.streams)

    def has_records(self, report: Input) -> bool:
        """Return whether an input is to be read as JSON Lines."""
        if isinstance(report, Problem):
            return False
        return not report.lower().endswith(REPORT_EXTENSIONS) if self._jsonl else is_json_lines(report)

    def records(self, path: str) -> Iterator["Records | Problem"]:
        """Yield the records of a JSON Lines input some at a time, and any problem with the input as a whole."""
        from returnkit.reading.json_lines import split_records

        return split_records(self._chunks(path), path, self.max_size)

    def unused_field(self) -> Problem:
        """Return the error for a `field` where no input has records."""
        message = (
            "--field needs JSON Lines, and no input is read as that\n"
            "name a .jsonl or .ndjson file, or pass --jsonl for a folder or standard input"
        )
        return Problem(code="usage", file=self._paths[0], message=message)

    def _chunks(self, path: str) -> Iterator[bytes]:
        return _stdin_chunks() if path == STDIN else read_chunks(path, allow_pipe=path in self.streams)

    def _is_wanted(self, path: str) -> bool:
        """Whether a file in a folder is read."""
        return path.lower().endswith(self._extensions)

    def _in_folder(self, folder: str) -> Iterator[Input]:
        is_empty = True
        for found in walk(folder, self.hidden):
            if isinstance(found, Problem) or self._is_wanted(found):
                is_empty = False
                yield found
            else:
                self.skipped += 1
                self.skipped_json_lines += is_json_lines(found)
        if is_empty:
            message = f"this folder holds no report: no {series(self._extensions, 'or')} file"
            yield Problem(code="missing", file=folder, message=message)

    @cached_property
    def _stdin(self) -> bytes:
        return read_stdin(self.max_size)


def read_stdin(max_size: int) -> bytes:
    try:
        return read_stream(sys.stdin.buffer.read, max_size)
    except (AttributeError, OSError):  # sys.stdin is None when it was closed
        raise _stdin_error() from None


def _stdin_chunks() -> Iterator[bytes]:
    try:
        yield from chunks_of(sys.stdin.buffer.read1)  # type: ignore[union-attr]
    except (AttributeError, OSError):
        raise _stdin_error() from None


def _stdin_error() -> UnreadableError:
    return UnreadableError(Problem(code="io", file=STDIN, message="standard input cannot be read"))


def _is_stream(path: str) -> bool:
    return path == STDIN or (not os.path.isfile(path) and not os.path.isdir(path) and os.path.exists(path))
