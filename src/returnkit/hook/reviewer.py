"""Runs and logs the reviews and the advice of one hook event. Internal errors are collected for a note.

Most events need no registry, so the modules that load one are imported on first use.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from returnkit.hook.brief import Brief, Dispatch, read_brief
from returnkit.hook.state import SessionState
from returnkit.problems import UnusableError, headline
from returnkit.storage import append_line
from returnkit.text import printable

if TYPE_CHECKING:
    from returnkit.hook.review import Review
    from returnkit.registry.catalog import Catalog

_BRIEF_OF = "brief-of-"
_MAX_CAUSE_LENGTH = 600


class Settings(NamedTuple):
    """The project's folder and the hook's flags."""

    project: str
    """The folder that `registry` and `log` are relative to."""
    registry: str | None = None
    log: str | None = None
    correct_once: bool = False


class Stop(NamedTuple):
    """The end of a subagent's turn."""

    agent: str
    message: str
    folders: Sequence[str]
    """The folders that the agent's paths may be relative to, the likeliest first."""


class Reviewer:
    """Reviews returns and logs each review. A review is None if the brief cites no schema of the registry."""

    def __init__(self, settings: Settings, session: str, folder: str, state: SessionState) -> None:
        self._settings = settings
        self._session = session
        self._folder = folder
        self._state = state
        self._errors: list[str] = []

    def advise(self, dispatch: Dispatch) -> list[str]:
        """Return advice on a dispatch that is about to start, and store its brief until `forget_brief`."""
        from returnkit.hook.advice import advise

        folders = [dispatch.folder, self._settings.project]
        brief = read_brief(dispatch.prompt, folders)
        if brief.files and dispatch.id:  # the files may be rewritten for the next agent before this one stops
            with suppress(OSError):
                self._state.put(_BRIEF_OF + dispatch.id, "brief", brief)
        catalog = self._catalog  # outside the try: a broken registry is not an error in the contract
        try:
            return advise(catalog, dispatch, brief, folders)
        except UnusableError as error:
            lead = "returnkit could not check this dispatch against the dispatch contract"
            self._errors.append(f"{lead}: {_cause(error)}")
            return []

    def forget_brief(self, dispatch: Dispatch) -> None:
        self._state.pop_all(_BRIEF_OF + dispatch.id)

    def cites_a_schema(self, dispatch: Dispatch) -> bool:
        return self._plan(dispatch) is not None

    def review(self, stop: Stop, dispatch: Dispatch | None, attempt: int = 1) -> "Review | None":
        """Review one return. Errors go to `take_errors`, because output at a stop does not reach the orchestrator."""
        if dispatch is None:
            self._errors.append(could_not_check("the brief is not in the subagent's transcript"))
            return None
        try:
            plan = self._plan(dispatch, stop.folders)
            if plan is None:
                return None
            from returnkit.hook.review import run_review

            review = run_review(self._catalog, plan, stop.message, stop.folders)
        except Exception as error:  # noqa: BLE001
            self._errors.append(could_not_check(error))
            return None
        self._log(review, stop.agent, attempt)
        return review

    def review_without_stop(self, agent: str | None, dispatch: Dispatch) -> "Review | None":
        """Log that an agent ended with no stop event, so that its return could not be reviewed."""
        plan = self._plan(dispatch)
        if plan is None:
            return None
        from returnkit.hook.review import not_reviewed

        review = not_reviewed(plan)
        self._log(review, agent, attempt=1)
        return review

    def take_errors(self) -> list[str]:
        """Return the errors since the last call, each as a note."""
        errors, self._errors = self._errors, []
        return errors

    def _plan(self, dispatch: Dispatch, folders: Sequence[str] = ()) -> "Review | None":
        brief = self._brief(dispatch, folders)
        if not brief.citations:
            return None
        from returnkit.hook.review import plan_review

        return plan_review(self._catalog, dispatch, brief)

    def _brief(self, dispatch: Dispatch, folders: Sequence[str]) -> Brief:
        with suppress(OSError):
            if stored := self._state.get(_BRIEF_OF + dispatch.id, "brief"):
                return Brief(*stored)
        return read_brief(dispatch.prompt, [*folders, dispatch.folder, self._settings.project])

    def _log(self, review: "Review", agent: str | None, attempt: int) -> None:
        if self._settings.log is None:
            return
        from returnkit.hook.notes import log_line

        path = os.path.join(self._settings.project, self._settings.log)
        try:
            append_line(path, log_line(review, self._session, agent, attempt))
        except OSError as error:
            self._errors.append(f"returnkit could not write its log: {_cause(error)}")

    @cached_property
    def _catalog(self) -> "Catalog":
        from returnkit.registry.catalog import Catalog
        from returnkit.registry.locating import find_map

        project = self._settings.project
        return Catalog(find_map(self._settings.registry, self._folder, project, relative_to=project)).usable()


def could_not_check(cause: Exception | str) -> str:
    """Return the note that says that the hook failed, and why."""
    return (
        f"returnkit could not check: {_cause(cause)}. "
        "Until that is fixed, silence does not mean that a return is valid."
    )


def _cause(cause: Exception | str) -> str:
    if isinstance(cause, UnusableError):
        # An error must read the same from any working folder, or it would be reported again.
        first = cause.problems[0]
        cause = str(first._replace(file=os.path.abspath(first.file), message=headline(first)))
    elif isinstance(cause, OSError):
        cause = f"{cause.filename}: {cause.strerror}" if cause.filename else str(cause)
    elif isinstance(cause, Exception):
        cause = f"{type(cause).__name__}: {cause}"
    return printable(cause[:_MAX_CAUSE_LENGTH])
