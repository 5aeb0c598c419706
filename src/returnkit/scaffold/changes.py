"""Creates and replaces files in a user's project, and undoes it all on a failure."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from returnkit import storage
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.locating import upward


def refusal(code: str, path: str, message: str) -> UnusableError:
    return UnusableError([Problem(code=code, file=display_name(path), message=message)])


def check_absent(*paths: str) -> None:
    message = "this already exists, and is never overwritten; move it away first"
    if taken := [display_name(path) for path in paths if os.path.lexists(path)]:
        raise UnusableError(Problem(code="exists", file=name, message=message) for name in taken)


class Changes:
    """A log of writes. Each is logged before it is made, so an interrupt cannot leave one unlogged."""

    def __init__(self) -> None:
        self._undo_steps: list[tuple[str, Callable[[], None]]] = []

    def create(self, path: str, text: str) -> None:
        check_absent(path)
        with _reporting_io_errors(path):
            for folder in reversed(list(upward(os.path.dirname(path)))):
                if not os.path.lexists(folder):
                    self._undo_steps.append((folder, partial(os.rmdir, folder)))
                    os.mkdir(folder)
            self._undo_steps.append((path, partial(os.unlink, path)))
            storage.write_atomically(path, text.encode())

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        """Raises `UnusableError` if the file no longer holds `old`."""
        with _reporting_io_errors(path):
            if not os.access(path, os.W_OK):
                raise refusal("io", path, "this is read-only")
            if Path(path).read_bytes() != old:
                raise refusal("io", path, "another program changed this meanwhile; try again")
            self._undo_steps.append((path, partial(_restore, path, old, new)))
            storage.write_atomically(path, new)

    def undo(self) -> None:
        problems = []
        with _signal_handler(signal.SIG_IGN, signal.SIGINT, signal.SIGTERM):
            while self._undo_steps:
                path, undo_step = self._undo_steps.pop()
                try:
                    undo_step()
                except OSError as error:
                    if os.path.lexists(path):
                        message = f"this change could not be undone: {error.strerror}; undo it by hand"
                        problems.append(Problem(code="io", file=display_name(path), message=message))
        if problems:
            raise UnusableError(problems)


@contextmanager
def all_or_nothing() -> Iterator[Changes]:
    """Undoes the changes on any exception, on Ctrl-C and on SIGTERM."""
    changes = Changes()
    with _signal_handler(signal.default_int_handler, signal.SIGTERM):
        try:
            yield changes
        except BaseException:
            changes.undo()
            raise


@contextmanager
def _reporting_io_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refusal("io", path, f"this cannot be written: {error.strerror or error}") from None


@contextmanager
def _signal_handler(handler: Any, *signals: signal.Signals) -> Iterator[None]:
    is_allowed = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in signals if is_allowed}
    try:
        yield
    finally:
        for number, earlier in before.items():
            with suppress(TypeError):  # a handler that was not set from Python cannot be put back
                signal.signal(number, earlier)


def _restore(path: str, old: bytes, new: bytes) -> None:
    if Path(path).read_bytes() == new:
        storage.write_atomically(path, old)
