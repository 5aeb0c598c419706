"""The functions that a workflow calls."""

from __future__ import annotations

import asyncio
import inspect
import os
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from functools import partial
from types import MethodDescriptorType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from returnkit.api import Registry, StrPath
from returnkit.asking.api import AskOptions, BackendLike, SchemaShape, TextShape
from returnkit.asking.request import ValueCheck
from returnkit.asking.threads import await_if_needed
from returnkit.asking.turns import OnTurn
from returnkit.text import quote
from returnkit.workflow.branches import Branch, branch_for
from returnkit.workflow.calls import Question, ask_agent, take_step
from returnkit.workflow.errors import WorkflowError
from returnkit.workflow.fingerprints import fingerprint
from returnkit.workflow.limits import Budget
from returnkit.workflow.tasks import BranchTask

if TYPE_CHECKING:
    from typing_extensions import TypeForm, Unpack

T = TypeVar("T")
K = TypeVar("K")
Work = Awaitable[T] | Callable[[], Awaitable[T]]
Later = Coroutine[Any, Any, T]

_LONGEST_TITLE = 60


class _Options(AskOptions, total=False):
    label: str | None
    backend: BackendLike | None
    retries: int | None


# The overloads only tell type checkers what each shape returns.
# fmt: off
@overload
def agent(prompt: str, shape: TextShape = None, *, or_none: Literal[False] = False,
          **options: Unpack[_Options]) -> Later[str]: ...
@overload
def agent(prompt: str, shape: TextShape = None, *, or_none: bool, **options: Unpack[_Options]) -> Later[str | None]: ...
@overload
def agent(prompt: str, shape: SchemaShape, *, or_none: bool = False, **options: Unpack[_Options]) -> Later[Any]: ...
@overload
def agent(prompt: str, shape: TypeForm[T], *, or_none: Literal[False] = False,
          **options: Unpack[_Options]) -> Later[T]: ...
@overload
def agent(prompt: str, shape: TypeForm[T], *, or_none: bool, **options: Unpack[_Options]) -> Later[T | None]: ...
@overload
def agent(prompt: str, shape: object, *, or_none: bool = False, **options: Unpack[_Options]) -> Later[Any]: ...
# fmt: on
def agent(
    prompt: str,
    shape: object = None,
    *,
    label: str | None = None,
    backend: BackendLike | None = None,
    retries: int | None = None,
    registry: Registry | None = None,
    timeout: float | None = None,
    or_none: bool = False,
    corrections: int = 1,
    check: ValueCheck | None = None,
    file: StrPath | None = None,
    on_turn: OnTurn | None = None,
) -> Later[Any]:
    """`ask_async`, under the run's cap, budgets and journal. Await the result.

    `label` names the call for people. `retries` is how often a transient `BackendError` is tried again.
    `backend`, `retries`, `registry` and `timeout` default to the run's.
    """
    caller = sys._getframe(1)
    place = caller.f_code.co_filename, caller.f_lineno
    options = label, backend, retries, registry, timeout, or_none, corrections, check, file, on_turn
    call = ask_agent(Question(prompt, shape, *options, place))
    call.__qualname__ = "agent"  # type: ignore[attr-defined]  # for the warning if it is never awaited
    return call


@overload
async def step(name: str, function: Callable[..., Awaitable[T]], *arguments: Any) -> T: ...
@overload
async def step(name: str, function: Callable[..., T], *arguments: Any) -> T: ...
async def step(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function and record its value, so that a resumed run sees the same time, random number or listing.

    It runs again if its source, its arguments or the variables that it captures change. A function that is not
    async runs in a thread.
    """
    if not isinstance(name, str) or not callable(function):
        _close([function])
        raise TypeError('step takes a name and a function, as in step("now", time.time)')
    return await take_step(name, function, arguments)


# fmt: off
@overload
async def parallel(calls: Mapping[K, Work[T]], *, return_exceptions: Literal[False] = False) -> dict[K, T]: ...  # type: ignore[overload-overlap]
@overload
async def parallel(calls: Mapping[K, Work[T]], *, return_exceptions: bool) -> dict[K, T | Exception]: ...  # type: ignore[overload-overlap]
@overload
async def parallel(calls: Iterable[Work[T]], *, return_exceptions: Literal[False] = False) -> list[T]: ...
@overload
async def parallel(calls: Iterable[Work[T]], *, return_exceptions: bool) -> list[T | Exception]: ...
# fmt: on
async def parallel(calls: Any, *, return_exceptions: bool = False) -> Any:
    """Run awaitables, or functions that give them, at once. Return their results in order, or by key for a dict.

    The first failure cancels the rest and is raised. With `return_exceptions`, it takes its result's place.
    """
    if inspect.iscoroutine(calls) or callable(calls):
        _close([calls])
        raise TypeError("parallel takes a list of calls, not one call")
    works = list(calls.values() if isinstance(calls, Mapping) else calls)
    try:
        for work in works:
            if not (inspect.isawaitable(work) or callable(work)):
                raise TypeError(
                    f"parallel takes calls that are not awaited yet, but got a value of type {type(work).__name__}"
                )
        branch = branch_for("parallel")
        branch.enter("parallel")
        if isinstance(calls, Mapping):
            children = [
                branch.fork(None, fingerprint(key), _title(key, index)) for index, key in enumerate(calls)
            ]
            return dict(zip(calls, await _gather(children, works, return_exceptions), strict=True))
        children = [branch.fork(work, title=_title(None, index)) for index, work in enumerate(works)]
        return await _gather(children, works, return_exceptions)
    finally:
        _close(works)


async def pipeline(
    items: Iterable[Any], *stages: Callable[..., Any], return_exceptions: bool = False
) -> list[Any]:
    """Send each item through the stages, without waiting for other items. Return the last results in order.

    The first stage gets the item. Each later one gets the last result, and the item if it takes two arguments.
    Failures are treated as in `parallel`.
    """
    if isinstance(items, str | bytes) or not all(map(callable, stages)):
        _close(stages)
        raise TypeError(
            "pipeline takes a list of items and then functions, as in pipeline(paths, review, fix)"
        )
    takes_item = [index > 0 and _takes_two(stage) for index, stage in enumerate(stages)]

    async def through_the_stages(item: Any) -> Any:
        result = item
        for stage, with_item in zip(stages, takes_item, strict=True):
            result = await await_if_needed(stage(result, item) if with_item else stage(result))
        return result

    items = list(items)
    branch = branch_for("pipeline")
    branch.enter("pipeline")
    children = [branch.fork(None, fingerprint(item), _title(item, index)) for index, item in enumerate(items)]
    return await _gather(children, [partial(through_the_stages, item) for item in items], return_exceptions)


def phase(name: str) -> None:
    """Group the following calls of this branch under a heading."""
    branch = branch_for("phase")
    branch.phase = str(name)
    branch.run.display.phase(branch.phase)


def log(message: object) -> None:
    """Show a line among the run's progress."""
    branch_for("log").run.display.say("log", str(message))


def budget() -> Budget:
    """Return what is `spent` and what is `left`, each as `calls`, `tokens` and `cost`."""
    return branch_for("budget").run.limits.budget()


def call_id() -> str:
    """Inside a backend, return an id for this turn that is the same when a killed run is started again."""
    if (call := branch_for("call_id").call) is None:
        raise WorkflowError("call_id works only inside a backend")
    return call.turn_id


async def _gather(children: Sequence[Branch], works: Sequence[Any], collect: bool) -> list[Any]:
    failures: list[Exception] = []

    async def outcome_of(work: Any) -> Any:
        try:
            return await await_if_needed(work if inspect.isawaitable(work) else work())
        except Exception as error:  # noqa: BLE001
            if collect and not _stops_the_run(error):
                return error
            failures.append(error)
            if len(failures) == 1:
                for task in tasks:
                    task.cancel()

    tasks = [BranchTask(child, outcome_of(work)) for child, work in zip(children, works, strict=True)]
    # This also waits for cancelled calls to stop their processes.
    await asyncio.gather(*tasks, return_exceptions=True)
    if failures:
        raise failures[0]
    return [task.result() for task in tasks]


def _stops_the_run(error: BaseException) -> bool:
    members = getattr(error, "exceptions", ())  # from a TaskGroup
    return isinstance(error, WorkflowError) or any(map(_stops_the_run, members))


def _close(works: Iterable[Any]) -> None:
    """Close the coroutines that never started, or Python would warn about each."""
    for work in works:
        if inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
            work.close()


def _takes_two(stage: Callable[..., Any]) -> bool:
    # The item is not a shape, nor the characters for `str.strip`.
    if stage is agent or isinstance(stage, MethodDescriptorType):
        return False
    try:
        inspect.signature(stage).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _title(item: object, index: int) -> str:
    if not isinstance(item, str | int | os.PathLike):
        return f"#{index + 1}"
    return (
        text
        if len(text := str(item)) <= _LONGEST_TITLE and text.isprintable()
        else quote(text, _LONGEST_TITLE)
    )
