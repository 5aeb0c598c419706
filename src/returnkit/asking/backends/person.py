"""The backend that interviews a person."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from io import StringIO, TextIOWrapper
from threading import Lock
from typing import Any, TextIO

from returnkit.asking.backends.base import TOKENS_AND_COST, Check, InteractiveBackend, Send
from returnkit.asking.interview.dialogue import Dialogue
from returnkit.asking.interview.questions import Interview
from returnkit.asking.interview.terminal import Terminal
from returnkit.asking.turns import report_usage
from returnkit.export.bundle import reopened
from returnkit.text import as_json

_POLL_SECONDS = 0.05


class Person(InteractiveBackend):
    """A person at a terminal, such as `Person(sys.stdin, sys.stderr)`. Concurrent questions are asked in turn."""

    meters = TOKENS_AND_COST  # it uses none, so a budget can count on that
    writes_files = False

    def __init__(self, keyboard: TextIO, screen: TextIO) -> None:
        self._terminal = Terminal(keyboard, screen)
        self._lock = Lock()

    def start_interactive(self, schema: dict[str, Any] | None, check: Check) -> Send:
        async def send(message: str) -> str:
            report_usage(input_tokens=0, output_tokens=0, cost=0)
            async with self._exclusive():
                self._terminal.say(message)
                if schema is None:
                    return await self._text(check)
                interview = Interview(reopened(schema, "the question"), Dialogue(self._terminal))
                return as_json(await interview.run(lambda answer: check(as_json(answer))))

        return send

    async def _text(self, check: Check) -> str:
        while problems := await check(text := await self._terminal.entry("")):
            self._terminal.say(problems[0].message)
        return text

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        # An asyncio lock would tie the person to one event loop, and each `ask` has its own.
        while not self._lock.acquire(blocking=False):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self._lock.release()


def person_at_terminal() -> Person:
    """Return the person who answers on standard input, and sees the questions on standard error."""
    if isinstance(sys.stdin, TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")  # an invalid byte then spoils only one entry
    return Person(sys.stdin or StringIO(), sys.stderr)
