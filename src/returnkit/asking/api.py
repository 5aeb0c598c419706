"""`ask` and `ask_async`."""

import asyncio
from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal, TypeVar, overload

from returnkit.api import Registry
from returnkit.asking import threads
from returnkit.asking.backends.base import Backend, Send, StatelessBackend
from returnkit.asking.errors import ShapeError
from returnkit.asking.exchange import exchange
from returnkit.asking.models import Model
from returnkit.asking.shapes import Shape, shape_from

M = TypeVar("M", bound=Model)
BackendLike = Backend | Send
TextShape = list[str] | tuple[str, ...] | None
SchemaShape = str | PathLike[str] | Mapping[str, Any]


# The overloads only tell type checkers what each shape returns.
# fmt: off
@overload
def ask(backend: BackendLike, prompt: str, shape: TextShape = None, *, registry: Registry | None = None,
        timeout: float | None = None, or_none: Literal[False] = False) -> str: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: TextShape = None, *, registry: Registry | None = None,
        timeout: float | None = None, or_none: bool) -> str | None: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: type[M], *, registry: Registry | None = None,
        timeout: float | None = None, or_none: Literal[False] = False) -> M: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: type[M], *, registry: Registry | None = None,
        timeout: float | None = None, or_none: bool) -> M | None: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: SchemaShape, *, registry: Registry | None = None,
        timeout: float | None = None, or_none: bool = False) -> Any: ...
# fmt: on
def ask(
    backend: BackendLike,
    prompt: str,
    shape: object = None,
    *,
    registry: Registry | None = None,
    timeout: float | None = None,
    or_none: bool = False,
) -> Any:
    """Get an answer in a shape, with one correction if the first does not have it.

    `shape` is None for the whole text, a list of strings to choose from, a pydantic model, or a schema: its name
    in `registry`, its file, or a dict. If no answer has the shape, this raises `ShapeError`, or with `or_none`
    returns None. A backend that fails raises `BackendError`. After `timeout` seconds in total, it raises
    `TimeoutError`.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise RuntimeError("ask would block the running event loop; use await ask_async(...)")
    return threads.run(_ask(backend, prompt, shape_from(shape, registry), timeout, or_none))


# fmt: off
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TextShape = None, *, registry: Registry | None = None,
                    timeout: float | None = None, or_none: Literal[False] = False) -> str: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TextShape = None, *, registry: Registry | None = None,
                    timeout: float | None = None, or_none: bool) -> str | None: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: type[M], *, registry: Registry | None = None,
                    timeout: float | None = None, or_none: Literal[False] = False) -> M: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: type[M], *, registry: Registry | None = None,
                    timeout: float | None = None, or_none: bool) -> M | None: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: SchemaShape, *, registry: Registry | None = None,
                    timeout: float | None = None, or_none: bool = False) -> Any: ...
# fmt: on
async def ask_async(
    backend: BackendLike,
    prompt: str,
    shape: object = None,
    *,
    registry: Registry | None = None,
    timeout: float | None = None,
    or_none: bool = False,
) -> Any:
    """`ask`, for asyncio. Cancelling it stops the backend's processes."""
    return await _ask(backend, prompt, shape_from(shape, registry), timeout, or_none)


async def _ask(backend: BackendLike, prompt: str, shape: Shape, timeout: float | None, or_none: bool) -> Any:
    if not isinstance(prompt, str):
        raise TypeError(f"prompt must be a str, not {type(prompt).__name__}")
    if timeout is not None and not timeout > 0:
        raise ValueError("timeout must be more than 0 seconds, or None")
    try:
        return await exchange(_as_backend(backend), prompt, shape, timeout)
    except ShapeError:
        if or_none:
            return None
        raise


def _as_backend(backend: BackendLike) -> Backend:
    if isinstance(backend, type):
        raise TypeError(f"backend must be an instance, such as {backend.__name__}(), not the class")
    if isinstance(backend, Backend):
        return backend
    if callable(backend):
        return StatelessBackend(backend)
    raise TypeError(
        f"backend must be a function or a Backend, such as Command(...), not {type(backend).__name__}"
    )
