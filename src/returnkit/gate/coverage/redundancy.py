"""Proofs that a rule changes no verdict, so that no fixture could test it."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.gate.coverage.mutations import Mutation, mutations
from returnkit.gate.lint import json_types
from returnkit.gate.lint.places import Places
from returnkit.gate.lint.subschemas import reachable
from returnkit.reasoning.edits import identity
from returnkit.registry.keywords import ASSERTIONS, DEFINITIONS, HOLD_SUBSCHEMAS, SAME_VALUE
from returnkit.registry.schema_file import Node
from returnkit.validation.engine import checked_formats

_FLAT = (ASSERTIONS - {"format"}) | {"required"}
_INSIDE = HOLD_SUBSCHEMAS - DEFINITIONS


def changes_nothing(mutation: Mutation, places: Places) -> bool:
    """False also where there is merely no proof."""
    node, keyword = mutation.node, mutation.keyword
    if node.file.ignores_siblings_of_ref(node.keywords) and keyword != "$ref":
        return True
    if keyword in ("then", "else"):
        return "if" not in node.keywords or _says_nothing(node.child(keyword), places)
    if keyword == "$ref":
        target = places.schema.target(node)
        return target is not None and not any(
            any(mutations(part)) for part in reachable([target], _INSIDE, places.schema)
        )
    if keyword in ("minContains", "maxContains"):
        return "contains" not in node.keywords or mutation.weakened == node.value
    if not mutation.steps:
        return False
    others = [fact for fact in places.at(node).facts if fact != node]
    # A fact that applies this very subschema would let the rule prove itself.
    apart = (fact for fact in others if node not in reachable([fact], SAME_VALUE, places.schema))
    outer = places.around(node)
    types = (outer.types if node.steps[-1:] == ("propertyNames",) else json_types.ANY).intersection(
        *map(places.types_allowed_by, apart)
    )
    if keyword == "format":
        name = node.value["format"]
        is_repeated = any(fact.keywords.get("format") == name for fact in others)
        return (
            name not in checked_formats(node.file.draft)
            or is_repeated
            or "string" not in places.at(node).types
        )
    if keyword not in _FLAT or not types:
        return False
    # What else is certain of the value, without subschemas: small enough to prove quickly.
    context = [
        {"type": json_types.as_keyword(types)},
        *(_flat(fact.value) for fact in others if fact.keywords),
    ]
    before, after = ({"allOf": [*context, _flat(own)]} for own in (node.value, mutation.weakened))
    return _are_equivalent(identity(before), identity(after))


def _says_nothing(node: Node, places: Places) -> bool:
    parts = reachable([node], ("allOf", "properties", "items"))
    is_plain = not any(part.keywords.keys() & (_INSIDE - {"allOf", "properties", "items"}) for part in parts)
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
