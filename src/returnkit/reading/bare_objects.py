"""Where JSON objects lie in prose, found by matching brackets so that broken ones have an extent too."""

import re
from collections.abc import Iterator

# An object or a list of objects anywhere, since a whole object inside one of those is not the document.
_START = re.compile(r'^\{|\{(?=\s*["\'])|\[(?=\s*\{\s*")', re.MULTILINE)
_BRACKET_OR_QUOTE = re.compile(r'[][{}"]')
_STRING_END = re.compile(r'\\.|["\n]')
LOOKS_LIKE_JSON = re.compile(r"\{\s*(?:[\"'\u201c}]|\w+\s*:|/[/*]|\Z)")


def line_start_objects(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost `{…}` that starts a line. An open one runs to the end."""
    end = 0
    while opening := _START.search(text, end):
        start = opening.start()
        end = _matching_end(text, start)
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
