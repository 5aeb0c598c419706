"""Atomic writes and appends to users' files."""

import errno
import os
import stat
import sys
from contextlib import suppress


def write_atomically(
    path: str | os.PathLike[str], content: bytes, mode: int = 0o666, *, is_durable: bool = True
) -> None:
    """Replace a file's content, so that a reader sees all of the old or all of the new.

    A link is written through. An existing file keeps its owner and permissions, and a read-only one is
    refused, also for root. `mode` is for a new file.
    `is_durable=False` skips the fsync, for data that need not survive a power cut.
    """
    target = os.path.realpath(path)
    if _is_read_only(target):
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    temporary = os.path.join(os.path.dirname(target), f".returnkit-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            with suppress(FileNotFoundError):
                copy_access(target, temporary)
            stream.write(content)
            if is_durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def copy_access(source: str, target: str) -> None:
    """Give `target` the permissions of `source`, and its group and owner as far as this user may."""
    status = os.stat(source)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, -1, status.st_gid, follow_symlinks=False)
        with suppress(OSError):
            os.chown(target, status.st_uid, -1, follow_symlinks=False)


def _is_read_only(path: str) -> bool:
    try:
        return not os.stat(path).st_mode & 0o222 or not os.access(path, os.W_OK)
    except FileNotFoundError:
        return False


def append_line(path: str, line: str, *, make_private: bool = False) -> None:
    """Add a whole line to a file, or nothing, even beside other processes or on a full disk.

    A new file is readable only by its owner. With `make_private`, an existing one is made so too.
    """
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    # Without O_NONBLOCK, a pipe that nobody reads would hang the caller.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, 0o600)
    try:
        content, size = (line + "\n").encode(), None
        if stat.S_ISREG(mode := os.fstat(descriptor).st_mode):
            if sys.platform != "win32":
                import fcntl

                if make_private and mode & 0o077:
                    os.fchmod(descriptor, 0o600)
                with suppress(OSError):  # some network file systems have no locks
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            size = os.fstat(descriptor).st_size
            if size and not _ends_a_line(path, size):
                content = b"\n" + content
        try:
            while content:  # after a short write, the next one raises the cause
                content = content[os.write(descriptor, content) :]
        except OSError:
            if size is not None:
                os.ftruncate(descriptor, size)
            raise
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def _ends_a_line(path: str, size: int) -> bool:
    with suppress(PermissionError), open(path, "rb") as stream:
        stream.seek(size - 1)
        return stream.read(1) == b"\n"
    return True
