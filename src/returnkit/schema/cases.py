"""The one split of a schema into its cases. Strict forms and typed results are both made from it.

A case is one JSON type with every `if`, `anyOf`, `oneOf`, `not` and dependency decided, so that only plain rules are
left. Its fields and items are split in turn, when they are asked for. Every valid value belongs to some case, and
every value of a case is valid unless the case lists a rule as `unsplit`.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from returnkit.schema import json_types
from returnkit.schema.case_terms import (
    Bound,
    Fails,
    Has,
    Holds,
    HoldsOne,
    Inside,
    KeywordRule,
    Lacks,
    Term,
    Terms,
    Unsplit,
    applies_to,
    failures,
    outcomes,
    rule_of,
    unfollowed_references,
)
from returnkit.schema.keywords import DEPENDENCIES, SAME_VALUE, TYPE_NAMES, UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, Union, View, known_member_schemas
from returnkit.values import Steps

T = TypeVar("T")

MOST_CASES = 64
"""For one value. A rule that would take the count past this is left unsplit."""

_MOST_BRANCHES = 256  # one union alone only adds cases, where conditionals multiply them
_MOST_STEPS = 40_000  # for a whole schema; after that, every further rule is left unsplit
_DEEPEST_LABEL = 2
_ALL_VALUES: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_CONDITIONAL = ("if", "then", "else", *DEPENDENCIES)

Accepts = Callable[[Node, Any], bool]
_Branching = Union | Conditional | Fails | HoldsOne


class ValueCase:
    """The values of one type for which all of `terms` are true."""

    def __init__(self, splitter: "Splitter", type_name: str, terms: Terms) -> None:
        self._splitter = splitter
        self._fields: dict[str, Terms | None] = {}
        self.terms = terms
        self.view = splitter.view_of(terms)
        """The subschemas that hold. Their unions and conditionals are decided by the other terms."""
        self.type = "integer" if type_name == "number" and "number" not in self.view.types else type_name

    def terms_of(self, kind: type[T]) -> list[T]:
        return [term for term in self.terms if isinstance(term, kind)]

    def plus(self, terms: Terms) -> "ValueCase":
        return ValueCase(self._splitter, self.type, tuple(dict.fromkeys((*self.terms, *terms))))

    @cached_property
    def key(self) -> Hashable:
        """Equal for cases with the same rules, whichever references and branches led to them."""
        others = frozenset(term for term in self.terms if not isinstance(term, Holds | HoldsOne | Fails))
        listed = None if self.values is None else repr(self.values)
        return self.type, frozenset(self.ruling_nodes), others, listed

    @cached_property
    def ruling_nodes(self) -> list[Node]:
        """The subschemas that have a rule for this type."""
        return [node for node in self.view.nodes if any(applies_to(key, self.type) for key in node.rules)]

    @cached_property
    def values(self) -> list[Any] | None:
        """All its values, if they can be listed. Then no other rule needs to be looked at."""
        listed = _ALL_VALUES.get(self.type) if self.view.values is None else self.view.values
        if listed is None and self.type == "string" and self.limits("minLength", "maxLength")[1] == 0:
            listed = [""]
        return None if listed is None else [value for value in listed if self.has_value(value)]

    def has_value(self, value: Any) -> bool:
        is_of_type = type_of(value) in json_types.named(self.type)
        return is_of_type and all(self._splitter.is_true(term, value) for term in self.terms)

    @cached_property
    def unsplit(self) -> list[Unsplit]:
        """The rules that a value of this case may still break."""
        if self.values is not None:
            return []
        schema = self.view.schema
        references = [
            KeywordRule(node, key) for node in self.view.nodes for key in unfollowed_references(schema, node)
        ]
        clashes = [term.origin for term in self.terms_of(Lacks) if term.name in self.required]
        return [*self.terms_of(Unsplit), *map(Unsplit, [*references, *clashes])]

    @property
    def is_free(self) -> bool:
        """Whether it has every value of its type."""
        if self.type in _ALL_VALUES:
            return self.values == _ALL_VALUES[self.type]
        is_plain = all(isinstance(term, Holds | HoldsOne | Fails) for term in self.terms)
        return is_plain and self.values is None and not self.ruling_nodes and not self.unsplit

    @property
    def is_incidental(self) -> bool:
        """Whether it is valid only for want of a `type`, as a number is where a schema just lists `properties`."""
        if self.view.all("type", "enum", "const") or self.ruling_nodes:
            return False
        return any(key in json_types.APPLIES_TO for node in self.view.nodes for key in node.rules)

    def rules(self, keyword: str) -> list[tuple[Any, KeywordRule]]:
        """Each value that a keyword has in this case, with the rule that it comes from."""
        written = [
            (node.rules[keyword], KeywordRule(node, keyword))
            for node in self.view.nodes
            if keyword in node.rules
        ]
        return written + [
            (term.limit, term.origin) for term in self.terms_of(Bound) if term.keyword == keyword
        ]

    def limits(self, lower: str, upper: str) -> tuple[float, float]:
        """The tightest bounds from a pair of keywords. Either may be infinite."""
        least = max((value for value, _ in self.rules(lower)), default=-math.inf)
        return least, min((value for value, _ in self.rules(upper)), default=math.inf)

    @cached_property
    def required(self) -> Collection[str]:
        return dict.fromkeys([*self.view.required, *(term.name for term in self.terms_of(Has))])

    @cached_property
    def names(self) -> list[str]:
        """The fields that the schema names for this object, in its order. Some may have no case."""
        named = [
            *self.view.fields,
            *self.required,
            *(name for name in self._listed_names or () if isinstance(name, str)),
            *(name for name in self._inside if name is not None),
            *self._declared_elsewhere,
        ]
        return list(dict.fromkeys(named))

    def field(self, name: str) -> Terms | None:
        """What is true of a field. None if it must be absent."""
        if name not in self._fields:
            is_allowed = name not in self._lacking and all(
                self._splitter.accepts(node, name) for node in self._name_rules
            )
            nodes = [*self.view.member(name).starts, *self._unevaluated(name)]
            self._fields[name] = (*map(Holds, nodes), *self._inside.get(name, ())) if is_allowed else None
        return self._fields[name]

    @cached_property
    def _lacking(self) -> set[str]:
        return {
            term.name for term in self.terms_of(Lacks) if not (term.is_assumed and term.name in self.required)
        }

    @cached_property
    def _name_rules(self) -> list[Node]:
        return self.view.children("propertyNames")

    @cached_property
    def _inside(self) -> dict[str | None, list[Term]]:
        found: dict[str | None, list[Term]] = {}
        for term in self.terms_of(Inside):
            found.setdefault(term.name, []).append(term.term)
        return found

    def declared_field(self, name: str) -> Terms | None:
        """Like `field`, but a field that only another case describes is given that description."""
        terms = self.field(name)
        if terms is None or self._splitter.view_of(terms).types != json_types.ANY:
            return terms
        elsewhere = tuple(self._declared_elsewhere.get(name, ()))
        described = (*terms, HoldsOne(elsewhere))
        return described if elsewhere and self._splitter.cases(described) else terms

    @cached_property
    def rest(self) -> Terms:
        """What is true of every field that is not among the `names`."""
        return self._rest(with_open_patterns=False)

    @cached_property
    def declared_rest(self) -> Terms:
        """Like `rest`, but where only patterns describe other fields, it is about those that match one."""
        return self._rest(with_open_patterns=True) or tuple(
            map(Holds, self.view.children("unevaluatedProperties"))
        )

    def _rest(self, *, with_open_patterns: bool) -> Terms:
        terms: list[Term] = []
        for node in self.view.nodes:
            others = node.rule_child("additionalProperties")
            matching = tuple(node.rule_children("patternProperties").values())
            if matching and (others or with_open_patterns):
                terms.append(HoldsOne((*matching, *filter(None, [others]))))
            elif others:
                terms.append(Holds(others))
        return tuple(terms)

    @cached_property
    def is_map(self) -> bool:
        """Whether it is an object that is meant to hold fields whose names the schema leaves open."""
        if self.type != "object" or self.values is not None or self._listed_names is not None:
            return False
        described = self.view.all("additionalProperties", "patternProperties")
        is_meant = not self.names or any(isinstance(rules, dict) and rules for rules in described)
        return is_meant and bool(self._splitter.cases(self.declared_rest))

    @property
    def _listed_names(self) -> list[Any] | None:
        return self.view.schema.view(*self._name_rules).choices

    def item(self, index: int) -> Terms:
        """What is true of an item. Past `prefix_length`, it is the same for every index."""
        nodes = [*self.view.member(index).starts, *self._unevaluated(index)]
        return (*map(Holds, nodes), *self._inside.get(None, ()))

    @property
    def prefix_length(self) -> int:
        return max(map(len, self.view.all("prefixItems")), default=0)

    @cached_property
    def _declared_elsewhere(self) -> dict[str, list[Node]]:
        """The fields that this object's conditionals and unions name, each with its declarations there.

        A union of whole objects is left out, unless it is unsplit: its branches do not share their fields.
        """
        schema, unsplit = self.view.schema, {term.origin for term in self.terms_of(Unsplit)}
        outcomes: list[Node] = []
        tests: list[Node] = []
        triggers: list[str] = []
        for conditional in self.view.conditionals:
            outcomes += filter(None, (conditional.then, conditional.otherwise))
            if isinstance(conditional.test, str):
                triggers += (conditional.test, *conditional.requires)
            else:
                tests.append(conditional.test)
        for union in self.view.unions:
            adds_rules = union.tag is None and "properties" in union.holder.rules
            if adds_rules or KeywordRule(union.holder, union.keyword) in unsplit:
                outcomes += union.nodes
        through = (*UNIONS, "then", "else", *DEPENDENCIES)
        described = schema.view(*outcomes).with_branches(through)
        found: dict[str, list[Node]] = {}
        for node in described.nodes:
            for name, child in node.rule_children("properties").items():
                found.setdefault(name, []).extend([child] if child.rules else [])
        tested = schema.view(*tests, *outcomes).with_branches((*UNIONS, *_CONDITIONAL))
        for name in (*tested.fields, *tested.required, *triggers):
            found.setdefault(name, [])
        return found

    def _unevaluated(self, step: str | int) -> Iterator[Node]:
        """Each `unevaluatedProperties` or `unevaluatedItems` that applies to a field or an item."""
        wanted = "unevaluatedProperties" if isinstance(step, str) else "unevaluatedItems"
        for keyword, holder, applied in self._unevaluated_rules:
            if keyword == wanted and not known_member_schemas(applied, step):
                yield holder.child(keyword)

    @cached_property
    def _unevaluated_rules(self) -> list[tuple[str, Node, list[Node]]]:
        """Each such keyword that may apply, with its holder and the subschemas whose members it leaves alone.

        One for items is left out beside `contains`, since it then depends on which items match.
        """
        found, is_decided = [], not self.terms_of(Unsplit)
        for holder in self.view.nodes:
            for keyword in (key for key in _UNEVALUATED if key in holder.rules):
                below = self.view.schema.reachable([holder], SAME_VALUE - {"not"})
                applied = [node for node in below if node in self.view.nodes or not is_decided]
                is_open = keyword == "unevaluatedItems" and any("contains" in node.rules for node in below)
                if not is_open and not any(keyword in node.rules for node in applied[1:]):
                    found.append((keyword, holder, applied))
        return found

    @cached_property
    def is_empty(self) -> bool:
        """Whether it plainly has no value. It may miss a contradiction, but never reports a false one."""
        if self.view.matches_nothing or self.type not in self.view.types:
            return True
        if self.values is not None:
            return not self.values
        if self.type == "object":
            return self._has_no_size("Properties") or not all(map(self._is_possible, self.required))
        if self.type == "array":
            needed = range(int(min(max(self.limits("minItems", "maxItems")[0], 0), self.prefix_length + 1)))
            return self._has_no_size("Items") or not all(
                self._splitter.is_possible(self.item(i)) for i in needed
            )
        return self._has_no_size("Length") if self.type == "string" else self._has_no_number()

    def _is_possible(self, name: str) -> bool:
        terms = self.field(name)
        return terms is not None and self._splitter.is_possible(terms)

    def _has_no_size(self, size: str) -> bool:
        least, most = self.limits(f"min{size}", f"max{size}")
        return max(least, len(self.required) if size == "Properties" else 0) > most

    def _has_no_number(self) -> bool:
        least, most = self.limits("minimum", "maximum")
        above, below = self.limits("exclusiveMinimum", "exclusiveMaximum")
        if self.type == "integer" and max(least, above) != -math.inf and min(most, below) != math.inf:
            first = math.ceil(least) if least > above else math.floor(above) + 1
            return first > most or first >= below
        return least > most or least >= below or above >= min(most, below)


class Splitter:
    """Splits the values of one schema. `accepts` gives a subschema's verdict on a value."""

    def __init__(self, schema: Schema, accepts: Accepts, most_cases: int = MOST_CASES) -> None:
        self.schema = schema
        self.accepts = accepts
        self.most_cases = most_cases
        self.largest = 1
        """The most cases that conditionals have given for one value so far."""
        self.root: Terms = (Holds(schema.root),)
        self._cases: dict[Terms, list[ValueCase]] = {}
        self._open: set[Terms] = set()
        self._steps = 0

    def view_of(self, terms: Terms) -> View:
        return self.schema.view(*(term.node for term in terms if isinstance(term, Holds)))

    def cases(self, terms: Terms) -> list[ValueCase]:
        """The cases of a value, such as `root` or a `ValueCase.field`. Empty if no value passes."""
        if terms not in self._cases:
            self._open.add(terms)
            view = self.view_of(terms)
            types = [name for name in TYPE_NAMES if name in view.types]
            if "number" in types:
                types.remove("integer")
            found: dict[Hashable, ValueCase] = {}
            for name in types:
                for case in self._narrow(ValueCase(self, name, ()), terms):
                    found.setdefault(case.key, case)
            self._cases[terms] = list(found.values())
            self._open.discard(terms)
        return self._cases[terms]

    def meant_cases(self, terms: Terms | None) -> list[ValueCase]:
        """The `cases` that are not incidental. None stands for a field that must be absent, and has none."""
        cases = [] if terms is None else self.cases(terms)
        return [case for case in cases if not case.is_incidental] or cases

    def is_possible(self, terms: Terms) -> bool:
        """False only if no value passes. A value that is being split, in a recursive schema, counts as possible."""
        return terms in self._open or self._steps > _MOST_STEPS or bool(self.cases(terms))

    def is_true(self, term: Term, value: Any) -> bool:
        """Whether a term is true of a value. One that only follows from a `Fails` beside it is taken as true."""
        match term:
            case Holds(node):
                return self.accepts(node, value)
            case HoldsOne(nodes):
                return any(self.accepts(node, value) for node in nodes)
            case Fails(node):
                return not self.accepts(node, value)
            case Has(name):
                return name in value
            case Lacks(name):
                return term.is_assumed or name not in value
            case Inside(None, inner):
                return all(self.is_true(inner, item) for item in value)
            case Inside(name, inner):
                return name not in value or self.is_true(inner, value[name])
        return True

    def _narrow(self, case: ValueCase, terms: Terms) -> list[ValueCase]:
        """The cases that are left when `terms` are true too, with each choice that they bring decided."""
        self._steps += 1
        narrowed = case.plus(terms)
        if narrowed.is_empty:
            return []
        cases = [narrowed]
        for choice in _new_choices(case, narrowed) if narrowed.values is None else ():
            cases = self._decide(cases, choice)
        return cases

    def _decide(self, cases: list[ValueCase], choice: _Branching) -> list[ValueCase]:
        is_lone_union = isinstance(choice, Union | HoldsOne) and len(cases) == 1
        most = _MOST_BRANCHES if is_lone_union else max(self.most_cases, len(cases))
        if self._steps <= _MOST_STEPS:
            split = list(islice((new for case in cases for new in self._split(case, choice)), most + 1))
            if len(split) <= most:
                if not is_lone_union and len(split) > len(cases):
                    self.largest = max(self.largest, len(split))
                return split
        origin = _origin(choice)
        return [case.plus((Unsplit(origin, is_too_large=True),)) for case in cases] if origin else cases

    def _split(self, case: ValueCase, choice: _Branching) -> Iterator[ValueCase]:
        if case.values is not None:
            yield case
            return
        for terms in self._alternatives(case, choice):
            yield from self._narrow(case, terms)

    def _alternatives(self, case: ValueCase, choice: _Branching) -> Iterable[Terms]:
        if isinstance(choice, HoldsOne):
            return [(Holds(node),) for node in choice.nodes]
        if isinstance(choice, Union):
            return self._branches(case, choice)
        if isinstance(choice, Fails):
            return self._failures(case, choice)
        has_outcome = choice.requires or any(
            node and node.value not in (True, {}) for node in (choice.then, choice.otherwise)
        )
        if not has_outcome or (isinstance(choice.test, str) and case.type != "object"):
            return [()]
        return outcomes(choice)

    def _branches(self, case: ValueCase, union: Union) -> Iterator[Terms]:
        is_exclusive = union.keyword == "oneOf" and not (case.type == "object" and _requires_tag(case, union))
        whole = json_types.named(case.type)
        nodes = [node for node, view in zip(union.nodes, union.branches, strict=True) if view.types & whole]
        origin = KeywordRule(union.holder, union.keyword)
        for node in nodes:
            chosen = (Holds(node),)
            if is_exclusive and self._steps > _MOST_STEPS:
                yield (*chosen, Unsplit(origin, is_too_large=True))
                continue
            narrowed = case.plus(chosen)
            needs_others = is_exclusive and narrowed.values is None and not narrowed.is_empty
            others = [other for other in nodes if other is not node] if needs_others else []
            self._steps += len(others)
            overlapping = (other for other in others if self._may_hold(narrowed, other))
            yield (*chosen, *(Fails(other, origin) for other in overlapping))

    def _may_hold(self, case: ValueCase, node: Node) -> bool:
        """Whether a subschema may hold for a value of a case that still has choices to decide."""
        both = case.plus((Holds(node),))
        if both.values is None:
            return not both.is_empty
        # Listed values are tested against whole subschemas, which would take those choices as decided.
        plain = [
            other
            for other in case.view.nodes
            if SAME_VALUE.isdisjoint(other.rules) and "$ref" not in other.rules
        ]
        return not ValueCase(self, case.type, tuple(map(Holds, [*plain, node]))).is_empty

    def _failures(self, case: ValueCase, term: Fails) -> Iterable[Terms]:
        if not self._may_hold(case, term.node):
            return [()]
        if case.type == "object":
            for name in self.schema.view(term.node).required:
                if name not in case.names:
                    return [(Lacks(name, term.origin, is_assumed=True),)]
        ways = list(dict.fromkeys(failures(self.schema, term, case.type)))
        # A way that no term can say keeps every value, so the others would add nothing.
        return [(Unsplit(term.origin),)] if (Unsplit(term.origin),) in ways else ways

    def labels(self, cases: Sequence[ValueCase]) -> list[str]:
        """Words for what sets each case apart from the others, such as its status. They may repeat."""
        facts = [dict(self._facts(case, (), _DEEPEST_LABEL)) for case in cases]
        places = dict.fromkeys([self.schema.paths.status, *(steps for own in facts for steps in own)])
        words: list[list[str]] = [[] for _ in cases]
        for steps in sorted(places, key=lambda steps: steps[-1:] == ("",)):
            groups: dict[tuple[str, ...], list[int]] = {}
            for index, own in enumerate(words):
                groups.setdefault(tuple(own), []).append(index)
            for group in groups.values():
                if len({facts[index].get(steps) for index in group}) > 1:
                    for index in group:
                        words[index] += filter(None, [facts[index].get(steps)])
        return [" ".join(own) or _own_name(case, cases) for own, case in zip(words, cases, strict=True)]

    def _facts(self, case: ValueCase, steps: Steps, depth: int) -> Iterator[tuple[Steps, str]]:
        """The fields that have one value, and then those that are required, whose steps end in an empty name."""
        for name in case.required if case.type == "object" and case.values is None else ():
            terms = case.field(name)
            inner = self.cases(terms) if terms is not None else []
            values = [value for one in inner for value in one.values or (None, None)]
            if len(values) == 1:
                yield (
                    (*steps, name),
                    values[0] if isinstance(values[0], str) else f"{name} {values[0]}".lower(),
                )
            elif len(inner) == 1 and depth > 1:
                yield from self._facts(inner[0], (*steps, name), depth - 1)
            yield (*steps, name, ""), f"with {name}"


def is_any_value(cases: Iterable[ValueCase]) -> bool:
    """Whether these cases together have every JSON value."""
    return {case.type for case in cases if case.is_free} >= json_types.ANY - {"integer"}


def _new_choices(before: ValueCase, after: ValueCase) -> list[_Branching]:
    """The choices that `after` adds: unions first, since they are the last to be worth giving up."""
    known, schema = set(before.view.nodes), after.view.schema
    nodes = [node for node in after.view.nodes if node not in known]
    terms = after.terms[len(before.terms) :]
    return [
        *(term for term in terms if isinstance(term, HoldsOne)),
        *(union for node in nodes for union in schema.unions_of(node)),
        *(conditional for conditional in after.view.conditionals if conditional.holder not in known),
        *(Fails(node.child("not"), KeywordRule(node, "not")) for node in nodes if "not" in node.rules),
        *(term for term in terms if isinstance(term, Fails)),
    ]


def _own_name(case: ValueCase, cases: Sequence[ValueCase]) -> str:
    """The title of the branch that sets a case apart, or else its type."""
    own = (node for node in case.view.nodes if any(node not in other.view.nodes for other in cases))
    title: str | None = next((node.rules["title"] for node in own if "title" in node.rules), None)
    return title or ("other" if all(other.type == case.type for other in cases) else case.type)


def _origin(choice: _Branching) -> KeywordRule | None:
    if isinstance(choice, Union):
        return KeywordRule(choice.holder, choice.keyword)
    if isinstance(choice, HoldsOne):
        return None
    return choice.origin if isinstance(choice, Fails) else rule_of(choice)


def _requires_tag(case: ValueCase, union: Union) -> bool:
    """Whether a field that is always present keeps the branches apart."""
    tag = union.tag
    if tag is None or len(tag) > 1 or len(union.forms) != len(union.branches):
        return False
    return tag[0] in case.required or all(tag[0] in branch.required for branch in union.branches)
