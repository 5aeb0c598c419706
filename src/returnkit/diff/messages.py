"""A rule that one version has and the other lacks, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from returnkit.diff import tags
from returnkit.diff.changes import Direction
from returnkit.diff.prover import Unproven
from returnkit.diff.terms import Place, Term, all_of, clauses_of, rules_of
from returnkit.text import count, listing, series
from returnkit.values import canonical
from returnkit.wording.paths import ANY_FIELD, path_name
from returnkit.wording.rules import Phrase, phrase_for

# Merged:
# Terms in plain words, as far as they are simple enough.

_DEEPEST = 8


def demand(clause: Term) -> Phrase | None:
    """What one clause asks of a value, as it follows "must"."""
    if clause.kind in ("contains", "anyOf", "oneOf", "not") or clause.rule == []:
        return None
    return phrase_for(clause.kind, clause.rule)


def whole_demand(term: Term) -> str | None:
    """All that a term asks, as it follows "must". None unless all of it can be said."""
    demands = _demands(term)
    return series(map(str, demands)) if demands else None


def whole_fact(term: Term) -> str | None:
    """Like `whole_demand`, as it follows "that"."""
    demands = _demands(term)
    return series(demand.fact for demand in demands) if demands else None


def alternatives(branches: Sequence[Term]) -> str | None:
    """Like `whole_demand`, for a value that must meet any of `branches`."""
    forms = [list(map(str, _demands(branch))) for branch in branches]
    if not all(forms):
        return None
    if any(len(demands) > 1 for demands in forms):
        return ", or ".join(map(series, forms))
    first, *others = dict.fromkeys(demands[0] for demands in forms)
    verb = first.split()[0] + " "
    if all(other.startswith(verb) for other in others):
        others = [other.removeprefix(verb) for other in others]
    return series([first, *others], "or")


def as_facts(condition: Term, place: Place) -> Iterator[str]:
    """What holds of the value at `place`, if it meets the condition."""
    described = {name for fields in rules_of(condition.clauses, "properties") for name in fields}
    required = {name for names in rules_of(condition.clauses, "required") for name in names}
    for clause in condition.clauses:
        if clause.kind == "required":
            if clause.rule[0] not in described:
                yield f"{path_name((*place, *clause.rule))} is present"
        elif clause.kind == "properties" and len(place) < _DEEPEST:
            for name, inner in clause.rule.items():
                yield from _field_facts(inner, (*place, name), is_required=name in required)
        elif clause.kind == "not" and (denied := list(as_facts(clause.rule, place))):
            yield f"it is not so that {series(denied)}"
        elif clause.kind != "type" and (asked := demand(clause)):
            yield f"{path_name(place)} {asked.fact}"


def _field_facts(condition: Term, place: Place, *, is_required: bool) -> list[str]:
    facts = list(as_facts(condition, place))
    if not facts:  # a type is worth telling only where it is all that is asked
        facts = [f"{path_name(place)} {whole_fact(condition) or 'meets a condition'}"]
    if not is_required:
        facts[-1] += " or is absent"
    return facts


def _demands(term: Term) -> list[Phrase]:
    demands = [asked for clause in term.clauses if (asked := demand(clause))]
    return demands if len(demands) == len(term.clauses) else []


# For each keyword: what is said when it narrows, and when it widens, if nothing more exact can be.
_WORDS = {
    "required": ("is now required", "is no longer required"),
    "false": ("is no longer allowed", "is now allowed"),
    "contains": (
        "has a stricter rule on the items that it must contain",
        "has a looser rule on the items that it must contain",
    ),
    "propertyNames": ("has a stricter rule on its keys", "has a looser rule on its keys"),
    "not": ("rules out more than it did", "rules out less than it did"),
    "anyOf": ("must now fit an anyOf that is new or stricter", "allows a new form"),
    "oneOf": ("must now fit a oneOf that is new or stricter", "allows a new form"),
    "unevaluatedProperties": ("allows fewer fields, or stricter ones", "allows more fields, or looser ones"),
    "unevaluatedItems": ("allows fewer items, or stricter ones", "allows more items, or looser ones"),
    "opaque": ("has a reference that cannot be compared", "had a reference that cannot be compared"),
}


def message_for(doubt: Unproven, direction: Direction) -> str:
    message = _Message(doubt, narrows=direction == "narrows")
    return " ".join([message.statement(), *doubt.only]) + _when(doubt) + message.contrast()


def _when(doubt: Unproven) -> str:
    if facts := [fact for place, condition in doubt.conditions for fact in as_facts(condition, place)]:
        return f" when {series(facts)}"
    return " under a condition" if doubt.conditions else ""


class _Message:
    """The doubt's clause is in the new version if the change narrows, and in the old one if it widens."""

    def __init__(self, doubt: Unproven, *, narrows: bool) -> None:
        self._doubt, self._narrows = doubt, narrows
        self._kind, self._rule = doubt.clause.kind, doubt.clause.rule
        self._name = path_name(doubt.subject)
        self._must = "must now" if narrows else "need no longer"
        self._may = "may no longer" if narrows else "may now"

    def statement(self) -> str:
        exact_words: dict[str, Callable[[], str | None]] = {
            "false": self._closing,
            "enum": self._enum,
            "not": self._ban,
            "anyOf": self._union,
            "oneOf": self._union,
            "contains": self._contains,
            "propertyNames": self._keys,
        }
        if self._kind in exact_words and (words := exact_words[self._kind]()):
            return words
        if self._kind in _WORDS:
            narrower, wider = _WORDS[self._kind]
            return f"{self._name} {narrower if self._narrows else wider}"
        if not self._narrows and (now := self._counterpart()):
            return f"{self._name} may now {now}"
        return f"{self._name} {self._must} {demand(self._doubt.clause) or f'meet its {self._kind}'}"

    def contrast(self) -> str:
        """The old rule, where both versions have one of this kind."""
        if self._kind in _WORDS or self._kind == "enum" or not (other := self._counterpart()):
            return ""
        return f", where it had to {other if self._narrows else demand(self._doubt.clause)}"

    def _counterpart(self) -> Phrase | None:
        """What the other version asks with the same keyword."""
        return next((demand(clause) for clause in self._doubt.known if clause.kind == self._kind), None)

    def _closing(self) -> str | None:
        if self._doubt.place[-1:] != (ANY_FIELD,):
            return None
        holder = path_name(self._doubt.place[:-1])
        return f"{holder} {'no longer' if self._narrows else 'now'} allows other fields"

    def _enum(self) -> str:
        if words := self._allows(self._doubt.place, _less(self._known_values(), self._rule)):
            return words
        when = "now" if self._narrows else "no longer"
        return f"{self._name} is {when} limited to {listing(self._rule) or 'no value'}"

    def _ban(self) -> str | None:
        clauses = [clause for clause in self._rule.clauses if clause.kind != "type"]
        kinds = [clause.kind for clause in clauses]
        if set(kinds) == {"required"}:
            names = series(listing(clause.rule) for clause in clauses)
            return f"{self._name} {self._may} have {names}{' together' if len(clauses) > 1 else ''}"
        if kinds == ["enum"]:
            other_bans = rules_of(clauses_of(rules_of(self._doubt.known, "not")), "enum")
            banned_in_both = [value for values in other_bans for value in values]
            return self._allows(self._doubt.place, _less(clauses[0].rule, banned_in_both))
        asked = whole_demand(self._rule)
        return asked and f"{self._name} {self._may} {asked}"

    def _union(self) -> str | None:
        if self._doubt.is_overlap:
            return f"{self._name} {self._may} fit two forms of its oneOf at once"
        if words := self._listed_in_no_branch() or self._tag_of_no_branch():
            return words
        if (forms := alternatives(self._rule)) is None:
            return None
        exactly = ", and only one of these" if self._kind == "oneOf" else ""
        return f"{self._name} {self._must} {forms}{exactly}"

    def _listed_in_no_branch(self) -> str | None:
        lists = [rules_of(branch.clauses, "enum") for branch in self._rule]
        if not all(lists):
            return None
        listed = [value for own in lists for value in own[0]]
        return self._allows(self._doubt.place, _less(self._known_values(), listed))

    def _tag_of_no_branch(self) -> str | None:
        tag, pins = tags.tag_of(self._rule), tags.pinned(all_of(*self._doubt.known))
        if tag is None or tag not in pins:
            return None
        taken = [tags.pinned(branch)[tag] for branch in self._rule]
        return self._allows((*self._doubt.place, tag), _less([pins[tag]], taken))

    def _contains(self) -> str | None:
        if (fact := whole_fact(self._rule)) is None:
            return None
        keywords = self._doubt.clause.keywords
        bounds = [
            f"{words} {count(keywords[key], 'time')}"
            for key, words in (("minContains", "at least"), ("maxContains", "at most"))
            if key in keywords
        ]
        how_often = f", {series(bounds)}" if bounds else ""
        return f"{self._name} {self._must} contain an item that {fact}{how_often}"

    def _keys(self) -> str | None:
        asked = whole_demand(self._rule)
        return asked and f"each key of {self._name} {self._must} {asked}"

    def _known_values(self) -> list[Any]:
        return min(rules_of(self._doubt.known, "enum"), key=len, default=[])

    def _allows(self, place: Place, values: list[Any]) -> str | None:
        verb = "no longer allows" if self._narrows else "now also allows"
        return f"{path_name(place)} {verb} {listing(values)}" if values else None


def _less(values: list[Any], others: list[Any]) -> list[Any]:
    left_out = set(map(canonical, others))
    return [value for value in values if canonical(value) not in left_out]
