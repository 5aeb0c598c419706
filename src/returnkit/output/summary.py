"""Which problems a batch of reports has most often, and with which values."""

from collections.abc import Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.output.counting import Tally, TopCounter
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result, headline
from returnkit.schema.keywords import DEPENDENCIES, UNIONS, type_of
from returnkit.text import count, field_name, printable, quote, series
from returnkit.values import to_pointer
from returnkit.wording.rules import TYPE_NOUNS

_MOST_SHOWN = 5
_MOST_VALUES_SHOWN = 3
# Reports may invent any number of field names and values, of any length.
_MOST_KINDS = 400
_MOST_VALUES = 20
_MOST_MESSAGES = 10
_LONGEST_KIND = 500
_LONGEST_SUMMARY = 1000
_LONGEST_MESSAGE = 200
_REQUIRING = ("required", *DEPENDENCIES)
_INDEX = lazy_re.compile(r"(?<=/)[0-9]+(?=/|$)")
_INDEX_IN_A_NAME = lazy_re.compile(r"(?<=\[)[0-9]+(?=\])")


class Sighting(NamedTuple):
    """One kind of problem in one report."""

    kind: str
    summary: str
    place: str
    field: str
    value: str
    """The rejected value, quoted. This and `field` are empty if the problem has no value, or comes from a log."""
    code: str
    pointer: str | None
    """With `*` for each index."""
    is_error: bool
    missing: str | None
    """The pointer of the field that is missing, if that is the problem."""


def sightings(result: Result) -> Iterable[Sighting]:
    """The first problem of each kind."""
    found: dict[str, Sighting] = {}
    for problem in result.problems:
        pointer = problem.pointer and _INDEX.sub("*", problem.pointer[:_LONGEST_KIND])
        if (kind := _kind(problem, pointer)[:_LONGEST_KIND]) not in found:
            found[kind] = _sighting(kind, pointer, problem)
    return found.values()


def _sighting(kind: str, pointer: str | None, problem: Problem) -> Sighting:
    summary = _cut(headline(problem), _LONGEST_SUMMARY)
    if problem.level == "warning":
        summary = f"warning: {summary}"
    if problem.code in UNIONS and headline(problem) != problem.message:  # the forms follow on further lines
        summary += " …"
    place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
    if problem._found is None:
        field = value = ""
    else:
        steps, found = problem._found
        is_container = problem.code == "type" and isinstance(
            found, dict | list
        )  # its content is beside the point
        field = _for_any_item(field_name(steps))
        value = TYPE_NOUNS[type_of(found)] if is_container else quote(found)
    code = problem.code[:_LONGEST_KIND]
    missing = None if problem._missing is None else f"{pointer}{to_pointer((problem._missing,))}"
    return Sighting(kind, summary, place, field, value, code, pointer, problem.level == "error", missing)


def _kind(problem: Problem, pointer: str | None) -> str:
    """Alike for the same rule at the same field, whatever the value and whichever item of a list."""
    if pointer is None:
        return f"{problem.code} {headline(problem)}"
    # A log has no other record of which field is missing than the message.
    subject = _first_clause(headline(problem)) if problem.code in _REQUIRING else ""
    return f"{problem.code} {pointer} {subject}"


def _first_clause(summary: str) -> str:
    return _for_any_item(summary.partition("; ")[0])


def _for_any_item(text: str) -> str:
    return _INDEX_IN_A_NAME.sub("*", text)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


class CommonProblem(NamedTuple):
    """One kind of problem, with the number of reports that have it."""

    tally: Tally
    example: Sighting
    values: list[Tally]
    """The commonest, if each report gave one."""
    messages: list[Tally]
    """Otherwise the commonest messages, if those differ."""
    has_others: bool

    @property
    def is_varied(self) -> bool:
        """If not, the example speaks for all."""
        return len(self.values) > 1 or bool(self.messages)

    @property
    def headline(self) -> str:
        """One line that is true of every report that was counted."""
        example = self.example
        if not self.is_varied:
            return example.summary
        if self.values:
            phrases = [f"{value.key} ({value.shown})" for value in self.values]
            return f"{example.field} is {series(phrases + ['another value'] * self.has_others, 'or')}"
        if example.code in _REQUIRING:
            return _first_clause(example.summary)
        return f"{example.pointer or 'the document'} has a problem of the kind {quote(example.code)}"


class _Kind:
    def __init__(self, group: str | None, example: Sighting) -> None:
        self.group = group
        self.example = example
        self._values = TopCounter[None](_MOST_VALUES)
        self._messages = TopCounter[None](_MOST_MESSAGES)
        self._has_values = True

    @property
    def variants(self) -> TopCounter[None]:
        return self._values if self._has_values else self._messages

    def add(self, sighting: Sighting) -> None:
        self._has_values &= bool(sighting.value)
        self._values.add(sighting.value)
        self._messages.add(_cut(_for_any_item(sighting.summary), _LONGEST_MESSAGE))

    def summarise(self, tally: Tally) -> CommonProblem:
        shown = self.variants.most_common(_MOST_VALUES_SHOWN)
        has_others = len(self.variants.counts) > len(shown)
        if self._has_values:
            return CommonProblem(tally, self.example, shown, [], has_others)
        return CommonProblem(tally, self.example, [], shown if len(shown) > 1 else [], has_others)


class Commonest:
    """Counts kinds of problem, and the values of each. Groups, such as schemas, share one bound on memory."""

    def __init__(self) -> None:
        self._kinds = TopCounter[_Kind](_MOST_KINDS)

    @property
    def is_exact(self) -> bool:
        return not self._kinds.error and not any(kind.variants.error for kind in self._kinds.details.values())

    def add(self, found: Iterable[Sighting], group: str | None = None) -> None:
        for sighting in found:
            self._kinds.add(key := f"{group!r} {sighting.kind}")
            if key not in self._kinds.details:
                self._kinds.details[key] = _Kind(group, sighting)
            self._kinds.details[key].add(sighting)

    def by_group(self, number: int) -> dict[str | None, list[CommonProblem]]:
        """Up to `number` problems for each group, the commonest first."""
        groups: dict[str | None, list[CommonProblem]] = {}
        for tally in self._kinds.most_common():
            kind = self._kinds.details[tally.key]
            if len(problems := groups.setdefault(kind.group, [])) < number:
                problems.append(kind.summarise(tally))
        return groups

    def lines(self, text: TextRenderer) -> list[str]:
        """Nothing, unless some problem is in more than one report."""
        repeated = [one for one in self.by_group(_MOST_SHOWN).get(None, ()) if one.tally.number > 1]
        if not repeated:
            return []
        heading = text.paint("The commonest problems, each with its first example:", "strong")
        return ["", heading, *problem_lines(repeated, "report", text), ""]


def problem_lines(problems: list[CommonProblem], noun: str, text: TextRenderer) -> list[str]:
    """An indented line or two for each problem. `noun` is what was counted."""
    totals = [("at least " if one.tally.missed else "") + count(one.tally.number, noun) for one in problems]
    width = max(map(len, totals))
    lines = []
    for problem, total in zip(problems, totals, strict=True):
        first, indent = problem.example, " " * (width + 4)
        place = text.paint(f"({printable(first.place)})", "faint")
        lead = f"  {total:>{width}}  {printable(problem.headline)}"
        if problem.messages:
            lines.append(f"{lead} {place}")
            lines += (f"{indent}{one.shown}: {printable(one.key)}" for one in problem.messages)
        elif problem.is_varied:
            lines += [lead, f"{indent}for example, {printable(first.summary)} {place}"]
        else:
            lines.append(f"{lead} {place}")
    return lines
