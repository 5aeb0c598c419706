"""Finds the reasoning that a model writes before its answer, so that a draft in it is never the document."""

import re
from collections.abc import Iterator
from itertools import takewhile

from returnkit import lazy_re
from returnkit.problems import Problem
from returnkit.reading.fences import Fence, FenceScanner
from returnkit.reading.source import Block
from returnkit.text import printable

# Chat templates open `<think>` for the model, so its closing tag alone ends reasoning. Prompts ask for the rest.
_THINK = r"(?:\w{1,20}:)?think(?:ing)?"
_STEMS = (
    *("think", "thought", "reasoning", "analysis", "scratch", "reflection", "monologue", "deliberation"),
    *("brainstorm", "planning", "draft", "cot", "reason", "rationale"),
)
_NAME = (
    r"(?:\w{1,20}:)?(?:(?:my|inner|internal|private|hidden|chain[-_]of)[-_])?"
    rf"(?:{'|'.join(_STEMS)})(?:ing|s|[-_]?(?:pad|work))?(?:[-_](?:process|steps|trace))?"
)
_ATTRIBUTES = r"(?:\s[^<>]{0,500})?(?<!/)"
_OPENING = f"<{_NAME}{_ATTRIBUTES}>"
_UNQUOTED_CLOSING = r"""(?:(?<![`"'])</{0}\s?>|</{0}\s?>(?![`"']))"""

# Models' own markers: a pattern for the opening one, and the text of the closing one.
_MARKERS = (
    (r"\[THINK\]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|begin_of_thought\|>", "<|end_of_thought|>"),
    (r"<\|START_THINKING\|>", "<|END_THINKING|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)<\|message\|>", "<|end|>"),
    (r"<\|channel>thought", "<channel|>"),
    (r'<details type="reasoning"[^<>]{0,500}>', "</details>"),
    (r"Thinking\.\.\.(?=\n(?s:.*?)\.\.\.done thinking\.)", "...done thinking."),
)
_OPENING_MARKER = lazy_re.compile(r"\s*(?:" + "|".join(f"({opening})" for opening, _ in _MARKERS) + ")")
_ANSWER_MARKER = lazy_re.compile(
    r"\s*(?:<\|START_RESPONSE\|>|<\|begin_of_solution\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>)"
)
_END_MARKERS = ("<|END_RESPONSE|>", "<|end_of_solution|>", "<|return|>", "<|end|>")

_TAG_NAME = lazy_re.compile(r"</?([\w:-]+)")
_MAY_BE_A_MARKER = lazy_re.compile(r"\s*(?:\[THINK|◁|<\||<details t|Thinking)")
_LEADING_TAG = lazy_re.compile(
    rf"\s*(?:<(?i:answer|output|response|result)>\s*)?(<(?P<name>[\w:-]+){_ATTRIBUTES}>)"
)
_REASONING_NAME = lazy_re.compile(_NAME)
_OPENING_TAG = lazy_re.compile(_OPENING, re.IGNORECASE)
_OPENING_TAG_ON_A_LINE = lazy_re.compile(f"^{_OPENING}", re.IGNORECASE | re.MULTILINE)
_ANY_TAG = lazy_re.compile(rf"</?{_NAME}[\s>]", re.IGNORECASE)
_CLOSING_TAG = lazy_re.compile(_UNQUOTED_CLOSING.format(_NAME), re.IGNORECASE)
_LONE_CLOSING_TAG = lazy_re.compile(rf"^[ \t]*</(?:({_THINK})|{_NAME})>[ \t]*$", re.IGNORECASE | re.MULTILINE)
_DOCUMENT_START = lazy_re.compile(r"(?:```|~~~) ?(?:json|ya?ml)\b|^\{|\A---\n", re.IGNORECASE | re.MULTILINE)
_REST_OF_LINE = lazy_re.compile(r"[ \t]*\n?")
_MOST_BLOCKS_SCANNED = 8


def skip_reasoning(block: Block) -> Block:
    """Return a report without its leading reasoning. Raises `UnreadableError` if that never closes."""
    text = block.text
    if not (_may_have_a_tag(text) or _MAY_BE_A_MARKER.match(text)):
        return block
    start = _skip_blocks(block, 0)
    if "</" in text[start:] and _CLOSING_TAG.search(text, start):
        start = _skip_blocks(block, _skip_to_closing_tag(block, start))
    end = len(text)
    if "<|" in text and (answer := _ANSWER_MARKER.match(text, start)):
        start, content = answer.end(), text.rstrip()
        end = next((len(content) - len(last) for last in _END_MARKERS if content.endswith(last)), end)
    return block.slice(next(_REST_OF_LINE.finditer(text, start)).end(), end) if start else block


def follows_reasoning(body: Block) -> bool:
    """Return whether reasoning was skipped to reach `body`."""
    skipped = body.source.text[: body.source_offset(0)]
    return bool(_CLOSING_TAG.search(skipped)) or any(closing in skipped for _, closing in _MARKERS)


def stray_tag(body: Block, document: Block) -> Problem | None:
    """Return a warning if a reasoning tag that was not skipped suggests that the document is only a draft."""
    if not _may_have_a_tag(body.text) or not _ANY_TAG.search(body.text):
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


def _may_have_a_tag(text: str) -> bool:
    """A quick test, which spares a report with other HTML the time to compile the exact patterns."""
    names = " ".join(_TAG_NAME.findall(text)).lower()
    return any(stem in names for stem in _STEMS)


def _skip_blocks(block: Block, start: int) -> int:
    """Return the offset after any reasoning blocks that begin at `start`."""
    text, skipped = block.text, 0
    while opening := _opening_at(text, start):
        (left, right), closing = opening
        first = closing.search(text, right)
        if first is None:
            marker = " ".join(text[left:right].split())
            message = f"this {printable(marker)} never closes, so the text holds no answer; it was cut off"
            raise block.error("truncated", message, left, right)
        start, skipped = first.end(), skipped + 1
        # Each scan may run to the end of the text, so their number is bounded.
        if skipped <= _MOST_BLOCKS_SCANNED and re.search("```|~~~", text[right:start]):
            # The first closing tag may be the text of a fence. Use it unless one outside a fence follows.
            if text[first.start() - 1] == "\n":
                closing = re.compile(rf"^[ \t]*{closing.pattern}[ \t]*$", re.IGNORECASE | re.MULTILINE)
            unfenced = next(_outside_fences(block.slice(right), closing), None)
            if unfenced and _is_fenced(block.slice(right), first.start() - right):
                start = right + unfenced.end()
    return start


def _opening_at(text: str, start: int) -> tuple[tuple[int, int], re.Pattern[str]] | None:
    """Return the span of the tag or marker that opens reasoning at `start`, and the pattern that closes it."""
    tag = _LEADING_TAG.match(text, start)
    name = tag["name"].lower() if tag else ""
    if tag and (name in ("think", "thinking") or _REASONING_NAME.fullmatch(name)):  # the first test is faster
        return tag.span(1), re.compile(_UNQUOTED_CLOSING.format(name), re.IGNORECASE)
    marker = _MAY_BE_A_MARKER.match(text, start) and _OPENING_MARKER.match(text, start)
    if marker and marker.lastindex:
        return marker.span(marker.lastindex), re.compile(re.escape(_MARKERS[marker.lastindex - 1][1]))
    return None


def _skip_to_closing_tag(block: Block, start: int) -> int:
    """Return the offset after reasoning that has no leading tag, but ends in a closing tag on its own line."""
    text, offset, content_end = block.text, start, len(block.text.rstrip())
    last_document = max((found.start() for found in _DOCUMENT_START.finditer(text)), default=-1)
    for lone in _outside_fences(block.slice(offset), _LONE_CLOSING_TAG):
        tag_start, tag_end = offset + lone.start(), offset + lone.end()
        if lone[1]:
            # Once the reasoning has ended, a whole later block or a tag at the very end is not leading.
            if start and (tag_end >= content_end or _OPENING_TAG_ON_A_LINE.search(text, start, tag_start)):
                break
        elif last_document < tag_start or _follows_a_document(text, start, tag_start):
            break
        start = tag_end
    return start


def _follows_a_document(text: str, start: int, closing: int) -> bool:
    """Return whether a document stands between `start` and the block that ends at `closing`.

    A report may well give its document first, and an `<analysis>` with examples after it.
    """
    opening = _OPENING_TAG.search(text, start, closing)
    return bool(opening and _DOCUMENT_START.search(text[start : opening.start()]))


def _is_fenced(block: Block, offset: int) -> bool:
    fences = takewhile(lambda fence: fence.start < offset, FenceScanner(block).fences())
    return any(offset < fence.end for fence in fences)


def _outside_fences(block: Block, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    start = 0
    for part in FenceScanner(block).parts():
        yield from pattern.finditer(block.text, start, part.start)
        start = part.end if isinstance(part, Fence) else part.stop
    yield from pattern.finditer(block.text, start)
