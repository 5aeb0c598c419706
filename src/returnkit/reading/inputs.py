"""The reports that a command line names: files, folders and standard input."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import REPORT_EXTENSIONS, read_bytes, read_stream, walk
from returnkit.text import series

STDIN = "-"

Input = str | Problem
"""The path of a report, or why a folder gave none."""


class Inputs:
    """Iterating gives each report, with folders expanded. `read` then gives its content."""

    def __init__(self, paths: Sequence[str], max_size: int) -> None:
        self._paths = paths
        self._max_size = max_size
        self.streams = set(filter(_is_stream, paths))
        """Standard input and the pipes that were named. A pipe inside a folder is never read."""
        self.skipped = 0
        """How many files in folders had an extension that reports do not have."""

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
        return report, read_bytes(report, report, self._max_size, allow_pipe=report in self.streams)

    def _in_folder(self, folder: str) -> Iterator[Input]:
        is_empty = True
        for found in walk(folder):
            if isinstance(found, Problem) or found.lower().endswith(REPORT_EXTENSIONS):
                is_empty = False
                yield found
            else:
                self.skipped += 1
        if is_empty:
            message = f"this folder holds no report: no {series(REPORT_EXTENSIONS, 'or')} file"
            yield Problem(code="missing", file=folder, message=message)

    @cached_property
    def _stdin(self) -> bytes:
        return read_stdin(self._max_size)


def read_stdin(max_size: int) -> bytes:
    try:
        return read_stream(sys.stdin.buffer.read, max_size)
    except (AttributeError, OSError):  # sys.stdin is None when it was closed
        problem = Problem(code="io", file=STDIN, message="standard input cannot be read")
        raise UnreadableError(problem) from None


def _is_stream(path: str) -> bool:
    return path == STDIN or (not os.path.isfile(path) and not os.path.isdir(path) and os.path.exists(path))
