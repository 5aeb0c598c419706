"""One question, at most one correction, and then a value or a failure."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, TypeVar

from returnkit.asking.backends.base import Backend, Send, answer_from, as_text, settled
from returnkit.asking.backends.person import Person
from returnkit.asking.errors import Attempt, BackendError, EndOfInputError, ShapeError
from returnkit.asking.shapes import Shape
from returnkit.output.text import problem_list
from returnkit.problems import Problem
from returnkit.text import printable

T = TypeVar("T")

_INPUT_ENDED = "the input ended before the answer was whole"
_ANSWER_NAMES = ("first answer", "corrected answer")


async def exchange(backend: Backend, prompt: str, shape: Shape, timeout: float | None) -> Any:
    clock = _Clock(timeout)
    send, is_native = await clock.wait_for(_start(backend, shape, shape.schema))
    message, attempts = prompt, []
    for name in _ANSWER_NAMES:
        if not is_native and shape.instructions:
            message += "\n\n" + shape.instructions
        try:
            answer = await clock.wait_for(_turn(send, message))
        except EndOfInputError:
            attempts.append(Attempt("", (Problem(code="no-answer", file=name, message=_INPUT_ENDED),)))
            break
        value, problems = shape.read(answer, name)
        if not problems:
            return value
        attempts.append(Attempt(as_text(answer), problems))
        if isinstance(backend, Person):  # who has been asked again for as long as that could help
            break
        message = _correction(problems, is_native)
    raise ShapeError(attempts)


async def _start(backend: Backend, shape: Shape, schema: dict[str, Any] | None) -> tuple[Send, bool]:
    if isinstance(backend, Person):
        return backend._start(schema, lambda answer: shape.read(answer, _ANSWER_NAMES[0]).problems), True
    with _as_backend_error():
        # A backend may trim its copy to what its API takes.
        is_native = schema is not None and await settled(backend.holds(deepcopy(schema)))
        return await settled(backend.start(deepcopy(schema) if is_native else None)), is_native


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
    # On the native road, the text that was read is not one whose lines the writer saw.
    findings = problem_list(problems, with_lines=not is_native)
    closing = "Give the whole answer again, corrected. Say only what is true. This is the last try."
    return "\n".join(["That answer cannot be used:", *findings, closing])


class _Clock:
    """One time limit for all turns."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._start = time.monotonic()

    async def wait_for(self, turn: Coroutine[Any, Any, T]) -> T:
        """Unlike `asyncio.wait_for`, this takes no answer from a turn that ignores its cancellation."""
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
