"""The `Backend` protocol, and base classes for strict and interactive backends and for those with no memory."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import Any, Protocol, runtime_checkable

from returnkit.asking.errors import NoMessageError, backend_error_from
from returnkit.asking.parsed import as_text
from returnkit.asking.threads import call
from returnkit.problems import Problem

Send = Callable[[str], str | bytes | Awaitable[str | bytes]]
"""Sends one message and returns the answer."""

Check = Callable[[str], Awaitable[Sequence[Problem]]]
"""Returns the problems of a complete answer."""

TOKENS = frozenset({"tokens"})
TOKENS_AND_COST = frozenset({"tokens", "cost"})

_ONLY_THE_ANSWER = (
    "A task has already been carried out, and only its answer needs correcting. Do not do the task again. "
    "If a fact that you need is not in the answer and you cannot look it up, say so instead of guessing.\n\n"
)


@runtime_checkable
class Backend(Protocol):
    """A source of answers. Each `schema` is a self-contained JSON Schema 2020-12.

    A backend, or a function that is used as one, may also have the attributes that `meters_of` and
    `identity_of` read.
    """

    def holds(self, schema: dict[str, Any]) -> bool:
        """Return whether the backend can enforce this schema natively, without rejecting any valid answer."""

    def start(self, schema: dict[str, Any] | None) -> Send:
        """Start a conversation, and return a function that sends one turn. `schema` is None unless `holds`
        took it.
        """


class StrictBackend(ABC):
    """A backend that takes a shape as a strict form. That forbids undeclared fields, so `holds` cannot offer it."""

    dialect: str | None

    def holds(self, schema: dict[str, Any]) -> bool:
        return False

    @abstractmethod
    def start_strict(self, form: dict[str, Any]) -> Send:
        """Start a conversation whose answers fit a form in `dialect`. Its first turn may raise
        `SchemaRejectedError`.
        """


class InteractiveBackend(ABC):
    """A backend that takes any schema, and corrects its own answer as it goes, so it gets no correction turn."""

    def holds(self, schema: dict[str, Any]) -> bool:
        return True

    def start(self, schema: dict[str, Any] | None) -> Send:
        async def accept(answer: str) -> Sequence[Problem]:
            return ()

        return self.start_interactive(schema, accept)

    @abstractmethod
    def start_interactive(self, schema: dict[str, Any] | None, check: Check) -> Send:
        """Start a conversation. `check` also finds problems beyond the schema, such as a model's validators."""


class StatelessBackend:
    """Makes a backend of a function that has no memory.

    A correction quotes the earlier answers, but never the task, which an agent would carry out a second time.
    """

    def __init__(self, send: Send) -> None:
        self._send = send
        self.meters = meters_of(send)
        self.identity = identity_of(send)

    def holds(self, schema: dict[str, Any]) -> bool:
        return False

    def start(self, schema: dict[str, Any] | None) -> Send:
        earlier = ""

        async def send(message: str) -> str | bytes:
            nonlocal earlier
            answer = await answer_from(self._send, earlier + message)
            quoted = "".join(f"> {line}\n" for line in as_text(answer).splitlines())
            earlier = (earlier or _ONLY_THE_ANSWER) + f"You answered:\n\n{quoted or '(nothing)'}\n"
            return answer

        return send


async def answer_from(send: Send, message: str) -> str | bytes:
    answer = await call(send, message)
    if not isinstance(answer, str | bytes):
        error = TypeError(f"an answer must be str or bytes, not {type(answer).__name__}")
        if answer is None:
            raise NoMessageError(*backend_error_from(error).args) from error
        raise error
    return answer


def as_backend(backend: Backend | Send) -> Backend:
    """Convert the `backend` argument of `ask`."""
    if isinstance(backend, type):
        raise TypeError(f"backend must be an instance, such as {backend.__name__}(), not the class")
    if isinstance(backend, Backend):
        return backend
    if callable(backend):
        return StatelessBackend(backend)
    raise TypeError(
        f"backend must be a function or a Backend, such as Command(...), not {type(backend).__name__}"
    )


def meters_of(backend: Backend | Send) -> frozenset[str]:
    """Return which of "tokens" and "cost" a backend says, in `meters`, that it reports for every turn."""
    meters = getattr(backend, "meters", ())
    return TOKENS_AND_COST.intersection([meters] if isinstance(meters, str) else meters)


def identity_of(backend: Backend | Send) -> str:
    """Return text that names who answers, and is the same in every process: its `identity`, or else its name."""
    if isinstance(identity := getattr(backend, "identity", None), str):
        return identity
    if isinstance(backend, partial):
        arguments = [*enumerate(backend.args), *sorted(backend.keywords.items())]
        settings = [pair for pair in arguments if isinstance(pair[1], str | int | float)]
        # As a digest, since one of them may be a key.
        return f"{identity_of(backend.func)} {sha256(ascii(settings).encode()).hexdigest()[:12]}"
    return str(getattr(backend, "__qualname__", type(backend).__qualname__))
