"""Counts a run's calls, and reports them as plain lines."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from returnkit.text import count, printable
from returnkit.workflow.limits import Limits, Spend

Line = tuple[str, str]
"""A state, such as "done", and the text after it."""


class Call:
    """An agent call, as the display and the backend see it."""

    def __init__(self, title: str, phase: str) -> None:
        self.title = title
        self.phase = phase
        self.state = ""
        self.spend = Spend()
        self.is_corrected = False
        self.started: float | None = None
        self.turn_id = ""

    def figures(self) -> list[str]:
        elapsed = [] if self.started is None else [duration(time.monotonic() - self.started)]
        return [*elapsed, *self.spend.phrases()]


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


class Display:
    """Writes a line for each event. Without a stream, it only counts."""

    def __init__(self, stream: TextIO | None, limits: Limits) -> None:
        self.phases: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each phase, how many calls are in each state."""
        self.corrected = 0
        self._stream = stream
        self._limits = limits
        self._started = time.monotonic()
        self._held: list[Line] = []
        self._is_paused = False

    def open(self) -> None:
        self._started = time.monotonic()

    def close(self) -> None:
        self._flush()

    def phase(self, name: str) -> None:
        if name not in self.phases:
            self.phases[name] = Counter()
            self.say("phase", name)

    def update(self, call: Call, state: str, note: str = "") -> None:
        states = self.phases[call.phase]
        states[call.state] -= 1
        states[state] += 1
        was_started = call.started is not None
        call.state = state
        if state == "started" and not was_started:
            call.started = time.monotonic()
        self.corrected += state == "done" and call.is_corrected
        if self._stream and self._is_shown(state, was_started):
            details = [] if state == "started" else call.figures()
            details += ["corrected"] * (state == "done" and call.is_corrected) + [note] * bool(note)
            self.say(state, f"{call.title}: {', '.join(details)}" if details else call.title)

    def _is_shown(self, state: str, was_started: bool) -> bool:
        return state != "waiting" and (was_started or state != "stopped")

    def say(self, state: str, text: str) -> None:
        if self._stream:
            self._held += [(state, printable(line.expandtabs(4))) for line in text.splitlines() or [""]]
            self._on_line()

    def _on_line(self) -> None:
        if not self._is_paused:
            self._flush()

    def _take_lines(self) -> list[Line]:
        lines, self._held = self._held, []
        return lines

    def _flush(self) -> None:
        if self._stream and (lines := self._take_lines()):
            self._stream.write("".join(f"{state:<10} {text}\n" for state, text in lines))
            self._stream.flush()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold all output back, while a person answers at the same terminal."""
        self._flush()
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False
            self._flush()

    def total(self, state: str) -> int:
        return sum(states[state] for states in self.phases.values())

    def summary(self) -> str:
        made, spend = self._limits.calls, self._limits.spend
        counts = [
            f"{count(made, 'call')} made",
            f"{self.total('reused'):,} reused",
            f"{self.corrected:,} corrected",
        ]
        counts += [f"{failed:,} failed"] if (failed := self.total("failed")) else []
        unknown = [name for name in ("tokens", "cost") if name in spend.unreported - spend.reported]
        figures = spend.phrases() + [f"{' and '.join(unknown)} not reported"] * bool(unknown)
        used = ", ".join(figures) or "nothing spent"
        return f"{', '.join(counts)}; {used}; {duration(time.monotonic() - self._started)}"
