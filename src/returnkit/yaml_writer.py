"""Values as YAML that a person would write, and that YAML 1.1 and 1.2 read alike, which no library promises."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from returnkit.text import in_full

# Words, paths and pointers. Nothing in them has a meaning in YAML, even between brackets.
_PLAIN = re.compile(r"(?:[^\W\d]|\.{0,2}/)[\w/$~.-]*(?: [\w/$~.-]+)*|\.\.?")
_NOT_TEXT = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


class Style(NamedTuple):
    key_quote: str = ""
    value_quote: str = ""
    """The quotation mark to use even where none is needed."""
    step: int = 2
    dash_step: int | None = None
    """How far the dashes of a list are indented. None keeps a list of scalars on one line."""


PLAIN = Style()


def is_plain(text: str, form: re.Pattern[str] = _PLAIN) -> bool:
    """Whether `text` needs no quotes, in a place where any text of that `form` is well-formed YAML."""
    return form.fullmatch(text) is not None and text.lower() not in _NOT_TEXT


def scalar(value: Any, mark: str = "") -> str:
    if not isinstance(value, str):
        # Without a point, YAML 1.1 reads 1e+20 as text.
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value))
    if not mark and is_plain(value):
        return value
    if mark == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return in_full(value)


def flow(value: Any, style: Style = PLAIN) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(flow_field(key, member, style) for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(flow(item, style) for item in value) + "]"
    return scalar(value, style.value_quote)


def flow_field(key: str, value: Any, style: Style) -> str:
    return f"{scalar(key, style.key_quote)}: {flow(value, style)}"


def block_lines(fields: dict[str, Any], style: Style = PLAIN) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield scalar(key, style.key_quote) + ":"
            yield from (" " * style.step + line for line in block_lines(value, style))
        elif isinstance(value, list) and value and style.dash_step is not None:
            yield scalar(key, style.key_quote) + ":"
            yield from (" " * style.dash_step + "- " + flow(item, style) for item in value)
        else:
            yield flow_field(key, value, style)


def as_yaml(fields: dict[str, Any], *comments: str) -> str:
    heading = [f"# {comment}" for comment in comments]
    return "".join(line + "\n" for line in (*heading, *block_lines(fields)))
