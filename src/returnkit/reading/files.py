"""Reads bytes from files and streams, and lists the files in a folder."""

import os
import stat
from collections.abc import Callable, Iterator
from functools import partial

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.limits import MAX_SIZE
from returnkit.text import quote

REPORT_EXTENSIONS = (".md", ".markdown", ".txt", ".json", ".yaml", ".yml")
JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson")

_CHUNK = 2**16
_FOR_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_bytes(
    path: str | os.PathLike[str], name: str, max_size: int = MAX_SIZE, *, allow_pipe: bool = False
) -> bytes:
    """Read a file, up to just past `max_size`. A pipe might never end, so it is read only on request."""
    try:
        found = os.stat(path)
        if stat.S_ISREG(found.st_mode):
            return _read(path, max_size, found.st_size)
        _check_is_allowed_pipe(found, name, allow_pipe)
        return _read(path, max_size, None)
    except (OSError, ValueError) as error:
        raise _explain(path, name, error) from None


def read_chunks(path: str, *, allow_pipe: bool = False) -> Iterator[bytes]:
    """Yield a file of any size in pieces, each as soon as it is there. Raises `UnreadableError`."""
    try:
        if not stat.S_ISREG((found := os.stat(path)).st_mode):
            _check_is_allowed_pipe(found, path, allow_pipe)
        with open(path, "rb", buffering=0) as file:
            yield from chunks_of(file.read)
    except (OSError, ValueError) as error:
        raise _explain(path, path, error) from None


def chunks_of(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, _CHUNK), b"")


def is_json_lines(path: str) -> bool:
    return path.lower().endswith(JSON_LINES_EXTENSIONS)


def _check_is_allowed_pipe(found: os.stat_result, name: str, allow_pipe: bool) -> None:
    if stat.S_ISDIR(found.st_mode):
        raise _error(name, "io", "this is a folder, not a file")
    if not allow_pipe:
        raise _error(name, "io", "this is a pipe, a socket or a device, not a regular file")


def _explain(path: str | os.PathLike[str], name: str, error: OSError | ValueError) -> UnreadableError:
    if not isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
        return _error(name, "io", f"this cannot be read: {error.strerror}")
    if os.path.islink(path):
        return _error(name, "missing", f"this is a link to {quote(os.readlink(path))}, which does not exist")
    return _error(name, "missing", "there is no such file")


def _read(path: str | os.PathLike[str], max_size: int, known_size: int | None) -> bytes:
    descriptor = os.open(path, _FOR_READING)  # a file object would double the time for a small file
    try:
        start = os.read(descriptor, min(known_size, max_size) + 1) if known_size else b""
        if known_size and len(start) == known_size:
            return start
        return start + read_stream(partial(os.read, descriptor), max_size - len(start))
    finally:
        os.close(descriptor)


def read_stream(read: Callable[[int], bytes], max_size: int) -> bytes:
    chunks, size = [], 0
    while size <= max_size and (chunk := read(_CHUNK)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def walk(folder: str, hidden: list[str] | None = None) -> Iterator[str | Problem]:
    """Yield the files below `folder` in name order, and a problem for each folder that cannot be listed.

    Hidden entries and `node_modules` are skipped, and a folder that is linked twice is walked once.
    The paths that were skipped are added to `hidden`.
    """
    seen = set()
    pending = [(folder, True)]
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield path
        elif (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            try:
                with os.scandir(path) as entries:
                    pending += sorted(_shown(entries, hidden), reverse=True)
            except OSError as error:
                yield Problem(code="io", file=path, message=f"this folder cannot be read: {error.strerror}")


def display_name(path: str | os.PathLike[str]) -> str:
    """Return a path for messages: relative to the working folder, unless that starts with `../..`."""
    absolute = os.path.abspath(path)
    try:
        relative = os.path.relpath(absolute)
    except (OSError, ValueError):  # the working folder is gone, or on another drive
        return absolute
    return absolute if relative.startswith(os.path.join(os.pardir, os.pardir)) else relative


def _shown(entries: Iterator[os.DirEntry[str]], hidden: list[str] | None) -> Iterator[tuple[str, bool]]:
    for entry in entries:
        if not entry.name.startswith(".") and entry.name != "node_modules":
            yield entry.path, _is_folder(entry)
        elif hidden is not None:
            hidden.append(entry.path)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links, which is reported when it is read as a file
        return False


def _error(name: str, code: str, message: str) -> UnreadableError:
    return UnreadableError(Problem(code=code, file=name, message=message))
