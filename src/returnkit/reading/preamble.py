"""What stands around a report and is not part of it: leading reasoning, and a `markdown` fence."""

import re
from collections.abc import Iterator
from itertools import takewhile

from returnkit import lazy_re
from returnkit.problems import Problem
from returnkit.reading.fences import OPENER, Fence, FenceScanner, closer_of
from returnkit.reading.source import Block

_OPENING_TAG = lazy_re.compile(r"\s*(<(think|thinking)>)", re.IGNORECASE)
_OPENING_TAG_ON_A_LINE = lazy_re.compile(r"^<think(?:ing)?>", re.IGNORECASE | re.MULTILINE)
_ANY_TAG = lazy_re.compile(r"</?think(?:ing)?>", re.IGNORECASE)
_UNQUOTED = r"""</{0}>(?!(?<=[`"']</{0}>)[`"'])"""
_CLOSING_TAG = lazy_re.compile("|".join(map(_UNQUOTED.format, ("think", "thinking"))), re.IGNORECASE)
_LONE_CLOSING_TAG = lazy_re.compile(r"^[ \t]*</(?:think|thinking)>[ \t]*$", re.IGNORECASE | re.MULTILINE)
_WRAPPER = lazy_re.compile(r"\s*(```+|~~~+)[ \t]*(?:markdown|md)(?:[ \t].*)?\n", re.IGNORECASE)
_REST_OF_LINE = lazy_re.compile(r"[ \t]*\n?")
_MOST_BLOCKS_SCANNED = 8


def report_body(block: Block) -> Block:
    block = _skip_reasoning(block)
    inner = _unwrap(block)
    return block if inner is None else _skip_reasoning(inner)


def stray_reasoning_tag(body: Block, document: Block) -> Problem | None:
    """A warning where a tag that the rules do not act on suggests that the document is only a draft."""
    if "<" not in body.text or not _ANY_TAG.search(body.text):
        return None
    offset = body.source_offset(0)
    start, end = document.source_offset(0) - offset, document.source_ends[-1] - offset
    tag = _OPENING_TAG_ON_A_LINE.search(body.text, 0, start)
    if tag is None or _CLOSING_TAG.search(body.text, tag.end(), start):
        tag = _CLOSING_TAG.search(body.text, end)
        if tag is None or _ANY_TAG.search(body.text, end, tag.start()):
            return None
    message = f"this tag suggests that the document on line {document.line(0)} is a draft inside reasoning"
    return body.problem("reasoning-tag", message, *tag.span(), level="warning")


def _skip_reasoning(block: Block) -> Block:
    if "<" not in block.text:
        return block
    text, start = block.text, _skip_tagged_blocks(block, 0)
    if _CLOSING_TAG.search(text, start):
        offset, content_end = start, len(text.rstrip())
        for lone in _outside_fences(block.slice(offset), _LONE_CLOSING_TAG):
            tag_start, tag_end = offset + lone.start(), offset + lone.end()
            # Once the reasoning has ended, a whole later block or a tag at the very end is not leading.
            if start and (tag_end >= content_end or _OPENING_TAG_ON_A_LINE.search(text, start, tag_start)):
                break
            start = tag_end
        start = _skip_tagged_blocks(block, start)
    return block.slice(next(_REST_OF_LINE.finditer(text, start)).end()) if start else block


def _skip_tagged_blocks(block: Block, start: int) -> int:
    """Where the `<think>` blocks from `start` end."""
    text, skipped = block.text, 0
    while opening := _OPENING_TAG.match(text, start):
        closing_tag = re.compile(_UNQUOTED.format(opening[2]), re.IGNORECASE)
        first = closing_tag.search(text, opening.end())
        if first is None:
            message = f"this {opening[1]} never closes, so the text holds no answer; it was cut off"
            raise block.error("truncated", message, *opening.span(1))
        start, skipped = first.end(), skipped + 1
        # Each scan may run to the end of the text, so their number is bounded.
        if skipped <= _MOST_BLOCKS_SCANNED and re.search("```|~~~", text[opening.end() : start]):
            # The first tag may be the text of a fence. It stands, unless a better one follows.
            pattern = _LONE_CLOSING_TAG if text[first.start() - 1] == "\n" else closing_tag
            unfenced = next(_outside_fences(block.slice(opening.end()), pattern), None)
            if unfenced and _is_fenced(block.slice(opening.end()), first.start() - opening.end()):
                start = opening.end() + unfenced.end()
    return start


def _is_fenced(block: Block, offset: int) -> bool:
    fences = takewhile(lambda fence: fence.start < offset, FenceScanner(block).fences())
    return any(offset < fence.end for fence in fences)


def _outside_fences(block: Block, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    start = 0
    for part in FenceScanner(block).parts():
        yield from pattern.finditer(block.text, start, part.start)
        start = part.end if isinstance(part, Fence) else part.stop
    yield from pattern.finditer(block.text, start)


def _unwrap(block: Block) -> Block | None:
    wrapper = _WRAPPER.match(block.text)
    if wrapper is None:
        return None
    text, closer = block.text.rstrip(), closer_of(wrapper[1])
    first_closer = closer.search(text, wrapper.end())
    if first_closer is None:
        raise block.error(
            "truncated", "this markdown fence never closes; the text was cut off", *wrapper.span(1)
        )
    last_line = text.rfind("\n") + 1
    if not closer.match(text, last_line):
        return None
    inner = block.slice(wrapper.end(), last_line)
    if first_closer.start() == last_line:
        return inner
    # Models use the same marker inside and out. That is one wrapper if the inner fences pair up.
    opens_inside = any(
        OPENER.match(line.lstrip()) for line in text[wrapper.end() : first_closer.start()].split("\n")
    )
    pairs_up = all(fence.closer_indent is not None for fence in FenceScanner(inner).fences())
    return inner if opens_inside and pairs_up else None
