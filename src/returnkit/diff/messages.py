"""A change as one sentence. The words for each rule come from `wording`."""

from collections.abc import Sequence
from typing import Any

from returnkit.diff.differences import KindChange
from returnkit.diff.evidence import NEW, OLD
from returnkit.diff.findings import DiffFinding
from returnkit.diff.pairs import ANY_KEY, TaggedForm
from returnkit.diff.qualifiers import (
    condition_in_words,
    conditions_of,
    for_members,
    form_name,
    in_case,
    in_cases,
    short_name,
    subject,
)
from returnkit.diff.terms import KINDS, Kind
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.view import View
from returnkit.text import bare, count, listing, quote, series
from returnkit.values import Steps
from returnkit.wording.describe import alternatives, describe
from returnkit.wording.paths import ANY_FIELD, path_name
from returnkit.wording.rules import TYPE_NOUNS, phrase_for

_MOST_OTHER_PATHS = 2
_MOST_FORMS = 6
_FEW_KINDS = 3
_LONG_PATTERN = 60


def message_for(findings: Sequence[DiffFinding]) -> str:
    """One sentence for findings that say the same thing. It names the place of the first."""
    first = findings[0]
    cases = [conditions_of(finding) for finding in findings if finding.path == first.path]
    if first.difference.topic == "renamed":  # when a tag is renamed, do not add "when <that tag> is ..."
        cases = [[own for own in case if not own.is_tag_at(first.path)] for case in cases]
    if first.difference.topic == "required" and len(cases) == 1 and cases[0]:
        *outer, (path, last) = cases[0]
        if isinstance(last, TaggedForm) and path == first.route.path:
            verb = "now requires" if first.difference.side == OLD else "no longer requires"
            branch = f"the {bare(last.value)} branch" + (f" of {subject(path)}" if path else "")
            return f"{branch} {verb} {bare(first.difference.name)}{in_case(outer)}{_elsewhere(findings)}"
    statement, ending = _SentenceWriter(first).words()
    return statement + for_members(first) + in_cases(cases) + ending + _elsewhere(findings)


def _elsewhere(findings: Sequence[DiffFinding]) -> str:
    _, *others = map(subject, dict.fromkeys(finding.path for finding in findings))
    if len(others) > _MOST_OTHER_PATHS or any(
        finding.difference.pair.has_more_routes for finding in findings
    ):
        return f", and likewise at {others[0]} and elsewhere" if others else ", and likewise in other cases"
    return f", and likewise at {series(others)}" if others else ""


class _SentenceWriter:
    """The words for one finding: a statement, and an ending that follows any conditions."""

    def __init__(self, finding: DiffFinding) -> None:
        self._difference, self._labels, self._path = finding.difference, finding.labels, finding.path
        self._name = subject(self._path)
        self._narrows = finding.difference.side == OLD
        self._breaks_readers = finding.is_major and finding.is_proven and not self._narrows
        self._must = "must now" if self._narrows else "need no longer"
        self._may = "may no longer" if self._narrows else "may now"
        self._now = "now" if self._narrows else "no longer"
        self._allows = "no longer allows" if self._narrows else "now also allows"

    def words(self) -> tuple[str, str]:
        name, detail = self._name, self._difference.detail
        match self._difference.topic:
            case "added":
                return f"{name} is a new field", ""
            case "new required":
                return f"{name} is a new required field", ""
            case "removed":
                return f"{name} is removed", ""
            case "renamed":
                return f"{name} is probably renamed to {bare(detail)}", ""
            case "deprecated":
                return f"{name} is now deprecated", ""
            case "required":
                return f"{name} is {self._now} required", ""
            case "allowed":
                return self._allowed(), ""
            case "checked":
                return f"{name} is {self._now} checked", ""
            case "sometimes allowed":
                return f"{name} is {self._now} limited to the cases that declare it", ""
            case "type":
                return self._type(detail)
            case "values" if self._path[-1:] == (ANY_KEY,):
                keys = "key" if len(self._labels) == 1 else "keys"
                return f"{path_name(self._path[:-1])} {self._allows} the {keys} {listing(self._labels)}", ""
            case "values":
                return f"{name} {self._allows} {listing(self._labels)}", ""
            case "renamed value":
                return (
                    f"the value {quote(self._labels[0])} of {name} is probably renamed to {quote(detail)}",
                    "",
                )
            case "limited":
                values, kinds = detail
                only = f" where it is {_nouns(kinds)}" if kinds else ""
                return f"{name} is {self._now} limited to {listing(values)}{only}", ""
            case "rule":
                return self._rule(*detail)
            case "ban":
                together = " together" if _only_requires(detail) and len(detail.required) > 1 else ""
                return f"{name} {self._may} {_demand_of([detail])}{together}", ""
            case "contains":
                return self._contains(*detail), ""
            case "tag":
                return self._tag(*detail)
            case "form":
                return self._form(*detail), ""
            case "forms":
                return f"{name} {self._must} {_demand_of(detail)}", ""
            case "overlap":
                return self._overlap(was_exclusive=detail)
            case "condition":
                old, new = (condition_in_words(test, self._path) for test in detail)
                cases = f"{'more' if self._narrows else 'fewer'} cases"
                return f"the rules for when {old} now apply in {cases}" + (
                    f": when {new}" if new != old else ""
                ), ""

    def _allowed(self) -> str:
        now = "no longer" if self._narrows else "now"
        if self._path[-1:] in ((ANY_FIELD,), (ANY_KEY,)):
            return f"{path_name(self._path[:-1])} {now} allows other fields"
        return f"{self._name} is {now} allowed"

    def _type(self, change: KindChange) -> tuple[str, str]:
        side = self._difference.side
        old, new = (_nouns(change.kinds[own], change.listed[own]) for own in (OLD, NEW))
        if self._difference.otherwise:
            return f"{self._name} must now be {new}", f", where it had to be {old}"
        if len(change.kinds[side]) == len(KINDS) and len(self._labels) > _FEW_KINDS:
            return f"{self._name} " + (
                f"must now be {new}" if self._narrows else "may now be of any type"
            ), ""
        if self._labels == ("number",) and "integer" in change.kinds[1 - side]:
            return f"{self._name} {self._must} be a whole number", ""
        return f"{self._name} {self._may} be {_nouns(self._labels, change.listed[side])}", ""

    def _rule(self, rule: tuple[str, Any], counterpart: tuple[str, Any] | None) -> tuple[str, str]:
        """Words for a changed keyword. The witness breaks `rule`; the other version has `counterpart` instead."""
        asked = _demand(*rule)
        if rule[0] == "uniqueItems" and not self._narrows:
            return f"{self._name} may now have repeated items", ""
        if counterpart is None:
            return f"{self._name} {self._must} {asked}", ""
        if rule[0] == counterpart[0] == "pattern" and min(len(rule[1]), len(counterpart[1])) > _LONG_PATTERN:
            effect = "rejects some strings that were valid" if self._narrows else "allows more strings"
            return f"{self._name} has a new pattern that {effect}", ""
        if self._narrows:
            return f"{self._name} must now {asked}", f", where it had to {_demand(*counterpart)}"
        verb = "may now" if rule[0].startswith(("max", "exclusiveMax")) else "need now only"
        return f"{self._name} {verb} {_demand(*counterpart)}", f", where it had to {asked}"

    def _contains(self, wanted: View, rules: dict[str, Any]) -> str:
        bounds = [
            f"{words} {count(rules[keyword], 'time')}"
            for keyword, words in (("minContains", "at least"), ("maxContains", "at most"))
            if keyword in rules
        ]
        how_often = f", {series(bounds)}" if bounds else ""
        return f"{self._name} {self._must} contain an item that is {describe(wanted)}{how_often}"

    def _tag(self, tag: Steps, value: Any, missing: list[str]) -> tuple[str, str]:
        verb = "is" if len(missing) == 1 else "are"
        ending = f", for which {series(map(bare, missing))} {verb} no longer required" if missing else ""
        if self._breaks_readers and not missing:
            ending = ", which changes a field that every branch had"
        return f"{path_name((*self._path, *tag))} {self._allows} {listing([value])}", ending

    def _form(self, form: View, key: str | None, others: list[View]) -> str:
        """`others` are the forms of the version that lacks this one."""
        if others and all(map(_only_requires, (form, *others))):
            instead = _demand_of(others).removeprefix("have ")
            return f"{self._name} {self._may} {_demand_of([form])} in place of {instead}"
        may = self._may if self._narrows else "may now also"
        is_named = short_name(form) or (key and key in form.fields)
        return f"{self._name} {may} " + (f"take {form_name(form, key)}" if is_named else _demand_of([form]))

    def _overlap(self, *, was_exclusive: bool) -> tuple[str, str]:
        if not was_exclusive:
            return f"{self._name} {self._may} match two of its forms at once", ""
        if self._narrows:
            return f"{self._name} can now match two forms of its oneOf at once", ", which makes it invalid"
        return f"{self._name} now matches just one form of its oneOf in some cases where it matched two", ""


def _demand(keyword: str, value: Any) -> str:
    return str(phrase_for(keyword, value) or f"have the {keyword} {bare(value)}")


def _nouns(kinds: Sequence[Kind], listed: dict[Kind, list[Any]] | None = None) -> str:
    """Types as nouns. For one that is limited to a few values, those values."""
    words: list[str] = []
    for kind in sorted(kinds, key=lambda kind: kind == "null"):
        if listed and 0 < len(listed.get(kind, ())) <= _MOST_FORMS:
            words += map(quote, listed[kind])
        elif not (kind == "integer" and "number" in kinds):
            words.append(TYPE_NOUNS[kind])
    return series(words, "or") if words else "absent"


def _only_requires(form: View) -> bool:
    return bool(form.required) and all(
        node.only_requires or node.rules.keys() == {"$ref"} for node in form.nodes
    )


def _demand_of(forms: Sequence[View]) -> str:
    """What a value needs to match one of these forms, as words that follow "must"."""
    if all(map(_only_requires, forms)):
        return "have " + alternatives(series(map(bare, form.required)) for form in forms)
    if len(forms) > _MOST_FORMS:
        return f"take one of {count(len(forms), 'form')}"
    demands = []
    for form in forms:
        rules = [
            (key, value) for node in form.nodes for key, value in node.rules.items() if key in ASSERTIONS
        ]
        is_one_rule = len(rules) == 1 and not form.fields and not form.unions
        demands.append(_demand(*rules[0]) if is_one_rule else f"be {_described(form)}")
    if all(demand.startswith("be ") for demand in demands):
        return "be " + alternatives(demand.removeprefix("be ") for demand in demands)
    return series(demands, "or")


def _described(form: View) -> str:
    """Like `describe`, but an object that requires nothing is known by its fields."""
    if form.fields and not form.required and not form.constants:
        return f"an object with the {'field' if len(form.fields) == 1 else 'fields'} {listing(list(form.fields))}"
    return (
        describe(form) if form.all(*ASSERTIONS, "required", "anyOf", "oneOf") else "a value of another form"
    )
