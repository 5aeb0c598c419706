"""The simple YAML that most reports are, read row by row instead of event by event.

It takes a block mapping whose values are nested blocks, one-line scalars, one-line brackets and block scalars.
At anything else, and at anything that would earn an error or a warning, it gives up, and the full reader
decides. The tests hold it to that reader.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from json import loads
from typing import Any

from returnkit import lazy_re
from returnkit.reading.values import LARGEST_EXACT_INTEGER, RefusedValueError
from returnkit.reading.yaml_rows import QUOTED, ROW, first_row
from returnkit.reading.yaml_scalars import MAY_NOT_BE_TEXT, resolve_plain

_LONGEST_TEXT = 2**16  # the pattern's memory grows with the text
_DEEPEST = 32

_PLAIN_IN_BRACKETS = r"-?[\w./] [^][{},:?]* (?<!\ )"
# What is no token matches to the end, as an empty one, so that it is not tried again at each character.
_IN_BRACKETS = lazy_re.compile(rf"\ *( {QUOTED} | {_PLAIN_IN_BRACKETS} | :\  | [][{{}},] ) | .+", re.VERBOSE)
_LINE_BREAKS = lazy_re.compile(r"\n(\n*)")


class _NotSimpleError(Exception):
    pass


def read_simple_yaml(text: str) -> dict[str, Any] | None:
    """The mapping that `text` holds. None says nothing about the text, except that it is not simple."""
    if len(text) > _LONGEST_TEXT or not text.replace("\n", "").isprintable():
        return None
    if not text.endswith("\n"):
        if "|" in text or ">" in text or text.endswith(" "):  # there, the last line break counts
            return None
        text += "\n"
    try:
        return _nest(ROW.findall(text, first_row(text))) or None
    except (_NotSimpleError, RefusedValueError):
        return None


def _nest(rows: list[tuple[str, ...]]) -> dict[str, Any]:
    """Put each row's value into the collection that its indentation says."""
    root: dict[str, Any] = {}
    holder: Any = root
    column, in_list = 0, False
    outer: list[tuple[Any, int, bool]] = []
    open_key = ""  # the previous row's, if that had no value
    for indent, dash, key, plain, enclosed, block_scalar, margin in rows:
        at, is_item = len(indent), dash != ""
        if open_key and (at > column or (at == column and is_item)):
            outer.append((holder, column, False))
            holder[open_key] = holder = [] if is_item else {}
            column, in_list = at, is_item
            if len(outer) > _DEEPEST:
                raise _NotSimpleError
        while at != column or is_item != in_list:
            if at > column or not outer:
                raise _NotSimpleError
            holder, column, in_list = outer.pop()
        if is_item and key:
            outer.append((holder, column, True))
            holder.append(holder := {})
            column, in_list = at + 2, False

        open_key = ""
        if plain:
            value = _resolved(plain) if plain[0] in MAY_NOT_BE_TEXT and " " not in plain else plain
        elif enclosed:
            value = _unquoted(enclosed) if enclosed[0] in "\"'" else _bracketed(enclosed)
        elif len(margin) > column:
            value = _block_text(block_scalar, len(margin))
        elif key and not block_scalar:
            value, open_key = None, key
        else:
            raise _NotSimpleError

        if in_list:
            holder.append(value)
        elif key and key not in holder:
            holder[key] = value
        else:
            raise _NotSimpleError
    return root


@lru_cache(maxsize=256)
def _resolved(plain: str) -> Any:
    value = resolve_plain(plain)
    if type(value) is int and abs(value) > LARGEST_EXACT_INTEGER:
        raise _NotSimpleError
    return value


def _unquoted(quoted: str) -> str:
    if quoted[0] == "'":
        return quoted[1:-1].replace("''", "'")
    return str(loads(quoted)) if "\\" in quoted else quoted[1:-1]


def _block_text(written: str, margin: int) -> str:
    header, *lines = written.split("\n")
    text = "\n".join([line[margin:] for line in lines]).rstrip("\n")
    if header[0] == ">":
        if "\n " in text:  # a line that is indented further is not folded
            raise _NotSimpleError
        text = _LINE_BREAKS.sub(lambda breaks: breaks[1] or " ", text)
    return text if header.endswith("-") else text + "\n"


def _bracketed(written: str) -> Any:
    if written.count("[") + written.count("{") > _DEEPEST:
        raise _NotSimpleError
    tokens = iter(_IN_BRACKETS.findall(written))
    value = _flow_value(next(tokens), tokens)
    if next(tokens, None) is not None:
        raise _NotSimpleError
    return value


def _flow_value(token: str, tokens: Iterator[str]) -> Any:
    if token == "[":
        return [_flow_value(first, tokens) for first in _entries(tokens, "]")]
    if token == "{":
        fields = {}
        for key in _entries(tokens, "}"):
            if not key[:1].isalpha() or len(key) > 200 or key in fields or next(tokens, "") != ": ":
                raise _NotSimpleError
            fields[key] = _flow_value(next(tokens, ""), tokens)
        return fields
    if len(token) > 1 and token[0] in "\"'":
        return _unquoted(token)
    if token.lstrip("-")[:1].isalnum() or token.startswith((".", "/")):
        return _resolved(token)
    raise _NotSimpleError


def _entries(tokens: Iterator[str], closer: str) -> Iterator[str]:
    """Yield the first token of each entry. The caller takes the rest of it."""
    token = next(tokens, "")
    while token != closer:
        yield token
        token = next(tokens, "")
        if token == ",":
            token = next(tokens, "")
        elif token != closer:
            raise _NotSimpleError
