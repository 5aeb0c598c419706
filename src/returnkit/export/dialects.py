"""One subschema's keywords, from any draft, as draft 2020-12 spells them."""

from collections.abc import Iterator
from typing import Any, NoReturn

from returnkit.phrases import quote
from returnkit.problems import UnusableError
from returnkit.registry.keywords import ASSERTIONS, Draft, draft_named
from returnkit.registry.schema_file import Node

ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
    | {"contentMediaType", "contentEncoding"}
)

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
_KEYWORDS: dict[Draft, frozenset[str]] = {
    "draft-06": _DRAFT_06,
    "draft-07": _DRAFT_07,
    "2019-09": _SINCE_2019 | {"$recursiveRef"},
    "2020-12": (_SINCE_2019 - {"additionalItems"}) | {"prefixItems", "$dynamicRef"},
}
_LATER_FORMATS: dict[Draft, tuple[str, ...]] = {
    "draft-06": ("duration", "uuid", "idn-hostname", "iri", "iri-reference", "relative-json-pointer"),
    "draft-07": ("duration", "uuid"),
}


def modern_keywords(node: Node) -> Iterator[tuple[str, str, Any]]:
    """Each keyword that counts in the node's own draft: its name there, its name today, and its value.

    Identifiers, anchors and definitions are left out, and so is all that the draft ignores.
    """
    keywords, draft = node.keywords, node.file.draft
    known = _KEYWORDS[draft]
    if node.file.ignores_siblings_of_ref(keywords):
        known = frozenset({"$ref", "title", "description"})
    is_tuple = isinstance(keywords.get("items"), list)
    for keyword, value in keywords.items():
        if keyword not in known or (keyword == "format" and value in _LATER_FORMATS.get(draft, ())):
            continue
        if keyword == "items" and is_tuple:
            yield from [(keyword, "prefixItems", value)] if value else ()
        elif keyword == "additionalItems":
            yield from [(keyword, "items", value)] if is_tuple else ()
        elif keyword == "dependencies" and draft.startswith("draft"):
            lists = {name: needs for name, needs in value.items() if isinstance(needs, list)}
            schemas = {name: needs for name, needs in value.items() if name not in lists}
            yield from [(keyword, "dependentRequired", lists)] if lists else ()
            yield from [(keyword, "dependentSchemas", schemas)] if schemas else ()
        elif keyword in ("contentMediaType", "contentEncoding") and draft == "draft-07":
            if value == "application/json" or value.startswith(("base16", "base32", "base64")):
                refuse(node, keyword, f"{keyword} is a rule in {draft}, but only a remark in draft 2020-12")
            yield keyword, keyword, value
        else:
            yield keyword, keyword, value


def check_dialect(node: Node) -> None:
    """Refuse a `$schema` under which the keywords may not mean what their file's draft says."""
    declared = node.keywords.get("$schema")
    if isinstance(declared, str) and draft_named(declared) != node.file.draft:
        what = "another draft than its file's" if draft_named(declared) else "a custom metaschema"
        refuse(node, "$schema", f"{quote(declared)} is {what}, and an export has only one $schema")


def refuse(node: Node, keyword: str, reason: str) -> NoReturn:
    message = f"this schema cannot be exported: {reason}"
    raise UnusableError([node.problem("export", message, keyword, at_key=True)])
