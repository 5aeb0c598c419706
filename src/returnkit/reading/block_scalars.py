"""Finding YAML block scalars by their indentation alone, so that it works in broken YAML too."""

import re

from returnkit import lazy_re

HEADER = lazy_re.compile(
    r"^(?P<indent> *(?:- +){0,64})(?:(?P<key>[\w\"'$<].{0,200}?):[ \t]+|(?<=- ))"
    r"(?:[&!]\S*[ \t]+){0,2}[|>][-+0-9]{0,2}(?:[ \t]+#.*|[ \t]*)$",
    re.MULTILINE,
)
"""A line that opens a block scalar, such as `summary: |` or `- >-`."""


def scalar_end(text: str, header: re.Match[str], start: int | None = None) -> int:
    """Where the first line after the scalar starts, looking from `start` or else from the header."""
    outdented = re.compile(rf"^ {{0,{_parent_indent(header)}}}[^ \n]", re.MULTILINE)
    line = outdented.search(text, header.end() if start is None else start)
    return line.start() if line else len(text)


def scalar_open_at_end(text: str, indent: int) -> re.Match[str] | None:
    """The header of the scalar that a further line, indented by `indent`, would belong to."""
    at = 0
    while header := HEADER.search(text, at):
        at = scalar_end(text, header)
        if at == len(text):
            return header if indent > _parent_indent(header) else None
    return None


def _parent_indent(header: re.Match[str]) -> int:
    return len(header["indent"]) if header["key"] else header["indent"].rindex("-")
