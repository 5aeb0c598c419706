"""A rule that one version has and the other lacks, in plain words."""

from collections.abc import Callable
from typing import Any

from returnkit.evolution import tags
from returnkit.evolution.changes import Direction
from returnkit.evolution.doubts import Doubt
from returnkit.evolution.paraphrases import alternatives, as_facts, demand, whole_demand, whole_fact
from returnkit.evolution.places import ANY_FIELD, Place, place_name
from returnkit.evolution.terms import all_of, clauses_of, rules_of
from returnkit.phrases import count, listing, series
from returnkit.reasoning.edits import identity

# For each keyword: what is said when it narrows, and when it widens, if nothing more exact can be.
_WORDS = {
    "required": ("is now required", "is no longer required"),
    "false": ("is no longer allowed", "is now allowed"),
    "uniqueItems": ("may no longer repeat an item", "may now repeat an item"),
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


def tell(doubt: Doubt, direction: Direction) -> str:
    teller = _Teller(doubt, narrows=direction == "narrows")
    return " ".join([teller.statement(), *doubt.only]) + _when(doubt) + teller.contrast()


def _when(doubt: Doubt) -> str:
    if facts := [fact for place, condition in doubt.conditions for fact in as_facts(condition, place)]:
        return f" when {series(facts)}"
    return " under a condition" if doubt.conditions else ""


class _Teller:
    """The doubt's clause is in the new version if the change narrows, and in the old one if it widens."""

    def __init__(self, doubt: Doubt, *, narrows: bool) -> None:
        self._doubt, self._narrows = doubt, narrows
        self._kind, self._rule = doubt.clause.kind, doubt.clause.rule
        self._name = place_name(doubt.subject)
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

    def _counterpart(self) -> str | None:
        """What the other version asks with the same keyword."""
        return next((demand(clause) for clause in self._doubt.known if clause.kind == self._kind), None)

    def _closing(self) -> str | None:
        if self._doubt.place[-1:] != (ANY_FIELD,):
            return None
        holder = place_name(self._doubt.place[:-1])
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
        return f"{place_name(place)} {verb} {listing(values)}" if values else None


def _less(values: list[Any], others: list[Any]) -> list[Any]:
    left_out = set(map(identity, others))
    return [value for value in values if identity(value) not in left_out]
