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
_MOST_PHASES = 6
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

    def _is_told(self, state: str, was_started: bool) -> bool:
        return state != "started" and super()._is_told(state, was_started)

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
        phases = list(self.phases.items())
        busy = {call.phase for call in self._under_way}
        room = max(self._console.height - _MOST_PHASES - 4, 1)
        for name, states in [one for one in phases[:-_MOST_PHASES] if one[0] in busy] + phases[
            -_MOST_PHASES:
        ]:
            counts = [f"{number:,} {_word(state)}" for state, number in states.items() if state and number]
            table.add_row(Text("phase", "bold"), Text(printable(name) or "main", "bold"), ", ".join(counts))
            calls = [call for call in self._under_way if call.phase == name][:room]
            room -= len(calls)
            for call in calls:
                state = Text(_word(call.state), _STYLES.get(call.state, "blue"))
                table.add_row(state, Text(f"  {call.title}"), ", ".join(call.figures()))
        return Group(Text(), table, Text(self.summary(), "dim", no_wrap=True, overflow="ellipsis"))


def _word(state: str) -> str:
    return "running" if state == "started" else state
