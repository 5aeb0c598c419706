"""Running tasks in forked processes, with their results in order.

Each worker takes every nth task and has a pipe of its own. So a slow reader holds the work back, a worker that
dies is noticed at once, and one whose parent has died ends at its next result. The standard pools can hang there.
Tasks that are read as the work goes on come from one more process, so that reading never holds up a result.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, cycle
from typing import Any, BinaryIO, NoReturn, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_workers(work: Callable[[Task], Done], tasks: Iterable[Task], jobs: int) -> Generator[Done, None, None]:
    """Like `map`, where no task or result is None. Closing the generator stops every worker at once."""
    with ExitStack() as cleanup:
        processes = _Processes(cleanup)
        if isinstance(tasks, Sequence):
            readers = [processes.start(map(work, tasks[index::jobs]))[0] for index in range(jobs)]
        else:
            feeds = processes.start(tasks, outputs=jobs)
            readers = [processes.start(map(work, _received([feed])), keep=feed)[0] for feed in feeds]
        try:
            yield from _received(readers)
        except EOFError:
            raise ChildProcessError("a worker process died, so not everything was checked") from None


class _Processes:
    """Starts child processes, which are stopped when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._readers: list[BinaryIO] = []

    def start(
        self, items: Iterable[object], outputs: int = 1, keep: BinaryIO | None = None
    ) -> list[BinaryIO]:
        """Fork a process that deals `items` to new pipes in turn, and return those. It alone reads from `keep`."""
        with ExitStack() as writing_ends, _ctrl_c_blocked():
            writers = []
            for _ in range(outputs):
                reading, writing = os.pipe()
                self._readers.append(self._cleanup.enter_context(open(reading, "rb")))
                writers.append(writing_ends.enter_context(open(writing, "wb")))
            if (child := os.fork()) == 0:
                _serve(items, writers, [reader for reader in self._readers if reader is not keep])
            self._cleanup.callback(_stop, child)
        if keep:
            keep.close()
        return self._readers[-outputs:]


def _received(readers: Sequence[BinaryIO]) -> Iterator[Any]:
    """Yield from the pipes in turn, up to the None that ends them. Raises `EOFError` if a writer died first."""
    try:
        for reader in cycle(readers):
            if (item := pickle.load(reader)) is None:
                return
            yield item
    except pickle.UnpicklingError:
        raise EOFError from None


def _serve(items: Iterable[object], writers: Sequence[BinaryIO], inherited: Sequence[BinaryIO]) -> NoReturn:
    """Deal the items to the writers, end each with None, and exit. It must never return into its parent's code."""
    try:
        for reader in inherited:
            reader.close()
        for item, writer in zip(chain(items, [None] * len(writers)), cycle(writers)):
            pickle.dump(item, writer)
            writer.flush()
    except (BrokenPipeError, EOFError):  # the process at the other end is gone
        pass
    except Exception as error:  # noqa: BLE001 - a bug: print it, since the parent sees only that the worker died
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(0)


def _stop(worker: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it is reaped already
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block SIGINT. A worker forked here keeps it blocked, so that only the parent handles Ctrl-C."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
