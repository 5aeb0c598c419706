"""The names that Ajv 8.20.0 and ajv-formats 3.0.1 know, and the JavaScript behaviour that affects them."""

import re
from collections.abc import Iterable
from typing import Any

from returnkit.schema.json_types import APPLIES_TO
from returnkit.schema.keywords import METASCHEMAS

INERT = frozenset(
    {"$schema", "$id", "$defs", "definitions", "$vocabulary", "$async"}
    | {"title", "description", "default", "deprecated", "readOnly", "writeOnly", "examples"}
    | {"contentMediaType", "contentEncoding", "contentSchema"}
)

REFERENCE_KEYWORDS = frozenset({"$ref", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor"})

ACTIVE = frozenset(
    REFERENCE_KEYWORDS
    | {"$comment", "id", "type", "nullable", "const", "enum"}
    | {"not", "anyOf", "oneOf", "allOf", "if", "then", "else"}
    | set(APPLIES_TO)
)

INHERITED = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"}
    | {"toLocaleString", "toString", "valueOf", "__proto__"}
    | {"__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__"}
)
"""Every JavaScript object has these, so Ajv finds them in any table that it looks them up in."""

ORDERED_FORMATS = ("date", "time", "date-time", "iso-time", "iso-date-time")
FORMATS_WITHOUT_A_CHECK = ("password", "binary")
FORMATS = frozenset(
    {*ORDERED_FORMATS, *FORMATS_WITHOUT_A_CHECK, "duration", "regex", "uuid", "byte"}
    | {"uri", "uri-reference", "uri-template", "url", "email", "hostname", "ipv4", "ipv6"}
    | {"json-pointer", "json-pointer-uri-fragment", "relative-json-pointer"}
    | {"int32", "int64", "float", "double"}
)

_VOCABULARIES = (
    "core",
    "applicator",
    "unevaluated",
    "validation",
    "meta-data",
    "format-annotation",
    "content",
)
BUILT_IN_SCHEMAS = frozenset(
    {METASCHEMAS["2020-12"], "http://json-schema.org/schema"}
    | {f"https://json-schema.org/draft/2020-12/meta/{vocabulary}" for vocabulary in _VOCABULARIES}
)

_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,9}")


def active_keywords(keywords: Iterable[str]) -> list[str]:
    return [keyword for keyword in keywords if keyword in ACTIVE or keyword in INHERITED]


def is_trivial(schema: Any) -> bool:
    """Whether Ajv skips a subschema as one that accepts everything."""
    return not active_keywords(schema) if isinstance(schema, dict) else schema is not False


def is_truthy(value: Any) -> bool:
    return isinstance(value, dict | list) or bool(value)


def without_empty_fragment(uri: str) -> str:
    return uri.removesuffix("#/").removesuffix("#")


def in_javascript_order(keys: Iterable[Any]) -> list[Any]:
    """Keys that look like array indexes come first, by value; the rest stay as written."""
    last = 2**32 - 1
    return sorted(keys, key=lambda key: min(int(key), last) if _ARRAY_INDEX.fullmatch(str(key)) else last)
