"""The live view on a terminal: calls that have ended scroll by, above the phases and the calls under way."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from returnkit.text import printable
from returnkit.workflow.display import Call, Display
from returnkit.workflow.limits import Limits

_SECONDS_BETWEEN_DRAWINGS = 0.1
_MOST_IDLE_PHASES = 6
_UNDER_WAY = ("started", "correcting", "retrying")
_STYLES = {
    "done": "green",
    "reused": "cyan",
    "failed": "bold red",
    "phase": "bold",
    **dict.fromkeys(["warning", "rerun", "correcting", "retrying", "stopped"], "yellow"),
}


class LiveDisplay(Display):
    def __init__(self, stream: TextIO, limits: Limits) -> None:
        super().__init__(stream, limits)
        self._console = Console(file=stream, markup=False, emoji=False, highlight=False)
        self._under_way: dict[Call, None] = {}
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None

    def open(self) -> None:
        super().open()
        self._show()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.stop()
        self._live = self._timer = None
        self._flush()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.close()
        try:
            yield
        finally:
            self._show()

    def update(self, call: Call, state: str, note: str = "") -> None:
        super().update(call, state, note)
        if state in _UNDER_WAY:
            self._under_way[call] = None
        else:
            self._under_way.pop(call, None)

    def _is_shown(self, state: str, was_started: bool) -> bool:
        return state != "started" and super()._is_shown(state, was_started)

    def _on_line(self) -> None:
        """Leave the line to the next drawing: each print redraws the view."""

    def _flush(self) -> None:
        if lines := self._take_lines():
            texts = (
                Text.assemble((f"{state:<10} ", _STYLES.get(state, "dim")), text) for state, text in lines
            )
            self._console.print(Text("\n").join(texts), soft_wrap=True)

    def _show(self) -> None:
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._live.start()
        self._draw(self._live)

    def _draw(self, live: Live) -> None:
        live.update(self._view())
        self._flush()
        live.refresh()
        self._timer = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_DRAWINGS, self._draw, live)

    def _view(self) -> Group:
        columns = Column(min_width=10), Column(ratio=1, no_wrap=True), Column(no_wrap=True)
        table = Table.grid(*columns, padding=(0, 1), expand=True)
        for state, name, figures in self._rows(room=max(self._console.height - 3, 2)):
            table.add_row(Text(_word(state), _STYLES.get(state, "blue")), name, figures)
        return Group(Text(), table, Text(self.summary(), "dim", no_wrap=True, overflow="ellipsis"))

    def _rows(self, room: int) -> list[tuple[str, Text, str]]:
        """Return the busy phases with their calls, as far as they fit, and the latest other phases if those do."""
        calls: dict[str, list[Call]] = {}
        for call in self._under_way:
            calls.setdefault(call.phase, []).append(call)
        spare = min(room - len(calls) - len(self._under_way), _MOST_IDLE_PHASES)
        idle = [name for name in reversed(self.phases) if name not in calls][: max(spare, 0)]
        rows = []
        for name, states in self.phases.items():
            if name in calls or name in idle:
                counts = [
                    f"{number:,} {_word(state)}" for state, number in states.items() if state and number
                ]
                rows.append(("phase", Text(printable(name) or "main", "bold"), ", ".join(counts)))
                rows += [
                    (one.state, Text(f"  {one.title}"), ", ".join(one.figures()))
                    for one in calls.get(name, ())
                ]
        if len(rows) > room:
            hidden = sum(state != "phase" for state, _, _ in rows[room - 1 :])
            rows[room - 1 :] = [("", Text(f"  and {hidden:,} more", "dim"), "")]
        return rows


def _word(state: str) -> str:
    return "running" if state == "started" else state
