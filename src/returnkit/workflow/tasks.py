"""Gives each asyncio task of a run a branch, so that `asyncio.gather` and the like are as safe as `parallel`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from returnkit.workflow.branches import Branch, current
from returnkit.workflow.errors import WorkflowError


class BranchTask(asyncio.Task[Any]):
    """A task that runs in a branch. A branch that waits for it follows it, so no other one depends on its timing.

    Every way to wait for a task uses one of the three methods below.
    """

    __slots__ = ("_branch",)

    def __init__(self, branch: Branch, coroutine: Any, **options: Any) -> None:
        self._branch = branch
        token = current.set(branch)
        try:
            super().__init__(coroutine, **options)
        finally:
            current.reset(token)
        super().add_done_callback(BranchTask._end)

    def _end(self) -> None:
        self._branch.end()

    def done(self) -> bool:
        if (is_done := super().done()) and (waiter := current.get(None)):
            waiter.follow(self._branch)
        return is_done

    def add_done_callback(self, callback: Callable[[Any], object], /, **options: Any) -> None:
        if not self.done():
            super().add_done_callback(BranchTask.done)
        super().add_done_callback(callback, **options)

    def __await__(self) -> Generator[Any, None, Any]:
        self.done()
        return super().__await__()


class _TaskFactory:
    def __init__(self, previous: Any) -> None:
        self.previous = previous
        self.runs = 0

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
        branch = current.get(None)
        if branch is None or branch.call is not None or branch.run.is_over:
            if self.previous:
                return self.previous(loop, coroutine, **options)
            return asyncio.Task(coroutine, loop=loop, **options)
        try:
            branch.catch_up()
        except WorkflowError:
            coroutine.close()
            raise
        return BranchTask(branch.fork(coroutine), coroutine, loop=loop, **options)


@contextmanager
def running_in(root: Branch) -> Iterator[None]:
    """Make this task the root of a run. Runs in one event loop share the factory, and the last one removes it."""
    loop = asyncio.get_running_loop()
    found: Any = loop.get_task_factory()
    factory = found if isinstance(found, _TaskFactory) else _TaskFactory(found)
    loop.set_task_factory(factory)
    factory.runs += 1
    token = current.set(root)
    try:
        yield
    finally:
        current.reset(token)
        factory.runs -= 1
        if not factory.runs and loop.get_task_factory() is factory:
            loop.set_task_factory(factory.previous)
