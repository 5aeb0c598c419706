"""What one turn of a conversation gave and cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from returnkit.problems import Problem


@dataclass(frozen=True, slots=True)
class Usage:
    """What a turn used. Each figure is None if the backend did not report it."""

    input_tokens: int | None = None
    """Cached tokens included."""
    output_tokens: int | None = None
    """Reasoning included."""
    cost: float | None = None
    """In US dollars for the built-in backends."""


@dataclass(frozen=True, slots=True)
class Turn:
    """One reply of a backend. Its answer was accepted if it has no `problems`."""

    text: str
    """The answer as it was written. With `file=`, the content of that file."""
    problems: tuple[Problem, ...]
    usage: Usage
    number: int
    """1 for the first answer, 2 for the first correction, and so on."""
    dialect: str | None = None
    """The strict form that `text` was written to, if any."""


OnTurn = Callable[[Turn], object]

_reports: ContextVar[list[Usage]] = ContextVar("usage reports")


def report_usage(
    *, input_tokens: int | None = None, output_tokens: int | None = None, cost: float | None = None
) -> None:
    """Add to the usage of the turn that a backend is answering. Outside a turn, this does nothing."""
    _check_amount("input_tokens", input_tokens, int)
    _check_amount("output_tokens", output_tokens, int)
    _check_amount("cost", cost, int, float)
    _reports.get([]).append(Usage(input_tokens, output_tokens, cost))


def _check_amount(name: str, amount: Any, *types: type) -> None:
    if amount is None:
        return
    if isinstance(amount, bool) or not isinstance(amount, types):
        raise TypeError(f"{name} must be {types[-1].__name__} or None, not {type(amount).__name__}")
    if not 0 <= amount < math.inf:  # type: ignore[operator]
        raise ValueError(f"{name} must be 0 or more, and finite, not {amount}")


@contextmanager
def collecting_usage() -> Iterator[list[Usage]]:
    """Collect what `report_usage` is given in this block, and in the tasks and threads that it starts."""
    reports: list[Usage] = []
    token = _reports.set(reports)
    try:
        yield reports
    finally:
        _reports.reset(token)


def total(reports: Sequence[Usage]) -> Usage:
    """Add up the reports of one turn. A figure that none of them has stays unknown."""

    def added(name: str) -> Any:
        known = [amount for report in reports if (amount := getattr(report, name)) is not None]
        return sum(known) if known else None

    return Usage(added("input_tokens"), added("output_tokens"), added("cost"))
