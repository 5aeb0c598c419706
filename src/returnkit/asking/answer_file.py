"""The file that an agent must write its answer to."""

import asyncio
import os
import time
from typing import NamedTuple

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.report import syntax_of
from returnkit.text import byte_size, in_full, quote

# How long a file system's clock can stand still: a kernel tick, or two seconds where it has no fractions.
_FINE_TICK, _COARSE_TICK = 0.02, 2.0


class _Version(NamedTuple):
    inode: int
    modified_ns: int
    content: bytes


class AnswerFile:
    """Tells whether a file was written during a turn. It never changes or removes the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"file must be a path, not {type(path).__name__}")
        self.name = os.fspath(path)
        self.path = os.path.abspath(path)  # the agent may work in another folder
        if not os.path.basename(self.name) or os.path.isdir(self.path):
            raise ValueError(f"file must be the path of a file, and {quote(self.name)} names a folder")
        self.syntax = syntax_of(self.name)
        self.instructions = (
            f"Write your answer to the file {in_full(self.path)}, in place of anything that is there. "
            "Only that file is read, and not your reply."
        )
        self._before: _Version | None = None

    async def begin_turn(self) -> None:
        """Note the file as it is now."""
        try:
            self._before = self._version()
        except UnreadableError:
            self._before = None
            return
        # Within one tick, a rewrite with the same content would leave no trace.
        modified = self._before.modified_ns / 1e9
        tick = _FINE_TICK if self._before.modified_ns % 10**9 else _COARSE_TICK
        if abs(age := time.time() - modified) < tick:
            await asyncio.sleep(tick - age)

    def read(self) -> bytes:
        """Return what was written since `begin_turn`. Raises `UnreadableError` if nothing was."""
        version = self._version()
        if version == self._before:
            raise self._error("stale", "the file was not written in this turn; what it holds is from before")
        if len(version.content) > MAX_SIZE:  # only its start was read
            raise self._error("limit", f"this is larger than the size limit of {byte_size(MAX_SIZE)}")
        return version.content

    def _version(self) -> _Version:
        content = read_bytes(self.path, self.name)
        try:
            status = os.stat(self.path)
        except OSError as error:
            raise self._error("io", f"this cannot be read: {error.strerror}") from None
        return _Version(status.st_ino, status.st_mtime_ns, content)

    def _error(self, code: str, message: str) -> UnreadableError:
        return UnreadableError(Problem(code=code, file=self.name, message=message))
