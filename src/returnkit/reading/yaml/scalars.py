"""Converts scalars to values, by the YAML 1.2 core schema."""

from typing import Any

from returnkit import lazy_re
from returnkit.reading import json_model
from returnkit.reading.json_model import RefusedValueError
from returnkit.text import quote

CORE_TAG = "tag:yaml.org,2002:"
MAY_NOT_BE_TEXT = frozenset("0123456789+-.~nNtTfF") | {""}
"""The first characters of the plain scalars that `resolve_plain` may turn into something else."""

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = lazy_re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<prefixed>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)
_TAGGED_TYPES = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (float, int)}


def resolve_plain(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text.isdigit() and text.isascii():  # by far the commonest number
        return json_model.to_integer(text)
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    match number.lastgroup:
        case "decimal":
            return json_model.to_integer(text)
        case "prefixed":
            return json_model.to_integer(text, 0)
        case "float":
            return json_model.to_float(text)
    raise json_model.not_a_number(text)


def resolve_tagged(text: str, tag: str) -> Any:
    if tag in ("!", CORE_TAG + "str"):
        return text
    name = tag.removeprefix(CORE_TAG)
    if name == tag or name not in _TAGGED_TYPES:
        raise unknown_tag(tag)
    value = resolve_plain(text)
    if type(value) not in _TAGGED_TYPES[name]:
        raise RefusedValueError("syntax", f"{quote(text)} is not what its tag !!{name} says")
    return value


def unknown_tag(tag: str) -> RefusedValueError:
    shown = quote(tag.replace(CORE_TAG, "!!"))
    return RefusedValueError(
        "not-json", f'the tag {shown} has no meaning here; remove it, or quote a value that starts with "!"'
    )
