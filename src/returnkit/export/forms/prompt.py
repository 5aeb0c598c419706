"""The `prompt` form: a compact brief that tells a model what to return."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from returnkit.export.bundle import bundle
from returnkit.export.example import example
from returnkit.export.forms.base import Exported, Request
from returnkit.export.overview import Entry, Overview, overview
from returnkit.text import as_json, in_full, printable

_WIDEST_EXAMPLE = 100
_CLOSED = "No other fields."


def make(request: Request) -> Exported:
    document = example(request.catalog, request.schema, request.status)
    summary = overview(request.schema)
    text = _prompt(summary, document, has_advice=True)
    if len(text) >= len(as_json(bundle(request.schema))):  # a schema this small needs no advice
        text = _prompt(summary, document, has_advice=False)
    return Exported(text, is_json=False)


def _prompt(summary: Overview, document: Any, *, has_advice: bool) -> str:
    """Markdown, with the example `document` as its only fenced block."""
    root = summary.document
    entries = [inner for top in (root, *summary.rules, *summary.types) for inner in top.walk()]
    all_closed = has_advice and _are_all_closed(entries)
    advice = ["Leave out a field that does not apply, unless it is required."] if has_advice else []
    if not any(entry.role == "field" and not entry.is_required for entry in entries):
        advice = []
    if all_closed:
        advice.append("Where an object's fields are listed, add no others.")
    parts = [
        summary.title and f"# {_one_line(summary.title)}",
        _as_paragraph(summary.description),
        " ".join(
            ["Return one JSON document, in a fenced json block before any other json or yaml block.", *advice]
        )
        if has_advice
        else "Return one fenced json block.",
        "## Fields" if has_advice and root.entries else "",
        f"The document is type {root.name}, which is defined here." if root.name else "",
        f"The document is {root.kind}{':' if root.entries else '.'}" if root.kind else "",
        "\n".join(_below(root, "", all_closed)),
        *_section("Rules", summary.rules, all_closed),
        *_section("Types", summary.types, all_closed),
        "## Example\n\nIt shows the shape only: write your own values." if has_advice else "Example:",
        f"```json\n{_laid_out(document, '')}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def _are_all_closed(entries: Sequence[Entry]) -> bool:
    """Whether several objects list their fields and all forbid others, so that one sentence can say it."""
    objects = [entry for entry in entries if any(inner.role == "field" for inner in entry.entries)]
    return len(objects) > 2 and all(entry.is_closed for entry in objects)


def _section(heading: str, entries: Sequence[Entry], all_closed: bool) -> list[str]:
    lines = [line for entry in entries for line in _lines(entry, "", all_closed)]
    return [f"## {heading}", "\n".join(lines)] if lines else []


def _lines(entry: Entry, indent: str, all_closed: bool) -> Iterator[str]:
    label = entry.name + (" (required)" if entry.is_required else "")
    details = " ".join(filter(None, [entry.kind and f"{entry.kind}.", _one_line(entry.description)]))
    if entry.role == "rule":
        yield f"{indent}- {label} {details}".rstrip()
    elif label and (details or entry.entries):
        yield f"{indent}- {label}: {details}".rstrip()
    else:
        yield f"{indent}- {label or details}"
    yield from _below(entry, indent + "  ", all_closed)


def _below(entry: Entry, indent: str, all_closed: bool) -> Iterator[str]:
    for inner in entry.entries:
        if inner.role != "rule":
            yield from _lines(inner, indent, all_closed)
    if entry.is_closed and not (all_closed and any(inner.role == "field" for inner in entry.entries)):
        yield f"{indent}- {_CLOSED}"
    for inner in entry.entries:
        if inner.role == "rule":
            yield from _lines(inner, indent, all_closed)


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
