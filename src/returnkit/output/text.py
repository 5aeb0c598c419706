"""Problems as text: in full for a person, and as a short list for a model.

Text for a person passes through `printable`, so none of it can control a terminal.
"""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from returnkit.problems import Excerpt, Problem, Result, position
from returnkit.text import count, cut, printable

_STYLES = {"error": "1;31", "warning": "1;33", "good": "1;32", "strong": "1", "faint": "2"}
_MOST_PROBLEMS = 12
_ROOM_FOR_PROBLEMS = 5000  # shared among those shown, so that a long list of allowed values is not cut


class TextRenderer(NamedTuple):
    """Renders problems, results and tables for a terminal."""

    colour: bool = False

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and text else text

    def problem(self, problem: Problem, *, with_code: bool = False) -> str:
        place = printable(position(problem))
        headline, *hints = map(printable, problem.message.split("\n"))
        code = self.paint(f" [{problem.code}]", "faint") if with_code else ""
        lines = [
            f"{self.paint(place + ':', 'strong')} {self.paint(problem.level + ':', problem.level)} {headline}{code}"
        ]
        lines += (f"  {hint}" for hint in hints)
        if problem._excerpt and "".join(problem._excerpt).strip():
            lines += self._excerpt(problem._excerpt, problem)
        return "\n".join(lines)

    def result(self, result: Result) -> str:
        source = self.paint(printable(place_of(result)) + ":", "strong")
        lines = list(map(self.problem, result.problems))
        if result.omitted:
            lines.append(
                f"{source} and {count(result.omitted, 'more problem')}, past the limit of --max-problems"
            )
        if result.ok:
            lines.append(f"{source} {self.paint('valid', 'good')} ({printable(result.schema or '')})")
        return "\n".join(lines)

    def tally(self, problems: Sequence[Problem]) -> str:
        errors = sum(problem.level == "error" for problem in problems)
        counts = {"error": errors, "warning": len(problems) - errors}
        parts = [self.paint(count(number, level), level) for level, number in counts.items() if number]
        return ", ".join(parts) or "no problems"

    def table(self, rows: Sequence[Sequence[str]]) -> str:
        """Left-aligned columns, with the first row as the heading."""
        cells = [[printable(cell) for cell in row] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
        heading, *lines = ("  ".join(map(_padded, row, widths)).rstrip() for row in cells)
        return "\n".join([self.paint(heading, "strong"), *lines])

    def _excerpt(self, excerpt: Excerpt, problem: Problem) -> list[str]:
        before, marked, after = (printable(part.replace("\t", "    ")) for part in excerpt)
        number = f"{problem.line:>5}"
        marker = " " * _width(before) + self.paint("^" * max(_width(marked), 1), problem.level)
        return [
            f"{self.paint(number + ' |', 'faint')} {before}{marked}{after}".rstrip(),
            f"{self.paint(' ' * len(number) + ' |', 'faint')} {marker}",
        ]


def place_of(result: Result) -> str:
    """A result's file, with the line if it is for a JSON Lines record."""
    return result.source if result._line is None else f"{result.source}:{result._line}"


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))


def _width(text: str) -> int:
    """How many terminal columns `text` takes."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def problem_list(problems: Sequence[Problem], omitted: int = 0, *, with_lines: bool = True) -> list[str]:
    """The first few problems as list items for a model, errors first. `omitted` counts those already left out."""
    shown = sorted(problems, key=lambda problem: problem.level != "error")[:_MOST_PROBLEMS]
    items = [_item(problem, with_lines, _ROOM_FOR_PROBLEMS // len(shown)) for problem in shown]
    if unshown := len(problems) - len(shown) + omitted:
        items.append(f"- and {count(unshown, 'more problem')}")
    return items


def _item(problem: Problem, with_lines: bool, room: int) -> str:
    message = cut(problem.message, room)
    place = f"line {problem.line}: " if with_lines and problem.line is not None else ""
    level = "warning: " if problem.level == "warning" else ""
    return f"- {place}{level}{message}".replace("\n", "\n  ")
