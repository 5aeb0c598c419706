"""What `ask` needs of a backend, and how a plain function becomes one."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, runtime_checkable

from returnkit.asking.threads import call

Send = Callable[[str], str | bytes | Awaitable[str | bytes]]
"""Takes a message and gives the answer."""


@runtime_checkable
class Backend(Protocol):
    """Something that answers. Each `schema` is self-contained JSON Schema 2020-12."""

    def holds(self, schema: dict[str, Any]) -> bool:
        """Whether it can take this schema natively, and then rejects no answer that is valid against it."""

    def start(self, schema: dict[str, Any] | None) -> Send:
        """Begin a conversation, with a schema only if it holds that one. Each call is a turn in it."""


class Forgetful:
    """A backend that remembers nothing, so each message carries the exchange before it."""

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
