"""Which problems a batch of reports has most often."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result, headline
from returnkit.schema.keywords import UNIONS
from returnkit.text import count, printable

_MOST_SHOWN = 5
_MOST_KINDS = 10_000  # reports may invent any number of field names
_INDEX = lazy_re.compile(r"(?<=/)[0-9]+(?=/|$)")


class Sighting(NamedTuple):
    """One kind of problem in one report."""

    kind: str
    summary: str
    place: str


def sightings(result: Result) -> Iterable[Sighting]:
    """The first problem of each kind."""
    found: dict[str, Sighting] = {}
    for problem in result.problems:
        summary = headline(problem)
        kind = _kind(problem)
        if problem.level == "warning":
            summary = f"warning: {summary}"
        if problem.code in UNIONS and summary != problem.message:  # the forms follow on further lines
            summary += " …"
        place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
        found.setdefault(kind, Sighting(kind, summary, place))
    return found.values()


def _kind(problem: Problem) -> str:
    """Alike for the same rule at the same field, whatever the value and whichever item of a list."""
    if problem.pointer is None:
        return f"{problem.code} {headline(problem)}"
    return f"{problem.code} {_INDEX.sub('*', problem.pointer)} {problem._missing or ''}"


class Commonest:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._examples: dict[str, Sighting] = {}

    def add(self, found: Iterable[Sighting]) -> None:
        for sighting in found:
            if sighting.kind in self._examples or len(self._examples) < _MOST_KINDS:
                self._examples.setdefault(sighting.kind, sighting)
                self._counts[sighting.kind] += 1

    def lines(self, text: TextRenderer) -> list[str]:
        """Nothing, unless some problem is in more than one report."""
        repeated = [(kind, n) for kind, n in self._counts.most_common(_MOST_SHOWN) if n > 1]
        if not repeated:
            return []
        width = len(count(repeated[0][1], "report"))
        lines = ["", text.paint("The commonest problems, each with its first example:", "strong")]
        for kind, reports in repeated:
            _, summary, place = self._examples[kind]
            where = text.paint(f"({printable(place)})", "faint")
            lines.append(f"  {count(reports, 'report'):>{width}}  {printable(summary)} {where}")
        return [*lines, ""]
