"""The exceptions that `ask` raises."""

from collections.abc import Iterable
from dataclasses import dataclass

from returnkit.problems import Problem


@dataclass(frozen=True, slots=True)
class Attempt:
    """An answer that did not have the shape."""

    text: str
    problems: tuple[Problem, ...]


class ShapeError(Exception):
    """No answer had the shape. `attempts` holds each one, with its problems."""

    def __init__(self, attempts: Iterable[Attempt]) -> None:
        self.attempts = tuple(attempts)
        super().__init__(self.attempts)

    def __str__(self) -> str:
        problems = (str(problem) for attempt in self.attempts for problem in attempt.problems)
        return "\n".join(["no answer had the shape that was asked for", *problems])


class BackendError(Exception):
    """The backend gave no answer: it could not start, reported a failure, or raised an exception."""


class EndOfInputError(Exception):
    """A person's input ended, so no answer will ever come."""
