"""The steps of reading a Markdown report, which `report` puts in order.

They decide whether unlabelled text looks like data, strip leading reasoning and an outer `markdown` fence,
find JSON objects in prose, and read a fence after checking that it was not cut off.
"""

import re
from collections.abc import Iterator

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.document import Document, Syntax
from returnkit.reading.fences import OPENER, Fence, FenceScanner, closer_of, scalar_end, scalar_open_at_end
from returnkit.reading.json_text import read_json
from returnkit.reading.source import Block
from returnkit.reading.yaml.reader import read_yaml

LABELS: dict[str, Syntax] = {"json": "json", "yaml": "yaml", "yml": "yaml"}

LOOKS_LIKE_JSON = lazy_re.compile(r"\{\s*(?:[\"'\u201c}]|\w+\s*:|/[/*]|\Z)")
# Prose has capitals and spaces before its colons; data seldom does.
LOOKS_LIKE_YAML = lazy_re.compile(r"\ufeff?[\"']?[a-z_$][\w.$-]*[\"']?:(?:\s|\Z)")

_FIRST_CONTENT = lazy_re.compile(r"^[ \t]*(?!#|---)(\S)", re.MULTILINE)

_REASONING_WITHOUT_A_TAG = ("[THINK]", "◁think▷", "Thinking...")
_WRAPPER = lazy_re.compile(r"\s*(```+|~~~+)[ \t]*(?:markdown|md)(?:[ \t].*)?\n", re.IGNORECASE)

# The start of a JSON object, or of something that may enclose one: a mid-line object, a list, an HTML comment.
_START = lazy_re.compile(
    r"""^\{|\{(?=\s*["'])|\[(?=\s*\{\s*")|^\[(?=\s*[-0-9"][^],\n]{0,200},)|^<!--""", re.MULTILINE
)
_GOES_ON = lazy_re.compile(r'\s*(?:,\s*"[^"\n]*"\s*:|[]}])')
_BRACKET_OR_QUOTE = lazy_re.compile(r'[][{}"]')
_STRING_END = lazy_re.compile(r'\\.|["\n]')

_LONGEST_MARKER = 100
# A line that ends in a colon or a full stop is prose that leads in to another block.
_CODE_AND_CLOSER = lazy_re.compile(r"(?: *[^\s`~].*\n){1,200}?(?<![:.]\n) {0,3}(?:```+|~~~+) *\n *")
_MARKER_STARTING_A_LINE = lazy_re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)


def first_content(text: str) -> int:
    """Return the offset of the first line that is not a heading, a comment or a rule."""
    first = _FIRST_CONTENT.search(text)
    return first.start(1) if first else len(text)


def looks_like_data(text: str) -> bool:
    """Return whether unlabelled text starts like a JSON object or a YAML mapping."""
    start = first_content(text)
    return any(shape.match(text, start) for shape in (LOOKS_LIKE_JSON, LOOKS_LIKE_YAML))


def report_body(block: Block) -> Block:
    """Return a report without its leading reasoning, and without a `markdown` fence around it."""
    block = _without_reasoning(block)
    inner = _unwrap(block)
    return block if inner is None else _without_reasoning(inner)


def _without_reasoning(block: Block) -> Block:
    if "<" not in block.text and not block.text.lstrip().startswith(_REASONING_WITHOUT_A_TAG):
        return block
    from returnkit.reading.reasoning import skip_reasoning

    return skip_reasoning(block)


def _unwrap(block: Block) -> Block | None:
    wrapper = _WRAPPER.match(block.text) if block.text.lstrip().startswith(("```", "~~~")) else None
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


def line_start_objects(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost `{…}` that starts a line. An unclosed one runs to the end.

    Only brackets are matched, so an object with a syntax error is found too.
    """
    end = 0
    while opening := _START.search(text, end):
        start = opening.start()
        if opening[0] == "<!--":
            end = text.find("-->", start) + 1 or len(text)
            continue
        end = _matching_end(text, start)
        if _GOES_ON.match(text, end):  # one bracket too many closed it early
            end = len(text)
        if opening[0] == "{" and text[start - 1 : start] in ("", "\n"):
            yield start, end


def _matching_end(text: str, at: int) -> int:
    depth = 0
    while token := _BRACKET_OR_QUOTE.search(text, at):
        at = token.end()
        if token[0] == '"':
            at = next((end.end() for end in _STRING_END.finditer(text, at) if len(end[0]) == 1), len(text))
        elif (depth := depth + (1 if token[0] in "[{" else -1)) == 0:
            return at
    return len(text)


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
    """Raise `UnreadableError` if a fence never closes, or closes before its document ends."""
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
