"""Copies of a schema's files that any validator resolves as the registry did.

Every `$id` and reference in them is absolute, so a reference that resolved by path needs no lookup again.
"""

import json
from typing import Any

from returnkit.pointers import to_pointer, value_at
from returnkit.registry import uris
from returnkit.registry.keywords import METASCHEMAS, draft_named
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation.patterns import respell


def link(schema: Schema) -> dict[str, Any]:
    """Each file's copy by its URI, the schema's own first."""
    copies = {file: json.loads(json.dumps(file.root.value)) for file in schema.files}
    # Find every copy before changing any: a respelt pattern is a changed step on the way to those below it.
    pairs = [(node, value_at(copies[node.file], node.steps)) for node in schema.nodes if node.keywords]
    for node, copy in pairs:
        _link_node(schema, node, copy)
    return {file.root.base: copy for file, copy in copies.items()}


def address(node: Node) -> str:
    """The absolute URI of a subschema among the linked copies."""
    resource = node.file.resources.get(node.base, node.file.root)
    if node.steps[: len(resource.steps)] != resource.steps:
        resource = node.file.root
    steps = node.steps[len(resource.steps) :]
    linked = tuple(
        respell(step) if holder == "patternProperties" and isinstance(step, str) else step
        for holder, step in zip((None, *steps), steps, strict=False)
    )
    return f"{resource.base}#{uris.encode_literal(to_pointer(linked))}"


def _link_node(schema: Schema, node: Node, copy: dict[str, Any]) -> None:
    is_root = not node.steps
    if is_root and draft_named(copy.get("$schema", METASCHEMAS[node.file.draft])):
        copy["$schema"] = METASCHEMAS[node.file.draft]
    if is_root or uris.split_fragment(copy.get("$id", ""))[0]:
        copy["$id"] = node.base
    if target := schema.target(node):
        copy["$ref"] = address(target)
    if target := schema.target(node, "$dynamicRef"):
        anchor = uris.split_fragment(copy["$dynamicRef"])[1]
        is_dynamic = anchor == target.keywords.get("$dynamicAnchor")
        copy["$dynamicRef"] = f"{target.base}#{anchor}" if is_dynamic else address(target)
    if "pattern" in copy:
        copy["pattern"] = respell(copy["pattern"])
    if "patternProperties" in copy:
        copy["patternProperties"] = {respell(key): value for key, value in copy["patternProperties"].items()}
