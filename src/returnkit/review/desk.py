"""What to do at each moment of a subagent's life. A host's adapter calls these methods and relays the answers.

A return is reviewed when the agent stops, since its worktree may be gone later. The note is parked until the
return reaches whoever dispatched it. Passes are parked too, so a return with nothing parked was never reviewed.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from returnkit.phrases import printable
from returnkit.problems import UnusableError
from returnkit.review.brief import Brief, Dispatch, read_brief
from returnkit.review.parking import Parking
from returnkit.storage import append_line

if TYPE_CHECKING:  # most events need no registry, so these load only when one does
    from returnkit.registry.catalog import Catalog
    from returnkit.review.review import Review

_UNREVIEWED = (
    "the agent ended without the stop at which returns are reviewed, as when it runs out of turns or fails. "
    "Its return was not reviewed against {schemas}, and may be incomplete."
)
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


class _Reviewed(NamedTuple):
    agent: str
    parent: str | None
    at: float
    is_background: bool
    is_final: bool
    """False while the agent works on a correction."""


class Desk:
    """Serves one event of one session, which happened in `folder`, in a subagent's `conversation` or the main one."""

    def __init__(self, settings: Settings, session: str, folder: str, conversation: str = "") -> None:
        self._conversation = conversation
        self._settings = settings
        self._session = session
        self._folder = folder
        self._parking = Parking(session, settings.project)

    def dispatching(self, dispatch: Dispatch) -> list[str]:
        """Advice on a dispatch that is about to start."""
        from returnkit.review.advice import advise

        folders = [dispatch.folder, self._settings.project]
        brief = read_brief(dispatch.prompt, folders)
        if brief.files and dispatch.id:  # the files may be rewritten for the next agent before this one stops
            with suppress(OSError):
                self._parking.put(_BRIEF_OF + dispatch.id, "brief", brief)
        catalog = self._catalog
        try:
            return advise(catalog, dispatch, brief, folders)
        except UnusableError as error:
            trouble = (
                f"returnkit could not check this dispatch against the dispatch contract: {_cause(error)}"
            )
            return [trouble] if self.is_news(trouble) else []

    def started(self, agent: str, dispatch: Dispatch | None = None) -> None:
        with suppress(OSError):  # the return will tell of it
            self._parking.expect(agent)
            if dispatch:
                self._parking.put(agent, "dispatch", dispatch)
            elif self.has_reviewed(agent):  # resumed before its last return was announced
                self._parking.drop(agent, "reviewed")
                earlier = [*(self._parking.get(agent, "earlier") or ()), self._parking.drop(agent, "note")]
                self._parking.put(agent, "earlier", earlier)

    def stopped(self, stop: Stop, dispatch: Dispatch | None) -> str | None:
        """Review a return and park the note. The answer is a request for the subagent to try again, if any."""
        agent, parking = stop.agent, self._parking
        launched = _restored(parking.get(agent, "dispatch"))
        dispatch = launched or dispatch
        if dispatch is None:
            parking.put(agent, "stop", stop)  # the return may bring the brief with it
            return None
        was_corrected = bool(parking.get(agent, "corrected"))
        troubles: list[str] = []
        review = self._review(stop, dispatch, troubles, attempt=1 + was_corrected)
        fails = review is not None and review.result is not None and not review.result.ok
        corrects = fails and self._settings.correct_once and not was_corrected
        history = ""
        if fails and (corrects or was_corrected):
            ending = (
                "ended before its correction could be reviewed" if corrects else "this is its second attempt"
            )
            history = f"The agent was given its errors and one more try, and {ending}."
        parking.put(agent, "note", _note(review, agent, history))
        parking.put(agent, "troubles", troubles)
        parking.put(
            agent, "reviewed", _Reviewed(agent, dispatch.parent, time.time(), bool(launched), not corrects)
        )
        if review is None or not corrects:
            return None
        from returnkit.review.notes import request_for_correction

        parking.put(agent, "corrected", True)
        return request_for_correction(review)

    def has_reviewed(self, agent: str) -> bool:
        with suppress(OSError):
            fields = self._parking.get(agent, "reviewed")
            return bool(fields) and _Reviewed(*fields).is_final
        return False

    def returned(
        self, agent: str, find_dispatch: Callable[[], Dispatch | None], *, is_only_return: bool = False
    ) -> list[str]:
        """The notes that go with a return.

        Hosts may announce a return twice, or announce tasks that are not agents, so one that is not owed is
        ignored. `is_only_return` says that this one is certainly owed, unless it was announced before.
        """
        try:
            if is_only_return and not self._parking.is_first(f"returned-{agent}"):
                return []
            kept = self._parking.collect(agent)
        except OSError as error:
            dispatch = find_dispatch()
            return [could_not_check(error)] if dispatch and self._plan(dispatch, [dispatch.folder]) else []
        if kept is None and not is_only_return:
            return []
        kept = kept or {}
        troubles: list[str] = kept.get("troubles") or []
        earlier = [
            f"returnkit: the next note is about an earlier turn.\n{note}"
            for note in kept.get("earlier") or ()
            if note
        ]
        reviewed, launched = kept.get("reviewed"), _restored(kept.get("dispatch"))
        if not reviewed and kept.get("earlier"):
            # This announces that turn, and the present one is still owed.
            self.started(agent, launched)
            return earlier
        dispatch = launched or find_dispatch()
        note = kept.get("note") if reviewed else self._late_note(agent, dispatch, kept.get("stop"), troubles)
        if dispatch:
            self._parking.collect(_BRIEF_OF + dispatch.id)
        nested = self.waiting_for(agent, before=_Reviewed(*reviewed).at if reviewed else None)
        origin = f"returnkit: the next note is about a subagent that agent {printable(agent)} dispatched in its turn.\n"
        return [
            *earlier,
            *filter(None, [note]),
            *(origin + note for note in nested),
            *filter(self.is_news, troubles),
        ]

    def waiting_for(
        self, conversation: str | None, *, before: float | None = None, only_background: bool = False
    ) -> list[str]:
        """The notes of returns that reached a conversation with no event to carry them. None is the main one."""
        notes = []
        with suppress(OSError):
            for agent, parent, at, is_background, is_final in self._parking.every("reviewed"):
                is_due = (
                    is_final and (before is None or at <= before) and (is_background or not only_background)
                )
                if parent == conversation and is_due:
                    notes.append(self._parking.drop(agent, "note"))
                    notes += filter(self.is_news, self._parking.drop(agent, "troubles") or ())
        return list(filter(None, notes))

    def failed(self, dispatch: Dispatch) -> list[str]:
        """The note for a dispatch that ended in an error, with no return."""
        troubles: list[str] = []
        return [
            *filter(None, [self._late_note(None, dispatch, None, troubles)]),
            *filter(self.is_news, troubles),
        ]

    def ended(self) -> None:
        self._parking.clear()

    def is_news(self, trouble: str, *, if_unsure: bool = True) -> bool:
        """Whether this conversation has not been told of a trouble yet."""
        try:
            return self._parking.is_first(self._conversation + trouble)
        except OSError:
            return if_unsure

    def _late_note(
        self, agent: str | None, dispatch: Dispatch | None, stop: Any, troubles: list[str]
    ) -> str | None:
        if dispatch is None:
            if stop:
                troubles.append(could_not_check("the brief is not in the subagent's transcript"))
            return None
        if stop:
            return _note(self._review(Stop(*stop), dispatch, troubles, attempt=1), agent)
        review = self._plan(dispatch, [dispatch.folder])
        if review is None:
            return None
        from returnkit.review.review import schema_files

        why = _UNREVIEWED.format(schemas=schema_files(review.schemas, "or"))
        review = review._replace(skipped=("not-reviewed", why))
        self._log(review, agent, 1, troubles)
        return _note(review, agent)

    def _review(self, stop: Stop, dispatch: Dispatch, troubles: list[str], attempt: int) -> "Review | None":
        try:
            review = self._plan(dispatch, [*stop.folders, dispatch.folder])
            if review is None:
                return None
            from returnkit.review.review import carry_out

            review = carry_out(self._catalog, review, stop.message, stop.folders)
        except Exception as error:  # noqa: BLE001 - nothing said now would reach the orchestrator
            troubles.append(could_not_check(error))
            return None
        self._log(review, stop.agent, attempt, troubles)
        return review

    def _plan(self, dispatch: Dispatch, folders: Sequence[str]) -> "Review | None":
        kept = None
        with suppress(OSError):
            kept = self._parking.get(_BRIEF_OF + dispatch.id, "brief")
        brief = Brief(*kept) if kept else read_brief(dispatch.prompt, [*folders, self._settings.project])
        if not brief.citations:
            return None
        from returnkit.review.review import plan_review

        return plan_review(self._catalog, dispatch, brief)

    def _log(self, review: "Review", agent: str | None, attempt: int, troubles: list[str]) -> None:
        if self._settings.log is None:
            return
        from returnkit.review.log import log_line

        try:
            append_line(
                os.path.join(self._settings.project, self._settings.log),
                log_line(review, self._session, agent, attempt),
            )
        except OSError as error:
            troubles.append(f"returnkit could not write its log: {_cause(error)}")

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
        cause = str(
            first._replace(file=os.path.abspath(first.file), message=first.message.partition("\n")[0])
        )
    elif isinstance(cause, OSError):
        cause = f"{cause.filename}: {cause.strerror}" if cause.filename else str(cause)
    elif isinstance(cause, Exception):
        cause = f"{type(cause).__name__}: {cause}"
    return printable(cause[:_LONGEST_CAUSE])


def _restored(fields: Any) -> Dispatch | None:
    return Dispatch(*fields) if fields else None


def _note(review: "Review | None", agent: str | None, history: str = "") -> str | None:
    if review is None:
        return None
    from returnkit.review.notes import note_for_orchestrator

    return note_for_orchestrator(review, agent, history)
