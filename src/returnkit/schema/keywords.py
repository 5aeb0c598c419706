"""The drafts that schemas may be written in, and what kind of value each keyword holds."""

from typing import Any, Literal

Draft = Literal["draft-04", "draft-06", "draft-07", "2019-09", "2020-12"]

DRAFTS: dict[str, Draft] = {
    "json-schema.org/draft-04/schema": "draft-04",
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

UNIONS = ("anyOf", "oneOf")

DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")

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
"""They test a value by themselves, with no subschema."""

SIGNS_OF_A_SCHEMA = (
    HOLD_SUBSCHEMAS | ASSERTIONS | {*REFERENCES, "$schema", "$id", "required", "dependentRequired"}
)

ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
    | {"contentMediaType", "contentEncoding"}
)
"""They describe a value, and test nothing."""

_DRAFT_06 = (
    ANNOTATIONS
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
    "draft-04": _DRAFT_06 - {"const", "contains", "propertyNames", "contentMediaType", "contentEncoding"},
    "draft-06": _DRAFT_06,
    "draft-07": _DRAFT_07,
    "2019-09": _SINCE_2019 | {"$recursiveRef"},
    "2020-12": (_SINCE_2019 - {"additionalItems"}) | {"prefixItems", "$dynamicRef"},
}
"""The keywords that count in each draft, apart from identifiers, anchors and definitions."""


_FORMATS_SINCE_2019 = ("duration", "uuid")
_FORMATS_SINCE_07 = (*_FORMATS_SINCE_2019, "idn-hostname", "iri", "iri-reference", "relative-json-pointer")
LATER_FORMATS: dict[Draft, tuple[str, ...]] = {
    "draft-04": (*_FORMATS_SINCE_07, "json-pointer", "uri-reference", "uri-template"),
    "draft-06": _FORMATS_SINCE_07,
    "draft-07": _FORMATS_SINCE_2019,
}
"""The formats that a draft does not check, because they came after it."""

EXCLUSIVE_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
"""In draft-04, each of the second is a boolean that makes the first exclusive."""

TYPE_NAMES = ("object", "array", "string", "number", "integer", "boolean", "null")

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(HOLD_SUBSCHEMAS, (dict, bool)),
    **dict.fromkeys((*HOLD_A_MAP, "dependentRequired"), dict),
    **dict.fromkeys(("allOf", *UNIONS, "prefixItems", "enum", "examples"), list),
    **dict.fromkeys((*REFERENCES, "pattern", "format", "title", "description"), str),
    "items": (dict, bool, list),
    "uniqueItems": bool,
}


def is_well_formed(keyword: str, value: Any) -> bool:
    """Whether a keyword's value has the right type to be read. The metaschema check reports the rest."""
    if keyword == "type":
        names = value if isinstance(value, list) else [value]
        return bool(names) and all(name in TYPE_NAMES for name in names)
    if keyword == "required":
        return isinstance(value, list) and all(isinstance(name, str) for name in value)
    if keyword.startswith(("min", "max", "exclusive", "multiple")):
        return is_number(value)
    return isinstance(value, _PYTHON_TYPES.get(keyword, object))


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
