"""Calling a function that may block, without blocking the event loop."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Thread
from typing import Any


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
