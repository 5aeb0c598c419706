"""A diff as text, as Markdown and as JSON."""

import re
from typing import Any

from returnkit.output.text import TextRenderer
from returnkit.results import DiffResult, SchemaChange
from returnkit.text import in_full, printable, series

_SHOWS = {"narrows": "valid before, invalid now", "widens": "invalid before, valid now"}
_SECTIONS = {"major": "Breaking", "minor": "Added or loosened", "patch": "Reworded"}
_STYLES = {"major": "error", "minor": "warning", "patch": "faint"}
_LONGEST_WITNESS = 400


def listed(diff: DiffResult) -> list[SchemaChange]:
    """The changes to show to a person: one for each edit."""
    return [change for change in diff.changes if not change.repeats]


def as_text(diff: DiffResult, text: TextRenderer) -> str:
    lines = []
    for change in listed(diff):
        bump = text.paint(f"{change.bump}:", _STYLES[change.bump])
        lines.append(f"{bump} {printable(change.summary)}")
        lines += (f"  {remark}" for remark in _remarks(change))
        if change.direction:
            lines.append(f"  {_SHOWS[change.direction]}: {_witness(change)}")
    return "\n".join([*lines, *map(text.problem, diff.problems)])


def as_markdown(diff: DiffResult) -> str:
    """A section for a changelog, under the next version if there is one."""
    blocks = [f"## {_escaped(diff.next_version or 'Schema changes')}"]
    for bump, title in _SECTIONS.items():
        if changes := [change for change in listed(diff) if change.bump == bump]:
            blocks += [f"### {title}", "\n".join(map(_markdown_item, changes))]
    if diff.problems:
        items = (f"- {_escaped(warning.message.splitlines()[0])}." for warning in diff.problems)
        blocks += [
            "### Defaults" if all(own.code == "default-changed" for own in diff.problems) else "### Warnings",
            "\n".join(items),
        ]
    return "\n\n".join(blocks if diff.changes else [*blocks, "No changes."])


def as_objects(diff: DiffResult) -> list[dict[str, Any]]:
    return list(map(_as_object, diff.changes))


def _as_object(change: SchemaChange) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "message": change.message,
        "bump": change.bump,
        "hurts": change.hurts,
        "schemas": change.schemas,
        "proven": change.proven,
    }
    if change.direction:
        fields |= {"direction": change.direction, "witness": change.witness}
    if change.definition is not None:
        fields["definition"] = change.definition
    if change.repeats:
        fields["repeats"] = True
    return fields


def _remarks(change: SchemaChange) -> list[str]:
    if not change.proven:
        return ["unproven: no witness and no proof was found, so it counts as breaking"]
    return [f"hurts {series(change.hurts)}"] if change.hurts else []


def _witness(change: SchemaChange) -> str:
    shown = in_full(change.witness)
    if len(shown) > _LONGEST_WITNESS:
        return shown[:_LONGEST_WITNESS] + "… (--format json has all of it)"
    return shown


def _markdown_item(change: SchemaChange) -> str:
    sentences = [change.summary, *map(str.capitalize, _remarks(change))]
    item = "- " + " ".join(f"{_escaped(sentence)}." for sentence in sentences)
    if change.direction and change.bump == "major":
        witness = _witness(change)
        ticks = "`" * (max(map(len, re.findall("`+", witness)), default=0) + 1)
        item += f"\n  {_SHOWS[change.direction].capitalize()}: {ticks} {witness} {ticks}"
    return item


def _escaped(text: str) -> str:
    """Escape Markdown, and keep a mention, an issue number or a bare URL from becoming a link."""
    return re.sub(r"[\\`*_\[\]<>&|~$#@!]|^[-+]|(?<=^\d)[.)](?= )|:(?=//)", r"\\\g<0>", printable(text))
