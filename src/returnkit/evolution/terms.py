"""Schemas reduced to what they accept: one draft, no annotations, and references replaced by their targets.

A recursive schema becomes a cycle of terms.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from returnkit.reasoning.edits import identity
from returnkit.registry import uris
from returnkit.registry.keywords import ASSERTIONS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation import patterns
from returnkit.validation.engine import checked_formats

_SINGLE = (
    "not",
    "if",
    "then",
    "else",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "contains",
)
_BRANCHING = ("anyOf", "oneOf", "if", "then", "else")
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

    def get(self, keyword: str) -> Any:
        return self.keywords.get(keyword, ())

    def applied(self, through: Iterable[str] = ()) -> list["Term"]:
        """This term and those that `allOf`, and the keywords in `through`, apply to the same value."""
        found = [self]
        for term in found:
            for keyword in ("allOf", *through):
                inner = term.get(keyword)
                found += (new for new in ([inner] if isinstance(inner, Term) else inner) if new not in found)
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


def all_of(*terms: Term) -> Term:
    return Term({"allOf": list(terms)})


def with_field(name: str, inner: Term) -> Term:
    return Term({"type": "object", "required": [name], "properties": {name: inner}})


def negation(term: Term) -> Term:
    return Term({"not": term}, term.origin)


def term_of(schema: Schema) -> Term:
    terms: dict[Node, Term] = {}

    def convert(node: Node) -> Term:
        if node not in terms:
            terms[node] = Term({"false": True} if node.value is False else {}, node)
            pending.append(node)
        return terms[node]

    pending: list[Node] = []
    root = convert(schema.root)
    for node in pending:
        terms[node].keywords.update(_converted(schema, node, convert))
    for term in list(terms.values()):
        _settle_unevaluated(term)
    return root


def same(left: Any, right: Any, assumed: set[tuple[Term, Term]] | None = None) -> bool:
    """Whether two terms are written alike. A pair met again is assumed to be, which settles recursion."""
    assumed = set() if assumed is None else assumed
    if isinstance(left, Term) and isinstance(right, Term):
        left, right = _unwrapped(left), _unwrapped(right)
        if left is right or (left, right) in assumed:
            return True
        assumed.add((left, right))
        left, right = left.keywords, right.keywords
        if left.keys() != right.keys() or _members(left) != _members(right):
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
        if not isinstance(part, Term):
            return [write(value, trail) for value in part] if isinstance(part, list) else part
        size += 1
        if size > _LARGEST or "opaque" in part.keywords or (part in trail and not may_recurse):
            raise InexpressibleError
        if part in trail or (trail and part in recursive):
            recursive.extend([part] * (part not in recursive))
            return {"$ref": f"#/$defs/{recursive.index(part)}"}
        if "false" in part.keywords or "raw" in part.keywords:
            return part.keywords.get("raw", False)
        return write(part.keywords, (*trail, part))

    written = write(term, ())
    definitions = {}
    for index, part in enumerate(recursive):  # the list grows while it is read
        definitions[str(index)] = write(part, ())
    return {"allOf": [written], "$defs": definitions} if definitions else written


def _members(keywords: dict[str, Any]) -> list[set[str]]:
    return [set(map(identity, keywords.get(key, ()))) for key in ("enum", "required")]


def _unwrapped(term: Term) -> Term:
    while term.keywords.keys() == {"allOf"} and len(term.keywords["allOf"]) == 1:
        term = term.keywords["allOf"][0]
    return term


def _converted(schema: Schema, node: Node, convert: Any) -> Iterator[tuple[str, Any]]:
    given = node.effective_keywords
    also = [convert(branch) for branch in node.under("allOf").values()] if "allOf" in given else []
    for keyword, value in given.items():
        if keyword == "const":
            also.append(Term({"enum": [value]}, node))
        elif keyword == "format" and value not in checked_formats(node.file.draft):
            continue
        elif keyword in ASSERTIONS or keyword in ("required", "minContains", "maxContains"):
            yield keyword, patterns.respell(value) if keyword == "pattern" else value
        elif keyword in _SINGLE or keyword == "unevaluatedItems":
            yield keyword, convert(node.child(keyword))
        elif keyword in ("anyOf", "oneOf", "prefixItems") or (keyword == "items" and isinstance(value, list)):
            yield keyword.replace("items", "prefixItems"), list(map(convert, node.under(keyword).values()))
        elif keyword == "items" or (keyword == "additionalItems" and isinstance(given.get("items"), list)):
            yield "items", convert(node.child(keyword))
        elif keyword in ("properties", "patternProperties"):
            spell = patterns.respell if keyword == "patternProperties" else str
            yield keyword, {spell(key): convert(child) for key, child in node.under(keyword).items()}
        elif keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            for name, needs in value.items():
                then = (
                    Term({"required": needs}, node)
                    if isinstance(needs, list)
                    else convert(node.child(keyword, name))
                )
                also.append(
                    Term({"if": Term({"type": "object", "required": [name]}, node), "then": then}, node)
                )
        elif keyword in REFERENCES:
            target = _static_target(schema, node, keyword)
            is_metaschema = schema.target(node, keyword) is None
            also.append(
                convert(target) if target else Term({"opaque": value if is_metaschema else object()}, node)
            )
        elif keyword in ("contentEncoding", "contentMediaType") and node.file.draft.startswith("draft"):
            also.append(
                Term({"opaque": f"{keyword} {value}"}, node)
            )  # these drafts let validators assert them
    if also:
        yield "allOf", also


def _static_target(schema: Schema, node: Node, keyword: str) -> Node | None:
    """Where a reference leads, if that does not depend on the way to it."""
    target = schema.target(node, keyword)
    if keyword == "$ref" or target is None:
        return target
    marker = "$dynamicAnchor" if keyword == "$dynamicRef" else "$recursiveAnchor"
    name = uris.split_fragment(node.value[keyword])[1] or True
    anchored = [other for other in schema.nodes if other.keywords.get(marker) == name]
    if target not in anchored or len(anchored) == 1:
        return target
    return next((other for other in anchored if other.base == schema.root.base), None)


def _settle_unevaluated(term: Term) -> None:
    """Turn `unevaluatedProperties` into `additionalProperties`, where no branch decides what is evaluated."""
    if "unevaluatedProperties" not in term.keywords:
        return
    always, sometimes = term.applied(), term.with_branches()
    named = {
        key: {name: ANYTHING for part in always for name in part.get(key)}
        for key in ("properties", "patternProperties")
    }
    catch_alls = {"additionalProperties", "unevaluatedProperties", "opaque"}
    if "additionalProperties" in term.keywords or any(
        part.keywords.keys() & catch_alls
        or any(name not in named[key] for key in named for name in part.get(key))
        for part in sometimes[1:]
    ):
        return
    closing = Term({**named, "additionalProperties": term.keywords.pop("unevaluatedProperties")}, term.origin)
    term.keywords["allOf"] = [*term.get("allOf"), closing]


def _split(term: Term) -> Iterator[dict[str, Any]]:
    """Each rule of a term, with the keyword that it is about first."""
    keywords = term.keywords
    for keyword, value in keywords.items():
        if keyword == "required":
            yield from ({keyword: [name]} for name in value)
        elif keyword in ("properties", "patternProperties"):
            yield from ({keyword: {key: inner}} for key, inner in value.items() if inner.keywords)
        elif keyword == "additionalProperties":
            yield {
                keyword: value,
                **{
                    key: dict.fromkeys(term.get(key), ANYTHING) for key in ("properties", "patternProperties")
                },
            }
        elif keyword == "prefixItems":
            yield from ({keyword: [*[ANYTHING] * index, inner]} for index, inner in enumerate(value))
        elif keyword == "items":
            yield {keyword: value} | (
                {"prefixItems": [ANYTHING] * len(term.get("prefixItems"))} if term.get("prefixItems") else {}
            )
        elif keyword == "contains":
            yield {key: keywords[key] for key in (keyword, "minContains", "maxContains") if key in keywords}
        elif keyword in ("then", "else") and "if" in keywords:
            yield {"if": keywords["if"] if keyword == "then" else negation(keywords["if"]), "then": value}
        elif keyword.startswith("unevaluated"):  # it depends on everything beside it
            yield {keyword: value, **keywords}
        elif keyword not in ("allOf", "if", "then", "else", "minContains", "maxContains"):
            yield {keyword: value}
