"""What a bundle's consumer should be told."""

from collections.abc import Iterator
from typing import Any

from returnkit.export.bundle import Copy, reopened, traced_bundle
from returnkit.lint import lint_schema
from returnkit.problems import Problem, in_file_order
from returnkit.schema.schema import Schema
from returnkit.text import count
from returnkit.values import follow_pointer


def bundle_caveats(schema: Schema) -> list[Problem]:
    """Warnings, each at its place in the user's own files."""
    return in_file_order([*lost_size_limit(schema), *_strict_faults(schema)])


def lost_size_limit(schema: Schema) -> Iterator[Problem]:
    if schema.max_bytes is not None:
        size = count(schema.max_bytes, "byte")
        message = f"no schema can hold the map's max-bytes, so a document of more than {size} may pass"
        yield Problem(level="warning", code="lost-rule", file=schema.root.file.name, message=message)


def _strict_faults(schema: Schema) -> Iterator[Problem]:
    bundled = traced_bundle(schema)
    if isinstance(bundled, bool):
        return
    for problem in lint_schema(reopened(bundled, schema.name), "ajv"):
        holder, keyword = _innermost(bundled, problem.pointer or "")
        yield holder.warning(problem.code, f"strict Ajv will refuse the bundle: {problem.message}", keyword)


def _innermost(bundled: Copy, pointer: str) -> tuple[Copy, str | None]:
    """The last subschema on a pointer's way, and the keyword by which the pointer goes on from it."""
    holder, keyword = bundled, None
    value: Any = bundled
    for step in follow_pointer(bundled, pointer) or ():
        value = value[step]
        if isinstance(value, Copy):
            holder, keyword = value, None
        elif keyword is None:
            keyword = str(step)
    return holder, keyword
