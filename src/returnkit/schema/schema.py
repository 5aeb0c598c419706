"""A schema with everything that it refers to."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import Any

from returnkit.problems import Problem, UnreadableError
from returnkit.schema import uris
from returnkit.schema.folder import BrokenReferenceError, SchemaFolder
from returnkit.schema.keywords import REFERENCES, SAME_VALUE, draft_named
from returnkit.schema.node import Node, SchemaFile
from returnkit.text import quote


class Schema:
    """Follows every reference from `file`. What does not resolve is listed in `problems`, not raised."""

    def __init__(
        self, name: str, file: SchemaFile, folder: SchemaFolder, max_bytes: int | None = None
    ) -> None:
        self.name = name
        self.root = file.root
        self.folder = folder
        self.max_bytes = max_bytes
        self.files: list[SchemaFile] = []
        """Its own file first, then each one that a reference leads to."""
        self.nodes: dict[Node, None] = {}
        """Every subschema in those files."""
        self.problems: list[Problem] = []
        self._targets: dict[tuple[Node, str], Node] = {}
        self._crawl(file)
        self.problems += self._cycles()

    def target(self, node: Node, keyword: str = "$ref") -> Node | None:
        """Where a reference leads. None if `node` has none, or it is broken, or it names a metaschema."""
        return self._targets.get((node, keyword))

    def always_applied(self, *nodes: Node) -> list[Node]:
        """`nodes`, and all that `$ref` and `allOf` apply to the same value whatever that value is."""
        found: dict[Node, None] = {}
        pending = list(reversed(nodes))
        while pending:
            if (node := pending.pop()) not in found:
                found[node] = None
                pending += filter(None, reversed([self.target(node), *node.under("allOf").values()]))
        return list(found)

    def fields(self, *nodes: Node) -> dict[str, list[Node]]:
        """The properties that `nodes` declare unconditionally, each with the subschemas that describe it."""
        fields: dict[str, list[Node]] = {}
        for node in self.always_applied(*nodes):
            for name, child in node.under("properties").items():
                fields.setdefault(name, []).extend(self.always_applied(child))
        return fields

    def field(self, name: str, *nodes: Node) -> list[Node]:
        """The subschemas that describe one of the `fields`."""
        applied = self.always_applied(*nodes)
        holders = (node for node in applied if name in node.keywords.get("properties", ()))
        return self.always_applied(*(node.child("properties", name) for node in holders))

    @cached_property
    def statuses(self) -> list[str]:
        """The values that `handover.status` is limited to. Empty if it is not."""
        allowed: list[str] | None = None
        for node in self.fields(*self.fields(self.root).get("handover", [])).get("status", []):
            if (values := node.listed_values) is not None:
                so_far = values if allowed is None else allowed
                allowed = [value for value in so_far if isinstance(value, str) and value in values]
        return allowed or []

    @cached_property
    def digest(self) -> str:
        """Changes with the content of any file in `files`, but not with its layout, key order or encoding."""
        others = {file.location: file.root.value for file in self.files[1:]}
        content = json.dumps([self.root.value, others], sort_keys=True, separators=(",", ":"))
        return "sha256:" + _sha256(content.encode())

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
            'use "https://json-schema.org/draft/2020-12/schema"; 2019-09, draft-07 and draft-06 also work'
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


def _sha256(content: bytes) -> str:
    # Python's own is at hand at once, while hashlib first loads OpenSSL. Its module was renamed in 3.12.
    try:
        module = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256")
    except ImportError:
        module = import_module("hashlib")
    return str(module.sha256(content).hexdigest())


def literal_schema(name: str, value: Any, file_name: str) -> Schema:
    """A schema that lies in no file. `file_name` is what messages call it."""
    folder = SchemaFolder("")
    return Schema(name, folder.literal(value, file_name), folder)
