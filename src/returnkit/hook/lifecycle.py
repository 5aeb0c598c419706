"""What the hook does at each stage of a subagent's life. A host calls these methods and relays the notes.

A return is reviewed when the agent stops, because its worktree may be gone later. The note is stored until
the return reaches the agent that dispatched it. Passing reviews are recorded too, so a return with no record
was never reviewed.
"""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from returnkit.hook.brief import Dispatch
from returnkit.hook.reviewer import Reviewer, Settings, Stop, could_not_check
from returnkit.hook.state import SessionState
from returnkit.hook.state_folder import REVIEWED
from returnkit.hook.turn import Activity, Turn
from returnkit.text import printable

if TYPE_CHECKING:  # `review` and `notes` load the validator, which most events do not need
    from returnkit.hook.events import Origin
    from returnkit.hook.review import Review

_ERRORS_SLOT = "troubles"  # a name on disk, which must not change under a running session
_REVIEWING = "reviewing"
"""A mark that is removed once a review is stored."""
_FAILED = "failed-"
"""The start of a mark that says that storing a review failed. The error's number follows."""
_WAS_CORRECTED = "The agent was given its errors and one more try"
_SECOND_ATTEMPT = f"{_WAS_CORRECTED}, and this is its second attempt."


class _Reviewed(NamedTuple):
    agent: str
    parent: str | None
    at: float
    is_background: bool
    is_final: bool
    """False while the agent works on a correction."""


class Lifecycle:
    """Handles one event of a session."""

    def __init__(self, settings: Settings, origin: "Origin") -> None:
        self.corrects = settings.correct_once
        self.state = SessionState(origin.session, settings.project)
        self._origin = origin
        self._now = time.time()
        self._reviewer = Reviewer(settings, origin, self.state)

    def dispatching(self, dispatch: Dispatch) -> None:
        """Record a dispatch that is about to start. It is `pending` until its return is delivered."""
        self._reviewer.remember(dispatch)

    def pending(self) -> list[Dispatch]:
        return self._reviewer.pending()

    def advice(self, dispatch: Dispatch) -> list[str]:
        """Return the notes on a dispatch that appears to break the dispatch contract."""
        return self._reviewer.advise(dispatch) + self._new_errors(self._reviewer.take_errors())

    def briefing(self, dispatch: Dispatch) -> str | None:
        """Return what to tell the agent of a dispatch, if its type has a contract."""
        return self._reviewer.briefing([dispatch])

    def briefing_for_type(self, agent_type: str) -> str | None:
        """Like `briefing`, for a host that does not say which dispatch started the agent."""
        dispatches = [dispatch for dispatch in self.pending() if dispatch.agent_type == agent_type]
        return self._reviewer.briefing(dispatches or [Dispatch("", "", agent_type, self._origin.folder)])

    def started(self, agent: str, *, is_late: bool = False) -> bool:
        """Record that a subagent has begun a turn, and return whether it is its first.

        With `is_late`, the turn began at some earlier time, which its `Stop` may give.
        """
        state, is_first = self.state, True
        with suppress(OSError):  # reported when the agent returns
            is_first = state.is_first(f"started-{agent}")
            if self.has_reviewed(agent):  # resumed before its last return was announced
                state.pop(agent, REVIEWED)
                state.pop(agent, "corrected")
                state.put(agent, "earlier", [*(state.get(agent, "earlier") or ()), state.pop(agent, "note")])
            state.put(agent, "started", [None if is_late else self._now, not is_first])
        return is_first

    def launched(self, agent: str, dispatch: Dispatch) -> None:
        """Record the dispatch of a subagent that runs in the background."""
        with suppress(OSError):  # reported when the agent returns
            self.state.put(agent, "dispatch", dispatch)

    def stopped(
        self, stop: Stop, dispatch: Dispatch | None, read_activity: Callable[[], Activity] = Activity
    ) -> str | None:
        """Review a return and store the note. Return a request that the subagent correct it, if one is due."""
        try:
            self.state.mark(stop.agent, _REVIEWING)
            request = self._review_and_store(stop, dispatch, read_activity)
            self.state.pop(stop.agent, _REVIEWING)
        except OSError as error:
            self.state.mark(stop.agent, f"{_FAILED}{error.errno or 0}", instead_of=_REVIEWING)
            return None
        return request

    def has_reviewed(self, agent: str) -> bool:
        """Return whether an agent has a final review that has not been delivered."""
        with suppress(OSError):
            fields = self.state.get(agent, REVIEWED)
            return bool(fields) and _Reviewed(*fields).is_final
        return False

    def returned(
        self, agent: str, find_dispatch: Callable[[], Dispatch | None], *, is_only_return: bool = False
    ) -> list[str]:
        """Return the notes to deliver with an agent's return.

        Hosts may announce a return twice, or announce tasks that are not agents, so an unexpected return is
        ignored. With `is_only_return`, it is handled even if unexpected, but only the first time.
        """
        try:
            if is_only_return and not self.state.is_first(f"returned-{agent}"):
                return []
            stored = self.state.pop_all(agent)
            if not stored:
                self.state.check_writable()  # or the agent's events may have left no trace
        except OSError as error:
            dispatch = find_dispatch()
            return [could_not_check(error)] if dispatch and self._reviewer.has_a_schema(dispatch) else []
        if stored is None and not is_only_return:
            return []
        return self._deliver(agent, stored or {}, find_dispatch)

    def completed(
        self, dispatch: Dispatch, stop: Stop | None, read_activity: Callable[[], Activity] = Activity
    ) -> list[str]:
        """Return the notes for a dispatch whose return comes in the same event. The agent's id is the dispatch's.

        `stop` is None if the agent ended with no return. Such hosts cannot give advice earlier, so it comes too.
        """
        stored: dict[str, Any] = {}
        with suppress(OSError):  # only a correction needs the state
            stored = self.state.pop_all(dispatch.id) or {}
        reviewed = stored.get(REVIEWED)
        if reviewed and (stop is None or _Reviewed(*reviewed).is_final):
            note = stored.get("note")
        elif stop is None:
            note = _note(
                self._reviewer.skip(None, dispatch, "the agent failed or ended with no return"), None
            )
        else:
            turn, was_corrected = self._turn(stop, dispatch, None, read_activity), stored.get("corrected")
            review = self._reviewer.review(stop, dispatch, turn, attempt=2 if was_corrected else 1)
            note = _note(review, None, _SECOND_ATTEMPT if was_corrected else "")
        try:
            advice = self._reviewer.advise(dispatch)
        finally:
            self._reviewer.forget(dispatch)
        errors = [*(stored.get(_ERRORS_SLOT) or ()), *self._reviewer.take_errors()]
        return list(filter(None, [note, *advice, *self._new_errors(errors)]))

    def collect(self, conversation: str | None) -> list[str]:
        """Deliver every return that has reached a conversation, for a host that announces none."""
        agents = [reviewed.agent for reviewed in self._final_reviews(conversation)]
        return [note for agent in agents for note in self.returned(agent, lambda: None)]

    def waiting_for(
        self, conversation: str | None, *, before: float | None = None, only_background: bool = False
    ) -> list[str]:
        """Take the notes for returns that may still be announced later. None is the main conversation."""
        notes = []
        with suppress(OSError):
            for agent, _, at, is_background, _ in self._final_reviews(conversation):
                if (before is None or at <= before) and (is_background or not only_background):
                    notes.append(self.state.pop(agent, "note"))
                    notes += self._new_errors(self.state.pop(agent, _ERRORS_SLOT) or ())
        return list(filter(None, notes))

    def failed(self, dispatch: Dispatch, cause: str | None = None) -> list[str]:
        """Return the notes for a dispatch whose return the hook will not see. The default `cause` is an error."""
        note = _note(self._reviewer.skip(None, dispatch, cause), None)
        self._reviewer.forget(dispatch)
        return list(filter(None, [note, *self._new_errors(self._reviewer.take_errors())]))

    def abandoned(self, dispatch: Dispatch) -> None:
        """Record that a dispatch was interrupted or never started."""
        self._reviewer.forget(dispatch)

    def ended(self) -> None:
        """Delete the session's state. This never raises."""
        self.state.clear()

    def is_new_error(self, error: str, *, if_unknown: bool = True) -> bool:
        """Return True once for each error in a conversation, or `if_unknown` if the state cannot be written."""
        try:
            return self.state.is_first(self._origin.agent + error)
        except OSError:
            return if_unknown

    def _new_errors(self, errors: Iterable[str]) -> list[str]:
        return list(filter(self.is_new_error, errors))

    def _final_reviews(self, conversation: str | None) -> list[_Reviewed]:
        with suppress(OSError):
            reviews = (_Reviewed(*fields) for fields in self.state.every(REVIEWED))
            return [reviewed for reviewed in reviews if reviewed.parent == conversation and reviewed.is_final]
        return []

    def _turn(
        self,
        stop: Stop,
        dispatch: Dispatch | None,
        start: Any,
        read_activity: Callable[[], Activity] = Activity,
    ) -> Turn:
        """`start` is what `started` stored, if anything."""
        started, is_resumed = start or (None, False)
        started = started or stop.started or (self._reviewer.dispatched_at(dispatch) if dispatch else None)
        return Turn(stop.folders, started, read_activity, is_resumed=is_resumed)

    def _review_and_store(
        self, stop: Stop, dispatch: Dispatch | None, read_activity: Callable[[], Activity]
    ) -> str | None:
        agent, state = stop.agent, self.state
        launched = _as_dispatch(state.get(agent, "dispatch"))
        dispatch = launched or dispatch
        if dispatch is None:
            state.put(agent, "stop", stop)  # the event for the return may include the brief
            return None
        was_corrected = bool(state.get(agent, "corrected"))
        turn = self._turn(stop, dispatch, state.get(agent, "started"), read_activity)
        review = self._reviewer.review(stop, dispatch, turn, attempt=2 if was_corrected else 1)
        request, history = None, _SECOND_ATTEMPT if was_corrected else ""
        if self.corrects and not was_corrected and review and review.has_failed:
            from returnkit.hook.notes import request_for_correction

            request = request_for_correction(review)
            history = f"{_WAS_CORRECTED}, and ended before its correction could be reviewed."
        is_background, is_final = launched is not None, request is None
        state.put(agent, "note", _note(review, agent, history))
        state.put(agent, _ERRORS_SLOT, self._reviewer.take_errors())
        state.put(agent, REVIEWED, _Reviewed(agent, dispatch.parent, time.time(), is_background, is_final))
        if request:
            state.put(agent, "corrected", True)
        return request

    def _deliver(
        self, agent: str, stored: dict[str, Any], find_dispatch: Callable[[], Dispatch | None]
    ) -> list[str]:
        reviewed, launched = stored.get(REVIEWED), _as_dispatch(stored.get("dispatch"))
        earlier = _with_heading("an earlier turn", stored.get("earlier") or ())
        failure = _failure(stored)
        if not reviewed and not failure and stored.get("earlier"):
            # This return is that turn's. The current turn's is still expected.
            with suppress(OSError):
                for slot in ("started", "dispatch"):
                    self.state.put(agent, slot, stored.get(slot))
            return earlier
        dispatch = launched or find_dispatch()
        if reviewed and not failure:
            note = stored.get("note")
        elif stored.get("stop") and not failure:  # its brief was not known then
            stop = Stop(*stored["stop"])
            turn = self._turn(stop, dispatch, stored.get("started"))
            note = _note(self._reviewer.review(stop, dispatch, turn), agent)
        else:
            note = _note(self._reviewer.skip(agent, dispatch, failure), agent) if dispatch else None
        if dispatch:
            self._reviewer.forget(dispatch)
        errors = [*(stored.get(_ERRORS_SLOT) or ()), *self._reviewer.take_errors()]
        waiting = self.waiting_for(agent, before=_Reviewed(*reviewed).at if reviewed else None)
        nested = _with_heading(f"a subagent that agent {printable(agent)} dispatched in its turn", waiting)
        return list(filter(None, [*earlier, note, *nested, *self._new_errors(errors)]))


def _failure(stored: dict[str, Any]) -> str | None:
    """Return why the hook's own work at an agent's stop was lost, if its marks show that it was."""
    for slot in stored:
        if slot.startswith(_FAILED):
            return f"the hook could not store its review: {os.strerror(int(slot.removeprefix(_FAILED)))}"
    return "the hook was stopped during its review, as when it times out" if _REVIEWING in stored else None


def _with_heading(subject: str, notes: Iterable[str | None]) -> list[str]:
    return [f"returnkit: the next note is about {subject}.\n{note}" for note in notes if note]


def _as_dispatch(fields: Any) -> Dispatch | None:
    return Dispatch(*fields) if fields else None


def _note(review: "Review | None", agent: str | None, history: str = "") -> str | None:
    if review is None:
        return None
    from returnkit.hook.notes import note_for_orchestrator

    return note_for_orchestrator(review, agent, history)
