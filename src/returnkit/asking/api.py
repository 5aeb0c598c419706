"""`ask` and `ask_async`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, overload

from returnkit.api import Registry, StrPath
from returnkit.asking import threads
from returnkit.asking.answer_file import AnswerFile
from returnkit.asking.backends.base import Backend, Send, as_backend
from returnkit.asking.errors import ShapeError
from returnkit.asking.exchange import exchange
from returnkit.asking.request import Request, ValueCheck
from returnkit.asking.shapes import shape_from
from returnkit.asking.turns import OnTurn

if TYPE_CHECKING:
    from typing_extensions import TypeForm, Unpack

T = TypeVar("T")
BackendLike = Backend | Send
TextShape = list[str] | tuple[str, ...] | None
SchemaShape = StrPath | Mapping[str, Any]


class AskOptions(TypedDict, total=False):
    registry: Registry | None
    timeout: float | None
    corrections: int
    check: ValueCheck | None
    file: StrPath | None
    on_turn: OnTurn | None


# The overloads only tell type checkers what each shape returns.
# fmt: off
@overload
def ask(backend: BackendLike, prompt: str, shape: TextShape = None, *, or_none: Literal[False] = False,
        **options: Unpack[AskOptions]) -> str: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: TextShape = None, *, or_none: bool,
        **options: Unpack[AskOptions]) -> str | None: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: SchemaShape, *, or_none: bool = False,
        **options: Unpack[AskOptions]) -> Any: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: TypeForm[T], *, or_none: Literal[False] = False,
        **options: Unpack[AskOptions]) -> T: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: TypeForm[T], *, or_none: bool,
        **options: Unpack[AskOptions]) -> T | None: ...
@overload
def ask(backend: BackendLike, prompt: str, shape: object, *, or_none: bool = False,
        **options: Unpack[AskOptions]) -> Any: ...
# fmt: on
def ask(
    backend: BackendLike,
    prompt: str,
    shape: object = None,
    *,
    registry: Registry | None = None,
    timeout: float | None = None,
    or_none: bool = False,
    corrections: int = 1,
    check: ValueCheck | None = None,
    file: StrPath | None = None,
    on_turn: OnTurn | None = None,
) -> Any:
    """Get an answer in a shape. One that does not have it is sent back, up to `corrections` times.

    `shape` is None for the whole text, a list of strings to choose from, a Python type, or a schema: its name in
    `registry`, its file, or a dict. `check(value)` returns or yields, as text, what else is wrong with a value.
    With `file`, the answer is what the agent writes to that path. `on_turn` is called with each `Turn`.

    If no answer passes, this raises `ShapeError`, or with `or_none` returns None. A backend that fails raises
    `BackendError`. After `timeout` seconds in total, it raises `TimeoutError`.
    """
    threads.require_no_loop("ask")
    request = Request(prompt, shape_from(shape, registry), corrections, check, _answer_file(file))
    return threads.run(_ask(backend, request, timeout, on_turn, or_none))


# fmt: off
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TextShape = None, *, or_none: Literal[False] = False,
                    **options: Unpack[AskOptions]) -> str: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TextShape = None, *, or_none: bool,
                    **options: Unpack[AskOptions]) -> str | None: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: SchemaShape, *, or_none: bool = False,
                    **options: Unpack[AskOptions]) -> Any: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TypeForm[T], *, or_none: Literal[False] = False,
                    **options: Unpack[AskOptions]) -> T: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: TypeForm[T], *, or_none: bool,
                    **options: Unpack[AskOptions]) -> T | None: ...
@overload
async def ask_async(backend: BackendLike, prompt: str, shape: object, *, or_none: bool = False,
                    **options: Unpack[AskOptions]) -> Any: ...
# fmt: on
async def ask_async(
    backend: BackendLike,
    prompt: str,
    shape: object = None,
    *,
    registry: Registry | None = None,
    timeout: float | None = None,
    or_none: bool = False,
    corrections: int = 1,
    check: ValueCheck | None = None,
    file: StrPath | None = None,
    on_turn: OnTurn | None = None,
) -> Any:
    """`ask`, for asyncio. Cancelling it stops the backend's processes."""
    request = Request(prompt, shape_from(shape, registry), corrections, check, _answer_file(file))
    return await _ask(backend, request, timeout, on_turn, or_none)


def _answer_file(path: StrPath | None) -> AnswerFile | None:
    return None if path is None else AnswerFile(path)


async def _ask(
    backend: BackendLike, request: Request, timeout: float | None, on_turn: OnTurn | None, or_none: bool
) -> Any:
    try:
        return await exchange(as_backend(backend), request, timeout, on_turn)
    except ShapeError:
        if or_none:
            return None
        raise
