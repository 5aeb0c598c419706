"""What the rest of a schema says about the value that a subschema applies to."""

import operator
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from returnkit.schema import js_patterns, json_types
from returnkit.schema.json_types import ANY, Types
from returnkit.schema.keywords import DEFINITIONS, REFERENCES, SAME_VALUE, is_number, type_of
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.schema import Schema
from returnkit.text import listing, quote
from returnkit.values import Steps

# Merged:
# Ways into a subschema that several rules need. None of them assumes that it is well formed.


def single(node: Node, keyword: str) -> Node | None:
    """The subschema in a keyword that holds just one."""
    return node.child(keyword) if isinstance(node.keywords.get(keyword), dict | bool) else None


def outcomes(node: Node) -> list[Node]:
    """Its `then` and its `else`, where it has them."""
    return [outcome for keyword in ("then", "else") if (outcome := single(node, keyword))]


def node_at(file: SchemaFile, steps: Steps) -> Node:
    """The subschema at `steps`, with the base that every `$id` on the way gives it."""
    node = file.root
    for step in steps:
        node = node.child(step)
    return node


def required_names(node: Node) -> dict[str, int]:
    """Each name in `required`, with its index there."""
    names = node.keywords.get("required")
    listed = enumerate(names) if isinstance(names, list) else ()
    return {name: index for index, name in listed if isinstance(name, str)}


def reachable(starts: Iterable[Node], through: Collection[str], schema: Schema | None = None) -> list[Node]:
    """`starts`, and all below them by way of the keywords in `through`; with `schema`, by references too."""
    found = dict.fromkeys(starts)
    pending = list(found)
    for node in pending:
        for following in _next(node, through, schema):
            if following not in found:
                found[following] = None
                pending.append(following)
    return pending


def _next(node: Node, through: Collection[str], schema: Schema | None) -> Iterator[Node]:
    yield from (child for keyword, child in node.subschemas() if keyword in through)
    if schema:
        yield from filter(None, (schema.target(node, keyword) for keyword in REFERENCES))


def is_only_about_objects(node: Node, schema: Schema | None = None) -> bool:
    """Whether `node`, with its branches, uses keywords for objects and hints at no other type."""
    parts = reachable([node], SAME_VALUE, schema)
    applies_to = {json_types.APPLIES_TO.get(keyword) for part in parts for keyword in part.keywords}
    return applies_to - {None} == {json_types.OBJECT} and not any(
        "const" in part.keywords
        or "enum" in part.keywords
        or part.keywords.get("type", "object") != "object"
        or "nullable" in part.keywords
        for part in parts
    )


# Looking further would only add facts, so stopping is safe, and it ends recursive references.
_MOST_REFERENCES_BACK = 2
_MOST_NESTED_CHOICES = 4


@dataclass(frozen=True, slots=True)
class Place:
    facts: tuple[Node, ...] = ()
    """Subschemas that the value must satisfy, or the outcome at this place makes no difference."""
    types: Types = ANY
    """The types that the value can have, on the same terms."""


class Places:
    """Everything here is proven from the schema, so that `--fix` can rely on it."""

    def __init__(self, schema: Schema, *, across_files: bool = False) -> None:
        self.schema = schema
        self._across_files = across_files
        self._around: dict[tuple[Node, int], Place] = {}
        self._applied: dict[Node, list[Node]] = {}
        self._types: dict[tuple[Node, int], Types] = {}

    def around(self, node: Node, references_back: int = _MOST_REFERENCES_BACK) -> Place:
        """What holds on every route to `node`."""
        if node not in self.parents or "$dynamicAnchor" in node.keywords:
            return Place()  # it may be entered from anywhere
        if (node, references_back) not in self._around:
            routes = []
            parent, keyword = self.parents[node]
            if keyword not in DEFINITIONS:
                outer = self._with(self.around(parent, references_back), parent)
                routes.append(self._step(outer, parent, keyword, node))
            for referrer in self.referrers.get(node, ()):
                is_known = references_back and self.schema.target(referrer) == node
                routes.append(self.at(referrer, references_back - 1) if is_known else Place())
            self._around[node, references_back] = _common(routes)
        return self._around[node, references_back]

    def at(self, node: Node, references_back: int = _MOST_REFERENCES_BACK) -> Place:
        """What holds around `node`, together with what it says itself."""
        return self._with(self.around(node, references_back), node)

    def apart_from(self, node: Node) -> Place:
        """What others say about the value at `node`: for a stub, the real field."""
        own = set(self.applied(node))
        return self._made_of([fact for fact in self.around(node).facts if fact not in own])

    def field(self, place: Place, name: str) -> Place:
        """What holds for a field of the object at `place`."""
        described = []
        for fact in place.facts:
            keywords = fact.keywords
            declared = keywords.get("properties")
            if isinstance(declared, dict) and name in declared:
                described.append(fact.child("properties", name))
            elif "additionalProperties" in keywords and "patternProperties" not in keywords:
                described.append(fact.child("additionalProperties"))
        return self._made_of([fact for node in described for fact in self.applied(node)])

    def field_names(self, place: Place) -> list[str]:
        maps = (fact.keywords.get("properties") for fact in place.facts)
        return [name for declared in maps if isinstance(declared, dict) for name in declared]

    def path(self, node: Node) -> Steps:
        """The names of the fields that lead to `node`, from the nearest root, definition or item."""
        names: list[str | int] = []
        while node in self.parents:
            parent, keyword = self.parents[node]
            if keyword == "properties":
                names.append(node.steps[-1])
            elif keyword not in SAME_VALUE:
                break
            node = parent
        return tuple(reversed(names))

    def keyword_holding(self, node: Node) -> str | None:
        """The keyword of its parent that `node` stands in. None if it has no parent."""
        return self.parents[node][1] if node in self.parents else None

    def applied(self, node: Node) -> list[Node]:
        """`node`, and all that it applies to the same value whatever that value is."""
        if node not in self._applied:
            nodes = self.schema.always_applied(node)
            ignored = [part for part in nodes if part.file.ignores_siblings_of_ref(part.keywords)]
            self._applied[node] = [
                part for part in nodes if not any(_is_ignored_with(part, other) for other in ignored)
            ]
        return self._applied[node]

    def types_allowed_by(self, node: Node, choices: int = _MOST_NESTED_CHOICES) -> Types:
        if (node, choices) not in self._types:
            types = ANY
            for part in self.applied(node):
                types &= _own_types(part)
                for keyword in ("anyOf", "oneOf"):
                    if choices and (branches := part.under(keyword).values()):
                        allowed = [self.types_allowed_by(branch, choices - 1) for branch in branches]
                        types &= frozenset().union(*allowed)
            self._types[node, choices] = types
        return self._types[node, choices]

    @cached_property
    def parents(self) -> dict[Node, tuple[Node, str]]:
        return {child: (node, keyword) for node in self.schema.nodes for keyword, child in node.subschemas()}

    @cached_property
    def referrers(self) -> dict[Node, list[Node]]:
        referrers: dict[Node, list[Node]] = {}
        for node in self.schema.nodes:
            for keyword in REFERENCES:
                target = self.schema.target(node, keyword)
                # A shared file is judged by its own content, so that all who use it get the same findings.
                if target and (self._across_files or target.file in (node.file, self.schema.root.file)):
                    referrers.setdefault(target, []).append(node)
        return referrers

    def _step(self, outer: Place, parent: Node, keyword: str, node: Node) -> Place:
        if keyword == "then" and (condition := single(parent, "if")):
            return self._with(outer, condition)
        if keyword in SAME_VALUE:
            return outer
        if keyword == "properties":
            return self.field(outer, str(node.steps[-1]))
        if keyword in ("items", "prefixItems", "contains"):
            return self._made_of(list(self._item_facts(outer)))
        return Place(types=json_types.named("string")) if keyword == "propertyNames" else Place()

    def _item_facts(self, array: Place) -> Iterator[Node]:
        for fact in array.facts:
            if "prefixItems" not in fact.keywords and (items := single(fact, "items")):
                yield from self.applied(items)

    def _with(self, place: Place, node: Node) -> Place:
        # Each of many `allOf` branches is already among its parent's facts; copying them all is slow.
        is_known = self.keyword_holding(node) == "allOf" and node not in self.referrers
        facts = place.facts if is_known and place.facts else (*place.facts, *self.applied(node))
        return Place(facts, place.types & self.types_allowed_by(node))

    def _made_of(self, facts: list[Node]) -> Place:
        return Place(tuple(dict.fromkeys(facts)), ANY.intersection(*map(self.types_allowed_by, facts)))


def _common(routes: list[Place]) -> Place:
    if len(routes) < 2:
        return routes[0] if routes else Place()
    shared = set(routes[0].facts).intersection(*(route.facts for route in routes[1:]))
    facts = tuple(fact for fact in routes[0].facts if fact in shared)
    return Place(facts, frozenset().union(*(route.types for route in routes)))


def _is_ignored_with(node: Node, reference: Node) -> bool:
    """Whether `node` is an older draft's `$ref`, whose siblings do not count, or is in its `allOf`."""
    inside = node.steps[: len(reference.steps) + 1]
    return node.file is reference.file and inside in (reference.steps, (*reference.steps, "allOf"))


def _own_types(node: Node) -> Types:
    if node.value is False:
        return frozenset()
    types = json_types.declared(node.keywords) or ANY
    if "const" in node.keywords:
        types &= json_types.types_of([node.value["const"]])
    if isinstance(node.keywords.get("enum"), list):
        types &= json_types.types_of(node.value["enum"])
    return types


# Merged:
# Whether a subschema certainly refuses a value. What cannot be told counts as not refused.

_MOST_NESTED_REFUSALS = 3
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "minLength": operator.ge,
    "maxLength": operator.le,
    "minItems": operator.ge,
    "maxItems": operator.le,
}


def refusal(
    value: Any, facts: Iterable[Node], places: Places, choices: int = _MOST_NESTED_REFUSALS
) -> str | None:
    """Why one of `facts` refuses `value`, as a clause about the field."""
    for fact in facts:
        if reason := _own_refusal(value, fact):
            return reason
        for keyword in ("anyOf", "oneOf"):
            branches = [places.applied(branch) for branch in fact.under(keyword).values()]
            if choices and branches and all(refusal(value, parts, places, choices - 1) for parts in branches):
                if allowed := possible_values([fact], places):
                    return f"it allows {listing(allowed)}"
                return f"no branch of its {keyword} allows that"
    return None


def possible_values(facts: Iterable[Node], places: Places) -> list[Any] | None:
    """The values that `facts` leave, if they list them."""
    facts = list(facts)
    for fact in facts:
        if (values := fact.listed_values or _values_of_branches(fact, places)) is not None:
            others = [other for other in facts if other != fact]
            return [value for value in values if not any(_own_refusal(value, other) for other in others)]
    return None


def _values_of_branches(node: Node, places: Places) -> list[Any] | None:
    """None unless every branch lists its values."""
    values = []
    for branch in (node.under("oneOf") or node.under("anyOf")).values():
        listed = next(filter(None, (part.listed_values for part in places.applied(branch))), None)
        if listed is None:
            return None
        values += listed
    return values or None


def _own_refusal(value: Any, node: Node) -> str | None:
    if node.value is False:
        return "the field is not allowed"
    allowed = node.listed_values
    if allowed and not any(_is_same(value, other) for other in allowed):
        return f"it allows {listing(allowed)}"
    kind = type_of(value)
    types = json_types.declared(node.keywords)
    if types and kind not in types:
        return f"its type is {json_types.in_words(types)}"
    pattern = node.keywords.get("pattern")
    if isinstance(pattern, str) and isinstance(value, str) and js_patterns.finds(pattern, value) is False:
        return f"it must match {quote(pattern)}"
    for keyword, holds in _BOUNDS.items():
        limit = node.keywords.get(keyword)
        applies = is_number(limit) and kind in json_types.APPLIES_TO[keyword]
        if applies and not holds(value if is_number(value) else len(value), node.value[keyword]):
            return f"its {keyword} is {quote(limit)}"
    return None


def _is_same(one: Any, other: Any) -> bool:
    """Equality as JSON has it, where true is not 1."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return all(map(_is_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool)
