"""Gives each task of a run its own history, from which the keys of its calls are made.

A key depends on the call's content and on the answers before it in its branch, so it does not depend on timing.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from returnkit.workflow.cycles import Entry, entries_here
from returnkit.workflow.errors import WorkflowError
from returnkit.workflow.fingerprints import digest, outline

if TYPE_CHECKING:
    from returnkit.workflow.display import Call
    from returnkit.workflow.runner import Run

_MOST_FILES = 100

current: ContextVar[Branch] = ContextVar("branch")


class Branch:
    """One sequence of calls. The first call names a new branch, so its position among others does not matter."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.history = ""
        self.phase = ""
        self.title = ""
        """Which item this branch is for, as a person would say it."""
        self.files: tuple[str, ...] = ()
        """The latest files that were assigned to calls before this point."""
        self.call: Call | None = None
        """The agent call that is under way."""
        self.name: tuple[str, str] | None = None
        """The digest of the first call, and the tag, until a record has stored them."""
        self._tag: str | None = None
        """Tells this branch from others with the same first call. None once it has a name."""
        self._has_answers = False
        self._task: asyncio.Task[Any] | None = None
        self._finished: list[Branch] = []
        self._outer: Sequence[Entry] = ()
        self._entries: Sequence[Entry] = ()

    def enter(self, function: str) -> None:
        """Get ready for a call or a fork. Raises `WorkflowError` if none can be made from here."""
        self._task = self._task or asyncio.current_task()
        if self.call is not None:  # it could wait for ever for the slot that the outer call holds
            raise WorkflowError(f"{function} cannot be used inside a backend, a check or on_turn")
        if self._task is not asyncio.current_task():
            raise WorkflowError(
                f"{function} is in a task that has no branch of its own; start it with parallel"
            )
        self.catch_up()

    def catch_up(self) -> None:
        """Look for a cycle among the calls that lead here, and join the branches that have ended."""
        self._entries = entries_here(self._outer, self._entries)
        self.join()

    def key_for(self, content: str) -> str:
        if self._tag is not None:
            first_call = digest(self.history, content)
            self.name = first_call, self._tag_for(first_call, self._tag)
            self.history, self._tag = digest(*self.name), None
        return digest(self.history, content)

    def _tag_for(self, first_call: str, own: str) -> str:
        """Take over the only recorded branch with this first call, unless another one here has its tag.

        So a tag matters only between twins, and an argument such as an index can change without harm.
        """
        recorded = self.run.journal.only_tag(first_call)
        if recorded is None or recorded in self.run.tags:
            return own
        self.run.tags[recorded] = 1
        return recorded

    def advance(self, record_id: str, answer: str) -> None:
        """Add an answer to the history. A failure adds nothing, so a second try has the key of the first."""
        self.history, self.name, self._has_answers = digest(record_id, answer), None, True

    def note_files(self, files: Sequence[str]) -> None:
        self.files = tuple(dict.fromkeys([*self.files, *files]))[-_MOST_FILES:]

    def fork(self, work: object, item: str | None = None, title: str = "") -> Branch:
        """Return a branch for `work`, a coroutine or a function. `item` is the fingerprint of what it is for."""
        child = Branch(self.run)
        child.history = self.history if item is None else digest(self.history, item)
        child.phase, child.files = self.phase, self.files
        child.title = ", ".join(filter(None, [self.title, title]))
        child._outer = [*self._outer, *self._entries]
        tag = digest(child.history, self._tag, outline(work))
        twins = self.run.tags[tag] = self.run.tags.get(tag, 0) + 1
        child._tag = tag if twins == 1 else f"{tag}-{twins}"
        self.run.tags.setdefault(child._tag, 1)
        return child

    def start(self, child: Branch, make_task: Callable[[], asyncio.Task[Any]]) -> asyncio.Task[Any]:
        """Make a task that runs in `child`. Once it has ended, the next `join` takes its history."""
        token = current.set(child)
        try:
            task = make_task()
        finally:
            current.reset(token)
        task.add_done_callback(partial(self._on_end, child))
        return task

    def _on_end(self, child: Branch, _task: object) -> None:
        child.join()
        child._task, child._outer, child._entries = None, (), ()
        if child._has_answers:
            self._finished.append(child)

    def join(self) -> None:
        if finished := sorted(self._finished, key=lambda child: child.history):
            self.history = digest(self.history, [child.history for child in finished])
            self.note_files([file for child in finished for file in child.files])
            self._finished, self._tag, self._has_answers = [], None, True


def branch_for(function: str) -> Branch:
    branch = current.get(None)
    if branch is None or branch.run.is_over:
        raise WorkflowError(
            f"{function} works only while a workflow runs; start one with `returnkit run` or returnkit.workflow.run"
        )
    return branch


def _plain_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    return asyncio.Task(coroutine, loop=loop, **options)


class _BranchingFactory:
    """A task factory that gives a branch to the tasks of `asyncio.gather`, `create_task` and the like."""

    def __init__(self, previous: Any) -> None:
        self.previous = previous
        self.runs = 0

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
        make_task: Callable[[], asyncio.Task[Any]] = partial(
            self.previous or _plain_task, loop, coroutine, **options
        )
        branch = current.get(None)
        if branch is None or branch.call is not None or branch.run.is_over:
            return make_task()
        try:
            branch.catch_up()
        except WorkflowError:
            coroutine.close()
            raise
        return branch.start(branch.fork(coroutine), make_task)


@contextmanager
def root_branch(run: Run) -> Iterator[None]:
    """Make this task the root of a run. Runs in one event loop share the factory, and the last one removes it."""
    loop = asyncio.get_running_loop()
    found: Any = loop.get_task_factory()
    factory = found if isinstance(found, _BranchingFactory) else _BranchingFactory(found)
    loop.set_task_factory(factory)
    factory.runs += 1
    token = current.set(Branch(run))
    try:
        yield
    finally:
        current.reset(token)
        factory.runs -= 1
        if not factory.runs and loop.get_task_factory() is factory:
            loop.set_task_factory(factory.previous)
