"""Writes to a person's screen and reads lines from their keyboard, in a way that a timeout can interrupt."""

import asyncio
import os
from concurrent.futures import Future
from contextlib import suppress
from typing import TextIO

from returnkit.asking.errors import EndOfInputError
from returnkit.asking.threads import in_thread
from returnkit.text import printable

_LONGEST_LINE = 4096


class Terminal:
    def __init__(self, keyboard: TextIO, screen: TextIO) -> None:
        self._keyboard = keyboard
        # Under a live view, sys.stderr is a proxy that would end a prompt with a new line.
        self._screen: TextIO = getattr(screen, "rich_proxied_file", screen)
        self._reading: Future[str] | None = None

    def say(self, text: str, end: str = "\n") -> None:
        self._screen.write("\n".join(map(printable, text.expandtabs(4).splitlines())) + end)
        self._screen.flush()

    async def entry(self, cue: str) -> str:
        """Show a prompt and return one line, without its ending. Raises `EndOfInputError` at the end of input."""
        self.say(f"{cue}> ".lstrip(), end="")
        line = ""
        try:
            line = await self._line()
        finally:
            if not (line.endswith("\n") and self._keyboard.isatty()):  # no Enter was echoed
                self.say("")
        if not line:
            raise EndOfInputError
        return line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")

    async def _line(self) -> str:
        if os.name == "posix" and self._keyboard.isatty():
            # A thread would still be reading after a time-out, and take a line that is not meant for it.
            return await self._typed_line()
        self._reading = self._reading or in_thread(self._keyboard.readline)
        with suppress(Exception):  # raised again below, after `_reading` is cleared
            await asyncio.wrap_future(self._reading)
        finished, self._reading = self._reading, None
        return finished.result()

    async def _typed_line(self) -> str:
        import termios  # only POSIX has it

        descriptor, line = self._keyboard.fileno(), b""
        try:
            while not line.endswith(b"\n"):
                await _until_readable(descriptor)
                if not (piece := os.read(descriptor, _LONGEST_LINE)):
                    return ""
                line += piece
                if len(piece) == _LONGEST_LINE:
                    self.say("A terminal cuts a line that long; type a shorter one.\n> ", end="")
                    line = b""
        except asyncio.CancelledError:
            termios.tcflush(descriptor, termios.TCIFLUSH)  # or the shell would get what was half typed
            raise
        return line.decode(self._keyboard.encoding, "surrogateescape")


async def _until_readable(descriptor: int) -> None:
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(descriptor)
