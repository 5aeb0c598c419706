"""The `Backend` protocol, and base classes for interactive backends and for those with no memory."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from returnkit.asking.threads import call
from returnkit.problems import Problem

Send = Callable[[str], str | bytes | Awaitable[str | bytes]]
"""Sends one message and returns the answer."""

Check = Callable[[str], Sequence[Problem]]
"""Returns the problems of a complete answer."""


@runtime_checkable
class Backend(Protocol):
    """A source of answers. Each `schema` is a self-contained JSON Schema 2020-12."""

    def holds(self, schema: dict[str, Any]) -> bool:
        """Return whether the backend can enforce this schema natively, without rejecting any valid answer."""

    def start(self, schema: dict[str, Any] | None) -> Send:
        """Start a conversation, and return a function that sends one turn. `schema` is None unless `holds`
        took it.
        """


class InteractiveBackend(ABC):
    """A backend that takes any schema, and corrects its own answer as it goes, so it gets no correction turn."""

    def holds(self, schema: dict[str, Any]) -> bool:
        return True

    def start(self, schema: dict[str, Any] | None) -> Send:
        return self.start_interactive(schema, lambda _answer: ())

    @abstractmethod
    def start_interactive(self, schema: dict[str, Any] | None, check: Check) -> Send:
        """Start a conversation. `check` also finds problems beyond the schema, such as a model's validators."""


class StatelessBackend:
    """Makes a backend of a function that has no memory, by repeating the earlier turns in each message."""

    def __init__(self, send: Send) -> None:
        self._send = send

    def holds(self, schema: dict[str, Any]) -> bool:
        return False

    def start(self, schema: dict[str, Any] | None) -> Send:
        earlier = ""

        async def send(message: str) -> str | bytes:
            nonlocal earlier
            answer = await answer_from(self._send, earlier + message)
            quoted = "".join(f"> {line}\n" for line in as_text(answer).splitlines())
            earlier += f"{message}\n\nYou answered:\n\n{quoted}\n"
            return answer

        return send


async def answer_from(send: Send, message: str) -> str | bytes:
    answer = await call(send, message)
    if not isinstance(answer, str | bytes):
        raise TypeError(f"an answer must be str or bytes, not {type(answer).__name__}")
    return answer


def as_text(answer: str | bytes) -> str:
    return answer if isinstance(answer, str) else answer.decode(errors="backslashreplace")
