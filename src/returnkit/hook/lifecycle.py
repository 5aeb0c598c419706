"""What to do at each moment of a subagent's life. A host's adapter calls these methods and relays the answers.

A return is reviewed when the agent stops, since its worktree may be gone later. The note is parked until the
return reaches whoever dispatched it. Passes are parked too, so a return with nothing parked was never reviewed.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from returnkit.hook.brief import Dispatch
from returnkit.hook.reviewer import Reviewer, Settings, Stop, could_not_check
from returnkit.hook.state import Parking
from returnkit.text import printable

if TYPE_CHECKING:  # `review` and `notes` load the validator, which most events do not need
    from returnkit.hook.review import Review

_WAS_CORRECTED = "The agent was given its errors and one more try"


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
        self._correct_once = settings.correct_once
        self._parking = Parking(session, settings.project)
        self._reviewer = Reviewer(settings, session, folder, self._parking)

    def dispatching(self, dispatch: Dispatch) -> list[str]:
        """Advice on a dispatch that is about to start."""
        return self._reviewer.advise(dispatch) + self._news(self._reviewer.take_troubles())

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
        review = self._reviewer.review(stop, dispatch, attempt=2 if was_corrected else 1)
        request, history = None, ""
        if was_corrected:
            history = f"{_WAS_CORRECTED}, and this is its second attempt."
        elif self._correct_once and review and review.has_failed:
            from returnkit.hook.notes import request_for_correction

            request = request_for_correction(review)
            history = f"{_WAS_CORRECTED}, and ended before its correction could be reviewed."
        is_background, is_final = launched is not None, request is None
        parking.put(agent, "note", _note(review, agent, history))
        parking.put(agent, "troubles", self._reviewer.take_troubles())
        parking.put(
            agent, "reviewed", _Reviewed(agent, dispatch.parent, time.time(), is_background, is_final)
        )
        if request:
            parking.put(agent, "corrected", True)
        return request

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
            return [could_not_check(error)] if dispatch and self._reviewer.cites_a_schema(dispatch) else []
        if kept is None and not is_only_return:
            return []
        return self._deliver(agent, kept or {}, find_dispatch)

    def waiting_for(
        self, conversation: str | None, *, before: float | None = None, only_background: bool = False
    ) -> list[str]:
        """The notes of returns that reached a conversation with no event to carry them. None is the main one."""
        notes = []
        with suppress(OSError):
            for agent, parent, at, is_background, is_final in self._parking.every("reviewed"):
                if parent != conversation or not is_final:
                    continue
                if (before is None or at <= before) and (is_background or not only_background):
                    notes.append(self._parking.drop(agent, "note"))
                    notes += self._news(self._parking.drop(agent, "troubles") or ())
        return list(filter(None, notes))

    def failed(self, dispatch: Dispatch) -> list[str]:
        """The note for a dispatch that ended in an error, with no return."""
        note = _note(self._reviewer.review_without_a_stop(None, dispatch), None)
        return list(filter(None, [note, *self._news(self._reviewer.take_troubles())]))

    def ended(self) -> None:
        self._parking.clear()

    def is_news(self, trouble: str, *, if_unsure: bool = True) -> bool:
        """Whether this conversation has not been told of a trouble yet."""
        try:
            return self._parking.is_first(self._conversation + trouble)
        except OSError:
            return if_unsure

    def _news(self, troubles: Iterable[str]) -> list[str]:
        return list(filter(self.is_news, troubles))

    def _deliver(
        self, agent: str, kept: dict[str, Any], find_dispatch: Callable[[], Dispatch | None]
    ) -> list[str]:
        reviewed, launched = kept.get("reviewed"), _restored(kept.get("dispatch"))
        earlier = _introduced("an earlier turn", kept.get("earlier") or ())
        if not reviewed and kept.get("earlier"):
            self.started(agent, launched)  # this announces that turn, and the present one is still owed
            return earlier
        dispatch = launched or find_dispatch()
        note = kept.get("note") if reviewed else self._late_note(agent, dispatch, kept.get("stop"))
        if dispatch:
            self._reviewer.forget_brief(dispatch)
        troubles = [*(kept.get("troubles") or ()), *self._reviewer.take_troubles()]
        waiting = self.waiting_for(agent, before=_Reviewed(*reviewed).at if reviewed else None)
        nested = _introduced(f"a subagent that agent {printable(agent)} dispatched in its turn", waiting)
        return list(filter(None, [*earlier, note, *nested, *self._news(troubles)]))

    def _late_note(self, agent: str, dispatch: Dispatch | None, parked_stop: Any) -> str | None:
        """For a return that was not reviewed at a stop: it had none, or its brief was not known then."""
        if parked_stop:
            return _note(self._reviewer.review(Stop(*parked_stop), dispatch), agent)
        return _note(self._reviewer.review_without_a_stop(agent, dispatch), agent) if dispatch else None


def _introduced(subject: str, notes: Iterable[str | None]) -> list[str]:
    return [f"returnkit: the next note is about {subject}.\n{note}" for note in notes if note]


def _restored(fields: Any) -> Dispatch | None:
    return Dispatch(*fields) if fields else None


def _note(review: "Review | None", agent: str | None, history: str = "") -> str | None:
    if review is None:
        return None
    from returnkit.hook.notes import note_for_orchestrator

    return note_for_orchestrator(review, agent, history)
