"""Why a report holds no document: the likeliest cause among all that was tried."""

import re

from returnkit import lazy_re
from returnkit.phrases import quote
from returnkit.problems import UnreadableError
from returnkit.reading.fences import FenceScanner
from returnkit.reading.shapes import looks_like_data
from returnkit.reading.source import Block

_ADVICE = "put the return in a fenced block labelled json or yaml"
LABELLED_MARKER = lazy_re.compile(r"(?:```|~~~) ?(?:json|ya?ml)\b", re.IGNORECASE)
_DATA_IN_PROSE = lazy_re.compile(r'^(?:[a-z][\w-]*:\n +[\w-]+:\s|[ \t]+\{\s*")', re.MULTILINE)
# How the labels start that were likely meant as json or yaml.
_LIKELY_MEANT = ("js", "javascript", "yaml", "yml", "ts", "typescript", "py", "text", "txt")


def explain_absence(body: Block, broken: UnreadableError | None) -> UnreadableError:
    text = body.text
    if not text.strip():
        skipped = " after its reasoning" if re.search(r"(?i)</think", body.source.text) else ""
        return body.error("no-document", f"the report is empty{skipped}; {_ADVICE}", 0)
    if "\0" in text:
        return body.error("encoding", "this is binary data, not text", text.index("\0"))
    if broken is not None and looks_like_data(text):
        return broken
    return _misplaced_fence(body) or broken or _unusable_fence(body) or _nothing_found(body)


def _misplaced_fence(body: Block) -> UnreadableError | None:
    text = body.text
    marker = LABELLED_MARKER.search(text)
    if marker is None:
        return None
    before = text[text.rfind("\n", 0, marker.start()) + 1 : marker.start()].rstrip("`~")
    after = text[marker.end() : marker.end() + 200].partition("\n")[0]
    enclosing = next((f for f in FenceScanner(body).fences() if f.start < marker.start() - 3 < f.end), None)
    if enclosing:
        message = f"this fence lies inside the one that opens on line {body.line(enclosing.start)}, so it is only text"
    elif _is_invisible(before):
        message = (
            f"{quote(before)} stands before this fence, so it is only text; remove the invisible characters"
        )
    elif re.match(r'\s*(?:[{\[]\s*(?:"|$)|[\w-]+:)', after) or (before.strip(" \t>") and not after.strip()):
        message = "the opening fence needs its own line; put line breaks around it"
    elif before.isspace() and len(before.expandtabs(4)) > 3:
        message = "this fence is indented by four or more spaces, so it is only text; remove the indentation"
    else:
        return None
    return body.error("no-document", message, *marker.span())


def _is_invisible(text: str) -> bool:
    """Whether it has no letters, and some character that does not show, such as a colour code."""
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return not any(map(str.isalnum, uncoloured)) and not text.expandtabs().isprintable()


def _unusable_fence(body: Block) -> UnreadableError | None:
    for fence in FenceScanner(body).fences():
        if fence.closer_indent is None:
            message = (
                "this fence never closes, and no json or yaml block comes before it; the text may be cut off"
            )
            return body.error("truncated", message, fence.start)
        if fence.label.startswith(_LIKELY_MEANT) and looks_like_data(fence.content.text):
            message = f"found no json or yaml block; this one is labelled {quote(fence.label)}"
            return body.error("no-document", message, fence.start)
    return None


def _nothing_found(body: Block) -> UnreadableError:
    message = f"found no JSON or YAML document; {_ADVICE}"
    if data := _DATA_IN_PROSE.search(body.text):
        message += "\nthis looks like the return, but prose surrounds it"
        return body.error("no-document", message, data.start())
    if re.search(r"(?i)</think", body.source.text[: body.source_offset(0)]):
        message += f"\nall before line {body.line(0)} was skipped as reasoning"
    return body.error("no-document", message, 0)
