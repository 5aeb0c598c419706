"""Writes values as plain YAML that versions 1.1 and 1.2 read alike, which no library guarantees."""

import json
import re
from collections.abc import Iterator
from typing import Any

from returnkit.text import in_full

# Words, paths and pointers. Nothing in them has a meaning in YAML, even between brackets.
_PLAIN = re.compile(r"(?:[^\W\d]|\.{0,2}/)[\w/$~.-]*(?: [\w/$~.-]+)*|\.\.?")
_NOT_TEXT = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


def is_plain(text: str, form: re.Pattern[str] = _PLAIN) -> bool:
    """Whether `text` needs no quotes, in a place where any text of that `form` is well-formed YAML."""
    return form.fullmatch(text) is not None and text.lower() not in _NOT_TEXT


def scalar(value: Any) -> str:
    """A JSON scalar, quoted only if it must be."""
    if not isinstance(value, str):
        # Without a point, YAML 1.1 reads 1e+20 as text.
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value))
    return value if is_plain(value) else in_full(value)


def flow(value: Any) -> str:
    """Any JSON value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return scalar(value)


def block_lines(fields: dict[str, Any]) -> Iterator[str]:
    """A mapping with one key on each line. Lists stay on their key's line."""
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield f"{scalar(key)}:"
            yield from (f"  {line}" for line in block_lines(value))
        else:
            yield f"{scalar(key)}: {flow(value)}"


def as_yaml(value: Any, *comments: str) -> str:
    """A whole file, with `comments` at the top."""
    heading = [f"# {comment}" for comment in comments]
    body = block_lines(value) if isinstance(value, dict) and value else [flow(value)]
    return "".join(line + "\n" for line in (*heading, *body))
