"""Treats SIGTERM and SIGHUP as Ctrl-C, so that cleanup code removes temporary files and stops child processes."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Raise `KeyboardInterrupt` in the block on either signal, then exit with 128 plus the signal's number."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays ignored.
    fatal = [number for number in known if is_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    process, received = os.getpid(), list[int]()

    def interrupt(number: int, _frame: object) -> None:
        if os.getpid() != process:  # a forked worker has nothing to clean up
            os._exit(128 + number)
        received.append(number)
        if len(received) == 1:  # a closing terminal sends SIGHUP twice, and cleanup must go on
            raise KeyboardInterrupt

    for number in fatal:
        signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        if not received:
            raise
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
    if received:
        raise SystemExit(128 + received[0])
