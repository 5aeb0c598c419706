"""The backend that interviews a person."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from threading import Lock
from typing import Any, TextIO

from returnkit.asking.backends.base import Send
from returnkit.asking.interview.dialogue import Dialogue
from returnkit.asking.interview.questions import Interview
from returnkit.asking.interview.terminal import Terminal
from returnkit.export.bundle import reopened
from returnkit.problems import Problem
from returnkit.text import as_json

_SECONDS_BETWEEN_LOOKS = 0.05


class Person:
    """Someone at a terminal, such as `Person(sys.stdin, sys.stderr)`. Questions that come together wait in turn."""

    def __init__(self, keyboard: TextIO, screen: TextIO) -> None:
        self._terminal = Terminal(keyboard, screen)
        self._attention = Lock()

    def holds(self, schema: dict[str, Any]) -> bool:
        return True

    def start(self, schema: dict[str, Any] | None) -> Send:
        return self._start(schema, lambda _answer: ())

    def _start(self, schema: dict[str, Any] | None, check: Callable[[str], Sequence[Problem]]) -> Send:
        """`check` gives the problems that the schema cannot show, such as those of a model's validators."""

        async def send(message: str) -> str:
            async with self._undisturbed():
                self._terminal.say(message)
                if schema is None:
                    return await self._terminal.entry("")
                interview = Interview(reopened(schema, "the question"), Dialogue(self._terminal))
                return as_json(await interview.run(lambda answer: check(as_json(answer))))

        return send

    @asynccontextmanager
    async def _undisturbed(self) -> AsyncIterator[None]:
        # An asyncio lock would tie the person to one event loop, and each `ask` has its own.
        while not self._attention.acquire(blocking=False):
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        try:
            yield
        finally:
            self._attention.release()
