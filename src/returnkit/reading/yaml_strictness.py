"""What libyaml lets through although YAML 1.2 forbids it, so that other readers would refuse or differ."""

from typing import Any

from yaml import AliasEvent, ScalarEvent

from returnkit import lazy_re
from returnkit.phrases import quote
from returnkit.reading.source import Block
from returnkit.reading.yaml_events import span

_PROPERTIES = lazy_re.compile(r"(?:[&!]\S*\s+|#.*\s+)*")
_ANCHOR_NAME = lazy_re.compile(r"(?:!\S*\s+)?[&*]([^\s,\[\]{}]*)")
_LINE_WITH_CONTENT = lazy_re.compile(r"\n( *)(?! )[ \t]*\S")
_BLOCK_SCALAR_HEADER = lazy_re.compile(r"[|>][-+0-9]*")
_GLUED_COMMENT = lazy_re.compile(r",?#")
_TAB_ALLOWANCE = 8  # a tab takes a column without counting as indentation


def indent_of(block: Block, collection: Any) -> int:
    """The column of a block collection's entries."""
    if not (collection.anchor or collection.tag):
        return int(collection.start_mark.column)
    # The event starts at the anchor or tag, and ends at or just after the start of the first entry.
    end = collection.end_mark
    return int(end.column) - (block.text[end.index - 1] == "-")


def check_node(block: Block, event: Any, indent: int, in_flow: bool) -> None:
    start, end = span(event)
    if event.anchor:
        _check_anchor_name(block, event, start)
    if in_flow and start < end and event.start_mark.column <= indent + _TAB_ALLOWANCE:
        line_start = start - event.start_mark.column
        if not block.text[line_start:start].strip(" \t,"):
            _check_indentation(block, max(line_start - 1, 0), start + 1, indent, "brackets")
    if type(event) is not ScalarEvent:
        return
    if event.style in ("|", ">"):
        properties = _PROPERTIES.match(block.text, start)
        if properties and (header := _BLOCK_SCALAR_HEADER.match(block.text, properties.end())):
            check_comment_is_set_off(block, header.end())
    elif event.style or in_flow:
        check_comment_is_set_off(block, end)
        _check_indentation(block, start, end, indent, "quotes" if event.style else "brackets")
        if event.value == "-" and not event.style and block.text[end : end + 1] in tuple(",]}"):
            raise block.error("syntax", 'a lone "-" inside brackets needs quotes', start)


def check_comment_is_set_off(block: Block, offset: int) -> None:
    if glued := _GLUED_COMMENT.match(block.text, offset):
        raise block.error("syntax", 'a comment needs a space before its "#"', glued.end() - 1)


def _check_anchor_name(block: Block, event: Any, start: int) -> None:
    written = _ANCHOR_NAME.match(block.text, start)
    if written and written[1] != event.anchor:
        kind = "alias" if type(event) is AliasEvent else "anchor"
        message = (
            f"YAML readers disagree on where the {kind} name {quote(written[1])} ends; "
            'use only letters, digits, "-" and "_", or put text in quotes'
        )
        raise block.error("syntax", message, *written.span(1))


def _check_indentation(block: Block, start: int, end: int, indent: int, enclosure: str) -> None:
    for line in _LINE_WITH_CONTENT.finditer(block.text, start, end):
        if len(line[1]) <= indent:
            message = (
                f"this line is still inside {enclosure}, so it must be indented with spaces, further than its "
                f"key; or a closing {enclosure[:-1]} is missing before it"
            )
            raise block.error("syntax", message, line.end() - 1)
