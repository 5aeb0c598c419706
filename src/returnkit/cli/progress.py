"""A progress bar on the last line of a terminal."""

import os
import time
from typing import TextIO

from returnkit.cli.help_layout import terminal_width

_FEWEST_REPORTS = 50
_SECONDS_BETWEEN_DRAWINGS = 0.1
_WIDEST_BAR = 40
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """It draws nothing for a few reports, or where `stream` is no terminal."""

    def __init__(self, total: int, stream: TextIO) -> None:
        is_wanted = total >= _FEWEST_REPORTS and os.environ.get("TERM") != "dumb"
        self._stream = stream if is_wanted and stream.isatty() else None
        self._total = total
        self._drawn_at: float | None = None

    def show(self, done: int, failed: int) -> None:
        now = time.monotonic()
        if self._stream is None or (self._drawn_at and now - self._drawn_at < _SECONDS_BETWEEN_DRAWINGS):
            return
        counts = f"{done:,}/{self._total:,} reports" + (f", {failed:,} failed" if failed else "")
        room = terminal_width(self._stream.fileno()) - 1  # a line that wraps could not be erased
        width = min(room - len(counts) - len("[] "), _WIDEST_BAR)
        line = f"[{'#' * (width * done // self._total):.<{width}}] {counts}" if width > 0 else counts[:room]
        # With the cursor back at the margin, output that comes round through a pipe starts there too.
        self._stream.write(f"{_ERASE_LINE}{line}\r")
        self._stream.flush()
        self._drawn_at = now

    def erase(self) -> None:
        if self._stream and self._drawn_at:
            self._stream.write(_ERASE_LINE)
            self._stream.flush()
            self._drawn_at = None

    close = erase
