"""A diff as text, as Markdown and as JSON."""

from typing import Any

from returnkit.output import replay
from returnkit.output.markdown import code_span, escaped
from returnkit.output.text import TextRenderer
from returnkit.results import DiffResult, SchemaChange
from returnkit.text import count, in_full, printable, series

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
        lines += (f"  {remark}" for remark in _remarks(change, diff))
        if change.direction:
            lines.append(f"  {_SHOWS[change.direction]}: {_witness(change)}")
    lines += replay.text_lines(diff, text)
    return "\n".join([*lines, *map(text.problem, diff.problems)])


def as_markdown(diff: DiffResult) -> str:
    """A section for a changelog, under the next version if there is one."""
    blocks = [f"## {escaped(diff.next_version or 'Schema changes')}"]
    if diff.replay:
        blocks.append(replay.markdown_summary(diff))
    for bump, title in _SECTIONS.items():
        if changes := [change for change in listed(diff) if change.bump == bump]:
            blocks += [f"### {title}", "\n".join(_markdown_item(change, diff) for change in changes)]
    blocks += replay.markdown_blocks(diff)
    if diff.problems:
        items = (f"- {escaped(warning.message.splitlines()[0])}." for warning in diff.problems)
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


def _remarks(change: SchemaChange, diff: DiffResult) -> list[str]:
    if not change.proven:
        return ["unproven: no witness and no proof was found, so it counts as breaking"]
    remarks = [f"hurts {series(change.hurts)}"] if change.hurts else []
    for cause in diff.replay.breaks if diff.replay else ():
        if cause.change is not None and diff.changes[cause.change] is change:
            remarks.append(f"breaks {count(cause.count, 'recent return')}")
    return remarks


def _witness(change: SchemaChange) -> str:
    shown = in_full(change.witness)
    if len(shown) > _LONGEST_WITNESS:
        return shown[:_LONGEST_WITNESS] + "… (--format json has all of it)"
    return shown


def _markdown_item(change: SchemaChange, diff: DiffResult) -> str:
    sentences = [change.summary, *map(str.capitalize, _remarks(change, diff))]
    item = "- " + " ".join(f"{escaped(sentence)}." for sentence in sentences)
    if change.direction and change.bump == "major":
        item += f"\n  {_SHOWS[change.direction].capitalize()}: {code_span(_witness(change))}"
    return item
