"""Runs the conversation with a backend: one question, and at most one correction."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, TypeVar

from returnkit.asking.backends.base import Backend, InteractiveBackend, Send, answer_from, as_text
from returnkit.asking.errors import Attempt, BackendError, EndOfInputError, ShapeError
from returnkit.asking.shapes import Shape
from returnkit.asking.threads import await_if_needed
from returnkit.output.text import problem_list
from returnkit.problems import Problem
from returnkit.text import printable

T = TypeVar("T")

_INPUT_ENDED = "the input ended before the answer was whole"
_ANSWER_NAMES = ("first answer", "corrected answer")


async def exchange(backend: Backend, prompt: str, shape: Shape, timeout: float | None) -> Any:
    """Return the value of the first answer that has the shape. Raises `ShapeError`, `BackendError` or
    `TimeoutError`.
    """
    deadline = _Deadline(timeout)
    send, is_native = await deadline.wait_for(_start(backend, shape, shape.schema))
    message, attempts = prompt, []
    for name in _ANSWER_NAMES:
        if not is_native and shape.instructions:
            message += "\n\n" + shape.instructions
        try:
            answer = await deadline.wait_for(_turn(send, message))
        except EndOfInputError:
            attempts.append(Attempt("", (Problem(code="no-answer", file=name, message=_INPUT_ENDED),)))
            break
        value, problems = shape.read(answer, name)
        if not problems:
            return value
        attempts.append(Attempt(as_text(answer), problems))
        if isinstance(backend, InteractiveBackend):  # it has already retried for as long as that could help
            break
        message = _correction(problems, is_native)
    raise ShapeError(attempts)


async def _start(backend: Backend, shape: Shape, schema: dict[str, Any] | None) -> tuple[Send, bool]:
    """Return the function that sends a turn, and whether the backend takes the schema natively."""
    if isinstance(backend, InteractiveBackend):
        return backend.start_interactive(
            schema, lambda answer: shape.read(answer, _ANSWER_NAMES[0]).problems
        ), True
    with _as_backend_error():
        # A backend may trim its copy to what its API takes.
        is_native = schema is not None and await await_if_needed(backend.holds(deepcopy(schema)))
        return await await_if_needed(backend.start(deepcopy(schema) if is_native else None)), is_native


async def _turn(send: Send, message: str) -> str | bytes:
    with _as_backend_error():
        return await answer_from(send, message)


@contextmanager
def _as_backend_error() -> Iterator[None]:
    try:
        yield
    except (BackendError, EndOfInputError):
        raise
    except Exception as error:
        raise BackendError(f"the backend failed: {type(error).__name__}: {printable(str(error))}") from error


def _correction(problems: tuple[Problem, ...], is_native: bool) -> str:
    # With a native schema, the model never saw its answer as lines, so line numbers would not help.
    findings = problem_list(problems, with_lines=not is_native)
    closing = "Give the whole answer again, corrected. Say only what is true. This is the last try."
    return "\n".join(["That answer cannot be used:", *findings, closing])


class _Deadline:
    """One time limit for all turns."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._start = time.monotonic()

    async def wait_for(self, turn: Coroutine[Any, Any, T]) -> T:
        """Like `asyncio.wait_for`, but a late answer from a turn that ignores cancellation is still a timeout."""
        task = asyncio.ensure_future(turn)
        try:
            await asyncio.wait([task], timeout=self._seconds_left())
            if task.done() and self._seconds_left() != 0:
                return task.result()
            raise TimeoutError(f"no answer came within {self._timeout:g} s")
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _seconds_left(self) -> float | None:
        return None if self._timeout is None else max(self._start + self._timeout - time.monotonic(), 0)
