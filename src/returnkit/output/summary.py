"""Which problems a batch of reports has most often, and with which values."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from returnkit import lazy_re
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result, headline
from returnkit.schema.keywords import UNIONS
from returnkit.text import count, field_name, printable, quote, series

_MOST_SHOWN = 5
_MOST_VALUES_SHOWN = 3
# Reports may invent any number of field names and values, of any length.
_MOST_KINDS = 1000
_MOST_VALUES = 20
_LONGEST_KIND = 500
_INDEX = lazy_re.compile(r"(?<=/)[0-9]+(?=/|$)")

Detail = TypeVar("Detail")


class Sighting(NamedTuple):
    """One kind of problem in one report."""

    kind: str
    summary: str
    place: str
    field: str
    value: str
    """The rejected value, quoted. This and `field` are empty if the problem is not about a value."""


def sightings(result: Result) -> Iterable[Sighting]:
    """The first problem of each kind."""
    found: dict[str, Sighting] = {}
    for problem in result.problems:
        if (kind := _kind(problem)[:_LONGEST_KIND]) not in found:
            found[kind] = _sighting(kind, problem)
    return found.values()


def _sighting(kind: str, problem: Problem) -> Sighting:
    summary = headline(problem)
    if problem.level == "warning":
        summary = f"warning: {summary}"
    if problem.code in UNIONS and summary != problem.message:  # the forms follow on further lines
        summary += " …"
    place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
    if problem._found is None:
        return Sighting(kind, summary, place, "", "")
    steps, value = problem._found
    return Sighting(kind, summary, place, field_name(steps), quote(value))


def _kind(problem: Problem) -> str:
    """Alike for the same rule at the same field, whatever the value and whichever item of a list."""
    if problem.pointer is None:
        return f"{problem.code} {headline(problem)}"
    return f"{problem.code} {_INDEX.sub('*', problem.pointer)} {problem._missing or ''}"


class Tally(Generic[Detail]):
    """How often one key was seen, and what its counter keeps beside that."""

    __slots__ = ("count", "detail", "missed")

    def __init__(self, detail: Detail, missed: int) -> None:
        self.detail = detail
        self.count = 0
        self.missed = missed
        """The most times that the key may have been seen and forgotten. If 0, `count` is exact."""


class TopCounter(Generic[Detail]):
    """Counts the commonest keys in bounded memory, by the Space-Saving algorithm with evictions in bulk.

    It holds up to twice `size` keys. One that makes up more than 1/`size` of all is kept, however late it comes.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._tallies: dict[str, Tally[Detail]] = {}
        self._missed = 0

    def add(self, key: str, new_detail: Callable[[], Detail]) -> Detail:
        """Count `key`, and return its detail, which is made when the key is new."""
        if (tally := self._tallies.get(key)) is None:
            if len(self._tallies) == 2 * self._size:
                self._evict()
            tally = self._tallies[key] = Tally(new_detail(), self._missed)
        tally.count += 1
        return tally.detail

    def most_common(self, number: int) -> list[tuple[str, Tally[Detail]]]:
        """Keys with equal counts are in the order that they were first seen."""
        return sorted(self._tallies.items(), key=lambda item: -item[1].count)[:number]

    def _evict(self) -> None:
        ranked = sorted(self._tallies.items(), key=lambda item: -item[1].count - item[1].missed)
        self._missed = ranked[self._size][1].count + ranked[self._size][1].missed
        for key, _ in ranked[self._size :]:
            del self._tallies[key]


class _Kind(NamedTuple):
    example: Sighting
    values: TopCounter[None]


class Commonest:
    """Counts kinds of problem, and the values of each."""

    def __init__(self) -> None:
        self._kinds = TopCounter[_Kind](_MOST_KINDS)

    def add(self, found: Iterable[Sighting]) -> None:
        for sighting in found:
            self._add(sighting)

    def _add(self, sighting: Sighting) -> None:
        kind = self._kinds.add(sighting.kind, lambda: _Kind(sighting, TopCounter(_MOST_VALUES)))
        if sighting.value:
            kind.values.add(sighting.value, lambda: None)

    def lines(self, text: TextRenderer) -> list[str]:
        """Nothing, unless some problem is in more than one report."""
        repeated = [tally for _, tally in self._kinds.most_common(_MOST_SHOWN) if tally.count > 1]
        if not repeated:
            return []
        totals = [_at_least(tally) + count(tally.count, "report") for tally in repeated]
        width = max(map(len, totals))
        lines = ["", text.paint("The commonest problems, each with its first example:", "strong")]
        for tally, total in zip(repeated, totals, strict=True):
            first = tally.detail.example
            example = f"{printable(first.summary)} {text.paint(f'({printable(first.place)})', 'faint')}"
            if values := _several_values(tally):
                lines += [f"  {total:>{width}}  {values}", f"  {'':>{width}}  for example, {example}"]
            else:
                lines.append(f"  {total:>{width}}  {example}")
        return [*lines, ""]


def _several_values(kind: Tally[_Kind]) -> str | None:
    """Name the commonest values with their counts. None if the example's value speaks for all."""
    common = kind.detail.values.most_common(_MOST_VALUES_SHOWN + 1)
    if len(common) < 2:
        return None
    phrases = [f"{value} ({_at_least(tally)}{tally.count:,})" for value, tally in common[:_MOST_VALUES_SHOWN]]
    if len(common) > len(phrases):
        phrases.append("another value")
    return f"{kind.detail.example.field} is {series(phrases, 'or')}"


def _at_least(tally: Tally[Detail]) -> str:
    return "at least " if tally.missed else ""
