"""What is known about a value on every route to a subschema.

A `View` looks down from a subschema. A `Context` adds what encloses the subschema and what refers to it.
Nothing here assumes that the schema is well formed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from returnkit.schema import json_types
from returnkit.schema.json_types import ANY, Types
from returnkit.schema.keywords import DEFINITIONS, REFERENCES, SAME_VALUE
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import known_member_schemas
from returnkit.values import Steps

# Looking further back could only add knowledge, so stopping is safe, and it ends recursive references.
_MOST_REFERENCES_BACK = 2
_OF_A_CONDITIONAL = frozenset({"if", "then", "else", "type", "title", "description", "$comment"})
_FIELD_RULES = frozenset({"properties", "patternProperties", "additionalProperties"})


@dataclass(frozen=True, slots=True)
class Context:
    nodes: tuple[Node, ...] = ()
    """Subschemas that the value satisfies whenever the verdict at this point matters."""
    types: Types = ANY
    """The types that the value can have, on the same terms."""

    @property
    def field_names(self) -> list[str]:
        return [name for node in self.nodes for name in node.rules.get("properties", ())]


class _StaticSchema(Schema):
    """Its views follow no dynamic reference: a schema that extends this one may rebind it, and Ajv misreads it."""

    def fixed_target(self, node: Node, keyword: str) -> Node | None:
        return self.target(node) if keyword == "$ref" else None


class Contexts:
    """The context of each subschema in a schema. All of it is proven, so that `--fix` can rely on it.

    Without `across_files`, references between shared files are ignored, so that every schema that uses
    such a file gets the same findings in it.
    """

    def __init__(self, schema: Schema, *, across_files: bool = False) -> None:
        self.schema: Schema = _StaticSchema(schema.name, schema.root.file, schema.folder)
        self._across_files = across_files
        self._informative_nodes: dict[Node, tuple[Node, ...]] = {}
        self._around: dict[tuple[Node, int], Context] = {}

    def around(self, node: Node, references_back: int = _MOST_REFERENCES_BACK) -> Context:
        """What holds on every route to `node`."""
        if node not in self.parents or "$dynamicAnchor" in node.keywords:
            return Context()  # it may be entered from anywhere
        if (node, references_back) not in self._around:
            routes = []
            parent, keyword = self.parents[node]
            if keyword not in DEFINITIONS:
                routes.append(self._step(self.at(parent, references_back), parent, keyword, node))
            for referrer in self.referrers.get(node, ()):
                is_known = references_back and self.schema.target(referrer) == node
                routes.append(self.at(referrer, references_back - 1) if is_known else Context())
            self._around[node, references_back] = _common(routes)
        return self._around[node, references_back]

    def at(self, node: Node, references_back: int = _MOST_REFERENCES_BACK) -> Context:
        """What holds around `node`, together with what it says itself."""
        return self._with(self.around(node, references_back), node)

    def apart_from(self, node: Node) -> Context:
        """What other subschemas say about the value at `node`. For a stub, that is the real field."""
        own = set(self.schema.view(node).nodes)
        return self._of(other for other in self.around(node).nodes if other not in own)

    def field(self, context: Context, name: str) -> Context:
        """What holds for one field of an object."""
        # A view of the whole context would gather every `allOf` branch again, for each conditional.
        holders = (node for node in context.nodes if not _FIELD_RULES.isdisjoint(node.rules))
        nodes = known_member_schemas(holders, name)
        return self._of(part for node in nodes for part in self._informative(node))

    def types_allowed_by(self, node: Node) -> Types:
        """Ajv's `nullable` counts, so that no fix rejects a null that Ajv accepted."""
        return self.schema.view(node).types_with_nullable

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
        """The parent's keyword that holds `node`. None if it has no parent."""
        return self.parents[node][1] if node in self.parents else None

    @cached_property
    def parents(self) -> dict[Node, tuple[Node, str]]:
        return {child: (node, keyword) for node in self.schema.nodes for keyword, child in node.subschemas()}

    @cached_property
    def referrers(self) -> dict[Node, list[Node]]:
        referrers: dict[Node, list[Node]] = {}
        for node in self.schema.nodes:
            for keyword in REFERENCES:
                target = self.schema.target(node, keyword)
                if target and (self._across_files or target.file in (node.file, self.schema.root.file)):
                    referrers.setdefault(target, []).append(node)
        return referrers

    def _step(self, outer: Context, parent: Node, keyword: str, node: Node) -> Context:
        """What the parent's context implies for the value that its child `node` applies to."""
        if keyword == "then" and (condition := parent.rule_child("if")):
            return self._with(outer, condition)
        if keyword in SAME_VALUE:
            return outer
        if keyword == "properties":
            return self.field(outer, str(node.steps[-1]))
        if keyword in ("items", "prefixItems", "contains"):
            uniform = (array for array in outer.nodes if "prefixItems" not in array.rules)
            every_item = filter(None, (array.rule_child("items") for array in uniform))
            return self._of(part for item in every_item for part in self._informative(item))
        return Context(types=json_types.named("string")) if keyword == "propertyNames" else Context()

    def _with(self, context: Context, node: Node) -> Context:
        # An `allOf` branch is already in its parent's context, and copying that for each branch is slow.
        is_known = context.nodes and self.keyword_holding(node) == "allOf" and node not in self.referrers
        nodes = context.nodes if is_known else context.nodes + self._informative(node)
        return Context(nodes, context.types & self.types_allowed_by(node))

    def _informative(self, node: Node) -> tuple[Node, ...]:
        """The subschemas that apply with `node`, without those that only hold a conditional.

        These say nothing that `node` does not, and with many of them lint would take quadratic time.
        """
        if node not in self._informative_nodes:
            first, *rest = self.schema.view(node).nodes
            self._informative_nodes[node] = (
                first,
                *(part for part in rest if not _only_holds_a_conditional(part)),
            )
        return self._informative_nodes[node]

    def _of(self, nodes: Iterable[Node]) -> Context:
        unique = tuple(dict.fromkeys(nodes))
        return Context(unique, ANY.intersection(*map(self.types_allowed_by, unique)))


def _only_holds_a_conditional(node: Node) -> bool:
    rules = node.rules
    return "if" in rules and rules.keys() <= _OF_A_CONDITIONAL and rules.get("type", "object") == "object"


def _common(routes: list[Context]) -> Context:
    if len(routes) < 2:
        return routes[0] if routes else Context()
    shared = set(routes[0].nodes).intersection(*(route.nodes for route in routes[1:]))
    nodes = tuple(node for node in routes[0].nodes if node in shared)
    return Context(nodes, frozenset().union(*(route.types for route in routes)))


def outcomes(node: Node) -> list[Node]:
    """Its `then` and its `else`, where it has them."""
    return [outcome for keyword in ("then", "else") if (outcome := node.rule_child(keyword))]


def required_names(node: Node) -> dict[str, int]:
    """Each name in `required`, with its index there."""
    names = node.keywords.get("required")
    listed = enumerate(names) if isinstance(names, list) else ()
    return {name: index for index, name in listed if isinstance(name, str)}


def is_only_about_objects(node: Node, schema: Schema, *, references: bool) -> bool:
    """Whether `node`, with its branches, uses keywords for objects and hints at no other type."""
    parts = schema.reachable([node], SAME_VALUE, references=references)
    applies_to = {json_types.APPLIES_TO.get(keyword) for part in parts for keyword in part.keywords}
    return applies_to - {None} == {json_types.OBJECT} and not any(
        "const" in part.keywords
        or "enum" in part.keywords
        or part.keywords.get("type", "object") != "object"
        or "nullable" in part.keywords
        for part in parts
    )
