"""Gives each task of a run its own history, from which the keys of its calls are made.

A key depends on the call's content and on the answers before it in its branch, so it does not depend on timing.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar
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
        self._tags = run.journal.tags
        self._tag: str | None = None
        """Tells this branch from others with the same first call. None once it has a name."""
        self._has_answers = False
        self._task: asyncio.Task[Any] | None = None
        self._finished: list[Branch] = []
        """The branches that this one has waited for, and that its history does not include yet."""
        self._followers: tuple[Branch, ...] = ()
        self._outer: Sequence[Entry] = ()
        """The functions that led to this branch's task."""
        self._entries: Sequence[Entry] = ()
        """Those within it."""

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
        """Look for a cycle among the calls that lead here, and join the branches that were waited for."""
        self._entries = entries_here(self._outer, self._entries)
        self.join()

    async def key_for(self, content: str) -> str:
        if self._tag is not None:
            first_call = digest(self.history, content)
            self.name = first_call, await self._tags.choose(first_call, self._tag)
            self.history, self._tag = digest(*self.name), None
        return digest(self.history, content)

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
        child._outer = [entry for entry in (*self._outer, *self._entries) if not entry.has_returned]
        child._tag = self._tags.new(digest(child.history, outline(work)), self._tag)
        self._tags.has_begun(self._tag)
        return child

    def end(self) -> None:
        self._tags.has_begun(self._tag)
        for entry in self._entries:
            entry.has_returned = True
        self._task, self._outer, self._entries = None, (), ()

    def follow(self, ended: Branch) -> None:
        """Make the next calls depend on the answers of a branch that has ended."""
        ended.join()
        if ended._has_answers and self not in ended._followers:
            ended._followers += (self,)
            self._finished.append(ended)

    def join(self) -> None:
        if finished := sorted(self._finished, key=lambda child: child.history):
            self.history = digest(self.history, [child.history for child in finished])
            self.note_files([file for child in finished for file in child.files])
            self._finished, self._has_answers = [], True


def branch_for(function: str) -> Branch:
    branch = current.get(None)
    if branch is None or branch.run.is_over:
        raise WorkflowError(
            f"{function} works only while a workflow runs; start one with `returnkit run` or returnkit.workflow.run"
        )
    return branch
