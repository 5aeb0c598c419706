"""Translates the subschemas of two versions into terms.

The subschemas in one group of the `graph` get the same term, so what did not change needs no proof.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.graph import SubschemaGraph, Vertex
from returnkit.diff.terms import (
    ANYTHING,
    CONTENT_KEYWORDS,
    NOTHING,
    Kind,
    Predicate,
    Term,
    TermFactory,
    kinds_named,
    negation,
)
from returnkit.schema import patterns
from returnkit.schema.keywords import DEPENDENCIES, METASCHEMAS, REFERENCES, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import literal_schema
from returnkit.schema.view import Conditional, View
from returnkit.validation.engine import Engine
from returnkit.values import canonical

_SIZES: dict[str, Kind] = {"Items": "array", "Properties": "object"}
_MOST_CONDITIONAL_PATTERNS = 6


class _Evaluator(NamedTuple):
    """A subschema whose fields and items count as evaluated, whenever `condition` holds."""

    condition: Term
    vertex: Vertex


class TermTranslator:
    def __init__(self, terms: TermFactory, roots: Sequence[tuple[SchemaVersion, Node]]) -> None:
        self.terms = terms
        self._graph = SubschemaGraph(roots)
        self._of_group: dict[int, Term] = {}
        self._of_view: dict[View, Term] = {}
        self._sources: dict[Term, Vertex] = {}
        self.examples = list(
            dict.fromkeys(text for vertex in self._graph.vertices for text in _examples(vertex.node))
        )
        """The strings that the schemas give as examples or defaults."""

    def view(self, view: View) -> Term:
        if view not in self._of_view:
            vertices = (self._graph.vertex_for(view.schema, node) for node in view.starts)
            self._of_view[view] = self.terms.all_of(*map(self._term, filter(None, vertices)))
        return self._of_view[view]

    def condition(self, conditional: Conditional) -> Term:
        """The term that holds where a conditional's `then`, or a dependency, applies."""
        if isinstance(conditional.test, str):
            return self.terms.with_member(conditional.test)
        return self.view(conditional.schema.view(conditional.test))

    def variant(
        self, version: SchemaVersion, original: SchemaVersion, differs: Callable[[Node], bool]
    ) -> Term:
        """The term for the root of one more version, whose subschemas are those of `original` unless they differ."""
        return self._term(self._graph.add_variant(version, original, differs))

    def rule(self, view: View, node: Node, keyword: str) -> Term:
        """The term for one keyword of one of the view's nodes."""
        vertex = self._graph.vertex_for(view.schema, node)
        if vertex is None or not (keyword in vertex.plain or keyword in vertex.children):
            return ANYTHING
        return self.terms.all_of(*self._rule(vertex, keyword))

    def verdict(self, term: Term) -> Predicate | None:
        """The validator's own test for a term, if that stands for a whole subschema."""
        vertex = self._sources.get(term)
        return vertex.version.engine.subschema_verdict(vertex.node, vertex.scope) if vertex else None

    def pattern(self, pattern: str) -> Term:
        pattern = patterns.respell(pattern)
        return self.terms.make("keyword", "pattern", pattern, partial(patterns.matches, pattern), key=pattern)

    def keys_besides(self, names: Iterable[str], key_patterns: Iterable[str]) -> Term:
        """The keys that are not among `names` and match none of `key_patterns`."""
        taken = [self.terms.among(names), *map(self.pattern, key_patterns)]
        return self.terms.all_of(*map(negation, taken))

    def _member(self, vertex: Vertex | None) -> Term:
        """The term for a subschema of a field or an item. It is built later, since it may contain itself."""
        if vertex is None or not vertex.children:
            return self._term(vertex) if vertex else ANYTHING
        term = self.terms.named(vertex.group, partial(self._term, vertex))
        self._sources.setdefault(term, vertex)
        return term

    def _term(self, vertex: Vertex) -> Term:
        if vertex.group not in self._of_group:
            keywords = dict.fromkeys([*vertex.plain, *vertex.children])
            parts = [part for keyword in keywords for part in self._rule(vertex, keyword)]
            self._of_group[vertex.group] = self.terms.all_of(*parts)
            self._sources.setdefault(self._of_group[vertex.group], vertex)
        return self._of_group[vertex.group]

    def _rule(self, vertex: Vertex, keyword: str) -> Iterator[Term]:
        if keyword in vertex.plain:
            yield from self._plain_rule(vertex, keyword, vertex.plain[keyword])
        if keyword in vertex.children:
            yield from self._applicator(vertex, keyword, vertex.children[keyword])

    def _plain_rule(self, vertex: Vertex, keyword: str, value: Any) -> Iterator[Term]:
        terms = self.terms
        if keyword == "type":
            yield terms.of_kinds(*kinds_named(value))
        elif keyword in ("enum", "const"):
            yield terms.among(value if keyword == "enum" else [value])
        elif keyword == "required":
            yield from map(terms.required, value)
        elif keyword in DEPENDENCIES:
            for name, needs in value.items():
                yield terms.implies(terms.with_member(name), terms.all_of(*map(terms.required, needs)))
        elif keyword[3:] in _SIZES:
            yield (terms.at_least if keyword[:3] == "min" else terms.at_most)(_SIZES[keyword[3:]], int(value))
        elif keyword == "uniqueItems":
            yield terms.make("unique") if value else ANYTHING
        elif keyword == "pattern":
            yield self.pattern(value)
        elif keyword in REFERENCES:
            yield terms.all_of(terms.of_kinds("object", "boolean"), self._opaque(vertex))
        elif not keyword.endswith("Contains"):
            text = canonical(value)
            yield terms.make("keyword", keyword, value, _keyword_test(keyword, text), key=(keyword, text))

    def _applicator(self, vertex: Vertex, keyword: str, held: dict[Any, Vertex]) -> Iterator[Term]:
        terms, only = self.terms, held.get(None)
        match keyword:
            case "allOf" | "$ref" | "$dynamicRef" | "$recursiveRef":
                yield from map(self._term, held.values())
            case "anyOf" | "oneOf":
                yield self._union(keyword, list(map(self._term, held.values())))
            case "not":
                yield negation(self._term(held[None]))
            case "then" | "else" if test := vertex.child("if"):
                condition = self._term(test) if keyword == "then" else negation(self._term(test))
                yield terms.implies(condition, self._term(held[None]))
            case "dependentSchemas" | "dependencies":
                yield from (
                    terms.implies(terms.with_member(key), self._term(own)) for key, own in held.items()
                )
            case "properties" | "prefixItems":
                yield from (terms.member(step, self._member(own)) for step, own in held.items())
            case "patternProperties":
                yield from (terms.fields(self.pattern(key), self._member(own)) for key, own in held.items())
            case "additionalProperties":
                yield terms.fields(self._keys_unknown_to([vertex]), self._member(only))
            case "propertyNames":
                yield terms.fields(negation(self._member(only)), NOTHING)
            case "items":
                yield terms.items(len(vertex.each("prefixItems")), self._member(only))
            case "contains":
                yield terms.matches(int(vertex.plain.get("minContains", 1)), self._member(only))
                if "maxContains" in vertex.plain:
                    too_many = terms.matches(int(vertex.plain["maxContains"]) + 1, self._member(only))
                    yield terms.implies(terms.of_kinds("array"), negation(too_many))
            case "unevaluatedProperties":
                yield self._unevaluated_fields(vertex, self._member(only))
            case "unevaluatedItems":
                yield self._unevaluated_items(vertex, self._member(only))

    def _union(self, keyword: str, branches: list[Term]) -> Term:
        terms = self.terms
        # Branches that only list values become one list, so that a long union of constants costs little.
        listed = [value for branch in branches if branch.op == "enum" for value in branch.args[0].values()]
        if keyword == "anyOf" or len(set(map(canonical, listed))) == len(listed):
            branches = [terms.among(listed), *(branch for branch in branches if branch.op != "enum")]
        overlap = terms.several(*branches) if keyword == "oneOf" else NOTHING
        return terms.all_of(terms.any_of(*branches), negation(overlap))

    def _opaque(self, vertex: Vertex) -> Term:
        """A term that only the validator can evaluate: the whole subschema holds."""
        accepts = partial(vertex.version.engine.subschema_accepts, vertex.node, scope=vertex.scope)
        return self.terms.make("opaque", accepts, key=vertex.group)

    def _keys_unknown_to(self, vertices: Sequence[Vertex], names: Sequence[str] = ()) -> Term:
        named = [name for vertex in vertices for name in vertex.children.get("properties", ())]
        matched = [key for vertex in vertices for key in vertex.children.get("patternProperties", ())]
        return self.keys_besides([*named, *names], matched)

    def _evaluators(self, vertex: Vertex, condition: Term = ANYTHING) -> Iterator[_Evaluator]:
        terms = self.terms
        yield _Evaluator(condition, vertex)
        inner = [(ANYTHING, child) for child in vertex.each("allOf", *REFERENCES)]
        inner += ((self._term(child), child) for child in vertex.each(*UNIONS, "if"))
        if test := vertex.child("if"):
            inner += ((self._term(test), child) for child in vertex.each("then"))
            inner += ((negation(self._term(test)), child) for child in vertex.each("else"))
        for keyword in DEPENDENCIES:
            inner += ((terms.with_member(key), own) for key, own in vertex.children.get(keyword, {}).items())
        for own_condition, child in inner:
            yield from self._evaluators(child, terms.all_of(condition, own_condition))

    def _evaluates_all(self, evaluators: list[_Evaluator], rest: str, unevaluated: str) -> Term:
        """The condition under which no field or item is left for the first evaluator's `unevaluated`."""
        own, *others = evaluators
        found = [other.condition for other in others if other.vertex.each(rest, unevaluated)]
        return ANYTHING if own.vertex.each(rest) else self.terms.any_of(*found)

    def _unevaluated_fields(self, vertex: Vertex, rest: Term) -> Term:
        """Each declared field is evaluated or meets `rest`, and likewise for the fields with other names."""
        terms, evaluators = self.terms, list(self._evaluators(vertex))
        patterned = [own for own in evaluators if own.vertex.each("patternProperties")]
        conditional = [own for own in patterned if own.condition is not ANYTHING]
        if len(conditional) > _MOST_CONDITIONAL_PATTERNS or any(
            _names_a_metaschema(e.vertex) for e in evaluators
        ):
            return self._opaque(vertex)
        conditions: dict[str, list[Term]] = {}
        for condition, own in evaluators:
            for name in own.children.get("properties", ()):
                conditions.setdefault(name, []).append(condition)
        for condition, own in patterned:
            for name, found in conditions.items():
                if any(patterns.matches(key, name) for key in own.children["patternProperties"]):
                    found.append(condition)

        def other_fields(certain: list[Vertex], undecided: list[_Evaluator]) -> Term:
            if not undecided:
                return terms.fields(self._keys_unknown_to(certain, list(conditions)), rest)
            (condition, own), *later = undecided
            with_it = terms.all_of(condition, other_fields([*certain, own], later))
            return terms.any_of(with_it, other_fields(certain, later))

        named = (terms.any_of(*found, terms.member(name, rest)) for name, found in conditions.items())
        others = other_fields([own.vertex for own in patterned if own.condition is ANYTHING], conditional)
        none_left = self._evaluates_all(evaluators, "additionalProperties", "unevaluatedProperties")
        return terms.any_of(none_left, terms.all_of(*named, others))

    def _unevaluated_items(self, vertex: Vertex, rest: Term) -> Term:
        terms, evaluators = self.terms, list(self._evaluators(vertex))
        containing = [own for own in evaluators if own.vertex.each("contains")]
        is_clear = all(
            condition is ANYTHING and own.node.file.draft == "2020-12" for condition, own in containing
        )
        if not is_clear or any(_names_a_metaschema(own) for _, own in evaluators):
            return self._opaque(vertex)
        rest = terms.any_of(rest, *(self._member(own.child("contains")) for _, own in containing))
        options = (
            terms.all_of(condition, terms.items(len(own.each("prefixItems")), rest))
            for condition, own in evaluators
        )
        return terms.any_of(self._evaluates_all(evaluators, "items", "unevaluatedItems"), *options)


def _names_a_metaschema(vertex: Vertex) -> bool:
    return any(keyword in vertex.plain for keyword in REFERENCES)


def _examples(node: Node) -> list[str]:
    values = [*node.rules.get("examples", ()), node.rules.get("default")]
    has_hard_rule = "pattern" in node.rules or "format" in node.rules
    return [value for value in values if isinstance(value, str)] if has_hard_rule else []


@lru_cache(maxsize=1024)
def _keyword_test(keyword: str, value_as_json: str) -> Predicate:
    @cache
    def engine() -> Engine:
        draft = METASCHEMAS["draft-07" if keyword in CONTENT_KEYWORDS else "2020-12"]
        alone = {"$schema": draft, keyword: json.loads(value_as_json)}
        return Engine(literal_schema(keyword, alone, keyword), formats=True)

    return lambda value: engine().accepts(value)
