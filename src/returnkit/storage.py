"""Atomic writes and appends to users' files."""

import os
import stat
from contextlib import suppress


def write_atomically(
    path: str | os.PathLike[str], content: bytes, mode: int = 0o666, *, is_durable: bool = True
) -> None:
    """Replace a file's content, so that a reader sees all of the old or all of the new.

    A link is written through, and an existing file keeps its permissions. `mode` is for a new one.
    `is_durable=False` skips the fsync, for data that need not survive a power cut.
    """
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".returnkit-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            stream.write(content)
            if is_durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def append_line(path: str, line: str) -> None:
    """Add a line to a private file. One appending write keeps it whole beside other processes' lines."""
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    # Without O_NONBLOCK, a pipe that nobody reads would hang the caller.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
    descriptor = os.open(path, flags, 0o600)
    try:
        content = (line + "\n").encode()
        if os.write(descriptor, content) < len(content):
            raise OSError(None, "the line was written only in part", path)
    finally:
        os.close(descriptor)
