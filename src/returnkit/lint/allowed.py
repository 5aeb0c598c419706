"""Applies the map's `lint.allow`: the drafts, keywords and formats that a registry uses on purpose."""

from collections.abc import Iterable, Iterator

from returnkit.lint.ajv.keywords import keyword_advice
from returnkit.lint.ajv.vocabulary import INERT
from returnkit.lint.findings import Finding, finding
from returnkit.registry.map import Allowed
from returnkit.schema.keywords import KNOWN_TO_DRAFT
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.values import to_pointer

_ANCHORS_OF_2019 = ("$anchor", "$recursiveAnchor")


def with_allowances(found: Iterable[Finding], schema: Schema, allowed: Allowed) -> list[Finding]:
    """`found` without what is allowed. Files in an allowed draft are also checked for unknown keywords."""
    older = (node for node in schema.nodes if node.file.draft in allowed.drafts)
    unknown = (one for node in older for one in _unknown_to_the_draft(node))
    return [one for one in (*found, *unknown) if not _is_allowed(one, schema, allowed)]


def keyword_of(one: Finding) -> str | None:
    """The keyword of the finding's subschema that it points at, if any."""
    at = one.problem.pointer
    return next((key for key in one.node.keywords if to_pointer((*one.node.steps, key)) == at), None)


def _is_allowed(one: Finding, schema: Schema, allowed: Allowed) -> bool:
    code = one.problem.code
    if code == "metaschema":
        return one.node.file.draft in allowed.drafts and keyword_of(one) == "$schema"
    if code == "reference":  # Ajv's build for 2020-12 knows neither draft-04's `id` nor an older metaschema
        resolves = keyword_of(one) == "$ref" and one.problem not in schema.problems
        return resolves and one.node.file.draft in allowed.drafts
    if code in ("unknown-format", "unchecked-format"):
        return one.node.keywords["format"] in allowed.formats
    return code == "unknown-keyword" and keyword_of(one) in allowed.keywords


def _unknown_to_the_draft(node: Node) -> Iterator[Finding]:
    draft = node.file.draft
    own = (node.file.id_keyword, *(_ANCHORS_OF_2019 if draft == "2019-09" else ()))
    for key, value in node.keywords.items():
        if key in KNOWN_TO_DRAFT[draft] or key in INERT or key in own:
            continue
        is_later = key in KNOWN_TO_DRAFT["2020-12"]
        advice = "set $schema to a later draft, or remove it" if is_later else keyword_advice(key, value)
        message = f"{quote(key)} is not a keyword of {draft}, so it has no effect"
        yield finding(node, "unknown-keyword", message, advice, key, at_key=True)
