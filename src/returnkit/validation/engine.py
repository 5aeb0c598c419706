"""Verdicts from jsonschema-rs: on a whole schema, on any subschema of it, or on one keyword.

The validator gets linked copies of the files, in which every `$id` and reference is absolute. So it resolves each
reference as the registry did, even one that was found by path.
"""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import jsonschema_rs

from returnkit.problems import UnusableError
from returnkit.schema import patterns, uris
from returnkit.schema.keywords import METASCHEMAS, Draft, draft_named
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError, respell
from returnkit.schema.schema import RECURSIVE_ANCHOR, Schema, Scope
from returnkit.text import printable
from returnkit.values import to_pointer, value_at


def link(schema: Schema) -> dict[str, Any]:
    """Each file's copy by its URI, the schema's own first."""
    copies = {file: json.loads(json.dumps(file.root.value)) for file in schema.files}
    # Find every copy before changing any: a respelt pattern is a changed step on the way to those below it.
    pairs = [(node, value_at(copies[node.file], node.steps)) for node in schema.nodes if node.keywords]
    for node, copy in pairs:
        _link_node(schema, node, copy)
    return {file.root.base: copy for file, copy in copies.items()}


def address(node: Node) -> str:
    """The absolute URI of a subschema among the linked copies."""
    resource = node.file.resources.get(node.base, node.file.root)
    if node.steps[: len(resource.steps)] != resource.steps:
        resource = node.file.root
    steps = node.steps[len(resource.steps) :]
    linked = tuple(
        respell(step) if holder == "patternProperties" and isinstance(step, str) else step
        for holder, step in zip((None, *steps), steps, strict=False)
    )
    return f"{resource.base}#{uris.encode_literal(to_pointer(linked))}"


def _link_node(schema: Schema, node: Node, copy: dict[str, Any]) -> None:
    is_root = not node.steps
    if is_root and draft_named(copy.get("$schema", METASCHEMAS[node.file.draft])):
        copy["$schema"] = METASCHEMAS[node.file.draft]
    if is_root or uris.split_fragment(node.id or "")[0]:
        copy[node.file.id_keyword] = node.base
    if target := schema.target(node):
        copy["$ref"] = address(target)
    if target := schema.target(node, "$dynamicRef"):
        anchor = uris.split_fragment(copy["$dynamicRef"])[1]
        is_dynamic = anchor == target.keywords.get("$dynamicAnchor")
        copy["$dynamicRef"] = f"{target.base}#{anchor}" if is_dynamic else address(target)
    if "pattern" in copy:
        copy["pattern"] = respell(copy["pattern"])
    if "patternProperties" in copy:
        copy["patternProperties"] = {respell(key): value for key, value in copy["patternProperties"].items()}


_DRAFTS = {
    "draft-04": jsonschema_rs.Draft4,
    "draft-06": jsonschema_rs.Draft6,
    "draft-07": jsonschema_rs.Draft7,
    "2019-09": jsonschema_rs.Draft201909,
    "2020-12": jsonschema_rs.Draft202012,
}


Verdict = Callable[[Any], bool]

_limit_errors: ContextVar[list[PatternLimitError]] = ContextVar("limit_errors")


class Engine:
    """`schema` must pass its metaschema. A verdict may raise `PatternLimitError`."""

    def __init__(self, schema: Schema, *, formats: bool) -> None:
        self._is_budgeted = any(patterns.backtracks(pattern) for _, _, pattern in patterns_in(schema))
        self._options: dict[str, Any] = {
            "validate_formats": formats,
            "formats": {"regex": lambda text: patterns.syntax_error(text) is None},
            "keywords": {"pattern": _BudgetedPattern} if self._is_budgeted else None,
            "offline": True,
        }
        self._subschemas: dict[tuple[Node, Scope], Verdict] = {}
        self._keywords: dict[tuple[Node, str], Verdict] = {}
        linked = link(schema)
        try:
            self._options["registry"] = jsonschema_rs.Registry(linked.items(), retriever=_refuse_to_fetch)
            self.accepts = self._compile(linked[schema.root.base], base_uri=schema.root.base)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            reason = printable(str(error).partition("\n")[0][:300])
            problem = schema.root.problem("schema", f"this schema cannot be compiled: {reason}")
            raise UnusableError([problem]) from None

    def subschema_accepts(self, node: Node, value: Any, scope: Scope = frozenset()) -> bool:
        if isinstance(node.value, bool):
            return node.value
        return (self._subschemas.get((node, scope)) or self.subschema_verdict(node, scope))(value)

    def subschema_verdict(self, node: Node, scope: Scope = frozenset()) -> Verdict:
        """Compile a subschema, for a caller that tests many values against it."""
        if isinstance(node.value, bool):
            return partial(self.subschema_accepts, node)
        verdict = self._subschemas.get((node, scope))
        if verdict is None:
            # As the outermost resource, this wrapper binds the dynamic anchors as the real path did.
            named = ((name, bound) for name, bound in scope if name != RECURSIVE_ANCHOR)
            anchors = {name: {"$dynamicAnchor": name, "$ref": address(bound)} for name, bound in named}
            wrapper = {"$id": "urn:returnkit:scope", "$ref": address(node), "$defs": anchors}
            verdict = self._subschemas[node, scope] = self._compile(wrapper)
        return verdict

    def keyword_accepts(self, node: Node, keyword: str, value: Any) -> bool:
        """The verdict of one of its `rules` that holds no subschema."""
        if keyword == "pattern":
            return not isinstance(value, str) or patterns.matches(node.value[keyword], value)
        verdict = self._keywords.get((node, keyword))
        if verdict is None:
            verdict = self._keywords[node, keyword] = self.keyword_verdict(node, keyword)
        return verdict(value)

    def keyword_verdict(self, node: Node, keyword: str) -> Verdict:
        """Compile such a rule, other than a `pattern`. `node` need not be a part of the schema."""
        # Only what a type or a format means depends on the draft.
        draft = node.file.draft if keyword in ("type", "format") else "2020-12"
        alone = {"$schema": METASCHEMAS[draft], keyword: node.rules[keyword]}
        options: dict[str, Any] = self._options | {"registry": None, "keywords": None}
        return jsonschema_rs.validator_for(alone, **options).is_valid

    def _compile(self, schema: Any, base_uri: str | None = None) -> Verdict:
        validator = jsonschema_rs.validator_for(schema, base_uri=base_uri, **self._options)
        return partial(_within_budget, validator) if self._is_budgeted else validator.is_valid


def patterns_in(schema: Schema) -> Iterator[tuple[Node, tuple[str, ...], str]]:
    """Each pattern, with its subschema and the steps from there to it."""
    for node in schema.nodes:
        if "pattern" in node.keywords:
            yield node, ("pattern",), node.value["pattern"]
        for pattern in node.keywords.get("patternProperties", ()):
            yield node, ("patternProperties", pattern), pattern


def _refuse_to_fetch(uri: str) -> Any:
    raise LookupError(f"{uri} is not in the registry")


def _within_budget(validator: jsonschema_rs.Validator, value: Any) -> bool:
    # The validator takes any exception from a keyword for a mismatch, so the limit travels beside it.
    errors: list[PatternLimitError] = []
    _limit_errors.set(errors)
    verdict = validator.is_valid(value)
    if errors:
        raise errors[0]
    return verdict


class _BudgetedPattern:
    def __init__(self, parent_schema: Any, value: str, schema_path: Any) -> None:
        self.pattern = value

    def validate(self, instance: Any) -> None:
        errors = _limit_errors.get()
        try:
            if isinstance(instance, str) and (errors or not patterns.matches(self.pattern, instance)):
                raise ValueError("no match")
        except PatternLimitError as error:
            errors.append(error)


@cache
def checked_formats(draft: Draft) -> tuple[str, ...]:
    return tuple(jsonschema_rs.known_formats(_DRAFTS[draft]))
