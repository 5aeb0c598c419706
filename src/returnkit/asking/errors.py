"""The exceptions that `ask` raises, and those by which a backend tells it how a turn ended."""

from collections.abc import Iterable

from returnkit.asking.turns import Turn
from returnkit.text import printable


class ShapeError(Exception):
    """No answer had the shape. `attempts` holds each one as a `Turn`, with its problems."""

    def __init__(self, attempts: Iterable[Turn]) -> None:
        self.attempts = tuple(attempts)
        super().__init__(self.attempts)

    def __str__(self) -> str:
        problems = (str(problem) for attempt in self.attempts for problem in attempt.problems)
        return "\n".join(["no answer had the shape that was asked for", *problems])


class BackendError(Exception):
    """The backend gave no answer: it could not start, reported a failure, or raised an exception.

    `transient` says that the same call may succeed later, as after a rate limit. `refused` says that the model
    declined to answer. If a program ran, `exit_code` is its exit code, or minus the signal that ended it, and
    `stderr` is the last part of its standard error.
    """

    def __init__(
        self,
        *args: object,
        transient: bool = False,
        refused: bool = False,
        exit_code: int | None = None,
        stderr: str | None = None,
    ) -> None:
        super().__init__(*args)
        self.transient = transient
        self.refused = refused
        self.exit_code = exit_code
        self.stderr = stderr


class NoMessageError(BackendError):
    """The agent ended its turn without a final message, which is a failure unless its answer is a file."""


class SchemaRejectedError(Exception):
    """The API rejected the first request with a strict form, so no model has answered."""


class EndOfInputError(Exception):
    """A person's input ended, so no answer will ever come."""


class CutOffError(Exception):
    """The model reached its limit on output. `text` is what it had written by then."""

    def __init__(self, text: str) -> None:
        super().__init__("the answer was cut off at the model's limit on output")
        self.text = text


def backend_error_from(error: Exception) -> BackendError:
    """Describe an exception that a backend raised. Providers' SDKs give theirs a `status_code`."""
    is_network_fault = isinstance(error, ConnectionError | TimeoutError)
    return BackendError(
        f"the backend failed: {type(error).__name__}: {printable(str(error))}",
        transient=is_network_fault or is_transient_status(getattr(error, "status_code", None)),
    )


def is_transient_status(status: object) -> bool:
    """Return whether an HTTP status is one that providers' SDKs retry."""
    return isinstance(status, int) and (status in (408, 409, 429) or status >= 500)
