"""The journal: a JSON Lines file with a header, and then a record for each answer, step and failure."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from returnkit.text import quote
from returnkit.workflow.errors import JournalError
from returnkit.workflow.files import AssignedFiles
from returnkit.workflow.tags import Tags

Record = dict[str, Any]

FORMAT = 1
_NAME = "returnkit journal"
_HEADER = json.dumps({"type": _NAME, "format": FORMAT}).encode() + b"\n"
_SECONDS_BETWEEN_SYNCS = 0.05
_FIELDS: dict[str, dict[str, Any]] = {
    "answer": {"id": str, "text": str, "dialect": str | None},
    "step": {"id": str, "text": str},
    "failure": {},
    "start": {},
}


class Journal:
    """Keeps only the offset of each answer in memory. Without a path, it stores nothing."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.name = None if path is None else os.fspath(path)
        self.files = AssignedFiles()
        self.tags = Tags()
        self.ended: Counter[str] = Counter()
        """How often the call with each key has been answered or has failed."""
        self._spans: dict[str, tuple[int, int]] = {}
        self._descriptor = -1
        self._size = 0
        self._failure: JournalError | None = None
        self._sync: asyncio.TimerHandle | None = None
        self._warn: Callable[[str], None] | None = None
        self._path = os.path.abspath(self.name or "")  # the script may change the working folder

    def open(self, warn: Callable[[str], None]) -> None:
        """Lock the file and index its records. A file that is refused stays as it is."""
        if self.name is None:
            return
        from filelock import lock_descriptor  # slow to import, and only a journal needs it

        if os.path.exists(self.name) and not os.path.isfile(self.name):
            raise self._error("a journal must be an ordinary file")
        try:
            os.makedirs(os.path.dirname(self.name) or os.curdir, exist_ok=True)
            flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self.name, flags, 0o600)
            if not lock_descriptor(self._descriptor, blocking=False):
                raise self._error("another run is using this journal\nwait for it, or use another file")
            with open(self._descriptor, "rb", closefd=False) as reader:
                self._load(reader, warn)
            self._warn = warn
        except OSError as error:
            raise self._error(f"the journal cannot be opened: {error.strerror}") from None

    def close(self) -> None:
        if self._sync is not None:
            self._sync.cancel()
            self._sync_now()
        if self._descriptor >= 0:
            self._warn_if_gone()
            os.close(self._descriptor)
            self._descriptor = -1  # the number may soon be another file's

    def latest(self, key: str) -> Record | None:
        """Return the last answer or step that an earlier run recorded under a key."""
        if key not in self._spans:
            return None
        offset, length = self._spans[key]
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        record: Record = _parsed(os.read(self._descriptor, length))
        if not _is_record(record) or record["key"] != key:
            raise self._changed()
        return record

    def require_writable(self) -> None:
        """Raise if a write has ever failed, so that no answer is paid for and then lost."""
        if self._failure:
            raise self._failure

    def append(self, record: Record) -> None:
        """Add a whole record or nothing. It survives a kill at once, and a power cut moments later."""
        if self.name is not None:
            if os.fstat(self._descriptor).st_size != self._size:
                raise self._changed()
            self._write(json.dumps(record).encode() + b"\n")
        self._note(record)

    def _note(self, record: Record) -> None:
        self.ended[record["key"]] += record["type"] != "start"
        self.files.note(record)

    def _write(self, content: bytes) -> None:
        self.require_writable()
        try:
            rest = content
            while rest:  # after a short write, the next one raises the cause
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            with suppress(OSError):  # the next run would drop the torn record anyway
                os.ftruncate(self._descriptor, self._size)
            raise self._failed(error) from None
        self._size += len(content)
        self._sync = self._sync or asyncio.get_running_loop().call_later(
            _SECONDS_BETWEEN_SYNCS, self._sync_now
        )

    def _sync_now(self) -> None:
        self._sync = None
        try:
            os.fsync(self._descriptor)
        except OSError as error:
            self._failed(error)
        self._warn_if_gone()

    def _warn_if_gone(self) -> None:
        """The run goes on, since stopping it would lose the answers for certain."""
        with suppress(OSError):
            if os.path.samestat(os.stat(self._path), os.fstat(self._descriptor)):
                return
        warn, self._warn = self._warn, None  # only once
        if warn:
            warn(
                f"{self.name} was deleted, moved or replaced, so a later run will not find this one's answers there"
            )

    def _changed(self) -> JournalError:
        self._failure = self._error("another program has changed the journal during the run")
        return self._failure

    def _failed(self, error: OSError) -> JournalError:
        advice = "its earlier records are safe; once that is fixed, run the same command again"
        self._failure = self._error(f"the journal cannot be written: {error.strerror}\n{advice}")
        return self._failure

    def _load(self, reader: BinaryIO, warn: Callable[[str], None]) -> None:
        line = reader.readline(len(_HEADER) * 100)
        if not line.endswith(b"\n") and _HEADER.startswith(line):  # new, or killed while it was created
            os.ftruncate(self._descriptor, 0)
            self._write(_HEADER)
            return
        self._check_header(_parsed(line))
        self._size = len(line)
        for number, line in enumerate(reader, 2):
            if _is_record(record := _parsed(line)):
                self._index(record, len(line))
            elif record is None and line.strip() and not any(map(bytes.strip, reader)):
                warn(f"{self.name}:{number}: the last record was cut off, so it is dropped")
                os.ftruncate(self._descriptor, self._size)
                return
            elif line.strip():
                raise self._error("this record is damaged\ndelete the line, and its call runs again", number)
            self._size += len(line)
        if not line.endswith(b"\n"):
            self._write(b"\n")

    def _check_header(self, header: Any) -> None:
        if not isinstance(header, dict) or header.get("type") != _NAME:
            raise self._error("this is not a journal of returnkit\ngive the name of a new file", 1)
        if header.get("format") != FORMAT:
            found = f"this journal has format {quote(header.get('format'))}, and only {FORMAT} is known"
            raise self._error(f"{found}\nupgrade returnkit, or give the name of a new file", 1)

    def _index(self, record: Record, length: int) -> None:
        self._note(record)
        if "id" in record:
            self._spans[record["key"]] = self._size, length
            if name := record.get("branch"):
                self.tags.note(*name)

    def _error(self, message: str, line: int | None = None) -> JournalError:
        return JournalError(str(self.name), message, line)


def _parsed(line: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


def _is_record(record: Any) -> bool:
    match record:
        case {"type": str(kind), "key": str()} if kind in _FIELDS:
            fields_fit = all(isinstance(record.get(name), types) for name, types in _FIELDS[kind].items())
            files = record.get("files", {})
            return (
                fields_fit
                and _are_texts(record.get("branch", ["", ""]), 2)
                and (
                    isinstance(files, dict) and all(_are_texts(one, 2, str | None) for one in files.values())
                )
            )
    return False


def _are_texts(values: Any, length: int, types: Any = str) -> bool:
    return (
        isinstance(values, list) and len(values) == length and all(isinstance(one, types) for one in values)
    )
