"""How a publish ends when the site does not allow it."""

from collections.abc import Iterable

from returnkit.phrases import printable
from returnkit.problems import Problem
from returnkit.reading.files import display_name


class RefusedError(Exception):
    """Publishing would break a promise of the site or lose something in its folder, so nothing was written."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)


def problem_at(path: str, code: str, message: str) -> Problem:
    return Problem(code=code, file=printable(display_name(path)), message=message)
