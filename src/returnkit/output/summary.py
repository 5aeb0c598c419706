"""Which problems a batch of reports has most often, and with which values."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.output.counting import Tally, TopCounter
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result, headline
from returnkit.schema.keywords import DEPENDENCIES, UNIONS, type_of
from returnkit.text import count, cut, field_name, printable, quote, series
from returnkit.values import to_pointer
from returnkit.wording.paths import ANY_FIELD, path_name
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

Locate = Callable[[str], Iterable[tuple[str | int, bool]]]
"""Gives each step of a pointer, and whether it is a key of a map."""


class Sighting(NamedTuple):
    """One kind of problem in one report."""

    kind: str
    summary: str
    general: str
    """The summary with `*` for each index and each key of a map, like `field` and `pointer`."""
    place: str
    field: str
    value: str
    """The rejected value, quoted. This and `field` are empty if the problem has no value, or comes from a log."""
    code: str
    pointer: str | None
    is_error: bool
    missing: str | None
    """The pointer of the field that is missing, if that is the problem."""


def sightings(result: Result, locate: Locate | None = None) -> Iterable[Sighting]:
    """The first problem of each kind. With `locate`, the key that a map's value has makes no difference."""
    found: dict[str, Sighting] = {}
    for problem in result.problems:
        pointer, named, any_named = _for_any_key(problem.pointer, locate)
        general = _for_any_item(_renamed(headline(problem), named, any_named))
        # A log has no other record of which field is missing than the message.
        subject = _first_clause(general) if problem.code in _REQUIRING else ""
        if (kind := f"{problem.code} {pointer} {subject}"[:_LONGEST_KIND]) in found:
            continue
        field = value = ""
        if problem._found is not None:
            steps, rejected = problem._found
            field = _for_any_item(_renamed(field_name(steps), named, any_named))
            is_container = problem.code == "type" and isinstance(rejected, dict | list)
            value = TYPE_NOUNS[type_of(rejected)] if is_container else quote(rejected)
        found[kind] = Sighting(
            kind=kind,
            summary=_summary(problem, headline(problem)),
            general=_summary(problem, general),
            place=problem.file if problem.line is None else f"{problem.file}:{problem.line}",
            field=field,
            value=value,
            code=problem.code[:_LONGEST_KIND],
            pointer=pointer,
            is_error=problem.level == "error",
            missing=None if problem._missing is None else f"{pointer}{to_pointer((problem._missing,))}",
        )
    return found.values()


def _summary(problem: Problem, line: str) -> str:
    summary = cut(line, _LONGEST_SUMMARY)
    if problem.level == "warning":
        summary = f"warning: {summary}"
    has_forms_below = problem.code in UNIONS and headline(problem) != problem.message
    return f"{summary} …" if has_forms_below else summary


def _for_any_key(pointer: str | None, locate: Locate | None) -> tuple[str | None, str, str]:
    """The pointer with stars, and the name of the place up to its last map key, as it is and with stars."""
    if not pointer:
        return pointer, "", ""
    named = any_named = ""
    steps = list(locate(pointer)) if locate else []
    if end := max((number for number, (_, is_key) in enumerate(steps, 1) if is_key), default=0):
        pointer = to_pointer(tuple("*" if is_key else step for step, is_key in steps))
        named = field_name(tuple(step for step, _ in steps[:end]))
        any_named = path_name([ANY_FIELD if is_key else step for step, is_key in steps[:end]])
    return _INDEX.sub("*", pointer[:_LONGEST_KIND]), named, any_named


def _renamed(text: str, name: str, new_name: str) -> str:
    return new_name + text.removeprefix(name) if text.startswith(name) else text


def _first_clause(summary: str) -> str:
    return summary.partition("; ")[0]


def _for_any_item(text: str) -> str:
    return _INDEX_IN_A_NAME.sub("*", text)


class CommonProblem(NamedTuple):
    """One kind of problem, with the number of reports that have it."""

    tally: Tally
    example: Sighting
    values: list[Tally]
    """The commonest, if each report gave one."""
    messages: list[Tally]
    """Otherwise the commonest messages, if those differ."""
    has_others: bool
    shared: str | None
    """The summary, if one is true of all."""

    @property
    def is_varied(self) -> bool:
        return self.shared is None

    @property
    def headline(self) -> str:
        """One line that is true of every report that was counted."""
        example = self.example
        if self.shared is not None:
            return self.shared
        if self.values:
            phrases = [f"{value.key} ({value.shown})" for value in self.values]
            return f"{example.field} is {series(phrases + ['another value'] * self.has_others, 'or')}"
        if example.code in _REQUIRING:
            return _first_clause(example.general)
        if example.pointer is None and example.is_error:
            return f"the document could not be checked ({printable(example.code)})"
        return f"{example.pointer or 'the document'} has a problem of the kind {quote(example.code)}"


class _Kind:
    def __init__(self, group: str | None, example: Sighting) -> None:
        self.group = group
        self.example = example
        self._values = TopCounter[None](_MOST_VALUES)
        self._messages = TopCounter[None](_MOST_MESSAGES)
        self._has_values = True
        self._is_at_one_place = True

    @property
    def variants(self) -> TopCounter[None]:
        return self._values if self._has_values else self._messages

    def add(self, sighting: Sighting) -> None:
        self._has_values &= bool(sighting.value)
        self._values.add(sighting.value)
        self._messages.add(cut(sighting.general, _LONGEST_MESSAGE))
        self._is_at_one_place &= sighting.summary == self.example.summary

    def summarise(self, tally: Tally) -> CommonProblem:
        shown = self.variants.most_common(_MOST_VALUES_SHOWN)
        has_others = len(self.variants.counts) > len(shown)
        shared = None
        if len(shown) == len(self._messages.counts) == 1:
            shared = self.example.summary if self._is_at_one_place else self.example.general
        if self._has_values:
            return CommonProblem(tally, self.example, shown, [], has_others, shared)
        return CommonProblem(tally, self.example, [], [] if shared else shown, has_others, shared)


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
