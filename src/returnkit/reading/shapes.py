"""Whether unlabelled text was meant as data, judged by how it starts."""

import re

from returnkit import lazy_re

LOOKS_LIKE_JSON = lazy_re.compile(r"\{\s*(?:[\"'\u201c}]|\w+\s*:|/[/*]|\Z)")
# Prose has capitals and spaces before its colons; data seldom does.
LOOKS_LIKE_YAML = lazy_re.compile(r"[\"']?[a-z_$][\w.$-]*[\"']?:(?:\s|\Z)")

_FIRST_CONTENT = lazy_re.compile(r"^[ \t]*(?!#|---)(\S)", re.MULTILINE)


def first_content(text: str) -> int:
    """Where the first line that is neither a heading, a comment nor a rule starts."""
    first = _FIRST_CONTENT.search(text)
    return first.start(1) if first else len(text)


def looks_like_data(text: str) -> bool:
    start = first_content(text)
    return any(shape.match(text, start) for shape in (LOOKS_LIKE_JSON, LOOKS_LIKE_YAML))
