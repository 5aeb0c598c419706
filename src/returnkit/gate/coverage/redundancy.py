"""Proofs that a rule changes no verdict, so that no fixture could test it."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.gate.coverage.mutations import Mutation, mutations
from returnkit.lint.context import Contexts
from returnkit.schema import json_types
from returnkit.schema.keywords import ASSERTIONS, DEFINITIONS, HOLD_SUBSCHEMAS, SAME_VALUE
from returnkit.schema.node import Node
from returnkit.validation.engine import checked_formats
from returnkit.values import canonical

_FLAT = (ASSERTIONS - {"format"}) | {"required"}
_INSIDE = HOLD_SUBSCHEMAS - DEFINITIONS
_PLAIN_HOLDERS = frozenset({"allOf", "properties", "items"})


def changes_nothing(mutation: Mutation, contexts: Contexts) -> bool:
    """Whether removing the rule is proven to change no verdict."""
    node, keyword = mutation.node, mutation.keyword
    if node.file.ignores_siblings_of_ref(node.keywords) and keyword != "$ref":
        return True
    if keyword in ("then", "else"):
        return "if" not in node.keywords or _has_no_effect(node.child(keyword), contexts)
    if keyword == "$ref":
        return _leads_to_no_rule(node, contexts)
    if keyword in ("minContains", "maxContains"):
        return "contains" not in node.keywords or mutation.weakened == node.value
    if keyword == "format":
        return _format_has_no_effect(node, contexts)
    return keyword in _FLAT and _is_implied(mutation, contexts)


def _leads_to_no_rule(reference: Node, contexts: Contexts) -> bool:
    target = contexts.schema.target(reference)
    if target is None:
        return False
    return not any(any(mutations(part)) for part in contexts.schema.reachable([target], _INSIDE))


def _format_has_no_effect(node: Node, contexts: Contexts) -> bool:
    name, context = node.value["format"], contexts.at(node)
    is_repeated = any(other != node and other.rules.get("format") == name for other in context.nodes)
    return is_repeated or name not in checked_formats(node.file.draft) or "string" not in context.types


def _is_implied(mutation: Mutation, contexts: Contexts) -> bool:
    """Whether a rule follows from what else is certain of the value."""
    node = mutation.node
    others = [other for other in contexts.at(node).nodes if other != node]
    types = contexts.around(node).types if node.steps[-1:] == ("propertyNames",) else json_types.ANY
    for other in others:
        # A subschema that applies this one would let the rule prove itself.
        if node not in contexts.schema.reachable([other], SAME_VALUE):
            types &= contexts.types_allowed_by(other)
    if not types:
        return False
    # Without subschemas, the proof is small enough to be quick.
    context = [{"type": json_types.as_keyword(types)}]
    context += (_flat(other.rules) for other in others if other.rules)
    before = {"allOf": [*context, _flat(node.value)]}
    after = {"allOf": [*context, _flat(mutation.weakened)]}
    return _are_equivalent(canonical(before), canonical(after))


def _has_no_effect(node: Node, contexts: Contexts) -> bool:
    parts = contexts.schema.reachable([node], _PLAIN_HOLDERS, references=False)
    is_plain = not any(part.keywords.keys() & (_INSIDE - _PLAIN_HOLDERS) for part in parts)
    rules = [rule for part in parts for rule in mutations(part)]
    # Two rules may each be needless only thanks to the other, so only types, proven from outside, count.
    return is_plain and all(rule.keyword == "type" and changes_nothing(rule, contexts) for rule in rules)


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    return {keyword: constraint for keyword, constraint in schema.items() if keyword in _FLAT}


@lru_cache(maxsize=4096)
def _are_equivalent(before: str, after: str) -> bool:
    with suppress(ValueError):
        old, new = (jsonschema_rs.canonicalize(json.loads(text), offline=True) for text in (before, after))
        return old.covers(new).value == new.covers(old).value == "yes"
    return False
