"""Reading the document in one fence, and refusing it at any sign that it was cut."""

import re

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.block_scalars import scalar_end, scalar_open_at_end
from returnkit.reading.document import Document, Syntax
from returnkit.reading.fences import Fence, FenceScanner
from returnkit.reading.json_text import read_json
from returnkit.reading.shapes import LOOKS_LIKE_YAML
from returnkit.reading.source import Block
from returnkit.reading.yaml_text import read_yaml

LABELS: dict[str, Syntax] = {"json": "json", "yaml": "yaml", "yml": "yaml"}

_LONGEST_MARKER = 100
# A line that ends in a colon or a full stop is prose that leads in to another block.
_CODE_AND_CLOSER = lazy_re.compile(r"(?: *[^\s`~].*\n){1,200}?(?<![:.]\n) {0,3}(?:```+|~~~+) *\n *")
_MARKER_STARTING_A_LINE = lazy_re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)


def read_block(block: Block, syntax: Syntax) -> Document:
    return read_json(block) if syntax == "json" else read_yaml(block)


def read_labelled_fence(body: Block, fence: Fence) -> Document:
    syntax = LABELS[fence.label]
    check_fence_is_whole(body, fence, syntax)
    if fence.info not in LABELS and re.match(r"\S+\s+(?:[{\[]\s*(?:\"|$)|[\w-]+:(?:\s|$))", fence.info):
        message = "the document starts on the line of the opening fence; the fence needs its own line"
        raise body.error("syntax", message, fence.start)
    return read_block(fence.content, syntax)


def check_fence_is_whole(body: Block, fence: Fence, syntax: Syntax) -> None:
    stuck = _closer_on_content_line(fence)
    if stuck and (fence.closer_indent is None or _leaves_a_fence_open(body.slice(fence.end))):
        message = "the closing fence needs its own line; put line breaks around it"
        raise fence.content.error("syntax", message, *stuck.span(stuck.lastindex or 0))
    if fence.closer_indent is None:
        raise _never_closes(body, fence)
    if syntax == "yaml" and (_is_closed_early(body, fence) or _resumes_after_inner_fence(body, fence)):
        message = (
            "this fence is part of a value, but it closes the fence around the document; "
            f"open and close the document with a longer one, such as {fence.marker + fence.marker[0]}"
        )
        raise body.error("truncated", message, body.text.rindex(fence.marker, 0, fence.end))


def _closer_on_content_line(fence: Fence) -> re.Match[str] | None:
    if fence.marker not in fence.content.text or len(fence.marker) > _LONGEST_MARKER:
        return None
    char, marker = fence.marker[0], f"({fence.marker}+)"
    after_content = rf"^[^{char}\n]*[^\s{char}][ \t]?{marker}[ \t]*$"
    before_prose = rf"^{marker}(?:[ \t]+\S|\u00a0)"
    return re.search(f"{after_content}|{before_prose}", fence.content.text, re.MULTILINE)


def _leaves_a_fence_open(rest: Block) -> bool:
    return any(fence.closer_indent is None for fence in FenceScanner(rest).fences())


def _resumes_after_inner_fence(body: Block, fence: Fence) -> bool:
    """Whether the closer really opened a fence in a value: code follows at once, and more fields follow that."""
    inner = _CODE_AND_CLOSER.match(body.text, fence.end)
    if inner is None or not LOOKS_LIKE_YAML.match(body.text, inner.end()):
        return False
    return bool(fence.closer_indent or scalar_open_at_end(fence.content.text, len(fence.content.text)))


def _never_closes(body: Block, fence: Fence) -> UnreadableError:
    if fence.end < len(body.text):
        message = (
            f"this line leaves the list item or quote before the fence on line {body.line(fence.start)} closes; "
            "give every line of the block the same indentation or quote marker"
        )
        return body.error("truncated", message, fence.end)
    message = f"this fence never closes: the text was cut off, or the closing {fence.marker[:9]} is missing"
    return body.error("truncated", message, fence.start, fence.start + len(fence.marker))


def _is_closed_early(body: Block, fence: Fence) -> bool:
    content = fence.content.text
    header = scalar_open_at_end(content, fence.closer_indent) if fence.closer_indent else None
    if header is None:
        return False
    # It could still be a carelessly indented closer, but only if nothing suggests that the scalar goes on.
    inner_markers = len(_MARKER_STARTING_A_LINE.findall(content, header.end()))
    return bool(
        inner_markers % 2
        or _MARKER_STARTING_A_LINE.search(body.text, fence.end)
        or body.text[fence.end : scalar_end(body.text, header, fence.end)].strip()
    )
