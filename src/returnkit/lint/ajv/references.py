"""How Ajv resolves a `$ref`, which is not always how the standard does."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

from returnkit.lint.ajv.vocabulary import (
    BUILT_IN_SCHEMAS,
    INHERITED,
    REFERENCE_KEYWORDS,
    active_keywords,
    without_empty_fragment,
)
from returnkit.lint.findings import Finding, finding, problem_key
from returnkit.problems import UnreadableError
from returnkit.schema import uris
from returnkit.schema.folder import BrokenReferenceError
from returnkit.schema.json_types import KEYWORDS_OF_TYPE
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.values import members, to_pointer

# Ajv's search for `$id`s and anchors predates draft 2020-12, and knows only these lists and maps.
_SEARCHED_LISTS = ("items", "allOf", "anyOf", "oneOf", *INHERITED)
_SEARCHED_MAPS = ("$defs", "definitions", "properties", "patternProperties", "dependencies", *INHERITED)
_NOT_SEARCHED = (
    {"default", "enum", "const", "required", "format", "pattern", "uniqueItems"}
    | {"maxLength", "minLength", "maxItems", "minItems", "maxProperties", "minProperties"}
    | KEYWORDS_OF_TYPE["number"]
)
_LONGEST_TRAIL = 100  # keeps resources that are aliases into one another from exhausting the stack


class Destination(NamedTuple):
    node: Node | None
    """None for a metaschema that Ajv carries."""
    other_roots: list[Node]
    """The roots of files that were entered on the way, which Ajv compiles whole."""


class UnresolvedError(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class AjvReferences:
    """Resolves references as an Ajv would that has every file of `schema` registered."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._named: dict[SchemaFile, dict[str, Node]] = {}
        self.findings: list[Finding] = []
        """Names that are declared twice."""
        roots: dict[str, Node] = {}
        for file in schema.files:
            self._named[file] = self._register(file)
            if _has_id(file.root):
                self._claim(roots, file.root.base, file.root, "$id")

    def follow(self, node: Node) -> Destination:
        """Where the `$ref` in `node` leads. Raises `UnresolvedError`."""
        entered: list[Node] = []
        target = self._look_up(node, [], entered)
        uri, fragment = _address(node)
        if target is None:
            if uri in BUILT_IN_SCHEMAS:
                return Destination(None, entered)
            raise UnresolvedError(self._unresolved(node))
        # Anchors outside any `$id` are kept in a table of their own, which leads straight to them.
        if uri == node.file.location and not _has_id(node.file.root) and not fragment.startswith("/"):
            return Destination(target, entered)
        target = self._past_aliases(target, [], entered)
        is_built_in = bool(target.steps) and _is_alias(target) and _address(target)[0] in BUILT_IN_SCHEMAS
        return Destination(None if is_built_in else target, entered)

    def _look_up(self, node: Node, trail: list[Node], entered: list[Node]) -> Node | None:
        uri, fragment = _address(node)
        resource = self._resource(node, uri)
        if resource is None:
            return None
        if resource.file is not node.file:
            entered.append(resource.file.root)
        # A resource that is itself an alias is jumped over first, which is one way for Ajv to loop.
        is_jumped = (bool(trail) or fragment.startswith("/")) and len(trail) < _LONGEST_TRAIL
        start = self._past_aliases(resource, trail, entered) if is_jumped else resource
        if fragment.startswith("/"):
            target = start.file.locate(start, fragment)
            return target if target and isinstance(target.value, dict | bool) else None
        return self._named.get(resource.file, {}).get(f"{resource.base}#{fragment}") if fragment else resource

    def _past_aliases(self, node: Node, trail: list[Node], entered: list[Node]) -> Node:
        """Ajv jumps over a subschema that is only a pointer to another, without looking at the rest of it."""
        trail = list(trail)
        while node.steps and _is_alias(node):
            if node in trail:
                raise UnresolvedError(self._endless(trail[trail.index(node) :]))
            trail.append(node)
            target = self._look_up(node, trail, entered)
            is_other_file = target is not None and not target.steps and target.file is not node.file
            if target is None or not (is_other_file or _address(node)[1].startswith("/")):
                break
            node = target
        return node

    def _resource(self, node: Node, uri: str) -> Node | None:
        if uri == node.file.root.base:
            return node.file.root
        if uri in self._named.get(node.file, {}):
            return self._named[node.file][uri]
        with suppress(UnreadableError, ValueError):
            found = self._schema.folder.resource(node, uris.split_fragment(node.value["$ref"])[0])
            if found and (not found.steps or uri in self._named.get(found.file, {})):
                return found
        return None

    def _register(self, file: SchemaFile) -> dict[str, Node]:
        named = {file.root.base: file.root} if _has_id(file.root) else {}
        for node in _searched(file.root):
            if isinstance(identifier := node.keywords.get("$id"), str):
                fragment = uris.split_fragment(identifier)[1]
                self._claim(named, f"{node.base}#{fragment}" if fragment else node.base, node, "$id")
            for keyword in ("$anchor", "$dynamicAnchor"):
                if isinstance(anchor := node.keywords.get(keyword), str):
                    self._claim(named, f"{node.base}#{anchor}", node, keyword)
        return named

    def _claim(self, named: dict[str, Node], uri: str, node: Node, keyword: str) -> None:
        if uri in BUILT_IN_SCHEMAS:
            owner = "a metaschema"
        elif uri not in named:
            named[uri] = node
            return
        elif named[uri].file is node.file:
            owner = "the schema at " + quote("#" + to_pointer(named[uri].steps))
        else:
            owner = quote(named[uri].file.name)
        message = f"{keyword} {quote(node.value[keyword])} already names {owner}"
        self.findings.append(
            finding(node, "reference", message, "give each schema a name of its own", keyword)
        )

    def _unresolved(self, node: Node) -> Finding:
        reference = quote(node.value["$ref"])
        target = self._schema.target(node)
        if target is None:
            try:
                self._schema.folder.resolve(node)
            except BrokenReferenceError as error:
                return Finding(error.problem, node)
            message = f"Ajv cannot resolve {reference}: it carries only the metaschemas of draft 2020-12"
            return finding(node, "reference", message, "refer to a draft 2020-12 schema instead", "$ref")
        if not target.steps:
            message = "it does not see an anchor on the root of a file"
            advice = "remove the anchor from the $ref"
        elif node.base != reduce(Node.child, node.steps, node.file.root).base:
            message = "below a $dynamicAnchor it also resolves references against the root of the file"
            advice = "write the target's full $id in the $ref"
        else:
            message = "it does not see an $id or anchor in that place"
            advice = "move the target to $defs, and refer to it by a pointer"
        return finding(node, "reference", f"Ajv cannot resolve {reference}: {message}", advice, "$ref")

    def _endless(self, cycle: list[Node]) -> Finding:
        for node in cycle:
            key = ("reference-cycle", node.file.name, to_pointer((*node.steps, "$ref")))
            for problem in self._schema.problems:
                if problem_key(problem) == key:
                    return Finding(problem, node)
        node = min(cycle, key=lambda node: (node.file.name, to_pointer(node.steps)))
        message = f"Ajv never finishes resolving {quote(node.value['$ref'])}, which leads through this schema"
        return finding(node, "reference", message, 'add a "type" beside the $ref, or put it in allOf', "$ref")


def is_inlined(value: Any) -> bool:
    """Whether Ajv copies a target into its referrer, which it does unless a key at any depth is a reference."""
    pending = [value]
    for part in pending:
        if isinstance(part, dict) and not REFERENCE_KEYWORDS.isdisjoint(part):
            return False
        pending += (member for _, member in members(part))
    return True


def _searched(node: Node) -> Iterator[Node]:
    """The objects below `node` in which Ajv looks for names."""
    for key, value in node.keywords.items():
        if key in (_SEARCHED_LISTS if isinstance(value, list) else _SEARCHED_MAPS):
            children = list(node.under(key).values())
        else:
            children = [node.child(key)] if isinstance(value, dict) and key not in _NOT_SEARCHED else []
        for child in children:
            yield child
            yield from _searched(child)


def _address(node: Node) -> tuple[str, str]:
    address, fragment = uris.split_fragment(without_empty_fragment(node.value["$ref"]))
    try:
        return uris.join(node.base, address), fragment
    except ValueError:
        return address, fragment


def _has_id(node: Node) -> bool:
    identifier = node.keywords.get("$id")
    return isinstance(identifier, str) and bool(without_empty_fragment(identifier))


def _is_alias(node: Node) -> bool:
    return isinstance(node.keywords.get("$ref"), str) and active_keywords(node.keywords) == ["$ref"]
