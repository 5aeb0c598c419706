"""The subschemas of both versions as one graph, with references resolved and look-alikes grouped.

Subschemas that are written alike, references followed, are in the same group. That holds across the two versions
and through recursion.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import count, islice
from typing import Any

from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.terms import CONTENT_KEYWORDS
from returnkit.schema.keywords import ASSERTIONS, DEPENDENCIES, HOLD_SUBSCHEMAS, REFERENCES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema, Scope
from returnkit.validation.engine import checked_formats
from returnkit.values import canonical

_ASSERTED_CONTENT = ("base64", "base64url", "base32", "base32hex", "base16", "application/json")
_PLAIN = ASSERTIONS | {"required", "dependentRequired", "minContains", "maxContains"}
# What generators write at the top of a file that only holds definitions.
_IDLE_RULES: list[tuple[str, Any]] = [
    ("type", "object"),
    ("properties", {}),
    ("required", []),
    ("additionalProperties", True),
    ("additionalProperties", {}),
]


class Vertex:
    """One subschema, under one binding of the dynamic anchors."""

    def __init__(self, version: SchemaVersion, node: Node, scope: Scope) -> None:
        self.version, self.node, self.scope = version, node, scope
        self.plain: dict[str, Any] = {}
        """The rules that hold no subschema. A reference is here if it leads to a metaschema."""
        self.children: dict[str, dict[Any, Vertex]] = {}
        """By keyword, and then by name or index. A keyword's only subschema is under None."""
        self.group = 0
        """A number that is the same for vertices that are written alike."""

    def child(self, keyword: str) -> "Vertex | None":
        return self.children.get(keyword, {}).get(None)

    def each(self, *keywords: str) -> list["Vertex"]:
        return [child for keyword in keywords for child in self.children.get(keyword, {}).values()]

    def links(self) -> list[tuple[str, Any, "Vertex"]]:
        return [(key, step, child) for key, held in self.children.items() for step, child in held.items()]


class SubschemaGraph:
    """A vertex for each subschema that `roots` lead to."""

    def __init__(self, roots: Sequence[tuple[SchemaVersion, Node]]) -> None:
        self.vertices: list[Vertex] = []
        self._known: dict[tuple[SchemaVersion, Node, Scope], Vertex] = {}
        self._by_node: dict[tuple[int, Node], Vertex] = {}
        self._variants: dict[SchemaVersion, tuple[SchemaVersion, Callable[[Node], bool]]] = {}
        for version, node in roots:
            self._vertex(version, node, version.schema.enter(version.schema.root))
        for vertex in self.vertices:  # the list grows while it is read
            self._read(vertex)
        _group(self.vertices)

    def vertex_for(self, schema: Schema, node: Node) -> Vertex | None:
        """A node's vertex under the first scope that reached it. None if no root leads to the node."""
        return self._by_node.get((id(schema), node))

    def add_variant(
        self, version: SchemaVersion, original: SchemaVersion, differs: Callable[[Node], bool]
    ) -> Vertex:
        """Add a version that shares the vertices of `original` except where it `differs`, and return its root."""
        self._variants[version] = original, differs
        first = len(self.vertices)
        root = self._vertex(version, version.schema.root, frozenset())
        for number, vertex in enumerate(islice(self.vertices, first, None), first):
            self._read(vertex)
            vertex.group = -1 - number  # a group of its own, since `_group` gives no negative numbers
        return root

    def _vertex(self, version: SchemaVersion, node: Node, outer: Scope) -> Vertex:
        """The vertex for a node. A lone `$ref`, or an `allOf` of one subschema, gets its target's vertex."""
        if version in self._variants and not self._variants[version][1](node):
            version = self._variants[version][0]
        scope = version.schema.enter(node, outer)
        if (version, node, scope) not in self._known:
            rules = [keyword for keyword in node.rules if _affects_verdicts(node, keyword)]
            target = version.schema.target(node) if rules == ["$ref"] else None
            if rules == ["allOf"] and len(node.rules["allOf"]) == 1:
                target = node.child("allOf", 0)
            if target:
                vertex = self._vertex(version, target, scope)
            else:
                self.vertices.append(vertex := Vertex(version, node, scope))
            self._known[version, node, scope] = vertex
            self._by_node.setdefault((id(version.schema), node), vertex)
        return self._known[version, node, scope]

    def _read(self, vertex: Vertex) -> None:
        version, node, scope = vertex.version, vertex.node, vertex.scope
        if node.value is False:
            vertex.plain["enum"] = []
        for keyword, value in node.rules.items():
            held: dict[Any, Node] = {}
            if not _affects_verdicts(node, keyword):
                continue
            if keyword in REFERENCES and (target := version.schema.target_in(scope, node, keyword)):
                held = {None: target}
            elif keyword in HOLD_SUBSCHEMAS:
                is_one = not (
                    isinstance(value, list) or keyword in ("properties", "patternProperties", *DEPENDENCIES)
                )
                held = {None: node.child(node.written_as(keyword))} if is_one else node.rule_children(keyword)
            if held:
                vertex.children[keyword] = {
                    key: self._vertex(version, own, scope) for key, own in held.items()
                }
            if keyword == "dependencies":
                vertex.plain[keyword] = {name: needs for name, needs in value.items() if name not in held}
            elif not held and keyword not in HOLD_SUBSCHEMAS:
                vertex.plain[keyword] = value


def has_rules(node: Node) -> bool:
    """Whether a subschema asks for anything, beyond being an object."""
    return any(
        _affects_verdicts(node, keyword)
        for keyword, value in node.rules.items()
        if (keyword, value) not in _IDLE_RULES
    )


def _affects_verdicts(node: Node, keyword: str) -> bool:
    """Whether one of the node's rules can change a verdict."""
    if keyword == "format":
        return node.rules[keyword] in checked_formats(node.file.draft)
    if keyword in CONTENT_KEYWORDS:  # the drafts before 2019-09 let validators assert them
        return node.file.draft.startswith("draft") and node.rules[keyword] in _ASSERTED_CONTENT
    return (
        keyword in _PLAIN
        or keyword in REFERENCES
        or (keyword in HOLD_SUBSCHEMAS and keyword != "contentSchema")
    )


def _group(vertices: list[Vertex]) -> None:
    """Give vertices the same `group` if they have the same plain rules, and subschemas of the same groups.

    This is partition refinement: groups are split until none can be, so cycles that look alike stay together.
    """
    parents: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in vertices}
    first_groups: dict[str, int] = {}
    sizes: dict[int, int] = {}
    for vertex in vertices:
        vertex.group = first_groups.setdefault(canonical(vertex.plain), len(first_groups))
        sizes[vertex.group] = sizes.get(vertex.group, 0) + 1
        for _, _, child in vertex.links():
            parents[child].append(vertex)
    numbers, stale = count(len(first_groups)), vertices
    while stale:
        splits: dict[int, dict[Hashable, list[Vertex]]] = {}
        for vertex in stale:
            signature = frozenset((keyword, step, child.group) for keyword, step, child in vertex.links())
            splits.setdefault(vertex.group, {}).setdefault(signature, []).append(vertex)
        moved: list[Vertex] = []
        for group, by_signature in splits.items():
            parts = sorted(by_signature.values(), key=len)
            if sum(map(len, parts)) == sizes[group]:
                parts.pop()  # the whole group was split, so its largest part can keep the number
            for part in parts:
                number = next(numbers)
                sizes[group] -= len(part)
                sizes[number] = len(part)
                for vertex in part:
                    vertex.group = number
                moved += part
        stale = list(dict.fromkeys(parent for vertex in moved for parent in parents[vertex]))
