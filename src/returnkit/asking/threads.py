"""Calling a function that may block, without blocking the event loop."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from threading import Thread
from typing import Any


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a function of either kind, sync or async."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    result = await asyncio.wrap_future(in_thread(function, *arguments))
    return await result if inspect.isawaitable(result) else result


def in_thread(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Unlike `asyncio.to_thread`, this lets a time-out return, and the program end, while the call is stuck."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except StopIteration:  # an asyncio future cannot carry it, and would wait for ever
            future.set_exception(RuntimeError("the function raised StopIteration"))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future
