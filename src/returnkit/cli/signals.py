"""Turns SIGTERM and SIGHUP into an exception, as for Ctrl-C, so that cleanup code can stop child processes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


@contextmanager
def exit_on_signals() -> Iterator[None]:
    is_main_thread = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays ignored.
    fatal = [number for number in known if is_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _exit(number: int, _frame: object) -> NoReturn:
    raise SystemExit(128 + number)
