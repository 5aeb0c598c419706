"""Which type or stub mends a finding, and whether adding it leaves the schema's meaning as it is."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from returnkit.gate.lint import json_types, regexes
from returnkit.gate.lint.ajv_vocabulary import INERT
from returnkit.gate.lint.json_types import ANY, OBJECT, Types
from returnkit.gate.lint.places import Places
from returnkit.gate.lint.stubs import Stub, name_meant, stub_for
from returnkit.gate.lint.subschemas import is_only_about_objects, outcomes, reachable
from returnkit.registry.keywords import DEFINITIONS, HOLD_SUBSCHEMAS, REFERENCES, SAME_VALUE
from returnkit.registry.schema_file import Node

_TESTS = ("not", "if", "oneOf", "contains")
"""Making a subschema below one of these stricter can make the whole schema accept more."""

_IDLE_FOR_OTHER_TYPES = INERT | {"$comment", "allOf", "anyOf"} | json_types.KEYWORDS_OF_TYPE["object"]


class TypeMend(NamedTuple):
    types: Types
    narrows: bool = False
    """Whether values that are not objects passed before, and will now fail."""


class Mends:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._schema = places.schema

    @cached_property
    def in_use(self) -> set[Node]:
        return set(self._reach([self._schema.root], HOLD_SUBSCHEMAS - DEFINITIONS))

    def type_for(self, node: Node) -> TypeMend | None:
        if "type" in node.keywords or "nullable" in node.keywords:
            return None
        known = self._places.at(node).types
        if "object" in known and self._is_guard_for_objects(node):
            return TypeMend(OBJECT)
        if known != ANY:
            return TypeMend(known) if _suits(node, known) else None
        return TypeMend(OBJECT, narrows=True) if self._is_meant_for_objects(node) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        """None where a stub would hide a misspelt name, let a forbidden field in, or be a fault itself."""
        patterns = map(str, node.under("patternProperties"))
        if (
            name_meant(node, name, self._places)
            or _restricts(node, "additionalProperties")
            or not self._places.field(self._places.at(node), name).types
            or any(name not in self._evaluated_by(closed) for closed in self._closed_by.get(node, ()))
            or any(regexes.finds(pattern, name, unicode=False) is not False for pattern in patterns)
        ):
            return None
        return stub_for(node, name, self._places)

    def _is_guard_for_objects(self, node: Node) -> bool:
        """Whether `node` is an `if` whose outcomes pass any other value, so that its own answer is moot."""
        if self._places.keyword_holding(node) != "if" or node in self._places.referrers:
            return False
        parent, _ = self._places.parents[node]
        starts = [node, *outcomes(parent)]
        return all(
            part.value is not False and part.keywords.keys() <= _IDLE_FOR_OTHER_TYPES
            for part in reachable(starts, ("allOf", "anyOf"))
        )

    def _is_meant_for_objects(self, node: Node) -> bool:
        """Whether `node` describes a whole value, and nothing hints that this may be other than an object."""
        if self._places.keyword_holding(node) in SAME_VALUE or node in self._tested:
            return False
        describers = [*self._places.at(node).facts, *self._places.referrers.get(node, ())]
        return is_only_about_objects(node, self._schema) and all(
            self._places.at(describer).types in (ANY, OBJECT) and not self._hints_at_other_types(describer)
            for describer in describers
        )

    def _hints_at_other_types(self, node: Node) -> bool:
        examples = node.keywords.get("examples")
        samples = [node.keywords.get("default", {}), *(examples if isinstance(examples, list) else ())]
        is_unknown = any(key in node.keywords and not self._schema.target(node, key) for key in REFERENCES)
        return is_unknown or not all(isinstance(sample, dict) for sample in samples)

    def _evaluated_by(self, node: Node) -> set[str]:
        return {name for part in self._places.applied(node) for name in part.under("properties")}

    def _reach(self, starts: list[Node], through: frozenset[str]) -> list[Node]:
        """Like `reachable`, but a dynamic reference may lead to any dynamic anchor."""
        found = reachable(starts, through, self._schema)
        if any("$dynamicRef" in node.keywords for node in found):
            anchored = [node for node in self._schema.nodes if "$dynamicAnchor" in node.keywords]
            return reachable([*starts, *anchored], through, self._schema)
        return found

    @cached_property
    def _tested(self) -> set[Node]:
        tests = [node for node, (_, keyword) in self._places.parents.items() if keyword in _TESTS]
        return set(self._reach(tests, HOLD_SUBSCHEMAS - DEFINITIONS))

    @cached_property
    def _closed_by(self) -> dict[Node, list[Node]]:
        """For each subschema, those whose `unevaluatedProperties` would take notice of a stub in it."""
        closed_by: dict[Node, list[Node]] = {}
        for closed in self._schema.nodes:
            if _restricts(closed, "unevaluatedProperties"):
                for node in self._reach([closed], SAME_VALUE):
                    closed_by.setdefault(node, []).append(closed)
        return closed_by


def _restricts(node: Node, keyword: str) -> bool:
    return node.keywords.get(keyword, True) not in (True, {})


def _suits(node: Node, types: Types) -> bool:
    """Whether Ajv would find no fault with `node`, or with a type in its branches, if it stated `types`."""
    needs = [json_types.APPLIES_TO[keyword] for keyword in node.keywords if keyword in json_types.APPLIES_TO]
    stated = filter(None, (json_types.declared(part.keywords) for part in reachable([node], SAME_VALUE)))
    return bool(types) and all(needed & types for needed in needs) and all(own <= types for own in stated)


class AgreedMends:
    """The mends on which all the schemas that use a subschema agree. The first view is the file's own."""

    def __init__(self, views: Sequence[Places]) -> None:
        self._views = [Mends(places) for places in views]

    def type_for(self, node: Node) -> TypeMend | None:
        first, *others = (mends.type_for(node) for mends in self._users(node))
        return first if all(other == first for other in others) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        stubs = [mends.stub_for(node, name) for mends in self._users(node)]
        if None in stubs:
            return None
        # Where they differ on the field's type, the stub that says nothing suits them all.
        return stubs[0] if all(stub == stubs[0] for stub in stubs) else True

    def _users(self, node: Node) -> list[Mends]:
        return [mends for mends in self._views if node in mends.in_use] or self._views[:1]
