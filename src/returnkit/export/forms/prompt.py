"""The `prompt` form: a compact brief that tells a model what to return."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from returnkit.export.bundle import bundle
from returnkit.export.example import example
from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.export.overview import OutlineEntry, Overview, overview
from returnkit.text import as_json, in_full, printable

_WIDEST_EXAMPLE = 100


def make(request: ExportRequest) -> Exported:
    document = example(request.catalog, request.schema, request.status)
    summary = overview(request.schema)
    text = _prompt(summary, document)
    if len(text) >= len(as_json(bundle(request.schema))):
        text = _bare_prompt(summary, document)
    return Exported(text, is_json=False)


def _prompt(summary: Overview, document: Any) -> str:
    """Markdown, with the example `document` as its only fenced block."""
    entries = [inner for top in (summary.document, *summary.rules, *summary.types) for inner in top.walk()]
    all_closed = _are_all_closed(entries)
    advice = ["Return one JSON document in a fenced json block, before any other json or yaml block."]
    if any(entry.role == "field" and not entry.is_required for entry in entries):
        advice.append("Leave out what is not required and does not apply.")
    if all_closed:
        advice.append("Where an object's fields are listed, add no others.")
    return _paragraphs(
        summary.title and f"# {_one_line(summary.title)}",
        _as_paragraph(summary.description),
        " ".join(advice),
        "## Fields" if summary.document.entries else "",
        *_outline(summary, all_closed),
        "## Example",
        "It shows the shape only: write your own values.",
        _fenced(document),
    )


def _bare_prompt(summary: Overview, document: Any) -> str:
    """The prompt without its title and advice, for a schema so small that they would outweigh it."""
    return _paragraphs(
        _as_paragraph(summary.description),
        "Return one fenced json block.",
        *_outline(summary, all_closed=False),
        f"Example:\n{_fenced(document)}",
    )


def _outline(summary: Overview, all_closed: bool) -> Iterator[str]:
    root = summary.document
    if root.name:
        yield f"The document is type {root.name}, which is defined here."
    if root.kind:
        yield f"The document is {root.kind}{':' if root.entries else '.'}"
    yield "\n".join(_below(root, "", all_closed))
    for heading, entries in (("Rules", summary.rules), ("Types", summary.types)):
        if entries:
            yield f"## {heading}"
            yield "\n".join(line for entry in entries for line in _lines(entry, "", all_closed))


def _are_all_closed(entries: Sequence[OutlineEntry]) -> bool:
    """Whether several objects list their fields and all forbid others, so that one sentence can say it."""
    objects = [entry for entry in entries if entry.has_fields]
    return len(objects) > 2 and all(entry.is_closed for entry in objects)


def _lines(entry: OutlineEntry, indent: str, all_closed: bool) -> Iterator[str]:
    label = entry.name + (" (required)" if entry.is_required else "")
    details = " ".join(filter(None, [entry.kind and f"{entry.kind}.", _one_line(entry.description)]))
    if entry.role == "rule":
        yield f"{indent}- {label} {details}".rstrip()
    elif label and (details or entry.entries):
        yield f"{indent}- {label}: {details}".rstrip()
    else:
        yield f"{indent}- {label or details}"
    yield from _below(entry, indent + "  ", all_closed)


def _below(entry: OutlineEntry, indent: str, all_closed: bool) -> Iterator[str]:
    for inner in entry.entries:
        if inner.role != "rule":
            yield from _lines(inner, indent, all_closed)
    if entry.is_closed and not (all_closed and entry.has_fields):
        yield f"{indent}- No other fields."
    for inner in entry.entries:
        if inner.role == "rule":
            yield from _lines(inner, indent, all_closed)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _fenced(document: Any) -> str:
    return f"```json\n{_laid_out(document, '')}\n```"


def _laid_out(value: Any, indent: str) -> str:
    """JSON in which each list or object that fits on one line has just one."""
    flat = in_full(value)
    if not isinstance(value, dict | list) or not value or len(indent + flat) <= _WIDEST_EXAMPLE:
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        lines, ends = [_laid_out(item, inner) for item in value], "[]"
    else:
        lines, ends = [f"{in_full(key)}: {_laid_out(field, inner)}" for key, field in value.items()], "{}"
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _as_paragraph(text: str) -> str:
    """Text that cannot open a fence, a heading or any other block."""
    return re.sub(r"^(?=[`~#<>])", r"\\", _one_line(text))
