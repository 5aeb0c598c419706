"""An answer, before and after it is read."""

from typing import Any, NamedTuple

from returnkit.problems import Problem

Answer = str | bytes


class Parsed(NamedTuple):
    """The value of an answer, or the problems that keep it from having one."""

    value: Any = None
    problems: tuple[Problem, ...] = ()


def as_text(answer: Answer) -> str:
    return answer if isinstance(answer, str) else answer.decode(errors="backslashreplace")
