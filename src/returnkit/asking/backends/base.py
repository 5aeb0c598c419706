"""What `ask` needs of a backend, and how a plain function becomes one."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Thread
from typing import Any, Protocol, runtime_checkable

# Merged:
# Calling a function that may block, without blocking the event loop.


def run(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Like `asyncio.run`, but it does not wait for a call that a time-out left behind in `asyncio.to_thread`."""

    async def main() -> Any:
        asyncio.get_running_loop().set_default_executor(_Abandoning())
        return await coroutine

    return asyncio.run(main())


class _Abandoning(ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return in_thread(partial(function, *arguments, **keywords))


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a function of either kind, sync or async."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    return await settled(await asyncio.wrap_future(in_thread(function, *arguments)))


async def settled(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def in_thread(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Unlike `asyncio.to_thread`, this lets a time-out return, and the program end, while the call is stuck."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except StopIteration:  # an asyncio future cannot carry it, and would wait for ever
            future.set_exception(RuntimeError("the function raised StopIteration"))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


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
