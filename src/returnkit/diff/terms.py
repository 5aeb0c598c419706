"""Schemas reduced to what they accept: one draft, no annotations, and references replaced by their targets.

A recursive schema becomes a cycle of terms.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from returnkit.schema import patterns
from returnkit.schema.keywords import ASSERTIONS, DEPENDENCIES, HOLD_SUBSCHEMAS, REFERENCES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.validation.engine import checked_formats
from returnkit.values import canonical

Place = tuple[str, ...]
"""A path into documents, in which one step may stand for all items or all undeclared fields."""

UNIONS = ("anyOf", "oneOf")
NAMING = ("properties", "patternProperties")
LOGIC = (*UNIONS, "not", "if", "then", "else")

_BRANCHING = (*UNIONS, "if", "then", "else")
_LARGEST = 3000


class Term:
    """`keywords` are those of 2020-12 with terms for subschemas, and three more.

    `false` rejects everything, `opaque` stands for a reference that cannot be followed, and `raw` holds JSON.
    """

    def __init__(self, keywords: dict[str, Any], origin: Node | None = None) -> None:
        self.keywords = keywords
        self.origin = origin

    @property
    def kind(self) -> str:
        """The keyword that a clause is about."""
        return next(iter(self.keywords))

    @property
    def rule(self) -> Any:
        """The value of that keyword."""
        return self.keywords[self.kind]

    def get(self, keyword: str) -> Any:
        """A keyword's value. Empty if it is absent, so that it can be looped over."""
        return self.keywords.get(keyword, ())

    def applied(self, through: Iterable[str] = ()) -> list["Term"]:
        """This term and those that `allOf`, and the keywords in `through`, apply to the same value."""
        found = [self]
        for term in found:
            for keyword in ("allOf", *through):
                inner = term.get(keyword)
                parts = [inner] if isinstance(inner, Term) else inner
                found += (part for part in parts if part not in found)
        return found

    def with_branches(self) -> list["Term"]:
        return self.applied(_BRANCHING)

    @cached_property
    def clauses(self) -> list["Term"]:
        """Terms of one rule each, which together say the same."""
        return [Term(keywords, term.origin) for term in self.applied() for keywords in _split(term)]


class InexpressibleError(Exception):
    """A term has no JSON form: it is opaque, too large, or recursive where that was ruled out."""


ANYTHING, NOTHING = Term({}), Term({"false": True})

_KEYWORDS_BY_TYPE = {
    "object": (
        *NAMING,
        "required",
        "additionalProperties",
        "propertyNames",
        "minProperties",
        "maxProperties",
    ),
    "array": ("items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
TYPE_IT_IS_ABOUT = {key: Term({"type": name}) for name, keys in _KEYWORDS_BY_TYPE.items() for key in keys}
"""A value of any other type passes the keyword."""

Known = list[Term]
"""Clauses that hold of a value."""


def clauses_of(terms: Iterable[Term]) -> Known:
    return [clause for term in terms for clause in term.clauses]


def rules_of(clauses: Iterable[Term], kind: str) -> list[Any]:
    return [clause.rule for clause in clauses if clause.kind == kind]


def all_of(*terms: Term) -> Term:
    return Term({"allOf": list(terms)})


def with_field(name: str, inner: Term) -> Term:
    return Term({"type": "object", "required": [name], "properties": {name: inner}})


def negation(term: Term) -> Term:
    return Term({"not": term}, term.origin)


def same(left: Any, right: Any, assumed: set[tuple[Term, Term]] | None = None) -> bool:
    """Whether two terms are written alike. A pair met again is assumed to be, which settles recursion."""
    assumed = set() if assumed is None else assumed
    if isinstance(left, Term) and isinstance(right, Term):
        left, right = _unwrapped(left), _unwrapped(right)
        if left is right or (left, right) in assumed:
            return True
        assumed.add((left, right))
        left, right = left.keywords, right.keywords
        if left.keys() != right.keys() or _unordered(left) != _unordered(right):
            return False
        return all(same(left[key], right[key], assumed) for key in left if key not in ("enum", "required"))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key], assumed) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(same(a, b, assumed) for a, b in zip(left, right, strict=True))
    return bool(left == right)


def to_json(term: Term, *, may_recurse: bool = True) -> Any:
    """Raises `InexpressibleError`."""
    recursive: list[Term] = []
    size = 0

    def write(part: Any, trail: tuple[Term, ...]) -> Any:
        nonlocal size
        if isinstance(part, dict):
            return {key: write(value, trail) for key, value in part.items()}
        if isinstance(part, list):
            return [write(value, trail) for value in part]
        if not isinstance(part, Term):
            return part
        size += 1
        if size > _LARGEST or "opaque" in part.keywords or (part in trail and not may_recurse):
            raise InexpressibleError
        if part in trail or (trail and part in recursive):
            if part not in recursive:
                recursive.append(part)
            return {"$ref": f"#/$defs/{recursive.index(part)}"}
        if "false" in part.keywords or "raw" in part.keywords:
            return part.keywords.get("raw", False)
        return write(part.keywords, (*trail, part))

    written = write(term, ())
    definitions = {}
    for index, part in enumerate(recursive):  # the list grows while it is read
        definitions[str(index)] = write(part, ())
    return {"allOf": [written], "$defs": definitions} if definitions else written


def _unordered(keywords: dict[str, Any]) -> list[set[str]]:
    return [set(map(canonical, keywords.get(key, ()))) for key in ("enum", "required")]


def _unwrapped(term: Term) -> Term:
    while term.keywords.keys() == {"allOf"} and len(term.keywords["allOf"]) == 1:
        term = term.keywords["allOf"][0]
    return term


def _split(term: Term) -> Iterator[dict[str, Any]]:
    """Each rule of a term, with the keyword that it is about first."""
    keywords = term.keywords
    for keyword, value in keywords.items():
        if keyword == "required":
            yield from ({keyword: [name]} for name in value)
        elif keyword in NAMING:
            yield from ({keyword: {key: inner}} for key, inner in value.items() if inner.keywords)
        elif keyword == "additionalProperties":
            yield {keyword: value} | {key: dict.fromkeys(term.get(key), ANYTHING) for key in NAMING}
        elif keyword == "prefixItems":
            yield from ({keyword: [*[ANYTHING] * index, inner]} for index, inner in enumerate(value))
        elif keyword == "items" and "prefixItems" in keywords:
            yield {keyword: value, "prefixItems": [ANYTHING] * len(keywords["prefixItems"])}
        elif keyword == "contains":
            yield {key: keywords[key] for key in (keyword, "minContains", "maxContains") if key in keywords}
        elif keyword in ("then", "else") and "if" in keywords:
            yield {"if": keywords["if"] if keyword == "then" else negation(keywords["if"]), "then": value}
        elif keyword.startswith("unevaluated"):  # it depends on everything beside it
            yield {keyword: value, **keywords}
        elif keyword not in ("allOf", "if", "then", "else", "minContains", "maxContains"):
            yield {keyword: value}


# Merged:
# From a schema to its term.

_CATCH_ALLS = {"additionalProperties", "unevaluatedProperties", "opaque"}


def term_of(schema: Schema) -> Term:
    return _Converter(schema).run()


class _Converter:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._terms: dict[Node, Term] = {}
        self._pending: list[Node] = []

    def run(self) -> Term:
        root = self._term(self._schema.root)
        for node in self._pending:  # it grows on the way
            self._terms[node].keywords.update(self._keywords(node))
        for term in self._terms.values():
            _settle_unevaluated(term)
        return root

    def _term(self, node: Node) -> Term:
        """The node's one term. It is filled in later, so that it can be a part of itself."""
        if node not in self._terms:
            self._terms[node] = Term({"false": True} if node.value is False else {}, node)
            self._pending.append(node)
        return self._terms[node]

    def _keywords(self, node: Node) -> Iterator[tuple[str, Any]]:
        """What a term has no keyword for joins its `allOf`."""
        branches: list[Term] = []
        also: list[Term] = []
        for keyword, value in node.rules.items():
            written = node.written_as(keyword)
            if keyword == "allOf":
                branches = self._subterms(node, written)
            elif keyword == "const":
                also.append(Term({"enum": [value]}, node))
            elif keyword in DEPENDENCIES:
                also += (self._dependency(node, written, name) for name in value)
            elif keyword in REFERENCES:
                also.append(self._reference(node, keyword))
            elif keyword in ("contentEncoding", "contentMediaType"):
                if node.file.draft.startswith("draft"):  # these drafts let validators assert them
                    also.append(Term({"opaque": f"{keyword} {value}"}, node))
            elif keyword == "format":
                if value in checked_formats(node.file.draft):
                    yield keyword, value
            elif keyword == "pattern":
                yield keyword, patterns.respell(value)
            elif keyword in ASSERTIONS or keyword in ("required", "minContains", "maxContains"):
                yield keyword, value
            elif keyword in HOLD_SUBSCHEMAS and keyword != "contentSchema":
                yield keyword, self._subterms(node, written)
        if branches or also:
            yield "allOf", branches + also

    def _subterms(self, node: Node, keyword: str) -> Any:
        """A term, or a list or a map of terms, as the keyword holds its subschemas."""
        if keyword in NAMING:
            spell = patterns.respell if keyword == "patternProperties" else str
            return {spell(key): self._term(child) for key, child in node.under(keyword).items()}
        if isinstance(node.value[keyword], list):
            return [self._term(child) for child in node.under(keyword).values()]
        return self._term(node.child(keyword))

    def _dependency(self, node: Node, keyword: str, name: str) -> Term:
        needs = node.child(keyword, name)
        then = Term({"required": needs.value}, node) if isinstance(needs.value, list) else self._term(needs)
        return Term({"if": Term({"type": "object", "required": [name]}, node), "then": then}, node)

    def _reference(self, node: Node, keyword: str) -> Term:
        if (
            self._schema.target(node, keyword) is None
        ):  # a metaschema, which is equal wherever it is named alike
            return Term({"opaque": node.value[keyword]}, node)
        target = self._schema.fixed_target(node, keyword)
        return self._term(target) if target else Term({"opaque": object()}, node)


def _settle_unevaluated(term: Term) -> None:
    """Turn `unevaluatedProperties` into `additionalProperties`, where no branch decides what is evaluated."""
    if "unevaluatedProperties" not in term.keywords or "additionalProperties" in term.keywords:
        return
    named = {key: {name: ANYTHING for part in term.applied() for name in part.get(key)} for key in NAMING}
    for part in term.with_branches()[1:]:
        names_more = any(name not in named[key] for key in NAMING for name in part.get(key))
        if names_more or part.keywords.keys() & _CATCH_ALLS:
            return
    closing = Term({**named, "additionalProperties": term.keywords.pop("unevaluatedProperties")}, term.origin)
    term.keywords["allOf"] = [*term.get("allOf"), closing]
