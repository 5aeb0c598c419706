"""The reports that a command line names: files, folders and standard input."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from returnkit.phrases import series
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import REPORT_EXTENSIONS, read_bytes, read_stream, walk

STDIN = "-"


@dataclass
class Inputs:
    max_size: int
    passed_over: int = 0
    """How many files in folders had an extension that reports do not have."""

    def contents(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes] | Problem]:
        """Yield each input's name and bytes, or why it has none."""
        for path in paths:
            if path != STDIN and os.path.isdir(path):
                yield from self._folder(path)
            else:
                yield self.read(path)

    def read(self, path: str, *, is_named: bool = True) -> tuple[str, bytes] | Problem:
        try:
            return path, self._stdin if path == STDIN else read_bytes(
                path, path, self.max_size, allow_pipe=is_named
            )
        except UnreadableError as error:
            return error.problem

    def _folder(self, folder: str) -> Iterator[tuple[str, bytes] | Problem]:
        is_empty = True
        for found in walk(folder):
            if isinstance(found, str) and _is_other_file(found):
                self.passed_over += 1
                continue
            is_empty = False
            yield found if isinstance(found, Problem) else self.read(found, is_named=False)
        if is_empty:
            message = f"this folder holds no report: no {series(REPORT_EXTENSIONS, 'or')} file"
            yield Problem(code="missing", file=folder, message=message)

    @cached_property
    def _stdin(self) -> bytes:
        return read_stdin(self.max_size)


def read_stdin(max_size: int) -> bytes:
    try:
        return read_stream(sys.stdin.buffer, max_size)
    except (AttributeError, OSError):  # sys.stdin is None when it was closed
        problem = Problem(code="io", file=STDIN, message="standard input cannot be read")
        raise UnreadableError(problem) from None


def _is_other_file(path: str) -> bool:
    return not path.lower().endswith(REPORT_EXTENSIONS)
