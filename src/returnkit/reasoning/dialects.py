"""One subschema's keywords, from any draft, as draft 2020-12 spells them."""

from collections.abc import Iterator
from typing import Any

from returnkit.registry.keywords import KNOWN_TO_DRAFT, Draft
from returnkit.registry.schema_file import Node

_LATER_FORMATS: dict[Draft, tuple[str, ...]] = {
    "draft-06": ("duration", "uuid", "idn-hostname", "iri", "iri-reference", "relative-json-pointer"),
    "draft-07": ("duration", "uuid"),
}


def modern_keywords(node: Node) -> Iterator[tuple[str, str, Any]]:
    """Each keyword that counts in the node's own draft: its name there, its name today, and its value.

    Identifiers, anchors and definitions are left out, and so is all that the draft ignores.
    """
    keywords, draft = node.keywords, node.file.draft
    known = KNOWN_TO_DRAFT[draft]
    if node.file.ignores_siblings_of_ref(keywords):
        known = frozenset({"$ref", "title", "description"})
    is_tuple = isinstance(keywords.get("items"), list)
    for keyword, value in keywords.items():
        if keyword not in known or (keyword == "format" and value in _LATER_FORMATS.get(draft, ())):
            continue
        if keyword == "items" and is_tuple:
            if value:
                yield keyword, "prefixItems", value
        elif keyword == "additionalItems":
            if is_tuple:
                yield keyword, "items", value
        elif keyword == "dependencies" and draft.startswith("draft"):
            if lists := {name: needs for name, needs in value.items() if isinstance(needs, list)}:
                yield keyword, "dependentRequired", lists
            if schemas := {name: needs for name, needs in value.items() if name not in lists}:
                yield keyword, "dependentSchemas", schemas
        else:
            yield keyword, keyword, value
