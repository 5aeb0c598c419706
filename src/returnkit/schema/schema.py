"""A schema with everything that it refers to."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from returnkit.problems import Problem, UnreadableError
from returnkit.schema import uris
from returnkit.schema.folder import BrokenReferenceError, SchemaFolder
from returnkit.schema.keywords import REFERENCES, SAME_VALUE, UNIONS, draft_named
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.view import Union, View
from returnkit.text import quote
from returnkit.values import Steps

Scope = frozenset[tuple[str, Node]]
"""Each dynamic anchor on the way to a subschema, with the outermost subschema that declares it."""

RECURSIVE_ANCHOR = ""
"""Stands for `$recursiveAnchor`, which has no name."""


class Fields(NamedTuple):
    """Where a return states its role and its status."""

    role: Steps = ("handover", "role")
    status: Steps = ("handover", "status")


HANDOVER = Fields()


class Schema:
    """Follows every reference from `file`. What does not resolve is listed in `problems`, not raised."""

    def __init__(
        self,
        name: str,
        file: SchemaFile,
        folder: SchemaFolder,
        max_bytes: int | None = None,
        paths: Fields = HANDOVER,
    ) -> None:
        self.name = name
        self.root = file.root
        self.folder = folder
        self.max_bytes = max_bytes
        self.paths = paths
        self.files: list[SchemaFile] = []
        """Its own file first, then each one that a reference leads to."""
        self.nodes: dict[Node, None] = {}
        """Every subschema in those files."""
        self.problems: list[Problem] = []
        self._targets: dict[tuple[Node, str], Node] = {}
        self._views: dict[tuple[Node, ...], View] = {}
        self._unions: dict[Node, list[Union]] = {}
        self._crawl(file)
        self.problems += self._cycles()

    def target(self, node: Node, keyword: str = "$ref") -> Node | None:
        """Where a reference leads. None if `node` has none, or it is broken, or it names a metaschema."""
        return self._targets.get((node, keyword))

    def view(self, *nodes: Node) -> View:
        """All that applies to a value to which `nodes` apply. With no nodes, nothing applies."""
        if nodes not in self._views:
            self._views[nodes] = View(self, nodes)
        return self._views[nodes]

    @property
    def root_view(self) -> View:
        """All that applies to the whole document."""
        return self.view(self.root)

    def unions_of(self, node: Node) -> list[Union]:
        """One node's own `anyOf` and `oneOf`."""
        if node not in self._unions:
            self._unions[node] = [Union(self, node, keyword) for keyword in UNIONS if node.rules.get(keyword)]
        return self._unions[node]

    def reachable(
        self, starts: Iterable[Node], through: Collection[str], *, references: bool = True
    ) -> list[Node]:
        """`starts`, and all that is written below them under the keywords in `through`, nearest first."""
        found = dict.fromkeys(starts)
        pending = list(found)
        for node in pending:
            following = [child for keyword, child in node.subschemas() if keyword in through]
            if references:
                following += filter(None, (self.target(node, keyword) for keyword in REFERENCES))
            for child in following:
                if child not in found:
                    found[child] = None
                    pending.append(child)
        return pending

    def enter(self, node: Node, scope: Scope = frozenset()) -> Scope:
        """`scope`, with the dynamic anchors of the resource that `node` is in."""
        for anchor, holders in self._dynamic_anchors.items():
            if node.base in holders and anchor not in dict(scope):
                scope |= {(anchor, holders[node.base])}
        return scope

    def target_in(self, scope: Scope, node: Node, keyword: str) -> Node | None:
        """Like `target`, but a dynamic reference leads to what `scope` binds its anchor to."""
        anchor = self._anchor_sought(node, keyword)
        return next((holder for name, holder in scope if name == anchor), self.target(node, keyword))

    def fixed_target(self, node: Node, keyword: str) -> Node | None:
        """Like `target`, but None for a dynamic reference whose target depends on the way to it."""
        anchor = self._anchor_sought(node, keyword)
        if anchor is None or len(self._dynamic_anchors[anchor]) < 2:
            return self.target(node, keyword)
        return self._dynamic_anchors[anchor].get(self.root.base)

    @cached_property
    def statuses(self) -> list[str]:
        """The values that the status is limited to, directly or in every branch of a union. Empty if it is not."""
        view, path = self.root_view, self.paths.status
        values = view.at(path).choices
        for union in view.unions:
            lists = [form.at(path).choices for form in union.forms if "object" in form.types]
            if values is None and None not in lists:
                values = [value for own in lists for value in own or ()] or None
        return list(dict.fromkeys(value for value in values or () if isinstance(value, str)))

    @cached_property
    def digest(self) -> str:
        """Changes with the content of any file in `files`, but not with its layout, key order or encoding."""
        import hashlib

        others = {file.location: file.root.value for file in self.files[1:]}
        content = json.dumps([self.root.value, others], sort_keys=True, separators=(",", ":"))
        return "sha256:" + hashlib.sha256(content.encode()).hexdigest()

    def _anchor_sought(self, node: Node, keyword: str) -> str | None:
        """The anchor that a dynamic reference looks up. None if the reference is not dynamic."""
        target = self.target(node, keyword)
        if target is None or keyword == "$ref":
            return None
        anchor = uris.split_fragment(node.value[keyword])[1] if keyword == "$dynamicRef" else RECURSIVE_ANCHOR
        return anchor if _declares(target, anchor) else None

    @cached_property
    def _dynamic_anchors(self) -> dict[str, dict[str, Node]]:
        """For each anchor that a reference looks up, the subschema that declares it in each resource."""
        sought = (self._anchor_sought(node, keyword) for node, keyword in self._targets)
        found: dict[str, dict[str, Node]] = {anchor: {} for anchor in sought if anchor is not None}
        for file in self.files if found else ():
            roots = {(base, RECURSIVE_ANCHOR): root for base, root in file.resources.items()}
            for (base, anchor), node in (roots | file.anchors).items():
                if anchor in found and _declares(node, anchor):
                    found[anchor].setdefault(base, node)
        return found

    def _crawl(self, first: SchemaFile) -> None:
        pending = [first.root]
        for start in pending:
            if start.file not in self.files:
                self.files.append(start.file)
                pending += [start.file.root, *self._custom_metaschema(start.file)]
            if start in self.nodes:
                continue
            for node in start.walk():
                if node not in self.nodes:
                    self.nodes[node] = None
                    pending += self._follow(node)

    def _follow(self, node: Node) -> Iterator[Node]:
        for keyword in REFERENCES:
            if isinstance(node.keywords.get(keyword), str):
                try:
                    if target := self.folder.resolve(node, keyword):
                        self._targets[node, keyword] = target
                        yield target
                except BrokenReferenceError as error:
                    self.problems.append(error.problem)

    def _custom_metaschema(self, file: SchemaFile) -> list[Node]:
        declared = file.root.keywords.get("$schema")
        if not isinstance(declared, str) or draft_named(declared):
            return []
        with suppress(UnreadableError, ValueError):
            if metaschema := self.folder.resource(file.root, uris.split_fragment(declared)[0]):
                return [metaschema]
        message = (
            f"{quote(declared)} is not a draft that returnkit reads\n"
            'use "https://json-schema.org/draft/2020-12/schema"; 2019-09 and drafts 07, 06 and 04 also work'
        )
        self.problems.append(file.root.problem("metaschema", message, "$schema"))
        return []

    def _same_value_steps(self, node: Node) -> Iterator[Node]:
        yield from (child for keyword, child in node.subschemas() if keyword in SAME_VALUE)
        if target := self.target(node):
            yield target

    def _cycles(self) -> Iterator[Problem]:
        """Find references that lead back to themselves without moving into a field or an item."""
        finished: set[Node] = set()
        for start in self.nodes:
            trail = {} if start in finished else {start: self._same_value_steps(start)}
            while trail:
                node = next(reversed(trail))
                following = next(trail[node], None)
                if following is None:
                    finished.add(node)
                    del trail[node]
                elif following in trail:
                    yield self._cycle_problem(next(step for step in reversed(trail) if self.target(step)))
                elif following not in finished:
                    trail[following] = self._same_value_steps(following)

    def _cycle_problem(self, node: Node) -> Problem:
        message = (
            f"this $ref is part of a cycle: {quote(node.value['$ref'])} leads back here without moving into a field "
            "or an item, so validation would never end\nremove one reference, or move it under properties or items"
        )
        return node.problem("reference-cycle", message, "$ref")


def _declares(node: Node, anchor: str) -> bool:
    if anchor == RECURSIVE_ANCHOR:
        return node.file.draft == "2019-09" and node.keywords.get("$recursiveAnchor") is True
    return node.file.draft == "2020-12" and node.keywords.get("$dynamicAnchor") == anchor


def literal_schema(name: str, value: Any, file_name: str) -> Schema:
    """A schema that lies in no file. `file_name` is what messages call it."""
    folder = SchemaFolder("")
    return Schema(name, folder.literal(value, file_name), folder)
