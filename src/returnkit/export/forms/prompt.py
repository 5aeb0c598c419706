"""The `prompt` form: a compact brief that tells a model what to return."""

import re
from typing import Any

from returnkit.export.example import example
from returnkit.export.forms.base import Exported, Request
from returnkit.export.overview import Field, Overview, overview
from returnkit.text import as_json, printable


def make(request: Request) -> Exported:
    document = example(request.catalog, request.schema, request.status)
    return Exported(prompt(overview(request.schema), document), is_json=False)


def prompt(summary: Overview, document: Any) -> str:
    """Markdown, with the example `document` as its only fenced block."""
    parts = [
        f"# {_one_line(summary.title)}",
        _as_paragraph(summary.description),
        "Return one JSON document in a fenced block labelled json. It must be the first json or yaml block "
        "that you write.",
    ]
    if summary.fields:
        parts += [
            "## Fields",
            "A required field must be present whenever the object that holds it is. "
            "Leave out any other that does not apply, unless a rule asks for it.",
            "\n".join(map(_field, summary.fields)),
        ]
    if summary.rules:
        parts += ["## Rules", "\n".join(f"- {rule}" for rule in summary.rules)]
    parts += [
        "## Example",
        "It shows the shape only: write your own values.",
        f"```json\n{as_json(document)}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def _field(field: Field) -> str:
    line = f"- {field.name}{' (required)' if field.is_required else ''}: {field.kind}."
    return f"{line} {_one_line(field.description)}".rstrip()


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _as_paragraph(text: str) -> str:
    """Text that cannot open a fence, a heading or any other block."""
    return re.sub(r"^(?=[`~#<>])", r"\\", _one_line(text))
