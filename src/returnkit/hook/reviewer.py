"""Runs and logs the reviews and the advice of one hook event. Internal errors are collected for a note.

Most events need no registry, so the modules that load one are imported on first use.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from returnkit.hook.brief import Brief, Dispatch, read_brief
from returnkit.hook.state import SessionState
from returnkit.hook.state_folder import PENDING
from returnkit.problems import UnusableError, headline
from returnkit.storage import append_line
from returnkit.text import printable

if TYPE_CHECKING:
    from returnkit.hook.events import Origin
    from returnkit.hook.review import Review
    from returnkit.hook.turn import Turn
    from returnkit.registry.catalog import Catalog
    from returnkit.validation.checker import Checker

_RELEASED_KEY = "brief-of-"  # where 0.1.0 stored a brief, which a running session may still need
_MAX_CAUSE_LENGTH = 600


class Settings(NamedTuple):
    """The project's folder and the hook's flags."""

    project: str
    """The folder that `registry` and `log` are relative to."""
    registry: str | None = None
    log: str | None = None
    correct_once: bool = False
    log_returns: bool = False


class Stop(NamedTuple):
    """The end of a subagent's turn."""

    agent: str
    message: str
    folders: Sequence[str]
    """The folders that the agent's paths may be relative to, the likeliest first."""
    started: float | None = None
    """When the turn began, if the host's records say."""


class Reviewer:
    """Reviews returns and logs each review. A review is None if no schema applies to the dispatch."""

    def __init__(self, settings: Settings, origin: "Origin", state: SessionState) -> None:
        self._settings = settings
        self._origin = origin
        self._state = state
        self._errors: list[str] = []

    def remember(self, dispatch: Dispatch) -> None:
        """Store a dispatch and its brief until `forget`, since its files may be rewritten for the next agent."""
        if dispatch.id:
            with suppress(OSError):  # reported when the agent returns
                self._state.put(_key(dispatch), PENDING, [time.time(), dispatch])
                self._state.put(_key(dispatch), "brief", self._read_brief(dispatch))

    def forget(self, dispatch: Dispatch) -> None:
        with suppress(OSError):
            self._state.pop_all(_key(dispatch))

    def pending(self) -> list[Dispatch]:
        """Return the remembered dispatches, the oldest first."""
        with suppress(OSError):
            stored = sorted(self._state.every(PENDING), key=lambda pending: pending[0])
            return [Dispatch(*fields) for _, fields in stored]
        return []

    def dispatched_at(self, dispatch: Dispatch) -> float | None:
        with suppress(OSError):
            if stored := self._state.get(_key(dispatch), PENDING):
                return float(stored[0])
        return None

    def advise(self, dispatch: Dispatch) -> list[str]:
        """Return advice on a dispatch that appears to break the dispatch contract."""
        from returnkit.hook.advice import advise

        catalog = self._catalog  # outside the try: a broken registry is not an error in the contract
        try:
            return advise(catalog, dispatch, self._brief(dispatch), [dispatch.folder, self._settings.project])
        except UnusableError as error:
            lead = "returnkit could not check this dispatch against the dispatch contract"
            self._errors.append(f"{lead}: {describe(error)}")
            return []

    def briefing(self, dispatches: Sequence[Dispatch]) -> str | None:
        """Return what to tell an agent that one of `dispatches` started. None if its type has no contract."""
        from returnkit.registry.agents import contract_of

        if contract_of(self._catalog, dispatches[0].agent_type) is None:
            return None
        from returnkit.hook.briefing import briefing

        plans = [plan for plan in map(self._plan, dispatches) if plan and not plan.skipped]
        return briefing(self._checker, plans) if plans else None

    def has_a_schema(self, dispatch: Dispatch) -> bool:
        return self._plan(dispatch) is not None

    def review(
        self, stop: Stop, dispatch: Dispatch | None, turn: "Turn", attempt: int = 1
    ) -> "Review | None":
        """Review one return. Errors go to `take_errors`, because output at a stop does not reach the orchestrator."""
        if dispatch is None:
            self._errors.append(could_not_check("the brief is not in the subagent's transcript"))
            return None
        try:
            plan = self._plan(dispatch, stop.folders)
            if plan is None:
                self._log_unchecked(dispatch, stop.agent, stop.message)
                return None
            from returnkit.hook.review import run_review

            review = run_review(self._checker, plan, stop.message, turn)
        except Exception as error:  # noqa: BLE001
            self._errors.append(could_not_check(error))
            return None
        self._log(review, stop.agent, attempt)
        return review

    def skip(self, agent: str | None, dispatch: Dispatch, cause: str | None = None) -> "Review | None":
        """Log that a return could not be reviewed. The default `cause` is that the agent ended with no stop event."""
        plan = self._plan(dispatch)
        if plan is None:
            self._log_unchecked(dispatch, agent, None)
            return None
        from returnkit.hook.review import NO_STOP, not_reviewed

        review = not_reviewed(plan, cause or NO_STOP)
        self._log(review, agent, attempt=1)
        return review

    def take_errors(self) -> list[str]:
        """Return the errors since the last call, each as a note."""
        errors, self._errors = self._errors, []
        return errors

    def _plan(self, dispatch: Dispatch, folders: Sequence[str] = ()) -> "Review | None":
        brief = self._brief(dispatch, folders)
        if not brief.citations and not self._catalog.map.contracts:
            return None
        from returnkit.hook.review import plan_review

        return plan_review(self._catalog, dispatch, brief)

    def _brief(self, dispatch: Dispatch, folders: Sequence[str] = ()) -> Brief:
        with suppress(OSError):
            for key in (_key(dispatch), _RELEASED_KEY + dispatch.id):
                if stored := self._state.get(key, "brief"):
                    return Brief(*stored)
        return self._read_brief(dispatch, folders)

    def _read_brief(self, dispatch: Dispatch, folders: Sequence[str] = ()) -> Brief:
        from returnkit.hook.definitions import find_definition

        project = self._settings.project
        brief = read_brief(dispatch.prompt, [*folders, dispatch.folder, project])
        definition = find_definition(dispatch.agent_type, self._origin.agent_folders)
        if definition is None:
            return brief
        return brief.with_definition(definition.path.removeprefix(os.path.join(project, "")), definition.text)

    def _log_unchecked(self, dispatch: Dispatch, agent: str | None, message: str | None) -> None:
        if self._settings.log_returns:
            from returnkit.hook.review import unchecked

            self._log(unchecked(dispatch, self._brief(dispatch), message), agent, attempt=1)

    def _log(self, review: "Review", agent: str | None, attempt: int) -> None:
        settings, session = self._settings, self._origin.session
        if settings.log is None:
            return
        from returnkit.hook.notes import log_line

        line = log_line(review, session, agent, attempt, with_text=settings.log_returns)
        try:
            append_line(os.path.join(settings.project, settings.log), line, make_private=settings.log_returns)
        except OSError as error:
            self._errors.append(f"returnkit could not write its log: {describe(error)}")

    @cached_property
    def _catalog(self) -> "Catalog":
        from returnkit.registry.catalog import Catalog
        from returnkit.registry.locating import find_map

        project = self._settings.project
        found = find_map(self._settings.registry, self._origin.folder, project, relative_to=project)
        return Catalog(found).usable()

    @cached_property
    def _checker(self) -> "Checker":
        from returnkit.validation.checker import Checker, Options

        return Checker(self._catalog, Options(digests=self._settings.log is not None))


def _key(dispatch: Dispatch) -> str:
    return "dispatch-" + dispatch.id.replace("_", "-")  # or the state would load hashlib to name its folder


def could_not_check(cause: Exception | str) -> str:
    """Return the note that says that the hook failed, and why."""
    return (
        f"returnkit could not check: {describe(cause)}. "
        "Until that is fixed, silence does not mean that a return is valid."
    )


def describe(cause: Exception | str) -> str:
    """Return the cause of a failure as one short line."""
    if isinstance(cause, UnusableError):
        # An error must read the same from any working folder, or it would be reported again.
        first = cause.problems[0]
        cause = str(first._replace(file=os.path.abspath(first.file), message=headline(first)))
    elif isinstance(cause, OSError):
        cause = f"{cause.filename}: {cause.strerror}" if cause.filename else str(cause)
    elif isinstance(cause, Exception):
        cause = f"{type(cause).__name__}: {cause}"
    return printable(cause[:_MAX_CAUSE_LENGTH])
