"""Sets of JSON types, and the keywords that apply to only one type."""

import json
from collections.abc import Iterable
from typing import Any

from returnkit.schema.keywords import TYPE_NAMES, type_of
from returnkit.text import series

Types = frozenset[str]
"""Holds "integer" whenever it holds "number", so that `&` and `<=` work on sets of types."""

ANY: Types = frozenset(TYPE_NAMES)
OBJECT: Types = frozenset({"object"})

FORMAT_LIMITS = ("formatMaximum", "formatMinimum", "formatExclusiveMaximum", "formatExclusiveMinimum")

KEYWORDS_OF_TYPE = {
    "number": {"maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum", "multipleOf"},
    "string": {"maxLength", "minLength", "pattern", *FORMAT_LIMITS},
    "array": {"maxItems", "minItems", "prefixItems", "items", "uniqueItems", "unevaluatedItems"}
    | {"contains", "maxContains", "minContains"},
    "object": {"maxProperties", "minProperties", "required", "propertyNames", "properties"}
    | {"additionalProperties", "patternProperties", "unevaluatedProperties"}
    | {"dependencies", "dependentRequired", "dependentSchemas"},
}


def named(*names: str) -> Types:
    return frozenset(names) | ({"integer"} if "number" in names else set())


APPLIES_TO: dict[str, Types] = {
    keyword: named(name) for name, keywords in KEYWORDS_OF_TYPE.items() for keyword in keywords
} | {"format": named("string", "number")}


def declared(keywords: dict[str, Any]) -> Types | None:
    """What `type` says, with Ajv's `nullable`. None if it is absent or malformed."""
    written = keywords.get("type")
    names = written if isinstance(written, list) else [written]
    if not names or not all(name in TYPE_NAMES for name in names):
        return None
    return named(*names, *(["null"] if keywords.get("nullable") is True else []))


def types_of(values: Iterable[Any]) -> Types:
    return named(*map(type_of, values))


def as_keyword(types: Types) -> str | list[str]:
    """The value of a `type` keyword that says `types`."""
    names = _names(types)
    return names[0] if len(names) == 1 else names


def as_member(types: Types) -> str:
    """The keyword as JSON text, for advice on what to write."""
    return f'"type": {json.dumps(as_keyword(types))}'


def in_words(types: Types) -> str:
    return series(_names(types), "or")


def _names(types: Types) -> list[str]:
    return [name for name in TYPE_NAMES if name in types and not (name == "integer" and "number" in types)]
