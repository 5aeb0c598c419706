"""Ways into a subschema that several rules need. None of them assumes that it is well formed."""

from collections.abc import Collection, Iterable, Iterator

from returnkit.gate.lint import json_types
from returnkit.pointers import Steps
from returnkit.registry.keywords import REFERENCES, SAME_VALUE
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node, SchemaFile


def single(node: Node, keyword: str) -> Node | None:
    """The subschema in a keyword that holds just one."""
    return node.child(keyword) if isinstance(node.keywords.get(keyword), dict | bool) else None


def outcomes(node: Node) -> list[Node]:
    """Its `then` and its `else`, where it has them."""
    return [outcome for keyword in ("then", "else") if (outcome := single(node, keyword))]


def node_at(file: SchemaFile, steps: Steps) -> Node:
    """The subschema at `steps`, with the base that every `$id` on the way gives it."""
    node = file.root
    for step in steps:
        node = node.child(step)
    return node


def required_names(node: Node) -> dict[str, int]:
    """Each name in `required`, with its index there."""
    names = node.keywords.get("required")
    listed = enumerate(names) if isinstance(names, list) else ()
    return {name: index for index, name in listed if isinstance(name, str)}


def reachable(starts: Iterable[Node], through: Collection[str], schema: Schema | None = None) -> list[Node]:
    """`starts`, and all below them by way of the keywords in `through`; with `schema`, by references too."""
    found = dict.fromkeys(starts)
    pending = list(found)
    for node in pending:
        for following in _next(node, through, schema):
            if following not in found:
                found[following] = None
                pending.append(following)
    return pending


def _next(node: Node, through: Collection[str], schema: Schema | None) -> Iterator[Node]:
    yield from (child for keyword, child in node.subschemas() if keyword in through)
    if schema:
        yield from filter(None, (schema.target(node, keyword) for keyword in REFERENCES))


def is_only_about_objects(node: Node, schema: Schema | None = None) -> bool:
    """Whether `node`, with its branches, uses keywords for objects and hints at no other type."""
    parts = reachable([node], SAME_VALUE, schema)
    applies_to = {json_types.APPLIES_TO.get(keyword) for part in parts for keyword in part.keywords}
    return applies_to - {None} == {json_types.OBJECT} and not any(
        "const" in part.keywords
        or "enum" in part.keywords
        or part.keywords.get("type", "object") != "object"
        or "nullable" in part.keywords
        for part in parts
    )
