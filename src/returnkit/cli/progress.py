"""A progress bar on the last line of a terminal. rich draws it, and is imported only then."""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

from returnkit.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BETWEEN_DRAWINGS = 0.1
_SMALLEST_BATCH = 50
_WIDEST_BAR = 40
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """Pass `show` to long work as its `OnProgress` callback. Leaving the `with` block erases the bar.

    It does not use rich's `Live`, which erases by moving the cursor up. That would erase a line of output
    that reaches the same terminal through a pipe.
    """

    def __init__(self, stream: TextIO, *, enabled: bool = True) -> None:
        self._stream = stream
        self.is_enabled = enabled and stream.isatty() and os.environ.get("TERM") != "dumb"
        self._drawn_at: float | None = None
        self._label = ""

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.erase()

    def show(self, done: int, total: int, label: str) -> None:
        """Draw the bar and `done/total label`. While the label stays the same, redrawing is throttled."""
        now = time.monotonic()
        is_recent = self._drawn_at is not None and now - self._drawn_at < _SECONDS_BETWEEN_DRAWINGS
        if self.is_enabled and not (is_recent and label == self._label):
            # The cursor goes back to the margin, so that output from a pipe starts there too.
            self._write(f"{_ERASE_LINE}{self._line(done, total, label)}\r")
            self._drawn_at, self._label = now, label

    def show_batch(self, done: int, total: int, label: str) -> None:
        """Like `show`, for reports or returns. A few are done before a bar could be read, so they get none."""
        if total >= _SMALLEST_BATCH:
            self.show(done, total, label)

    def erase(self) -> None:
        """Remove the bar until the next `show`. Call it before printing."""
        if self._drawn_at is not None:
            self._write(_ERASE_LINE)
            self._drawn_at = None

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        return Console(file=self._stream, markup=False, emoji=False, highlight=False)

    def _line(self, done: int, total: int, label: str) -> str:
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        room = self._console.width - 1  # a line that wraps could not be erased
        text = Text(f" {done:,}/{total:,} {printable(label)}")
        text.truncate(room)
        width = min(room - text.cell_len, _WIDEST_BAR)
        with self._console.capture() as drawn:
            if width > 0:
                self._console.print(ProgressBar(total, done, width), end="")
            self._console.print(text, end="")
        return drawn.get()

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
