"""Calls functions that may block from asyncio, in threads that a timeout can abandon."""

import asyncio
import inspect
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache, partial
from threading import Lock, Thread
from typing import Any

_loop_is_temporary = ContextVar("loop is temporary", default=False)
_lock = Lock()


def run(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Like `asyncio.run`, but does not wait for an `asyncio.to_thread` call that is still running after a timeout."""

    async def main() -> Any:
        asyncio.get_running_loop().set_default_executor(_DaemonExecutor())
        _loop_is_temporary.set(True)
        return await coroutine

    return asyncio.run(main())


def require_no_loop(name: str) -> None:
    """Raise `RuntimeError` in an event loop, which the blocking function of this name would stall."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    raise RuntimeError(f"{name} would block the running event loop; use await {name}_async(...)")


class _DaemonExecutor(ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return in_thread(partial(function, *arguments, **keywords))


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a sync or an async function without blocking the event loop, and return its result."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    return await await_if_needed(await asyncio.wrap_future(in_thread(function, *arguments)))


async def call_client(method: Callable[[], Any]) -> Any:
    """Like `call`, for a client whose connections stay tied to the event loop that opened them.

    Each `run` closes its loop, so under `run` an async method is awaited in one that lasts.
    """
    if not _loop_is_temporary.get():
        return await call(method)
    with _lock:
        loop = _lasting_loop(os.getpid())
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(method), loop))


@cache
def _lasting_loop(_process: int) -> asyncio.AbstractEventLoop:
    """Return one loop for each process, since a forked child lacks the thread that runs its parent's."""
    loop = asyncio.new_event_loop()
    in_thread(loop.run_forever)
    return loop


async def await_if_needed(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def in_thread(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call a function in a daemon thread, so that a stuck call delays neither a timeout nor the program's exit."""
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
