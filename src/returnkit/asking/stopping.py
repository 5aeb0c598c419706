"""Finding and killing every process that one turn started."""

import os
from contextlib import suppress

import psutil


def kill_all(mark: str, session: int | None = None) -> None:
    """Kill each process that has `mark` in its environment or is in `session`, and all that descend from one."""
    killed: set[psutil.Process] = set()
    while found := _started(mark, session) - killed:  # one may have forked meanwhile
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


def _started(mark: str, session: int | None) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if (hasattr(os, "getsid") and os.getsid(process.pid) == session) or mark in process.environ():
                found |= {process, *process.children(recursive=True)}
    return found
