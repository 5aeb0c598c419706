"""Decides whether the file that was assigned to a recorded call still holds what the run left there."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from returnkit.problems import UnreadableError
from returnkit.reading.files import read_bytes


class Write(NamedTuple):
    """An entry of a record's `files`."""

    content: str | None
    """The SHA-256 of what the call left. None if it has only started, and so may have left anything."""
    over: str | None
    """The id of the answer that had been written to this file before, in the same run."""


class AssignedFiles:
    def __init__(self) -> None:
        self.last_answer: dict[str, str] = {}
        """For each path, the id of the last answer that was made or reused in this run."""
        self._writes: defaultdict[str, dict[str, Write]] = defaultdict(dict)
        self._intact: dict[tuple[str, str], set[str]] = {}

    def note(self, record: dict[str, Any]) -> None:
        for path, entry in record.get("files", {}).items():
            write, writes = Write(*entry), self._writes[path]
            unfinished = f"after {write.over}"  # of the calls that gave no answer, only the last one counts
            writes.pop(unfinished, None)
            writes[record.get("id", unfinished)] = write
            self._intact.clear()

    def change_to(self, path: str, answer_id: str) -> str | None:
        """Say what has happened to an answer's file. None if that call, or one that followed it, left it so."""
        if (content := _digest_of(path)) is None:
            return "is gone"
        if (path, content) not in self._intact:
            self._intact[path, content] = self._answers_leading_to(self._writes[path], content)
        return None if answer_id in self._intact[path, content] else "has changed"

    def _answers_leading_to(self, writes: dict[str, Write], content: str) -> set[str]:
        found: set[str] = set()
        waiting = [name for name, write in writes.items() if write.content in (content, None)]
        while waiting:
            found.add(name := waiting.pop())
            if (over := writes[name].over) in writes and over not in found:
                waiting.append(str(over))
        return found

    def writes_since(self, before: dict[str, Any], assigned: str | None) -> dict[str, Write]:
        """Return what a call did to its own file, and to those in `before`, a result of `versions_of`."""
        if not (before or assigned):
            return {}
        changed = [path for path, version in versions_of(before).items() if version != before[path]]
        contents = {path: _digest_of(path) for path in filter(None, [*changed, assigned])}
        return {
            path: Write(content, self.last_answer.get(path)) for path, content in contents.items() if content
        }


def versions_of(paths: Iterable[str]) -> dict[str, Any]:
    versions: dict[str, Any] = dict.fromkeys(paths)
    for path in versions:
        with suppress(OSError):
            status = os.stat(path)
            versions[path] = status.st_ino, status.st_mtime_ns, status.st_size
    return versions


def _digest_of(path: str) -> str | None:
    with suppress(UnreadableError):
        return hashlib.sha256(read_bytes(path, path)).hexdigest() if os.path.isfile(path) else None
    return None
