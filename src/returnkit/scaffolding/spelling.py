"""Values as YAML or JSON text that a person would write, and that YAML 1.1 and 1.2 read alike."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_PLAIN = re.compile(r"(?:[^\W\d]|\.\.?/)(?:[\w./ -]*[\w./-])?|\.\.?")
_NOT_TEXT = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


class Style(NamedTuple):
    key_quote: str = ""
    value_quote: str = ""
    """The quotation mark to use even where none is needed."""
    step: int = 2
    dash_step: int | None = None
    """How far the dashes of a list are indented. None keeps a list of scalars on one line."""


PLAIN = Style()


def scalar(value: Any, mark: str = "") -> str:
    if not isinstance(value, str):
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value))
    if not mark and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    if mark == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not value.isprintable())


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
    return "".join(line + "\n" for line in (*(f"# {comment}" for comment in comments), *block_lines(fields)))


def as_json(value: Any) -> str:
    return _json(value, "") + "\n"


def _json(value: Any, indent: str) -> str:
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    fields = (f"{inner}{_json(key, inner)}: {_json(member, inner)}" for key, member in value.items())
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
