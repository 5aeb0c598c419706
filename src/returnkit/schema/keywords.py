"""Which keywords hold subschemas, and the drafts that schemas may be written in."""

from typing import Any, Literal

Draft = Literal["draft-06", "draft-07", "2019-09", "2020-12"]

DRAFTS: dict[str, Draft] = {
    "json-schema.org/draft-06/schema": "draft-06",
    "json-schema.org/draft-07/schema": "draft-07",
    "json-schema.org/draft/2019-09/schema": "2019-09",
    "json-schema.org/draft/2020-12/schema": "2020-12",
}
METASCHEMAS: dict[Draft, str] = {
    draft: ("http://" if draft.startswith("draft") else "https://") + address
    for address, draft in DRAFTS.items()
}

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")

SAME_VALUE = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
)
"""Their subschemas apply to the very value that their parent applies to."""

DEFINITIONS = frozenset({"$defs", "definitions"})

HOLD_A_MAP = DEFINITIONS | {"properties", "patternProperties", "dependentSchemas", "dependencies"}

HOLD_SUBSCHEMAS = (
    SAME_VALUE
    | HOLD_A_MAP
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
    | {"prefixItems", "items", "additionalItems", "unevaluatedItems", "contains"}
)

ASSERTIONS = frozenset(
    {"type", "enum", "const", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
    | {"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"}
    | {"minProperties", "maxProperties"}
)
"""They judge a value alone, with no subschema."""

SIGNS_OF_A_SCHEMA = (
    HOLD_SUBSCHEMAS | ASSERTIONS | {*REFERENCES, "$schema", "$id", "required", "dependentRequired"}
)

_ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
    | {"contentMediaType", "contentEncoding"}
)

_DRAFT_06 = (
    _ANNOTATIONS
    | ASSERTIONS
    | {"$ref", "allOf", "anyOf", "oneOf", "not", "items", "additionalItems", "contains", "dependencies"}
    | {"required", "properties", "patternProperties", "additionalProperties", "propertyNames"}
)
_DRAFT_07 = _DRAFT_06 | {"if", "then", "else"}
_SINCE_2019 = _DRAFT_07.union(
    ("dependentRequired", "dependentSchemas", "minContains", "maxContains"),
    ("unevaluatedItems", "unevaluatedProperties", "contentSchema"),
)
KNOWN_TO_DRAFT: dict[Draft, frozenset[str]] = {
    "draft-06": _DRAFT_06,
    "draft-07": _DRAFT_07,
    "2019-09": _SINCE_2019 | {"$recursiveRef"},
    "2020-12": (_SINCE_2019 - {"additionalItems"}) | {"prefixItems", "$dynamicRef"},
}
"""The keywords that count in each draft, apart from identifiers, anchors and definitions."""


def draft_named(uri: str) -> Draft | None:
    return DRAFTS.get(uri.rstrip("#").partition("://")[2])


def is_metaschema(uri: str) -> bool:
    """Whether every validator carries the document at `uri`, so that it needs no file."""
    return draft_named(uri) is not None or uri.startswith(
        ("https://json-schema.org/draft/2020-12/meta/", "https://json-schema.org/draft/2019-09/meta/")
    )


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def type_of(value: Any) -> str:
    """The narrowest name that the `type` keyword has for a value."""
    if is_number(value):
        return "integer" if value % 1 == 0 else "number"
    return {dict: "object", list: "array", str: "string", bool: "boolean"}.get(type(value), "null")
