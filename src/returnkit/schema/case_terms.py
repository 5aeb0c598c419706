"""Terms, the single facts about a value that a case is made of; and the ways a value can fail a subschema.

These are not the terms of `diff`, which are whole formulas for its prover.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from returnkit.schema import json_types
from returnkit.schema.keywords import ASSERTIONS, REFERENCES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, conditionals_of


class KeywordRule(NamedTuple):
    """One keyword of a subschema, as draft 2020-12 spells it."""

    node: Node
    keyword: str
    trigger: str | None = None
    """For a dependency keyword, the field whose entry is meant."""


@dataclass(frozen=True)
class Holds:
    node: Node


@dataclass(frozen=True)
class HoldsOne:
    """At least one of these subschemas holds."""

    nodes: tuple[Node, ...]


@dataclass(frozen=True)
class Fails:
    node: Node
    origin: KeywordRule
    """The `if`, `not` or `oneOf` that asks for the failure."""


@dataclass(frozen=True)
class Has:
    name: str


@dataclass(frozen=True)
class Lacks:
    name: str
    origin: KeywordRule
    is_assumed: bool = False
    """True if the field is merely undeclared, so that a valid value may still have it."""


@dataclass(frozen=True)
class Inside:
    """A fact about a field, if it is present. Without a name, about every item of a list."""

    name: str | None
    term: "Term"


@dataclass(frozen=True)
class Bound:
    """A limit on a number or a size, which follows from a rule that must fail."""

    keyword: str
    limit: float
    origin: KeywordRule


@dataclass(frozen=True)
class Excludes:
    """A string that is none of these."""

    texts: tuple[str, ...]
    origin: KeywordRule


@dataclass(frozen=True)
class Unsplit:
    """A rule that the case does not express in full."""

    origin: KeywordRule
    is_too_large: bool = False
    """True if it would give too many cases, and False if no term can say it."""


Term = Holds | HoldsOne | Fails | Has | Lacks | Inside | Bound | Excludes | Unsplit
Terms = tuple[Term, ...]

_OPPOSITES = {
    "minimum": ("exclusiveMaximum", 0),
    "maximum": ("exclusiveMinimum", 0),
    "exclusiveMinimum": ("maximum", 0),
    "exclusiveMaximum": ("minimum", 0),
    **{f"min{size}": (f"max{size}", -1) for size in ("Length", "Items", "Properties")},
    **{f"max{size}": (f"min{size}", 1) for size in ("Length", "Items", "Properties")},
}
_NEVER_FAIL_ALONE = ("minContains", "maxContains", "dependentRequired", "dependentSchemas", "dependencies")


def rule_of(conditional: Conditional) -> KeywordRule:
    if not isinstance(conditional.test, str):
        return KeywordRule(conditional.holder, "if")
    keyword = "dependentSchemas" if conditional.then else "dependentRequired"
    return KeywordRule(conditional.holder, keyword, conditional.test)


def applies_to(keyword: str, type_name: str) -> bool:
    """Whether a keyword that belongs to one type has any effect on a value of this type."""
    return (
        type_name == "string" if keyword == "format" else type_name in json_types.APPLIES_TO.get(keyword, ())
    )


def unfollowed_references(schema: Schema, node: Node) -> list[str]:
    """The references that a view does not follow: to a metaschema, or to a target that depends on the path."""
    return [key for key in REFERENCES if key in node.rules and schema.fixed_target(node, key) is None]


def outcomes(conditional: Conditional) -> list[Terms]:
    """What is true where a conditional's test holds, and what is true where it does not."""
    test, origin = conditional.test, rule_of(conditional)
    then = _holding(conditional.then)
    if isinstance(test, str):
        return [(Has(test), *map(Has, conditional.requires), *then), (Lacks(test, origin),)]
    return [(Holds(test), *then), (Fails(test, origin), *_holding(conditional.otherwise))]


def _holding(node: Node | None) -> Terms:
    return (Holds(node),) if node else ()


def failures(schema: Schema, term: Fails, type_name: str) -> Iterator[Terms]:
    """Each way in which a value of one type can fail a subschema that allows that type."""
    view, origin = schema.view(term.node), term.origin
    if type_name == "number" and "number" not in (view.declared_types or ["number"]):
        yield (Unsplit(origin),)  # no term says that a number has a fraction
    if view.values is not None:
        yield from _other_values(view.values, type_name, origin)
    if type_name == "object":
        yield from _failing_fields(schema, term)
    for node in view.nodes:
        for keyword, value in node.rules.items():
            if applies_to(keyword, type_name):
                yield from _failing_keyword(node, keyword, value, origin)
        yield from _failing_branches(schema, node, type_name, origin)


def _other_values(values: list[Any], type_name: str, origin: KeywordRule) -> Iterator[Terms]:
    if type_name == "string":
        yield (Excludes(tuple(value for value in values if isinstance(value, str)), origin),)
    elif type_name in ("integer", "number"):
        above: Terms = ()
        for number in sorted(value for value in values if type(value) in (int, float)):
            yield (*above, Bound("exclusiveMaximum", number, origin))
            above = (Bound("exclusiveMinimum", number, origin),)
        yield above
    else:
        yield (Unsplit(origin),)


def _failing_fields(schema: Schema, term: Fails) -> Iterator[Terms]:
    """One way for each field. Each also says that the fields before it pass, so no two overlap."""
    view, origin = schema.view(term.node), term.origin
    passed: Terms = ()
    for name in dict.fromkeys([*view.fields, *view.required]):
        declared = [node.child("properties", name) for node in view.nodes if name in node.under("properties")]
        presence = () if name in view.required else (Has(name),)
        if name in view.required and not declared:
            yield (*passed, Lacks(name, origin))
        for child in declared:
            yield (*passed, *presence, Inside(name, Fails(child, origin)))
            passed += (Inside(name, Holds(child)),)
        if name in view.required:
            passed += (Has(name),)


def _failing_keyword(node: Node, keyword: str, value: Any, origin: KeywordRule) -> Iterator[Terms]:
    if keyword in _OPPOSITES:
        opposite, step = _OPPOSITES[keyword]
        yield (Bound(opposite, value + step, origin),)
    elif keyword == "contains" and node.rules.keys().isdisjoint(("minContains", "maxContains")):
        yield (Inside(None, Fails(node.child(keyword), origin)),)
    elif keyword in ASSERTIONS:
        if value is not False:
            yield (Unsplit(origin),)
    elif keyword not in ("properties", "required", *_NEVER_FAIL_ALONE) and (
        keyword == "contains" or value not in (True, {})
    ):
        yield (Unsplit(origin),)


def _failing_branches(schema: Schema, node: Node, type_name: str, origin: KeywordRule) -> Iterator[Terms]:
    for union in schema.unions_of(node):
        yield tuple(Fails(branch, origin) for branch in union.nodes)
        for index, branch in enumerate(union.nodes if union.keyword == "oneOf" else ()):
            yield from ((Holds(branch), Holds(other)) for other in union.nodes[:index])
    if negated := node.rule_child("not"):
        yield (Holds(negated),)
    for conditional in conditionals_of(schema, node):
        test = conditional.test
        if isinstance(test, str) and type_name != "object":
            continue
        passes = Has(test) if isinstance(test, str) else Holds(test)
        yield from ((passes, Lacks(name, origin)) for name in conditional.requires)
        if conditional.then:
            yield (passes, Fails(conditional.then, origin))
        if conditional.otherwise and not isinstance(test, str):
            yield (Fails(test, origin), Fails(conditional.otherwise, origin))
    if unfollowed_references(schema, node):
        yield (Unsplit(origin),)
