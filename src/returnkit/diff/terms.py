"""Terms: schemas in the small logical form that the prover works on.

Terms that are built alike are the same object, so an unchanged rule and its negation cancel without a proof.
The operators, with their arguments:

    all, any    terms               each holds; at least one holds
    several     terms               at least two hold, which is what a `oneOf` rules out
    not         term
    named       build               stands for the term that `build()` returns, which allows recursion
    type        kinds
    enum        scalars
    keyword     name, value, test   a rule on a string or a number, such as `pattern`
    opaque      test                a rule that can only be tried on a value
    field       name, term          if the field is there, it meets the term
    fields      key term, term      every field whose name meets the key term meets the term
    item        index, term         if the item is there, it meets the term
    items       index, term         every item from that index on meets the term
    matches     count, term         at least that many items meet the term
    size        kind, count         the list or object has at least that many members
    unique

As in JSON Schema, a rule on one kind of value holds of all other kinds.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, cast

from returnkit.schema import json_types
from returnkit.schema.keywords import type_of
from returnkit.values import Steps, canonical, distinct

Kind = Literal["string", "integer", "boolean", "null", "object", "array", "number"]
"""The JSON types without their overlap: here "number" means a number that is not whole."""

KINDS: tuple[Kind, ...] = ("string", "integer", "boolean", "null", "object", "array", "number")
NUMBERS: tuple[Kind, ...] = ("integer", "number")

CONTENT_KEYWORDS = ("contentEncoding", "contentMediaType")

Predicate = Callable[[Any], bool]

_KIND_OF_OPERATOR = {"field": "object", "fields": "object"} | dict.fromkeys(
    ("item", "items", "matches", "unique"), "array"
)
_MOST_VERDICTS = 200_000
_STRING_KEYWORDS = ("minLength", "maxLength", "pattern", "format", *CONTENT_KEYWORDS)


class Term:
    __slots__ = ("args", "by_kind", "op", "opposite")

    def __init__(self, op: str, *args: Any) -> None:
        self.op = op
        self.args = args
        self.opposite: Term | None = None
        self.by_kind: dict[Kind, Term] = {}

    def __repr__(self) -> str:
        return f"{self.op}{self.args}"


ANYTHING, NOTHING = Term("all"), Term("any")
ANYTHING.opposite, NOTHING.opposite = NOTHING, ANYTHING


def negation(term: Term) -> Term:
    if term.opposite is None:
        term.opposite = Term("not", term)
        term.opposite.opposite = term
    return term.opposite


def kind_of(value: Any) -> Kind:
    return cast(Kind, type_of(value))


def kinds_named(names: str | Iterable[str]) -> list[Kind]:
    """The kinds that a `type` keyword allows."""
    types = json_types.named(names) if isinstance(names, str) else json_types.named(*names)
    return [kind for kind in KINDS if kind in types]


class TermFactory:
    """Builds and evaluates the terms of one comparison."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self._bodies: dict[Term, Term] = {}
        self._verdicts: dict[tuple[Term, int], tuple[Any, bool]] = {}

    def make(self, op: str, *args: Any, key: Hashable = None) -> Term:
        """The one term with this operator and these arguments, or with this `key` in place of the arguments."""
        full_key = op, args if key is None else key
        if full_key not in self._known:
            self._known[full_key] = Term(op, *args)
        return self._known[full_key]

    def all_of(self, *terms: Term) -> Term:
        return self._joined(ANYTHING, terms)

    def any_of(self, *terms: Term) -> Term:
        return self._joined(NOTHING, terms)

    def _joined(self, neutral: Term, terms: Iterable[Term]) -> Term:
        parts = dict.fromkeys(
            part for term in terms for part in (term.args if term.op == neutral.op else [term])
        )
        if neutral.opposite in parts or any(part.opposite in parts for part in parts):
            return negation(neutral)
        if len(parts) < 2:
            return next(iter(parts), neutral)
        return self.make(neutral.op, *parts, key=frozenset(parts))

    def several(self, *terms: Term) -> Term:
        parts = [term for term in terms if term is not NOTHING]
        if ANYTHING in parts:
            parts.remove(ANYTHING)
            return self.any_of(*parts)
        return self.make("several", *parts) if len(parts) > 1 else NOTHING

    def implies(self, condition: Term, outcome: Term) -> Term:
        return self.any_of(outcome, negation(condition))

    def named(self, key: Hashable, build: Callable[[], Term]) -> Term:
        """A term that is built on first use. It may refer to itself, but only below a field or an item."""
        return self.make("named", build, key=key)

    def of_kinds(self, *kinds: Kind) -> Term:
        if len(set(kinds)) == len(KINDS):
            return ANYTHING
        return self.make("type", frozenset(kinds)) if kinds else NOTHING

    def among(self, values: Iterable[Any]) -> Term:
        """The term for a value that equals one of `values`."""
        values = distinct(values)
        scalars = {canonical(value): value for value in values if not isinstance(value, dict | list)}
        listed = self.make("enum", scalars, key=frozenset(scalars)) if scalars else NOTHING
        return self.any_of(listed, *(self._equal_to(v) for v in values if isinstance(v, dict | list)))

    def _equal_to(self, value: dict[str, Any] | list[Any]) -> Term:
        if isinstance(value, list):
            items = (self.with_member(index, self.among([item])) for index, item in enumerate(value))
            return self.all_of(self.of_kinds("array"), *items, self.at_most("array", len(value)))
        fields = (self.with_member(name, self.among([field])) for name, field in value.items())
        closed = self.fields(negation(self.among(value)), NOTHING)
        return self.all_of(self.of_kinds("object"), *fields, closed)

    def member(self, step: str | int, term: Term) -> Term:
        """The field or item meets `term`, if it is there."""
        return (
            ANYTHING
            if term is ANYTHING
            else self.make("field" if isinstance(step, str) else "item", step, term)
        )

    def with_member(self, step: str | int, term: Term = ANYTHING) -> Term:
        """An object or a list that has this field or item, with a value that meets `term`."""
        return negation(self.member(step, negation(term)))

    def with_tag(self, tag: Steps, value: Any) -> Term:
        """An object that has `value` at the path `tag`."""
        term = self.among([value])
        for step in reversed(tag):
            term = self.with_member(step, term)
        return term

    def fields(self, keys: Term, term: Term) -> Term:
        return ANYTHING if term is ANYTHING or keys is NOTHING else self.make("fields", keys, term)

    def items(self, start: int, term: Term) -> Term:
        return ANYTHING if term is ANYTHING else self.make("items", start, term)

    def required(self, name: str) -> Term:
        return self.implies(self.of_kinds("object"), self.with_member(name))

    def at_least(self, kind: Kind, size: int) -> Term:
        return self.make("size", kind, size) if size else ANYTHING

    def at_most(self, kind: Kind, size: int) -> Term:
        return self.implies(self.of_kinds(kind), negation(self.at_least(kind, size + 1)))

    def matches(self, count: int, term: Term) -> Term:
        if count == 1:
            return self.implies(self.of_kinds("array"), negation(self.items(0, negation(term))))
        return self.make("matches", count, term) if count else ANYTHING

    def within(self, term: Term, kind: Kind) -> Term:
        """What `term` asks of a value that is known to be of this kind. The result has no `type` or `named`."""
        if term is ANYTHING or term is NOTHING:
            return term
        if kind not in term.by_kind:
            term.by_kind[kind] = self._within(term, kind)
        return term.by_kind[kind]

    def _within(self, term: Term, kind: Kind) -> Term:
        match term.op, term.args:
            case "all", parts:
                return self.all_of(*[self.within(part, kind) for part in parts])
            case "any", parts:
                return self.any_of(*[self.within(part, kind) for part in parts])
            case "several", parts:
                return self.several(*[self.within(part, kind) for part in parts])
            case "not", (inner,):
                return negation(self.within(inner, kind))
            case "named", (build,):
                if term not in self._bodies:
                    self._bodies[term] = build()
                return self.within(self._bodies[term], kind)
            case "type", (kinds,):
                return ANYTHING if kind in kinds else NOTHING
            case "enum", (scalars,):
                return self.among(value for value in scalars.values() if kind_of(value) == kind)
            case "keyword", (name, *_):
                applies = kind == "string" if name in _STRING_KEYWORDS else kind in NUMBERS
            case "size", (own_kind, _):
                applies = kind == own_kind
            case op, _:
                applies = _KIND_OF_OPERATOR.get(op, kind) == kind
        return term if applies else ANYTHING

    def kinds(self, term: Term) -> list[Kind]:
        """The kinds of value that `term` does not plainly rule out."""
        return [kind for kind in KINDS if self.within(term, kind) is not NOTHING]

    def holds(self, term: Term, value: Any) -> bool:
        """Whether `value` meets `term`. Raises `PatternLimitError`."""
        # The verdict is stored with the value, so that no other value can take its id.
        key = term, id(value)
        if (known := self._verdicts.get(key)) is None:
            if len(self._verdicts) > _MOST_VERDICTS:
                self._verdicts.clear()
            known = self._verdicts[key] = value, self.evaluate(self.within(term, kind_of(value)), value)
        return known[1]

    def forget_verdicts(self) -> None:
        """Release the values that `holds` has cached."""
        self._verdicts.clear()

    def evaluate(self, term: Term, value: Any) -> bool:
        """Like `holds`, for a term that is already `within` the kind of the value."""
        op, args = term.op, term.args
        if op == "field":
            return args[0] not in value or self.holds(args[1], value[args[0]])
        if op == "not":
            return not self.evaluate(args[0], value)
        if op == "all":
            return all(self.evaluate(part, value) for part in args)
        if op == "any":
            return any(self.evaluate(part, value) for part in args)
        if op == "several":
            return sum(self.evaluate(part, value) for part in args) > 1
        if op == "enum":
            return canonical(value) in args[0]
        if op == "fields":
            return all(self.holds(args[1], value[name]) for name in value if self.holds(args[0], name))
        if op == "item":
            return args[0] >= len(value) or self.holds(args[1], value[args[0]])
        if op == "items":
            return all(self.holds(args[1], item) for item in value[args[0] :])
        if op == "matches":
            return bool(sum(self.holds(args[1], item) for item in value) >= args[0])
        if op == "size":
            return bool(len(value) >= args[1])
        if op == "unique":
            return len(distinct(value)) == len(value)
        return bool(args[-1](value))
