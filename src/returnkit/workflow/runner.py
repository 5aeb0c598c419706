"""One run of a workflow: what its calls share, and how it starts and ends."""

from __future__ import annotations

import asyncio
import os
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TextIO, TypedDict, TypeVar

from returnkit.api import Registry, StrPath
from returnkit.asking import processes, threads
from returnkit.asking.api import BackendLike
from returnkit.asking.backends.base import as_backend
from returnkit.asking.exchange import check_options
from returnkit.asking.shapes import Shape, shape_from
from returnkit.workflow.branches import Branch, current
from returnkit.workflow.cycles import cycle_error, is_async_user_frame
from returnkit.workflow.display import Display
from returnkit.workflow.errors import BudgetError, WorkflowError
from returnkit.workflow.fingerprints import digest
from returnkit.workflow.journal import Journal
from returnkit.workflow.limits import Amounts, Limits, require_number
from returnkit.workflow.tasks import running_in

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")

DEFAULT_CONCURRENCY = 6
_MOST_SHAPES = 256
_LEAST_FRAMES_IN_A_CYCLE = 50


@dataclass(frozen=True, slots=True)
class RunResult(Generic[T]):
    value: T
    """What the workflow returned."""
    ok: bool
    """False if a budget refused a call, and the workflow caught that error."""
    spent: Amounts
    """The calls that were made, and their tokens and cost. A figure is None if a call did not report it."""
    reused: int
    corrected: int
    failed: int


class RunOptions(TypedDict, total=False):
    backend: BackendLike | None
    registry: Registry | None
    journal: StrPath | None
    concurrency: int
    max_calls: int | None
    max_tokens: int | None
    max_cost: float | None
    retries: int
    timeout: float | None
    progress: TextIO | None


def run(
    main: Callable[..., Awaitable[T]],
    arguments: Mapping[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> RunResult[T]:
    """Run `main(**arguments)` as a workflow. What it raises is raised here.

    The options are the flags of `returnkit run`. Nothing is printed, unless `progress` is a stream such as
    `sys.stderr`.
    """
    threads.require_no_loop("run")
    result: RunResult[T] = threads.run(run_async(main, arguments, **options))
    return result


async def run_async(
    main: Callable[..., Awaitable[T]],
    arguments: Mapping[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> RunResult[T]:
    """`run`, for asyncio. Cancelling it stops the agents' processes."""
    if not callable(main):
        getattr(main, "close", list)()
        raise TypeError(
            f"main must be an async function, not {type(main).__name__}; pass its arguments as a dict"
        )
    if (outer := current.get(None)) and not outer.run.is_over:
        raise WorkflowError(
            "a run inside a run would escape its budget; await the other workflow as a function"
        )
    state = Run(**options)
    try:
        return await state.execute(partial(main, **arguments or {}))
    finally:
        if state.has_started and (stream := options.get("progress")):
            stream.write(f"{state.display.summary()}.\n")


class Run:
    """Raises `TypeError` or `ValueError` for a wrong option, and `BudgetError` for a budget that cannot be kept."""

    def __init__(
        self,
        *,
        backend: BackendLike | None = None,
        registry: Registry | None = None,
        journal: StrPath | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
        retries: int = 0,
        timeout: float | None = None,
        progress: TextIO | None = None,
    ) -> None:
        require_number("retries", retries, 0)
        check_options(timeout, None)
        self.backend = None if backend is None else as_backend(backend)
        self.retries, self.timeout = retries, timeout
        self.limits = Limits(concurrency, Amounts(max_calls, max_tokens, max_cost))
        if self.backend is not None and (refusal := self.limits.unmetered(self.backend)):
            raise BudgetError(refusal)
        self.journal = Journal(journal)
        self.display = _display_for(progress, self.limits)
        self.threads = asyncio.Semaphore(concurrency)
        self.terminal = asyncio.Lock()
        self.has_started = self.is_over = False
        self.busy: dict[object, asyncio.Task[Any] | None] = {}
        """The task of each call and step that is under way."""
        self._registry = registry
        self._shapes: dict[tuple[Any, ...], Shape] = {}

    def shape_from(self, wanted: Any, registry: Registry | None) -> Shape:
        """Convert a shape once for all calls, which also keeps an edit to a schema from splitting a run."""
        is_data = isinstance(wanted, Mapping | list | tuple | os.PathLike)
        # Unions and literals are equal in any order, and two classes may have the same name.
        key = registry, repr(wanted), None if is_data else _hashable(wanted)
        if key not in self._shapes:
            if len(self._shapes) == _MOST_SHAPES:
                del self._shapes[next(iter(self._shapes))]
            self._shapes[key] = shape_from(wanted, registry or self._registry, warn=False)
        return self._shapes[key]

    async def execute(self, main: Callable[[], Awaitable[T]]) -> RunResult[T]:
        with ExitStack() as stack:
            stack.callback(self.display.close)
            stack.callback(self.journal.close)
            self.journal.open(partial(self.display.say, "warning"))
            if self.journal.name is not None:
                stack.enter_context(processes.owned_by(digest(os.path.realpath(self.journal.name))))
            self.display.open()
            self.has_started = True
            try:
                with running_in(Branch(self)):
                    value = await threads.await_if_needed(main())
            except RecursionError as error:
                raise _as_cycle(error) from None
            finally:
                await self._stop_calls()
        self.journal.require_writable()  # the workflow may have caught that error
        display, is_whole = self.display, self.limits.refusal is None
        spent = self.limits.budget().spent
        return RunResult(
            value, is_whole, spent, display.total("reused"), display.corrected, display.total("failed")
        )

    async def _stop_calls(self) -> None:
        """Cancel the calls and steps in tasks that the workflow left behind."""
        self.is_over = True
        tasks = set(filter(None, self.busy.values()))
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _hashable(wanted: object) -> object:
    try:
        hash(wanted)
    except TypeError:
        return object()
    return wanted


def _as_cycle(error: RecursionError) -> Exception:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if is_async_user_frame(frame)]
    if len(frames) < _LEAST_FRAMES_IN_A_CYCLE:
        return error
    return cycle_error(frames[: len(frames) // 2], "without end").with_traceback(error.__traceback__)


def _display_for(stream: TextIO | None, limits: Limits) -> Display:
    if stream is None or not stream.isatty() or os.environ.get("TERM") == "dumb":
        return Display(stream, limits)
    from returnkit.workflow.live import LiveDisplay

    return LiveDisplay(stream, limits)
