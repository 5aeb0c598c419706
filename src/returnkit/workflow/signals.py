"""Lets Ctrl-C and SIGTERM stop a run at any moment."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from returnkit.workflow.fingerprints import is_user_code


@contextmanager
def orderly_signals() -> Iterator[None]:
    """Handle the first signal between two callbacks of the event loop, unless the script's own code is running.

    An exception in the middle of asyncio's code can lose a task's wake-up, and then the run never ends.
    """
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    received: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1 and not _is_in_script(frame):
            with suppress(RuntimeError):  # no loop is running
                asyncio.get_running_loop().call_soon_threadsafe(handlers[number], number, None)
                return
        handlers[number](number, frame)

    if threading.current_thread() is not threading.main_thread():
        handlers.clear()
    for number in handlers:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _is_in_script(frame: FrameType | None) -> bool:
    """Whether the script is running, or a library that it called, which may block the loop for long."""
    while frame and not frame.f_globals.get("__name__", "").startswith(("asyncio.", "returnkit.")):
        if is_user_code(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False
