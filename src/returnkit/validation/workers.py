"""Running tasks in forked processes, with their results in order.

Each worker takes every nth task and has a pipe of its own. So a slow reader holds the work back, a worker that
dies is noticed at once, and one whose parent has died ends at its next result. The standard pools can hang there.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from typing import BinaryIO, NoReturn, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")


def in_workers(work: Callable[[Task], Done], tasks: Sequence[Task], jobs: int) -> Generator[Done, None, None]:
    """Like `map`. Closing the generator stops every worker at once."""
    readers: list[BinaryIO] = []
    with ExitStack() as cleanup:
        for index in range(jobs):
            reading, writing = os.pipe()
            readers.append(cleanup.enter_context(open(reading, "rb")))
            with open(writing, "wb") as writer, _ctrl_c_blocked():
                if (worker := os.fork()) == 0:
                    _serve(map(work, tasks[index::jobs]), writer, readers)
                cleanup.callback(_stop, worker)
        for reader in islice(cycle(readers), len(tasks)):
            try:
                done = pickle.load(reader)
            except (EOFError, pickle.UnpicklingError):
                message = "a worker process died, so not every report was checked"
                raise ChildProcessError(message) from None
            yield done


def _serve(results: Iterable[object], writer: BinaryIO, inherited: Sequence[BinaryIO]) -> NoReturn:
    """Send each result to the parent, then exit. A worker must never return into its parent's code."""
    try:
        for reader in inherited:
            reader.close()
        for result in results:
            pickle.dump(result, writer)
            writer.flush()
    except BrokenPipeError:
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
