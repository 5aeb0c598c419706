"""Putting small questions of containment to jsonschema-rs, which is exact but blows up on large ones."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from returnkit.diff import strings
from returnkit.diff.terms import (
    ANYTHING,
    LOGIC,
    NAMING,
    InexpressibleError,
    Term,
    rules_of,
    to_json,
    with_field,
)

_ABOUT_NAMES = ("properties", "required")
_COMPOSITE = ("if", "anyOf", "oneOf", "not")
_ABOUT_ALL_NAMES = frozenset(
    {"additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames"}
    | {"minProperties", "maxProperties", "enum"}
)
_MOST_COMPOSITES = 4
_MOST_PATTERNS = 6
_LONGEST_QUESTION = 20_000
_NO_STRING = Term({"type": ["null", "boolean", "number", "array", "object"]})


def follows(known: Sequence[Term], clause: Term) -> bool:
    """Whether the clauses in `known` provably imply `clause`."""
    if any(map(_covers, _questions(known, clause))):
        return True
    return strings.outside(known, clause) == () and any(
        map(_covers, _questions([*known, _NO_STRING], clause))
    )


def difference(known: Sequence[Term], clause: Term) -> Iterator[Term]:
    """Descriptions of the values that `known` may allow and `clause` does not."""
    if texts := strings.outside(known, clause):
        yield Term({"enum": list(texts)})
    for question in _questions(known, clause):
        with suppress(ValueError):
            old, new = _canonical_pair(question)
            described = old.subtract(new).to_json_schema()
            if isinstance(described, dict) and "$ref" not in json.dumps(described):
                yield Term({"raw": {key: value for key, value in described.items() if key != "$schema"}})
    if clause.kind == "propertyNames":
        allowed = rules_of(known, "propertyNames")
        for name in strings.one_of_each_kind([*allowed, clause.rule]) or ():
            if strings.accepts(allowed, name) and not strings.accepts([clause.rule], name):
                yield with_field(name, ANYTHING)
    if clause.kind == "pattern":
        for pattern in rules_of(known, "pattern"):
            if texts := strings.only_in(pattern, clause.rule):
                yield Term({"enum": list(texts)})


def bearing_on(known: Sequence[Term], clause: Term) -> list[Term]:
    """The composite clauses that look at a field which `clause` looks at, or at no field."""
    composites = [other for other in known if other.kind in _COMPOSITE]
    if not (names := _names(clause)):
        return composites
    return [other for other in composites if not _names(other) or _names(other) & names]


def _names(clause: Term) -> set[str]:
    return {name for part in clause.applied(LOGIC) for key in _ABOUT_NAMES for name in part.get(key)}


def _questions(known: Sequence[Term], clause: Term) -> Iterator[str]:
    """Leaving out a known clause is always safe, so each question holds only those that may matter."""
    composites = bearing_on(known, clause)[:_MOST_COMPOSITES]
    parts = [part for term in (clause, *composites) for part in term.applied(LOGIC)]
    needs_all_names = any(part.keywords.keys() & _ABOUT_ALL_NAMES for part in parts)

    def simple_clauses(about: Sequence[Term]) -> list[Term]:
        simple = [other for other in known if other.kind not in _COMPOSITE]
        if needs_all_names:
            return simple
        names = {name for term in about for name in _names(term)}
        return [other for other in simple if other.kind not in _ABOUT_NAMES or _names(other) & names]

    if question := _question(simple_clauses([clause]), clause):
        yield question
    if composites and (question := _question(simple_clauses([clause, *composites]) + composites, clause)):
        yield question


def _question(known: Sequence[Term], clause: Term) -> str | None:
    """The two schemas as JSON text, which can be cached. None if that is too much to ask."""
    given = []
    for other in known:
        with suppress(InexpressibleError):
            given.append(to_json(other, may_recurse=False))
    try:
        question = json.dumps([{"allOf": [True, *given]}, to_json(clause, may_recurse=False)])
    except InexpressibleError:
        return None
    return question if len(question) <= _LONGEST_QUESTION else None


@lru_cache(maxsize=4096)
def _covers(question: str) -> bool:
    with suppress(ValueError):
        known, wanted = _canonical_pair(question)
        return wanted.covers(known).value == "yes"
    return False


def _canonical_pair(question: str) -> list[jsonschema_rs.CanonicalSchema]:
    pair = json.loads(question)
    _relate_patterns([holder for holder in _subschemas(pair) if "pattern" in holder])
    return [jsonschema_rs.canonicalize(schema, validate_formats=True, offline=True) for schema in pair]


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, list):
        for part in schema:
            yield from _subschemas(part)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword != "enum":
                yield from _subschemas(list(value.values()) if keyword in NAMING else value)


def _relate_patterns(holders: list[dict[str, Any]]) -> None:
    """Spell out beside each pattern what it implies, since jsonschema-rs compares patterns only as text."""
    found = list(dict.fromkeys(holder["pattern"] for holder in holders))[:_MOST_PATTERNS]
    for holder in holders:
        own = holder["pattern"]
        others = [other for other in found if other != own]
        implied: list[Any] = [{"minLength": strings.shortest_match(own)}]
        implied += ({"pattern": other} for other in others if strings.only_in(own, other) == ())
        disjoint = (other for other in others if strings.are_disjoint(own, other))
        implied += ({"not": {"type": "string", "pattern": other}} for other in disjoint)
        holder["allOf"] = [*holder.get("allOf", ()), *implied]
