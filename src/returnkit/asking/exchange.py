"""Runs the conversation with a backend: one question, and then the corrections."""

import asyncio
import time
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any, TypeVar

from returnkit.asking.backends.base import Backend, InteractiveBackend, Send, StrictBackend, answer_from
from returnkit.asking.errors import (
    BackendError,
    CutOffError,
    EndOfInputError,
    NoMessageError,
    SchemaRejectedError,
    ShapeError,
    backend_error_from,
)
from returnkit.asking.parsed import Answer, Parsed, as_text
from returnkit.asking.request import Request
from returnkit.asking.strict import StrictShape
from returnkit.asking.threads import await_if_needed
from returnkit.asking.turns import OnTurn, Turn, Usage, collecting_usage, total
from returnkit.output.text import problem_list
from returnkit.problems import Problem, UnreadableError, UnusableError

T = TypeVar("T")

_INPUT_ENDED = "the input ended before the answer was complete"


async def exchange(
    backend: Backend, request: Request, timeout: float | None = None, on_turn: OnTurn | None = None
) -> Any:
    """Return the value of the first answer that passes. Raises `ShapeError`, `BackendError` or `TimeoutError`."""
    check_options(timeout, on_turn)
    check_backend(backend, request)
    return await _Exchange(backend, request, _Deadline(timeout), on_turn).run()


def check_options(timeout: float | None, on_turn: OnTurn | None) -> None:
    if timeout is not None and not timeout > 0:
        raise ValueError("timeout must be more than 0 seconds, or None")
    if on_turn is not None and not callable(on_turn):
        raise TypeError(f"on_turn must be a function, not {type(on_turn).__name__}")


def check_backend(backend: Backend, request: Request) -> None:
    """Raise `ValueError` if the backend could never give what is asked for."""
    if request.file and not getattr(backend, "writes_files", True):
        raise ValueError(f"a file was assigned, but {type(backend).__name__} cannot write files")


class _Exchange:
    def __init__(
        self, backend: Backend, request: Request, deadline: "_Deadline", on_turn: OnTurn | None
    ) -> None:
        self._backend = backend
        self._request = request
        self._deadline = deadline
        self._on_turn = on_turn
        self._is_native = False
        """Whether the backend has the schema, so that the messages need not state it."""
        self._strict: StrictShape | None = None

    async def run(self) -> Any:
        try:
            return await self._converse(self._strict_shape())
        except SchemaRejectedError as error:
            message = (
                f"the API rejected the request with the schema, so the shape goes in the prompt: {error}"
            )
        problem = Problem(level="warning", code="schema-rejected", file=self._name(1), message=message)
        await self._announce(Turn("", (problem,), Usage(input_tokens=0, output_tokens=0), 1))
        return await self._converse(None)

    def _strict_shape(self) -> StrictShape | None:
        """Return the shape's strict form, if the backend takes one and the shape has one."""
        backend, shape = self._backend, self._request.shape
        if isinstance(backend, StrictBackend) and backend.dialect and not self._request.file:
            with suppress(UnusableError):
                return None if shape.schema is None else StrictShape(shape, backend.dialect)
        return None

    async def _converse(self, strict: StrictShape | None) -> Any:
        self._strict = strict
        # An interactive backend has already retried for as long as that could help.
        last = 1 if isinstance(self._backend, InteractiveBackend) else 1 + self._request.corrections
        send = await self._deadline.wait_for(self._start())
        message, attempts = self._request.prompt, []
        for number in range(1, last + 1):
            turn, value = await self._turn(send, message, number)
            if not turn.problems:
                return value
            attempts.append(turn)
            message = self._correction(turn.problems, is_last=number + 1 == last)
        raise ShapeError(attempts)

    async def _start(self) -> Send:
        """Start the conversation, and return the function that sends a turn."""
        backend, request = self._backend, self._request
        schema = None if request.file else request.shape.schema  # a native schema binds only the reply
        self._is_native = True
        if isinstance(backend, InteractiveBackend):
            return backend.start_interactive(schema, self._problems_of)
        with _as_backend_error():
            if self._strict and isinstance(backend, StrictBackend):
                return backend.start_strict(self._strict.schema)
            # A backend may trim its copy to what its API takes.
            self._is_native = schema is not None and await await_if_needed(backend.holds(deepcopy(schema)))
            send: Send = await await_if_needed(backend.start(deepcopy(schema) if self._is_native else None))
        return send

    def _instructions(self, number: int) -> str:
        if self._strict:
            # A local engine only masks tokens, and never shows the model the schema. Others may have ignored it.
            return (
                self._strict.instructions if number == (1 if self._strict.dialect == "grammar" else 2) else ""
            )
        return "" if self._is_native else self._request.instructions

    @property
    def _dialect(self) -> str | None:
        return self._strict.dialect if self._strict else None

    async def _problems_of(self, answer: str) -> Sequence[Problem]:
        return (await self._request.read(answer, self._name(1))).problems

    async def _turn(self, send: Send, message: str, number: int) -> tuple[Turn, Any]:
        """Send one message. Return the turn, which `on_turn` has seen by then, and the answer's value."""
        name = self._name(number)
        if instructions := self._instructions(number):
            message += "\n\n" + instructions
        with collecting_usage() as reports:
            try:
                answer, parsed = await self._deadline.wait_for(self._answer(send, message, name))
            except Exception as error:
                if reports:  # it has been paid for, so whoever keeps a budget must hear of it
                    problem = Problem(code=_code_of(error), file=name, message=str(error))
                    await self._announce(Turn("", (problem,), total(reports), number))
                raise
        turn = Turn(as_text(answer), parsed.problems, total(reports), number, self._dialect)
        await self._announce(turn)
        return turn, parsed.value

    async def _answer(self, send: Send, message: str, name: str) -> tuple[Answer, Parsed]:
        try:
            answer = await self._sent(send, message)
        except UnreadableError as error:
            return "", Parsed(problems=(error.problem,))
        except EndOfInputError:
            return "", _failed("no-answer", name, _INPUT_ENDED)
        except CutOffError as error:  # never read, since the start of an answer can pass for a whole one
            return error.text, _failed("cut-off", name, f"{error}\ngive a shorter answer")
        return answer, await self._request.read(answer, name, self._dialect)

    async def _sent(self, send: Send, message: str) -> Answer:
        """Send a message, and return the reply, or what the agent wrote to its file."""
        file = self._request.file
        if file is None:
            with _as_backend_error():
                return await answer_from(send, message)
        await file.begin_turn()
        with suppress(NoMessageError), _as_backend_error():
            await answer_from(send, message)
        return file.read()

    async def _announce(self, turn: Turn) -> None:
        if self._on_turn is not None:
            await await_if_needed(self._on_turn(turn))

    def _name(self, number: int) -> str:
        """Return the file name that the problems of an answer show."""
        if self._request.file:
            return self._request.file.name
        return {1: "first answer", 2: "corrected answer"}.get(number, f"corrected answer {number - 1}")

    def _correction(self, problems: Sequence[Problem], *, is_last: bool) -> str:
        what = "The answer file" if self._request.file else "That answer"
        # With a native schema, the model never saw its answer as lines, so line numbers would not help.
        findings = problem_list(problems, with_lines=not self._is_native)
        closing = "Give the whole answer again, corrected. Say only what is true."
        return "\n".join([f"{what} cannot be used:", *findings, closing + " This is the last try." * is_last])


def _code_of(error: Exception) -> str:
    if isinstance(error, BackendError):
        return "refusal" if error.refused else "backend"
    return "backend" if isinstance(error, TimeoutError) else "check"  # the caller's own code raised it


def _failed(code: str, name: str, message: str) -> Parsed:
    return Parsed(problems=(Problem(code=code, file=name, message=message),))


@contextmanager
def _as_backend_error() -> Iterator[None]:
    try:
        yield
    except (BackendError, CutOffError, EndOfInputError, SchemaRejectedError):
        raise
    except Exception as error:
        raise backend_error_from(error) from error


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
