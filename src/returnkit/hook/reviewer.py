"""The reviews and the advice of one hook event. What goes wrong with them becomes a trouble to tell.

Most events need no registry, so whatever needs one is imported only when it runs.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from returnkit.hook.brief import Brief, Dispatch, read_brief
from returnkit.hook.state import Parking
from returnkit.problems import UnusableError
from returnkit.storage import append_line
from returnkit.text import printable

if TYPE_CHECKING:
    from returnkit.hook.review import Review
    from returnkit.registry.catalog import Catalog

_BRIEF_OF = "brief-of-"
_LONGEST_CAUSE = 600


class Settings(NamedTuple):
    project: str
    """The folder that relative paths in the settings start from."""
    registry: str | None = None
    log: str | None = None
    correct_once: bool = False


class Stop(NamedTuple):
    """The end of a subagent's turn."""

    agent: str
    message: str
    folders: Sequence[str]
    """Where the agent's relative paths may start, the likeliest first."""


class Reviewer:
    """Logs each review that it makes. A dispatch whose brief cites no listed schema gets None for one."""

    def __init__(self, settings: Settings, session: str, folder: str, parking: Parking) -> None:
        self._settings = settings
        self._session = session
        self._folder = folder
        self._parking = parking
        self._troubles: list[str] = []

    def advise(self, dispatch: Dispatch) -> list[str]:
        """Advice on a dispatch that is about to start. Its brief is kept until `forget_brief`."""
        from returnkit.hook.advice import advise

        folders = [dispatch.folder, self._settings.project]
        brief = read_brief(dispatch.prompt, folders)
        if brief.files and dispatch.id:  # the files may be rewritten for the next agent before this one stops
            with suppress(OSError):
                self._parking.put(_BRIEF_OF + dispatch.id, "brief", brief)
        catalog = self._catalog  # outside the try: a broken registry is not the contract's trouble
        try:
            return advise(catalog, dispatch, brief, folders)
        except UnusableError as error:
            lead = "returnkit could not check this dispatch against the dispatch contract"
            self._troubles.append(f"{lead}: {_cause(error)}")
            return []

    def forget_brief(self, dispatch: Dispatch) -> None:
        self._parking.collect(_BRIEF_OF + dispatch.id)

    def cites_a_schema(self, dispatch: Dispatch) -> bool:
        return self._plan(dispatch) is not None

    def review(self, stop: Stop, dispatch: Dispatch | None, attempt: int = 1) -> "Review | None":
        """Never raises, since nothing said at a stop would reach the orchestrator."""
        if dispatch is None:
            self._troubles.append(could_not_check("the brief is not in the subagent's transcript"))
            return None
        try:
            plan = self._plan(dispatch, stop.folders)
            if plan is None:
                return None
            from returnkit.hook.review import carry_out

            review = carry_out(self._catalog, plan, stop.message, stop.folders)
        except Exception as error:  # noqa: BLE001
            self._troubles.append(could_not_check(error))
            return None
        self._log(review, stop.agent, attempt)
        return review

    def review_without_a_stop(self, agent: str | None, dispatch: Dispatch) -> "Review | None":
        plan = self._plan(dispatch)
        if plan is None:
            return None
        from returnkit.hook.review import call_off

        review = call_off(plan)
        self._log(review, agent, attempt=1)
        return review

    def take_troubles(self) -> list[str]:
        """What has gone wrong since the last call."""
        troubles, self._troubles = self._troubles, []
        return troubles

    def _plan(self, dispatch: Dispatch, folders: Sequence[str] = ()) -> "Review | None":
        brief = self._brief(dispatch, folders)
        if not brief.citations:
            return None
        from returnkit.hook.review import plan_review

        return plan_review(self._catalog, dispatch, brief)

    def _brief(self, dispatch: Dispatch, folders: Sequence[str]) -> Brief:
        with suppress(OSError):
            if kept := self._parking.get(_BRIEF_OF + dispatch.id, "brief"):
                return Brief(*kept)
        return read_brief(dispatch.prompt, [*folders, dispatch.folder, self._settings.project])

    def _log(self, review: "Review", agent: str | None, attempt: int) -> None:
        if self._settings.log is None:
            return
        from returnkit.hook.notes import log_line

        path = os.path.join(self._settings.project, self._settings.log)
        try:
            append_line(path, log_line(review, self._session, agent, attempt))
        except OSError as error:
            self._troubles.append(f"returnkit could not write its log: {_cause(error)}")

    @cached_property
    def _catalog(self) -> "Catalog":
        from returnkit.registry.catalog import Catalog
        from returnkit.registry.locating import find_map

        project = self._settings.project
        return Catalog(find_map(self._settings.registry, self._folder, project, relative_to=project)).usable()


def could_not_check(cause: Exception | str) -> str:
    return (
        f"returnkit could not check: {_cause(cause)}. "
        "Until that is mended, silence does not mean that a return is valid."
    )


def _cause(cause: Exception | str) -> str:
    if isinstance(cause, UnusableError):
        # The same trouble must read the same from any working folder, or it would be told again.
        first = cause.problems[0]
        headline = first.message.partition("\n")[0]
        cause = str(first._replace(file=os.path.abspath(first.file), message=headline))
    elif isinstance(cause, OSError):
        cause = f"{cause.filename}: {cause.strerror}" if cause.filename else str(cause)
    elif isinstance(cause, Exception):
        cause = f"{type(cause).__name__}: {cause}"
    return printable(cause[:_LONGEST_CAUSE])
