"""Lists what differs between the two subschemas of a pair. `findings` then checks which differences matter."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

from returnkit.diff.alignment import Alignment
from returnkit.diff.evidence import NEW, OLD, SIDES
from returnkit.diff.forms import forms_of, listed_values, nested_unions
from returnkit.diff.pairs import Condition, Pair, UnionPair
from returnkit.diff.policy import Policy, required_by_all
from returnkit.diff.renames import renamed_fields
from returnkit.diff.terms import ANYTHING, CONTENT_KEYWORDS, KINDS, NOTHING, Kind, Term, kind_of, negation
from returnkit.schema.keywords import DEPENDENCIES
from returnkit.schema.node import Node
from returnkit.schema.view import Union, View
from returnkit.values import ABSENT, canonical, distinct
from returnkit.wording.rules import SIZE_UNITS

Topic = Literal[
    "added", "removed", "renamed", "deprecated", "new required", "required", "allowed", "checked", "sometimes allowed",
    "type",
    "values", "renamed value", "limited", "rule", "ban", "contains", "tag", "form", "forms", "overlap", "condition",
]  # fmt: skip

DECLARATIONS: tuple[Topic, ...] = ("added", "removed", "renamed", "deprecated")
"""The topics that count as changes even if no verdict changes."""

# Keywords that do the same job are compared with each other.
_FAMILIES = (
    ("minimum", "exclusiveMinimum"),
    ("maximum", "exclusiveMaximum"),
    ("format", "pattern"),
    *((keyword,) for keyword in ("multipleOf", "uniqueItems", *CONTENT_KEYWORDS)),
    *((bound + unit,) for unit in SIZE_UNITS for bound in ("min", "max")),
)


class KindChange(NamedTuple):
    """For each version, the kinds of value that it allows, and the values of each kind that it limits to a list."""

    kinds: list[list[Kind]]
    listed: list[dict[Kind, list[Any]]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    """One way in which a pair's subschemas differ, with the term that a witness for it must meet."""

    pair: Pair
    topic: Topic
    side: int
    """The version that accepts the witness: `OLD` if the difference narrows. For a declaration, the one that has it."""
    test: Term = ANYTHING
    """What a witness must be like at the pair's place, besides valid under one version and not under the other."""
    parts: Sequence[tuple[Any, Term]] = ()
    """Values or types, each with its own test. The message names those that have a witness."""
    name: str | None = None
    """The field of the pair's value that it is about."""
    detail: Any = None
    """What the message needs, by topic."""
    condition: Condition | None = None
    edit: Hashable = None
    """Where it is written in the files. Equal for all the differences that come from one edit."""
    guarantee: Term = ANYTHING
    """What readers could rely on. A difference that widens is major if a witness fails this term."""
    needs_witness: bool = True
    is_echo: bool = False
    """Whether it is an echo: a likely side effect of another difference.

    An echo is reported only if no other change has a witness in its direction.
    """
    otherwise: Sequence["Difference"] = field(default=())
    """The differences to report if this one has no witness. If it has one, they count as its echoes."""

    @property
    def key(self) -> Hashable:
        """A key that is equal for differences with the same message, apart from their paths."""
        detail = None if self.topic == "type" and not self.otherwise else _comparable(self.detail)
        return self.topic, self.side, self.name, detail


class Differences:
    """The differences of one pair. Iterate over it to get them."""

    def __init__(self, alignment: Alignment, policy: Policy, pair: Pair) -> None:
        self._alignment, self._policy, self._pair = alignment, policy, pair
        self._translator, self._terms = alignment.translator, alignment.terms
        self._open = self._terms.of_kinds(*pair.open_kinds)

    def __iter__(self) -> Iterator[Difference]:
        pair = self._pair
        yield from self._fields()
        if not pair.views[OLD].first("deprecated") and pair.views[NEW].first("deprecated") is True:
            yield self._make("deprecated", NEW, self._edit("deprecated"), test=NOTHING, needs_witness=False)
        if not pair.differs:
            return
        yield from self._types()
        yield from _with_renames([own for side in SIDES for own in self._values(side)])
        for side in SIDES:
            for choice in pair.choices:
                yield from self._forms(choice, side)
                yield from self._overlaps(choice, side)
        if pair.open_kinds and not pair.is_wrapper:
            yield from self._simple_rules()
            for side in SIDES:
                yield from self._required(side)
                yield from self._unevaluated(side)
                yield from self._bans(side)
                yield from self._contains(side)
                yield from self._conditions(side)

    def _make(self, topic: Topic, side: int, edit: Hashable, **more: Any) -> Difference:
        return Difference(pair=self._pair, topic=topic, side=side, edit=edit, **more)

    def _edit(self, *keywords: str) -> Hashable:
        return self._edit_of(lambda node: [(key, node.rules[key]) for key in keywords if key in node.rules])

    def _edit_of(self, read: Callable[[Node], Any]) -> Hashable:
        """The places of the subschemas in which `read` finds something that the other version does not have."""
        found = [[(node, own) for node in view.nodes if (own := read(node))] for view in self._pair.views]
        edited = [
            node for side in SIDES for node, own in found[side] if all(own != o for _, o in found[1 - side])
        ]
        nodes = edited or [node for own in found for node, _ in own]
        return _places(nodes or [node for view in self._pair.views for node in view.nodes])

    def _edit_to_field(self, name: str) -> Hashable:
        return self._edit_of(
            lambda node: name in node.rules.get("properties", node.rules.get("required", ()))
        )

    def _fields(self) -> Iterator[Difference]:
        gone, came = map(list, self._pair.own_fields)
        for old_name, new_name in renamed_fields(self._translator, self._pair):
            removal, addition = self._declaration(OLD, old_name), self._declaration(NEW, new_name)
            gone.remove(old_name)
            came.remove(new_name)
            echoes = [self._allowed(side, name) for side in SIDES for name in (old_name, new_name)]
            tests = self._terms.any_of(removal.test, addition.test)
            yield replace(
                removal, topic="renamed", detail=new_name, test=tests, needs_witness=False, otherwise=echoes
            )
        yield from (self._declaration(OLD, name) for name in gone)
        for name in came:
            addition = self._declaration(NEW, name)
            if name in self._pair.views[NEW].required:
                absent = self._terms.all_of(self._terms.of_kinds("object"), self._terms.member(name, NOTHING))
                yield self._make(
                    "new required", OLD, addition.edit, name=name, test=absent, otherwise=[addition]
                )
            else:
                yield addition

    def _declaration(self, side: int, name: str) -> Difference:
        """The addition or removal of a field.

        It needs a witness only if the other version declares the field in another form of an untagged union.
        """
        rivals = self._pair.rivals
        return self._make(
            "added" if side == NEW else "removed",
            side,
            self._edit_to_field(name),
            name=name,
            test=self._terms.with_member(name),
            needs_witness=bool(rivals) and name in self._alignment.declared_within(rivals[1 - side]),
            otherwise=[self._allowed(own, name) for own in SIDES],
        )

    def _allowed(self, side: int, name: str) -> Difference:
        """An echo for a value of the field that only the version on `side` allows."""
        rejecting = self._translator.view(self._alignment.field_view(self._pair.views[1 - side], name))
        is_closed_above = any(view.all("unevaluatedProperties") for view in self._pair.around[1 - side])
        test = self._terms.with_member(name, ANYTHING if is_closed_above else negation(rejecting))
        is_closed = is_closed_above or rejecting is NOTHING
        return self._make(
            "allowed" if is_closed else "checked", side, self._edit_to_field(name), name=name, test=test,
            is_echo=True,
        )  # fmt: skip

    def _types(self) -> Iterator[Difference]:
        pair, terms = self._pair, self._terms
        kinds = [[kind for kind in terms.kinds(term) if kind in pair.kinds] for term in pair.terms]
        edit = self._edit("type", "enum", "const", "anyOf", "oneOf")
        change = KindChange(kinds, [self._listed_by_kind(term) for term in pair.terms])
        found = []
        for side in SIDES:
            lost = [kind for kind in kinds[side] if kind not in kinds[1 - side]]
            if lost and not kinds[1 - side] and len(pair.kinds) in (1, len(KINDS)):
                found.append(self._make("allowed", side, edit))
            elif lost:
                parts = [(kind, terms.of_kinds(kind)) for kind in lost]
                own = self._make("type", side, edit, parts=parts, detail=change, guarantee=NOTHING)
                # Where one version takes any value and the other lists values, the "limited" difference reports it.
                is_said = len(kinds[side]) == len(KINDS) and pair.limited[1 - side] and not pair.open_kinds
                found.append(replace(own, is_echo=bool(is_said)))
        is_replaced = len(found) == 2 and set(kinds[OLD]).isdisjoint(set(kinds[NEW]) - {"null"})
        yield from [replace(found[OLD], otherwise=[found[NEW]])] if is_replaced else found

    def _listed_by_kind(self, term: Term) -> dict[Kind, list[Any]]:
        within = {kind: self._terms.within(term, kind) for kind in KINDS}
        return {kind: list(own.args[0].values()) for kind, own in within.items() if own.op == "enum"}

    def _values(self, side: int) -> Iterator[Difference]:
        pair, terms = self._pair, self._terms
        accepting, rejecting = pair.views[side], pair.views[1 - side]
        own = listed_values(accepting)
        banned = [
            value for node in rejecting.nodes for ban in node.negated() for value in ban.listed_values or ()
        ]
        flags = [True, False] if listed_values(rejecting) else []
        shared = [kind for kind in terms.kinds(pair.terms[1 - side]) if kind in pair.kinds]
        lost = [
            value
            for value in distinct([*own, *banned, *flags])
            if kind_of(value) in shared
            and terms.holds(pair.terms[side], value)
            and not terms.holds(pair.terms[1 - side], value)
        ]
        edit = self._edit("enum", "const", "anyOf", "oneOf", "not")
        kinds = pair.limited[1 - side]
        if kinds:
            is_range = kinds == ["integer"] and accepting.all("minimum") and accepting.all("maximum")
            test, guarantee = terms.of_kinds(*kinds), ANYTHING if is_range else NOTHING
            values = [value for value in listed_values(rejecting) if kind_of(value) in kinds]
            detail = (values, kinds) if pair.open_kinds else (listed_values(rejecting), [])
            yield self._make("limited", side, edit, test=test, detail=detail, guarantee=guarantee)
        if parts := [(value, terms.among([value])) for value in lost if kind_of(value) not in kinds]:
            yield self._make("values", side, edit, parts=parts)

    def _rules(self, side: int, keywords: Sequence[str]) -> dict[Term, tuple[str, Any]]:
        view = self._pair.views[side]
        written = ((node, keyword) for keyword in keywords for node in view.nodes if keyword in node.rules)
        rules = {self._translator.rule(view, node, key): (key, node.rules[key]) for node, key in written}
        return {term: rule for term, rule in rules.items() if term is not ANYTHING}

    def _simple_rules(self) -> Iterator[Difference]:
        for family in _FAMILIES:
            rules = [self._rules(side, family) for side in SIDES]
            own = [
                {term: rule for term, rule in rules[side].items() if term not in rules[1 - side]}
                for side in SIDES
            ]
            found = [
                self._make(
                    "rule",
                    side,
                    self._edit(*family),
                    test=self._terms.all_of(self._open, negation(term)),
                    detail=(rule, _counterpart(rule[0], list(own[side].values()))),
                )
                for side in SIDES
                for term, rule in own[1 - side].items()
            ]
            # A rule that replaces another is one change, and so is a format along with the pattern that spells it out.
            is_one_each = all(len({keyword for keyword, _ in rules.values()}) == len(rules) for rules in own)
            if len(found) > 1 and is_one_each and (all(own) or "format" in family):
                yield reduce(lambda later, first: replace(first, otherwise=[later]), reversed(found))
            else:
                yield from found

    def _required(self, side: int) -> Iterator[Difference]:
        pair, terms = self._pair, self._terms
        if "object" not in pair.open_kinds:
            return
        required = partial(self._make, "required", side, guarantee=NOTHING)
        known = {*pair.views[side].required, *pair.own_fields[1 - side]}
        for name in (name for name in pair.views[1 - side].required if name not in known):
            yield required(
                self._edit_of(partial(_requires, name)), name=name, test=negation(terms.required(name))
            )
        for case in filter(None, (both[1 - side] for both in pair.cases)):
            for name in case.requires:
                test = terms.all_of(case.term, negation(terms.required(name)))
                yield required(self._edit(*DEPENDENCIES), name=name, test=test, condition=case.test)

    def _unevaluated(self, side: int) -> Iterator[Difference]:
        """Fields that the rejecting version declares only in some cases, and otherwise rejects as unevaluated."""
        pair, terms = self._pair, self._terms
        rejecting = pair.views[1 - side]
        for rule in self._rules(1 - side, ["unevaluatedProperties"]):
            for name in pair.views[side].fields:
                if name not in rejecting.fields and name in self._alignment.declared_within(rejecting):
                    test = terms.all_of(terms.with_member(name), negation(rule))
                    yield self._make(
                        "sometimes allowed", side, self._edit_to_field(name), name=name, test=test
                    )

    def _bans(self, side: int) -> Iterator[Difference]:
        bans = [
            {
                self._translator.view(own): own
                for node in view.nodes
                for own in map(view.schema.view, node.negated())
            }
            for view in self._pair.views
        ]
        for term, ban in bans[1 - side].items():
            if term not in bans[side] and ban.values is None:
                test = self._terms.all_of(self._open, term)
                yield self._make("ban", side, _places(ban.starts), test=test, detail=ban)

    def _contains(self, side: int) -> Iterator[Difference]:
        known, view = self._rules(side, ["contains"]), self._pair.views[1 - side]
        for node in (node for node in view.nodes if "contains" in node.rules):
            if (rule := self._translator.rule(view, node, "contains")) not in known:
                detail = view.schema.view(node.child("contains")), node.rules
                yield self._make("contains", side, _places([node]), test=negation(rule), detail=detail)

    def _conditions(self, side: int) -> Iterator[Difference]:
        """An outcome that applies in more cases in the rejecting version."""
        for old, new in self._pair.cases:
            if old and new and old.term is not new.term:
                own, other = (old, new) if side == OLD else (new, old)
                broken = negation(self._translator.view(other.outcome))
                yield self._make(
                    "condition",
                    side,
                    _places(other.outcome.starts),
                    test=self._terms.all_of(self._open, other.term, negation(own.term), broken),
                    detail=(old.test, new.test),
                    guarantee=self._policy.guarantees(other.outcome),
                )

    def _forms(self, choice: UnionPair, side: int) -> Iterator[Difference]:
        """Values that take none of the rejecting version's forms, apart from those that a pair of forms explains."""
        pair, terms, matching = self._pair, self._terms, choice.matching
        own, other = choice.unions[side], choice.unions[1 - side]
        outside = self._alignment.outside(choice, pair, 1 - side)
        guarantee = ANYTHING
        if side == NEW:
            guarantee = self._policy.of_union(other) if other else self._policy.guarantees(pair.views[OLD])
        if other and not own:
            yield from self._one_sided(choice, other, side, guarantee)
            return
        for form in matching.forms[side] if other or pair.is_wrapper else ():
            if kinds := matching.uncovered(form):
                test = terms.all_of(terms.of_kinds(*kinds), self._translator.view(form), outside)
                fields = [] if matching.is_paired(form) else list(self._fields_of(form, side))
                topic, detail = self._about_form(choice, form, side)
                edit = _places(form.nodes)
                kept = NOTHING if side == NEW and matching.frees_the_tag(form) else guarantee
                yield self._make(
                    topic, side, edit, test=test, detail=detail, guarantee=kept, otherwise=fields
                )

    def _about_form(self, choice: UnionPair, form: View, side: int) -> tuple[Topic, Any]:
        """The topic and detail for a form with no counterpart: its tag if both versions use that tag, else itself."""
        matching = choice.matching
        others = matching.forms[1 - side]
        objects = [other for other in others if "object" in other.types]
        if any(matching.tag_value(own) is ABSENT for own in (form, *objects)):
            return "form", (form, matching.key, others)
        present = {*form.required, *self._pair.views[side].required}
        missing = [name for name in required_by_all(objects) if name not in present] if side == NEW else []
        return "tag", (matching.tag, matching.tag_value(form), missing)

    def _one_sided(self, choice: UnionPair, union: Union, side: int, guarantee: Term) -> Iterator[Difference]:
        """A union that only the rejecting version has."""
        pair, terms, matching = self._pair, self._terms, choice.matching
        forms, outside = matching.forms[1 - side], self._alignment.outside(choice, pair, 1 - side)
        kinds = matching.uncovered(pair.views[side]) if pair.is_wrapper else pair.open_kinds
        tags = [value for value in map(matching.tag_value, forms) if value is not ABSENT]
        test = terms.all_of(terms.of_kinds(*kinds), outside)
        if matching.tag and tags and not pair.is_wrapper:  # each of these forms has a pair of its own
            tagged = (terms.with_tag(matching.tag, value) for value in tags)
            test = terms.all_of(test, *map(negation, tagged))
        elif not pair.is_wrapper:
            yield from (own for form in forms for own in self._fields_of(form, 1 - side))
        edit = _places([union.holder])
        yield self._make("forms", side, edit, test=test, detail=forms_of(union), guarantee=guarantee)

    def _fields_of(self, form: View, side: int) -> Iterator[Difference]:
        """The fields of a form with no counterpart that the other version does not declare at all."""
        for name in self._alignment.declared_within(form) if "object" in self._pair.open_kinds else ():
            is_own = name not in self._alignment.declared(self._pair.views[side])
            if is_own and not self._alignment.declares(self._pair, 1 - side, name):
                yield replace(self._declaration(side, name), edit=_places(form.nodes))

    def _overlaps(self, choice: UnionPair, side: int) -> Iterator[Difference]:
        own, other = choice.unions[side], choice.unions[1 - side]
        was_exclusive = own is not None and any(union.keyword == "oneOf" for union in nested_unions(own))
        for union in nested_unions(other) if other else ():
            if union.keyword == "oneOf":
                test = self._terms.all_of(
                    self._open, self._terms.several(*map(self._translator.view, union.branches))
                )
                yield self._make(
                    "overlap",
                    side,
                    _places([union.holder]),
                    test=test,
                    detail=was_exclusive,
                    is_echo=side == NEW and was_exclusive,
                )


def _with_renames(differences: list[Difference]) -> Iterator[Difference]:
    """Join each lost value to a gained one that differs only in case and in how its words are separated."""
    lists = {own.side: own for own in differences if own.topic == "values"}
    renamed = []
    if len(lists) == len(SIDES):
        gained = {
            _spelling(value): (value, test) for value, test in lists[NEW].parts if isinstance(value, str)
        }
        for value, test in lists[OLD].parts:
            if isinstance(value, str) and (part := gained.pop(_spelling(value), None)):
                renamed += [value, part[0]]
                echo = replace(lists[NEW], parts=[part])
                yield replace(
                    lists[OLD], topic="renamed value", parts=[(value, test)], detail=part[0], otherwise=[echo]
                )
    for own in differences:
        if own.topic != "values":
            yield own
        elif parts := [part for part in own.parts if part[0] not in renamed]:
            yield replace(own, parts=parts)


def _spelling(text: str) -> str:
    return re.sub(r"[-_ ]", "", text.casefold())


def _places(nodes: Sequence[Node]) -> Hashable:
    return frozenset((node.file.location, node.steps) for node in nodes)


def _comparable(detail: Any) -> Hashable:
    """A detail in hashable form. A view becomes its place in the files, which every schema that uses it shares."""
    if isinstance(detail, View):
        return _places(detail.nodes[-1:])
    if isinstance(detail, list | tuple):
        return tuple(map(_comparable, detail))
    return canonical(detail)


def _counterpart(keyword: str, rules: list[tuple[str, Any]]) -> tuple[str, Any] | None:
    return next((rule for rule in rules if rule[0] == keyword), rules[0] if rules else None)


def _requires(name: str, node: Node) -> bool:
    return name in node.rules.get("required", ())
