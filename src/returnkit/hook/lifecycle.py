"""What the hook does at each stage of a subagent's life. A host calls these methods and relays the notes.

A return is reviewed when the agent stops, because its worktree may be gone later. The note is stored until
the return reaches the agent that dispatched it. Passing reviews are recorded too, so a return with no record
was never reviewed.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from returnkit.hook.brief import Dispatch
from returnkit.hook.reviewer import Reviewer, Settings, Stop, could_not_check
from returnkit.hook.state import SessionState
from returnkit.text import printable

if TYPE_CHECKING:  # `review` and `notes` load the validator, which most events do not need
    from returnkit.hook.review import Review

_ERRORS_SLOT = "troubles"  # a name on disk, which must not change under a running session
_WAS_CORRECTED = "The agent was given its errors and one more try"


class _Reviewed(NamedTuple):
    agent: str
    parent: str | None
    at: float
    is_background: bool
    is_final: bool
    """False while the agent works on a correction."""


class Lifecycle:
    """Handles one event of a session. `conversation` is the subagent in which it happened, or "" for the main one."""

    def __init__(self, settings: Settings, session: str, folder: str, conversation: str = "") -> None:
        self._conversation = conversation
        self._correct_once = settings.correct_once
        self._state = SessionState(session, settings.project)
        self._reviewer = Reviewer(settings, session, folder, self._state)

    def dispatching(self, dispatch: Dispatch) -> list[str]:
        """Return advice on a dispatch that is about to start."""
        return self._reviewer.advise(dispatch) + self._new_errors(self._reviewer.take_errors())

    def started(self, agent: str, dispatch: Dispatch | None = None) -> None:
        """Record that a subagent has started or resumed. Give `dispatch` if it runs in the background."""
        with suppress(OSError):  # reported when the agent returns
            self._state.expect(agent)
            if dispatch:
                self._state.put(agent, "dispatch", dispatch)
            elif self.has_reviewed(agent):  # resumed before its last return was announced
                self._state.pop(agent, "reviewed")
                earlier = [*(self._state.get(agent, "earlier") or ()), self._state.pop(agent, "note")]
                self._state.put(agent, "earlier", earlier)

    def stopped(self, stop: Stop, dispatch: Dispatch | None) -> str | None:
        """Review a return and store the note. Return a request that the subagent correct it, if one is due."""
        agent, state = stop.agent, self._state
        launched = _as_dispatch(state.get(agent, "dispatch"))
        dispatch = launched or dispatch
        if dispatch is None:
            state.put(agent, "stop", stop)  # the event for the return may include the brief
            return None
        was_corrected = bool(state.get(agent, "corrected"))
        review = self._reviewer.review(stop, dispatch, attempt=2 if was_corrected else 1)
        request, history = None, ""
        if was_corrected:
            history = f"{_WAS_CORRECTED}, and this is its second attempt."
        elif self._correct_once and review and review.has_failed:
            from returnkit.hook.notes import request_for_correction

            request = request_for_correction(review)
            history = f"{_WAS_CORRECTED}, and ended before its correction could be reviewed."
        is_background, is_final = launched is not None, request is None
        state.put(agent, "note", _note(review, agent, history))
        state.put(agent, _ERRORS_SLOT, self._reviewer.take_errors())
        state.put(agent, "reviewed", _Reviewed(agent, dispatch.parent, time.time(), is_background, is_final))
        if request:
            state.put(agent, "corrected", True)
        return request

    def has_reviewed(self, agent: str) -> bool:
        """Return whether an agent has a final review that has not been delivered."""
        with suppress(OSError):
            fields = self._state.get(agent, "reviewed")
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
            if is_only_return and not self._state.is_first(f"returned-{agent}"):
                return []
            stored = self._state.pop_all(agent)
        except OSError as error:
            dispatch = find_dispatch()
            return [could_not_check(error)] if dispatch and self._reviewer.cites_a_schema(dispatch) else []
        if stored is None and not is_only_return:
            return []
        return self._deliver(agent, stored or {}, find_dispatch)

    def waiting_for(
        self, conversation: str | None, *, before: float | None = None, only_background: bool = False
    ) -> list[str]:
        """Take the notes for returns that reached a conversation without an event. None is the main conversation."""
        notes = []
        with suppress(OSError):
            for agent, parent, at, is_background, is_final in self._state.every("reviewed"):
                if parent != conversation or not is_final:
                    continue
                if (before is None or at <= before) and (is_background or not only_background):
                    notes.append(self._state.pop(agent, "note"))
                    notes += self._new_errors(self._state.pop(agent, _ERRORS_SLOT) or ())
        return list(filter(None, notes))

    def failed(self, dispatch: Dispatch) -> list[str]:
        """Return the notes for a dispatch that ended in an error, with no return."""
        note = _note(self._reviewer.review_without_stop(None, dispatch), None)
        return list(filter(None, [note, *self._new_errors(self._reviewer.take_errors())]))

    def ended(self) -> None:
        """Delete the session's state. This never raises."""
        self._state.clear()

    def is_new_error(self, error: str, *, if_unknown: bool = True) -> bool:
        """Return True once for each error in a conversation, or `if_unknown` if the state cannot be written."""
        try:
            return self._state.is_first(self._conversation + error)
        except OSError:
            return if_unknown

    def _new_errors(self, errors: Iterable[str]) -> list[str]:
        return list(filter(self.is_new_error, errors))

    def _deliver(
        self, agent: str, stored: dict[str, Any], find_dispatch: Callable[[], Dispatch | None]
    ) -> list[str]:
        reviewed, launched = stored.get("reviewed"), _as_dispatch(stored.get("dispatch"))
        earlier = _with_heading("an earlier turn", stored.get("earlier") or ())
        if not reviewed and stored.get("earlier"):
            self.started(agent, launched)  # this return is that turn's; the current turn's is still expected
            return earlier
        dispatch = launched or find_dispatch()
        note = stored.get("note") if reviewed else self._late_note(agent, dispatch, stored.get("stop"))
        if dispatch:
            self._reviewer.forget_brief(dispatch)
        errors = [*(stored.get(_ERRORS_SLOT) or ()), *self._reviewer.take_errors()]
        waiting = self.waiting_for(agent, before=_Reviewed(*reviewed).at if reviewed else None)
        nested = _with_heading(f"a subagent that agent {printable(agent)} dispatched in its turn", waiting)
        return list(filter(None, [*earlier, note, *nested, *self._new_errors(errors)]))

    def _late_note(self, agent: str, dispatch: Dispatch | None, stored_stop: Any) -> str | None:
        """Return the note for a return that was not reviewed earlier, for lack of a stop event or of its brief."""
        if stored_stop:
            return _note(self._reviewer.review(Stop(*stored_stop), dispatch), agent)
        return _note(self._reviewer.review_without_stop(agent, dispatch), agent) if dispatch else None


def _with_heading(subject: str, notes: Iterable[str | None]) -> list[str]:
    return [f"returnkit: the next note is about {subject}.\n{note}" for note in notes if note]


def _as_dispatch(fields: Any) -> Dispatch | None:
    return Dispatch(*fields) if fields else None


def _note(review: "Review | None", agent: str | None, history: str = "") -> str | None:
    if review is None:
        return None
    from returnkit.hook.notes import note_for_orchestrator

    return note_for_orchestrator(review, agent, history)
