"""The rules of a bundle that the Claude Code form cannot express.

Draft-07 lacks some keywords, and the validator in Claude Code is stricter or less exact than draft-07 in places.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from returnkit.export.bundle import Keywords, refers_to_metaschema
from returnkit.schema.keywords import DEFINITIONS, DEPENDENCIES, HOLD_SUBSCHEMAS, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import quote

UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")

_APPLIED = HOLD_SUBSCHEMAS - DEFINITIONS - {"contentSchema"}
_CONDITIONAL = (*UNIONS, "if", "then", "else", *DEPENDENCIES)


class Losses:
    def __init__(self, bundled: Schema) -> None:
        self._schema = bundled
        self._exact: dict[Node, bool] = {}

    def of(self, node: Node) -> Iterator[tuple[str, str]]:
        """Each of the node's own keywords that is lost, with the reason."""
        rules = node.rules
        if "format" in rules:
            name = quote(rules["format"])
            yield "format", f"the format {name} is not checked: the client checks no format"
        if not divides_exactly(rules.get("multipleOf", 1)):
            why = f"the client's rounding would reject multiples of {quote(rules['multipleOf'])}"
            yield "multipleOf", f"multipleOf is left out: {why}"
        for keyword in counting_keywords(node):
            yield keyword, f"{keyword} is not enforced: draft-07 cannot count the items that match"
        for keyword in UNEVALUATED:
            if self._depends_on_matches(node, keyword):
                why = "what it allows depends on which subschemas match"
                yield keyword, f"{keyword} is only partly enforced: {why}"
        if refers_to_metaschema(self._schema, node):
            yield "$ref", "this $ref is left out: the client lacks the metaschema of draft 2020-12"

    def is_exact(self, start: Node) -> bool:
        """Whether no rule is lost in a subschema, or in anything that it refers to."""
        if start not in self._exact:
            reached = self._schema.reachable([start], _APPLIED)
            self._exact[start] = not any(any(self.of(node)) for node in reached)
        return self._exact[start]

    def _depends_on_matches(self, node: Node, keyword: str) -> bool:
        if node.rules.get(keyword, True) in (True, {}):
            return False
        loose = for_the_rest(self._schema, node, keyword, False, is_loose=True)
        return loose != for_the_rest(self._schema, node, keyword, False, is_loose=False)


def divides_exactly(step: float) -> bool:
    """Whether binary floating point represents this number exactly, as it does 0.25 but not 0.1."""
    return Fraction(str(step)) == Fraction(step)


def counting_keywords(node: Node) -> list[str]:
    """The keywords that ask more of `contains` than one match."""
    if "contains" not in node.rules:
        return []
    least = ["minContains"] if node.rules.get("minContains", 1) > 1 else []
    return least + (["maxContains"] if "maxContains" in node.rules else [])


def for_the_rest(schema: Schema, start: Node, keyword: str, rest: Any, *, is_loose: bool) -> Keywords:
    """Keywords of draft-07 that apply `rest` to the members that `keyword`, one of `UNEVALUATED`, applies to.

    Where those depend on the document, a loose result exempts every member that may be evaluated, and a tight
    one only those that always are.
    """
    nodes = _may_apply(schema, start) if is_loose else schema.reachable([start], {"allOf"})
    if any(keyword in node.rules for node in nodes[1:]):
        return {}
    if keyword == "unevaluatedItems":
        return _for_other_items(nodes, rest, is_loose)
    if is_loose and any(refers_to_metaschema(schema, node) for node in nodes):
        return {}
    return _for_other_fields(nodes, rest)


def _may_apply(schema: Schema, start: Node) -> list[Node]:
    """Each subschema that may evaluate members of the value, in an order that does not depend on the file's."""
    found = [start]
    for node in found:
        below = [*node.under("allOf").values(), *filter(None, [schema.target(node)])]
        below += (
            child for wanted in _CONDITIONAL for keyword, child in node.subschemas() if keyword == wanted
        )
        found += (child for child in below if child not in found)
    return found


def _for_other_items(nodes: list[Node], rest: Any, is_loose: bool) -> Keywords:
    if any("items" in node.rules or (is_loose and "contains" in node.rules) for node in nodes):
        return {}
    known = max(len(node.rules.get("prefixItems", ())) for node in nodes)
    return {"items": [True] * known, "additionalItems": rest} if known else {"items": rest}


def _for_other_fields(nodes: list[Node], rest: Any) -> Keywords:
    if any("additionalProperties" in node.rules for node in nodes):
        return {}
    form: Keywords = {}
    for keyword in ("properties", "patternProperties"):
        if names := {name: True for node in nodes for name in node.rules.get(keyword, ())}:
            form[keyword] = names
    return {**form, "additionalProperties": rest}
