"""What stands around a report and is not part of it: leading reasoning, and a `markdown` fence."""

import re
from collections.abc import Iterator

from returnkit.reading.fences import OPENER, Fence, FenceScanner, closer_of
from returnkit.reading.source import Block

_OPENING_TAG = re.compile(r"\s*(<(think|thinking)>)", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</(?:think|thinking)>", re.IGNORECASE)
_LONE_CLOSING_TAG = re.compile(r"^[ \t]*</(?:think|thinking)>[ \t]*$", re.IGNORECASE | re.MULTILINE)
_WRAPPER = re.compile(r"\s*(```+|~~~+)[ \t]*(?:markdown|md)(?:[ \t].*)?\n", re.IGNORECASE)
_REST_OF_LINE = re.compile(r"[ \t]*\n?")
_MOST_BLOCKS_SCANNED = 8


def report_body(block: Block) -> Block:
    block = _skip_reasoning(block)
    inner = _unwrap(block)
    return block if inner is None else _skip_reasoning(inner)


def _skip_reasoning(block: Block) -> Block:
    start, ended_alone = _skip_tagged_blocks(block, 0)
    # A closing tag in mid-line may have been a mere mention, so a lone one further on overrules it.
    if not ended_alone and _CLOSING_TAG.search(block.text, start):
        lone = next(_outside_fences(block.slice(start), _LONE_CLOSING_TAG), None)
        if lone:
            start, _ = _skip_tagged_blocks(block, start + lone.end())
    return block.slice(next(_REST_OF_LINE.finditer(block.text, start)).end()) if start else block


def _skip_tagged_blocks(block: Block, start: int) -> tuple[int, bool]:
    """Where the `<think>` blocks from `start` end, and whether the last closing tag had a line to itself."""
    text, alone, skipped = block.text, False, 0
    while opening := _OPENING_TAG.match(text, start):
        closing_tag = re.compile(rf"</{opening[2]}>(?![`\"'](?!``))", re.IGNORECASE)
        first = closing_tag.search(text, opening.end())
        if first is None:
            message = f"this {opening[1]} never closes, so the text holds no answer; it was cut off"
            raise block.error("truncated", message, *opening.span(1))
        start, skipped = first.end(), skipped + 1
        # Each scan may run to the end of the text, so their number is bounded.
        if skipped <= _MOST_BLOCKS_SCANNED and re.search("```|~~~", text[opening.end() : start]):
            unfenced = next(_outside_fences(block.slice(opening.end()), closing_tag), None)
            start = opening.end() + unfenced.end() if unfenced else start
        alone = _LONE_CLOSING_TAG.match(text, text.rfind("\n", opening.end(), start) + 1 or start) is not None
    return start, alone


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
