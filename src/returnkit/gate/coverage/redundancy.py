"""Proofs that a rule changes no verdict, so that no fixture could test it."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.gate.coverage.mutations import Mutation, mutations
from returnkit.lint.context import Places, reachable
from returnkit.schema import json_types
from returnkit.schema.keywords import ASSERTIONS, DEFINITIONS, HOLD_SUBSCHEMAS, SAME_VALUE
from returnkit.schema.node import Node
from returnkit.validation.engine import checked_formats
from returnkit.values import canonical

_FLAT = (ASSERTIONS - {"format"}) | {"required"}
_INSIDE = HOLD_SUBSCHEMAS - DEFINITIONS
_PLAIN_HOLDERS = frozenset({"allOf", "properties", "items"})


def changes_nothing(mutation: Mutation, places: Places) -> bool:
    """False also where there is merely no proof."""
    node, keyword = mutation.node, mutation.keyword
    if node.file.ignores_siblings_of_ref(node.keywords) and keyword != "$ref":
        return True
    if keyword in ("then", "else"):
        return "if" not in node.keywords or _says_nothing(node.child(keyword), places)
    if keyword == "$ref":
        return _leads_to_no_rule(node, places)
    if keyword in ("minContains", "maxContains"):
        return "contains" not in node.keywords or mutation.weakened == node.value
    if keyword == "format":
        return _is_idle_format(node, places)
    return keyword in _FLAT and _is_implied(mutation, places)


def _leads_to_no_rule(reference: Node, places: Places) -> bool:
    target = places.schema.target(reference)
    if target is None:
        return False
    return not any(any(mutations(part)) for part in reachable([target], _INSIDE, places.schema))


def _is_idle_format(node: Node, places: Places) -> bool:
    name, place = node.value["format"], places.at(node)
    is_repeated = any(fact != node and fact.keywords.get("format") == name for fact in place.facts)
    return is_repeated or name not in checked_formats(node.file.draft) or "string" not in place.types


def _is_implied(mutation: Mutation, places: Places) -> bool:
    """Whether a rule follows from what else is certain of the value."""
    node = mutation.node
    others = [fact for fact in places.at(node).facts if fact != node]
    types = places.around(node).types if node.steps[-1:] == ("propertyNames",) else json_types.ANY
    for fact in others:
        # A fact that applies this very subschema would let the rule prove itself.
        if node not in reachable([fact], SAME_VALUE, places.schema):
            types &= places.types_allowed_by(fact)
    if not types:
        return False
    # Without subschemas, the proof is small enough to be quick.
    context = [{"type": json_types.as_keyword(types)}]
    context += (_flat(fact.value) for fact in others if fact.keywords)
    before = {"allOf": [*context, _flat(node.value)]}
    after = {"allOf": [*context, _flat(mutation.weakened)]}
    return _are_equivalent(canonical(before), canonical(after))


def _says_nothing(node: Node, places: Places) -> bool:
    parts = reachable([node], _PLAIN_HOLDERS)
    is_plain = not any(part.keywords.keys() & (_INSIDE - _PLAIN_HOLDERS) for part in parts)
    rules = [rule for part in parts for rule in mutations(part)]
    # Two rules may each be needless only thanks to the other, so only types, proven from outside, count.
    return is_plain and all(rule.keyword == "type" and changes_nothing(rule, places) for rule in rules)


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    return {keyword: constraint for keyword, constraint in schema.items() if keyword in _FLAT}


@lru_cache(maxsize=4096)
def _are_equivalent(before: str, after: str) -> bool:
    with suppress(ValueError):
        old, new = (jsonschema_rs.canonicalize(json.loads(text), offline=True) for text in (before, after))
        return old.covers(new).value == new.covers(old).value == "yes"
    return False
