"""Warnings about a bundle: the size limit that it loses, and what strict Ajv will refuse."""

from collections.abc import Iterator

from returnkit.export.bundle import Bundle
from returnkit.lint import lint_schema
from returnkit.problems import Problem, in_file_order
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import count
from returnkit.values import follow_pointer


def bundle_caveats(schema: Schema) -> list[Problem]:
    """Warnings, each at its place in the user's own files."""
    return in_file_order([*lost_size_limit(schema), *_strict_ajv_errors(Bundle(schema))])


def lost_size_limit(schema: Schema) -> Iterator[Problem]:
    if schema.max_bytes is not None:
        size = count(schema.max_bytes, "byte")
        message = f"no schema can hold the map's max-bytes, so a document of more than {size} may pass"
        yield Problem(level="warning", code="lost-rule", file=schema.root.file.name, message=message)


def _strict_ajv_errors(bundled: Bundle) -> Iterator[Problem]:
    if not bundled.schema.root.keywords:
        return
    for problem in lint_schema(bundled.schema, "ajv"):
        node, keyword = _innermost(bundled.schema.root, problem.pointer or "")
        message = f"strict Ajv will refuse the bundle: {problem.message}"
        yield bundled.warning(node, problem.code, message, keyword)


def _innermost(root: Node, pointer: str) -> tuple[Node, str | None]:
    """The innermost subschema that contains a pointer's target, and the keyword there that leads to it."""
    steps, node = follow_pointer(root.value, pointer) or (), root
    while True:
        children = (child for _, child in node.subschemas() if isinstance(child.value, dict))
        inner = next((child for child in children if steps[: len(child.steps)] == child.steps), None)
        if inner is None:
            return node, next(map(str, steps[len(node.steps) :]), None)
        node = inner
