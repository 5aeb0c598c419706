"""One case of a value: the rules, fields and items that it has. `splitter` makes the cases.

A case is one JSON type with every `if`, `anyOf`, `oneOf`, `not` and dependency decided, so that only plain rules are
left. Its fields and items are split in turn, when they are asked for. Every valid value belongs to some case, and
every value of a case is valid unless the case lists a rule as `unsplit`.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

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
    unfollowed_references,
)
from returnkit.schema.keywords import DEPENDENCIES, SAME_VALUE, UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.view import known_member_schemas

if TYPE_CHECKING:
    from returnkit.schema.splitter import Splitter

T = TypeVar("T")

_ALL_VALUES: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_CONDITIONAL = ("if", "then", "else", *DEPENDENCIES)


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
        """A key that is equal for cases with the same rules, whichever references and branches led to them."""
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
        """Whether it allows every value of its type."""
        if self.type in _ALL_VALUES:
            return self.values == _ALL_VALUES[self.type]
        is_plain = all(isinstance(term, Holds | HoldsOne | Fails) for term in self.terms)
        return is_plain and self.values is None and not self.ruling_nodes and not self.unsplit

    @property
    def is_incidental(self) -> bool:
        """Whether it is valid only because `type` is missing, as a number is where a schema just lists `properties`."""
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
        """Like `rest`, but if only patterns describe the other fields, it assumes that each field matches one."""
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
        return self.view.prefix_length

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


def is_any_value(cases: Iterable[ValueCase]) -> bool:
    """Whether these cases together have every JSON value."""
    return {case.type for case in cases if case.is_free} >= json_types.ANY - {"integer"}
