"""Which problems a batch of reports has most often."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result
from returnkit.text import count, printable

_MOST_SHOWN = 5
_MOST_KINDS = 10_000  # reports may invent any number of field names
_OF_MISSING_FIELDS = ("required", "dependentRequired", "dependencies", "unmatched")
_INDEX = lazy_re.compile(r"(?<=[/[])[0-9]+(?=[]/]|$)")
_PARTICULARS = lazy_re.compile(r'"(?:[^"\\]|\\.)*"|[0-9]+')


class Sighting(NamedTuple):
    """One kind of problem in one report."""

    kind: str
    headline: str
    place: str


def sightings(result: Result) -> Iterable[Sighting]:
    """The first problem of each kind."""
    found: dict[str, Sighting] = {}
    for problem in result.problems:
        headline = problem.message.partition("\n")[0]
        kind = _kind(problem, headline)
        if problem.level == "warning":
            headline = f"warning: {headline}"
        if headline.endswith(":"):  # a list follows in the message
            headline += " …"
        place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
        found.setdefault(kind, Sighting(kind, headline, place))
    return found.values()


def _kind(problem: Problem, headline: str) -> str:
    """Alike for the same rule at the same field, whatever the value and whichever item of a list."""
    if problem.pointer is None:
        return f"{problem.code} {_PARTICULARS.sub('', headline)}"
    # For a missing field, the pointer names only the object around it.
    name, is_missing, _ = headline.partition(" is missing")
    is_of_a_field = is_missing and problem.code in _OF_MISSING_FIELDS
    return f"{problem.code} {_INDEX.sub('*', name if is_of_a_field else problem.pointer)}"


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
            _, headline, place = self._examples[kind]
            where = text.paint(f"({printable(place)})", "faint")
            lines.append(f"  {count(reports, 'report'):>{width}}  {printable(headline)} {where}")
        return [*lines, ""]
