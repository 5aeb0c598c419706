"""Work spread over forked processes, with its results in order.

Each worker takes every nth task and has a pipe of its own. So a slow reader holds the work back, a worker that
dies is noticed at once, and one whose parent has died ends at its next result. The standard pools can hang there.
"""

import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")


def in_workers(work: Callable[[Task], Done], tasks: Sequence[Task], jobs: int) -> Generator[Done, None, None]:
    """Like `map`. Closing the generator stops every worker at once."""
    context = get_context("fork")  # so each starts with everything imported and compiled
    readers: list[Connection] = []

    def serve(share: Sequence[Task], writer: Connection) -> None:
        for reader in readers:
            reader.close()
        with suppress(BrokenPipeError):
            for task in share:
                writer.send(work(task))

    with ExitStack() as cleanup:
        for index in range(jobs):
            reader, writer = context.Pipe(duplex=False)
            readers.append(cleanup.enter_context(reader))
            worker = context.Process(target=serve, args=(tasks[index::jobs], writer), daemon=True)
            with writer, _deaf_to_ctrl_c():
                worker.start()
                cleanup.callback(worker.join)
                cleanup.callback(worker.kill)
        for reader in islice(cycle(readers), len(tasks)):
            try:
                done = reader.recv()
            except (EOFError, OSError):
                raise ChildProcessError(
                    "a worker process died, perhaps for lack of memory; try --jobs 1"
                ) from None
            yield done


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A worker inherits this for good: Ctrl-C reaches every process, and only the parent should answer it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
