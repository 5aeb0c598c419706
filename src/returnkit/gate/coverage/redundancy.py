"""Quick proofs that a rule changes no verdict, from the other rules on the same value."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.gate.coverage.mutant import Original
from returnkit.gate.coverage.mutations import Mutation, mutations
from returnkit.lint.context import Contexts
from returnkit.schema import json_types
from returnkit.schema.json_types import Types
from returnkit.schema.keywords import ASSERTIONS, DEFINITIONS, HOLD_SUBSCHEMAS, SAME_VALUE, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError
from returnkit.validation.engine import checked_formats
from returnkit.values import canonical

_FLAT = (ASSERTIONS - {"format"}) | {"required"}
_INSIDE = HOLD_SUBSCHEMAS - DEFINITIONS
_PLAIN_HOLDERS = frozenset({"allOf", "properties", "items"})


class Redundancy:
    def __init__(self, original: Original) -> None:
        self._contexts = Contexts(original.schema, across_files=True)
        self._schema = self._contexts.schema
        self._engine = original.engine
        self._has_unevaluated = original.has_unevaluated
        self._proven: dict[Mutation, bool] = {}
        self._surroundings: dict[Node, tuple[Types, list[Node]]] = {}
        self._applied: dict[Node, set[Node]] = {}

    def is_proven(self, mutation: Mutation) -> bool:
        """Whether removing the rule is proven to change no verdict."""
        if mutation not in self._proven:
            self._proven[mutation] = self._changes_nothing(mutation)
        return self._proven[mutation]

    def _changes_nothing(self, mutation: Mutation) -> bool:
        node, keyword = mutation.node, mutation.keyword
        if node.file.ignores_siblings_of_ref(node.keywords) and keyword != "$ref":
            return True
        if keyword in ("then", "else"):
            return "if" not in node.keywords or self._has_no_effect(node.child(keyword))
        if keyword == "$ref":
            return self.leads_to_no_rule(node) and not self._may_matter_without_rules(node)
        if keyword in ("minContains", "maxContains"):
            return "contains" not in node.keywords or mutation.weakened == node.value
        if keyword == "format":
            return self._format_has_no_effect(node)
        if keyword in UNIONS and mutation.is_branch:
            return self._schema.view(node.child(*mutation.steps)).matches_nothing
        return keyword in _FLAT and self._is_implied(mutation)

    def _may_matter_without_rules(self, reference: Node) -> bool:
        """Whether a reference leads to a `false` definition, or to fields that then count as evaluated."""
        parts = self._schema.reachable([reference], _INSIDE)
        return self._has_unevaluated or any(part.value is False for part in parts)

    def leads_to_no_rule(self, reference: Node) -> bool:
        target = self._schema.target(reference)
        if target is None or any(mutations(target)):
            return False
        return not any(any(mutations(part)) for part in self._schema.reachable([target], _INSIDE))

    def _format_has_no_effect(self, node: Node) -> bool:
        name, context = node.value["format"], self._contexts.at(node)
        is_repeated = any(other != node and other.rules.get("format") == name for other in context.nodes)
        return is_repeated or name not in checked_formats(node.file.draft) or "string" not in context.types

    def _is_implied(self, mutation: Mutation) -> bool:
        """Whether a rule follows from what else is certain of the value."""
        node = mutation.node
        types, others = self._around(node)
        if not types or self._is_plainly_needed(mutation, types, others):
            return False
        # Without subschemas, the proof is small enough to be quick.
        context = [{"type": json_types.as_keyword(types)}, *(_flat(other.rules) for other in others)]
        weakened = Node(node.file, node.steps, mutation.weakened, node.base)
        before, after = ({"allOf": [*context, _flat(own.rules)]} for own in (node, weakened))
        return _are_equivalent(canonical(before), canonical(after))

    def _is_plainly_needed(self, mutation: Mutation, types: Types, others: list[Node]) -> bool:
        """Whether a member of `enum` or `required` plainly matters, which saves a proof over the whole list."""
        node, keyword = mutation.node, mutation.keyword
        if len(mutation.steps) < 2 or keyword not in ("enum", "required"):
            return False
        listed = node.value[keyword]
        member = listed[mutation.steps[1]]
        if keyword == "required":
            has_other_rules = any(own.listed_values is not None for own in (node, *others))
            is_repeated = any(member in own.rules.get("required", ()) for own in others)
            return "object" in types and not (has_other_rules or is_repeated)
        if listed.count(member) > 1 or isinstance(member, dict) or not json_types.types_of([member]) <= types:
            return False
        rules = ((own, rule) for own in (node, *others) for rule in own.rules if rule in ASSERTIONS & _FLAT)
        with suppress(PatternLimitError):
            return all(self._engine.keyword_accepts(own, rule, member) for own, rule in rules)
        return False

    def _around(self, node: Node) -> tuple[Types, list[Node]]:
        """The types that other subschemas leave to the value, and those of them that have simple rules."""
        if node not in self._surroundings:
            contexts = self._contexts
            others = [other for other in contexts.at(node).nodes if other != node]
            types = contexts.around(node).types if node.steps[-1:] == ("propertyNames",) else json_types.ANY
            for other in others:
                # A subschema that applies this one would let the rule prove itself.
                if not types <= (allowed := contexts.types_allowed_by(other)) and not self._applies(
                    other, node
                ):
                    types &= allowed
            self._surroundings[node] = types, [other for other in others if not _FLAT.isdisjoint(other.rules)]
        return self._surroundings[node]

    def _applies(self, outer: Node, inner: Node) -> bool:
        if outer not in self._applied:
            self._applied[outer] = set(self._schema.reachable([outer], SAME_VALUE))
        return inner in self._applied[outer]

    def _has_no_effect(self, node: Node) -> bool:
        parts = self._schema.reachable([node], _PLAIN_HOLDERS, references=False)
        is_plain = not any(part.keywords.keys() & (_INSIDE - _PLAIN_HOLDERS) for part in parts)
        rules = [rule for part in parts for rule in mutations(part)]
        # Two rules may each be needless only thanks to the other, so only types, proven from outside, count.
        return is_plain and all(rule.keyword == "type" and self.is_proven(rule) for rule in rules)


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    return {keyword: constraint for keyword, constraint in schema.items() if keyword in _FLAT}


@lru_cache(maxsize=4096)
def _are_equivalent(before: str, after: str) -> bool:
    with suppress(ValueError):
        old, new = (jsonschema_rs.canonicalize(json.loads(text), offline=True) for text in (before, after))
        return old.covers(new).value == new.covers(old).value == "yes"
    return False
