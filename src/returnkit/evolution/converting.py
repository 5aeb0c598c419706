"""From a schema to its term."""

from collections.abc import Iterator
from typing import Any

from returnkit.evolution.terms import ANYTHING, NAMING, Term
from returnkit.reasoning.dialects import modern_keywords
from returnkit.registry import uris
from returnkit.registry.keywords import ASSERTIONS, HOLD_SUBSCHEMAS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation import patterns
from returnkit.validation.engine import checked_formats

_DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")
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
        for written, keyword, value in modern_keywords(node):
            if keyword == "allOf":
                branches = self._subterms(node, written)
            elif keyword == "const":
                also.append(Term({"enum": [value]}, node))
            elif keyword in _DEPENDENCIES:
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
        target = self._schema.target(node, keyword)
        if target is None:  # a metaschema, which is the same wherever it is named alike
            return Term({"opaque": node.value[keyword]}, node)
        if keyword != "$ref":
            target = self._dynamic_target(node, keyword, target)
        return self._term(target) if target else Term({"opaque": object()}, node)

    def _dynamic_target(self, node: Node, keyword: str, first: Node) -> Node | None:
        """Where a dynamic reference leads, if that does not depend on the way to it."""
        marker = "$dynamicAnchor" if keyword == "$dynamicRef" else "$recursiveAnchor"
        name = uris.split_fragment(node.value[keyword])[1] or True
        anchored = [other for other in self._schema.nodes if other.keywords.get(marker) == name]
        if first not in anchored or len(anchored) == 1:
            return first
        return next((other for other in anchored if other.base == self._schema.root.base), None)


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
