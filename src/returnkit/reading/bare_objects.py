"""Where JSON objects lie in prose, found by matching brackets so that broken ones have an extent too."""

import re
from collections.abc import Iterator

from returnkit import lazy_re

# Also what is never the document but may enclose an object: one in mid-line, a list, an HTML comment.
_START = lazy_re.compile(
    r"""^\{|\{(?=\s*["'])|\[(?=\s*\{\s*")|^\[(?=\s*[-0-9"][^],\n]{0,200},)|^<!--""", re.MULTILINE
)
_GOES_ON = lazy_re.compile(r'\s*(?:,\s*"[^"\n]*"\s*:|[]}])')
_BRACKET_OR_QUOTE = lazy_re.compile(r'[][{}"]')
_STRING_END = lazy_re.compile(r'\\.|["\n]')


def line_start_objects(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost `{…}` that starts a line. An open one runs to the end."""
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
