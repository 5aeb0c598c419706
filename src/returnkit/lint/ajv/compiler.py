"""Ajv's walk over a schema, with all the state that makes its verdict depend on the order of that walk.

Ajv's strict checks are side effects of generating code. So a subschema is checked only if code is made
for it, and `required` knows only the names that happen to have been compiled before it.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from enum import IntEnum

from returnkit.lint.ajv import keywords
from returnkit.lint.ajv.keywords import InheritedTypes, check_types
from returnkit.lint.ajv.references import AjvReferences, UnresolvedError, is_inlined
from returnkit.lint.ajv.vocabulary import INHERITED, in_javascript_order, is_trivial, is_truthy
from returnkit.lint.context import Contexts, required_names
from returnkit.lint.findings import Finding
from returnkit.lint.stubs import lacks_stub
from returnkit.schema import json_types
from returnkit.schema.node import Node
from returnkit.text import quote


class _Evaluated(IntEnum):
    """What Ajv knows, while compiling, about which fields or items have been evaluated."""

    NONE = 0
    SOME = 1
    ALL = 2
    AT_RUN_TIME = 3

    def merged(self, other: "_Evaluated", *, if_valid: bool = False) -> "_Evaluated":
        if self is _Evaluated.ALL or other is _Evaluated.NONE:
            return self
        return _Evaluated.AT_RUN_TIME if if_valid else max(self, other)


@dataclass(slots=True)
class _Scope:
    """One subschema while it is compiled."""

    node: Node
    is_async: bool
    types: InheritedTypes = field(default_factory=InheritedTypes)
    seen: set[str] = field(default_factory=set)
    """The names that `required` accepts. Scopes share one set until either points at a new one."""
    fields: _Evaluated = _Evaluated.NONE
    items: _Evaluated = _Evaluated.NONE
    is_function: bool = False
    """Whether Ajv gives it a function of its own, rather than a part of its parent's."""
    is_finished: bool = False

    def absorb(self, other: "_Scope", *, if_valid: bool = False) -> None:
        self.fields = self.fields.merged(other.fields, if_valid=if_valid)
        self.items = self.items.merged(other.items, if_valid=if_valid)

    def absorb_unknown(self) -> None:
        self.fields = self.fields.merged(_Evaluated.AT_RUN_TIME)
        self.items = self.items.merged(_Evaluated.AT_RUN_TIME)

    def for_same_value(self, node: Node) -> "_Scope":
        return _Scope(node, self.is_async, self.types, self.seen)

    def for_inner_value(self, node: Node, types: json_types.Types | None = None) -> "_Scope":
        self.seen = set()  # Ajv resets the parent's set, where it surely means to reset only the child's
        return _Scope(node, self.is_async, InheritedTypes(types), self.seen)


_Walk = Generator[_Scope, None, None]
"""Yields each scope that must be compiled before it goes on. A long chain of references needs no stack."""


def compile_findings(contexts: Contexts) -> list[Finding]:
    """Every error that Ajv would raise if it did not stop at the first."""
    return _Compiler(contexts).run()


class _Compiler:
    def __init__(self, contexts: Contexts) -> None:
        self._contexts = contexts
        self._references = AjvReferences(contexts.schema)
        self._findings = list(self._references.findings)
        self._functions: dict[tuple[Node, str], _Scope] = {}

    def run(self) -> list[Finding]:
        walks = [self._function(self._contexts.schema.root)]
        while walks:
            if scope := next(walks[-1], None):
                walks.append(self._compile(scope))
            else:
                walks.pop()
        return self._findings

    def _function(self, node: Node) -> _Walk:
        if (node, node.base) not in self._functions:
            scope = _Scope(node, is_truthy(node.keywords.get("$async")), is_function=True)
            self._functions[node, node.base] = scope
            yield scope

    def _compile(self, scope: _Scope) -> _Walk:
        node = scope.node
        if self._is_compiled(node):
            if is_truthy(node.keywords.get("$async")) and not scope.is_async:
                self._findings.append(keywords.stray_async(node))
            scope.types, type_findings = check_types(node, scope.types, self._contexts)
            self._findings += [*type_findings, *keywords.keyword_findings(node)]
            yield from self._dynamic_keywords(scope)
            yield from self._reference(scope)
            yield from self._combinators(scope)
            yield from self._conditional(scope)
            yield from self._array_keywords(scope)
            self._required(scope)
            yield from self._object_keywords(scope)
        scope.is_finished = True

    def _is_compiled(self, node: Node) -> bool:
        """Whether `node` needs code. In finding that out, Ajv also checks it for unknown keywords."""
        self._findings += keywords.unknown_keywords(node)
        return not is_trivial(node.value)

    def _compiled(self, scope: _Scope, keyword: str) -> Node | None:
        child = _subschema(scope.node, keyword)
        return child if child and self._is_compiled(child) else None

    def _compiled_members(self, scope: _Scope, keyword: str) -> list[Node]:
        return [child for child in _members(scope.node, keyword).values() if self._is_compiled(child)]

    def _dynamic_keywords(self, scope: _Scope) -> _Walk:
        node = scope.node
        if "$dynamicAnchor" in node.keywords and not scope.is_function:
            yield from self._function(Node(node.file, node.steps, node.value, node.file.root.base))
        if "$dynamicRef" in node.keywords or "$recursiveRef" in node.keywords:
            scope.absorb_unknown()

    def _reference(self, scope: _Scope) -> _Walk:
        if not isinstance(scope.node.keywords.get("$ref"), str):
            return
        try:
            target, other_roots = self._references.follow(scope.node)
        except UnresolvedError as error:
            self._findings.append(error.finding)
            return
        for root in other_roots:
            if root != target:
                yield from self._function(root)
        if target is None:
            scope.fields = scope.fields.merged(_Evaluated.SOME)
        elif is_inlined(target.value):
            inlined = _Scope(target, scope.is_async, seen=scope.seen)
            yield inlined
            scope.absorb(inlined)
        else:
            yield from self._function(target)
            function = self._functions[target, target.base]
            if function.is_async and not scope.is_async:
                self._findings.append(keywords.stray_async(target))
            if function.is_finished:
                scope.absorb(function)
            else:
                scope.absorb_unknown()

    def _combinators(self, scope: _Scope) -> _Walk:
        if negated := self._compiled(scope, "not"):
            yield scope.for_same_value(negated)
        for keyword in ("anyOf", "oneOf", "allOf"):
            branches = self._compiled_members(scope, keyword)
            yield from self._branches(scope, branches, if_valid=keyword != "allOf")

    def _conditional(self, scope: _Scope) -> _Walk:
        if condition := _subschema(scope.node, "if"):
            outcomes = [node for keyword in ("then", "else") if (node := self._compiled(scope, keyword))]
            if outcomes:
                yield from self._branches(scope, [condition], if_valid=False)
                yield from self._branches(scope, outcomes, if_valid=True)

    def _branches(self, scope: _Scope, nodes: list[Node], *, if_valid: bool) -> _Walk:
        for node in nodes:
            branch = scope.for_same_value(node)
            yield branch
            scope.absorb(branch, if_valid=if_valid)

    def _array_keywords(self, scope: _Scope) -> _Walk:
        keywords = scope.node.keywords
        if "prefixItems" in keywords:
            scope.items = scope.items.merged(_Evaluated.SOME)
            for item in self._compiled_members(scope, "prefixItems"):
                yield scope.for_inner_value(item)
        if "items" in keywords:
            scope.items = _Evaluated.ALL
            items = self._compiled(scope, "items")
            if items and not (items.value is False and "prefixItems" in keywords):
                yield scope.for_inner_value(items)
        if contained := self._compiled(scope, "contains"):
            scope.items = _Evaluated.ALL
            yield scope.for_inner_value(contained)
        if "unevaluatedItems" in keywords and scope.items is not _Evaluated.ALL:
            scope.items = _Evaluated.ALL
            yield from self._remaining_members(scope, "unevaluatedItems")

    def _required(self, scope: _Scope) -> None:
        declared = scope.node.keywords.get("properties", {})
        if not isinstance(declared, dict):
            return  # the metaschema check reports it
        for name in required_names(scope.node):
            is_inherited = name in INHERITED and "properties" in scope.node.keywords
            if name not in declared and name not in scope.seen and not is_inherited:
                message = f"{quote(name)} is required, but is not declared in properties here"
                self._findings.append(
                    lacks_stub(scope.node, name, "undefined-required", message, self._contexts)
                )

    def _object_keywords(self, scope: _Scope) -> _Walk:
        keywords = scope.node.keywords
        if names := self._compiled(scope, "propertyNames"):
            yield scope.for_inner_value(names, json_types.named("string"))
        if "additionalProperties" in keywords:
            scope.fields = _Evaluated.ALL
            yield from self._remaining_members(scope, "additionalProperties")
        yield from self._branches(scope, self._compiled_members(scope, "dependencies"), if_valid=True)
        yield from self._properties(scope)
        yield from self._pattern_properties(scope)
        yield from self._branches(scope, self._compiled_members(scope, "dependentSchemas"), if_valid=True)
        if "unevaluatedProperties" in keywords and scope.fields is not _Evaluated.ALL:
            scope.fields = _Evaluated.ALL
            yield from self._remaining_members(scope, "unevaluatedProperties")

    def _remaining_members(self, scope: _Scope, keyword: str) -> _Walk:
        if (node := self._compiled(scope, keyword)) and node.value is not False:
            yield scope.for_inner_value(node)

    def _properties(self, scope: _Scope) -> _Walk:
        declared = _members(scope.node, "properties")
        scope.seen.update(declared)
        if declared:
            scope.fields = scope.fields.merged(_Evaluated.SOME)
        for name, node in declared.items():
            if self._is_compiled(node):
                yield scope.for_inner_value(node)
                scope.seen.add(name)

    def _pattern_properties(self, scope: _Scope) -> _Walk:
        node = scope.node
        patterns = [key for key in _members(node, "patternProperties") if isinstance(key, str)]
        compiled = self._compiled_members(scope, "patternProperties")
        is_skipped = not compiled and scope.fields is _Evaluated.ALL
        for pattern in patterns:
            if not is_skipped or self._compiled(scope, "additionalProperties"):
                self._findings += keywords.pattern_key_findings(node, pattern)
            if not is_skipped:
                self._findings += keywords.overlapping_properties(node, pattern)
                scope.fields = scope.fields.merged(_Evaluated.AT_RUN_TIME)
        for child in compiled:
            yield scope.for_inner_value(child)


def _subschema(node: Node, keyword: str) -> Node | None:
    """As written, since Ajv compiles a keyword even if the file's own draft ignores it."""
    return node.child(keyword) if isinstance(node.keywords.get(keyword), dict | bool) else None


def _members(node: Node, keyword: str) -> dict[str, Node]:
    members = dict(node.under(keyword))
    if keyword != "dependentSchemas":
        members.pop("__proto__", None)
    return {key: members[key] for key in in_javascript_order(members)}
