"""The vocabulary that every part shares: problems, results and the two exceptions."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from returnkit.records import FrozenRecord

Level = Literal["error", "warning"]
Outcome = Literal["valid", "invalid", "unreadable", "missing", "unmatched"]


class Excerpt(NamedTuple):
    """One source line, split around the part that is at fault."""

    before: str
    marked: str
    after: str


class Problem(FrozenRecord):
    """One fault, at its place in the file that the user wrote."""

    level: Level = "error"
    code: str
    """A stable name for the kind of fault: a schema keyword, a lint rule, a reason for being unreadable."""
    file: str
    line: int | None = None
    """Counted from 1. None when the fault is the file as a whole."""
    column: int | None = None
    """Counted from 1, in code points."""
    pointer: str | None = None
    """A JSON pointer into the document; "" is its root. None when there is no document to point into."""
    message: str
    """What is wrong. Any further lines say how to fix it."""
    _excerpt: Excerpt | None = None
    _missing: str | None = None
    """The name of the field that is missing from the object at `pointer`, if that is the fault."""
    _found: tuple[tuple[str | int, ...], Any] | None = None
    """The path and the value that a schema rejects, if the value is the fault."""

    def __str__(self) -> str:
        return f"{position(self)}: {self.level}: {self.message}".replace("\n", "\n  ")


class Result(FrozenRecord):
    """The verdict on one report."""

    source: str
    outcome: Outcome
    schema: str | None = None
    digest: str | None = None
    """Identifies the schema together with all that it refers to."""
    document: Any = None
    """What the report holds. None also when it is unreadable or missing, which `outcome` tells apart."""
    problems: tuple[Problem, ...] = ()
    omitted: int = 0
    """How many more problems were found than `problems` lists."""
    _line: int | None = None
    """For a JSON Lines record, its line in `source`."""

    @property
    def ok(self) -> bool:
        return self.outcome == "valid"

    def __bool__(self) -> bool:
        # Without this, `if registry.validate(text):` would pass every report.
        return self.ok


class UnusableError(Exception):
    """The registry or the schema cannot be used, so nothing was checked."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class UnreadableError(Exception):
    """Some input holds no document that could be read."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        super().__init__(problem)


def position(problem: Problem) -> str:
    """`file:line:column`, as far as they are known."""
    return ":".join(str(part) for part in (problem.file, problem.line, problem.column) if part is not None)


def headline(problem: Problem) -> str:
    """What is wrong, without the lines on how to fix it."""
    return problem.message.partition("\n")[0]


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.level == "error" for problem in problems)


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    """Sort by file and place, and drop exact repeats."""
    return sorted(dict.fromkeys(problems), key=lambda p: (p.file, p.line or 0, p.column or 0))
