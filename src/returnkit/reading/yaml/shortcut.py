"""A fast reader for the simple YAML of most reports. It works by rows: a key or a dash, with its value.

It accepts a block mapping whose values are nested blocks, one-line scalars, one-line brackets and block
scalars. On anything else, including anything that needs an error or a warning, it gives up and leaves the
text to the full reader. The tests compare its values and positions with that reader's.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from json import loads
from typing import Any

from returnkit import lazy_re
from returnkit.reading.document import Places, Span
from returnkit.reading.json_model import LARGEST_EXACT_INTEGER, RefusedValueError
from returnkit.reading.yaml.scalars import MAY_NOT_BE_TEXT, resolve_plain
from returnkit.values import Steps

QUOTED = r""" "[^"\\\n]*(?:\\["\\nt][^"\\\n]*)*" | '[^'\n]*(?:''[^'\n]*)*' """

# A comment such as "#42" may be meant as part of the value, so the full reader must warn of it.
_END_OF_LINE = r"(?: \n | \ +\#(?:\ (?![0-9]).*)?\n | \ +\n )"
# A repeated group is slow even to enter, so this one and the next are guarded by a lookahead.
_EMPTY_LINES = r"(?: (?!\ *[\#\n]) | (?:\ *(?:\#.*)?\n)* )"
_REST_OF_PLAIN = r"[^\n:\#]* (?: (?=\n) | (?: (?: :(?=\S) | (?<!\ )\# ) [^\n:\#]* )* ) (?<!\ )"

ROW = lazy_re.compile(
    rf"""
    (?P<indent>\ *) (?!\ ) (?P<dash>-\ |) (?: (?P<key>\w[-./0-9A-Z_a-z\w]{{0,200}}) : (?=\s) |)
    (?:
        \ * (?P<plain> (?: [^-\ \n?:,\[\]{{}}\#&*!|>'"%@`] | -[0-9] ) {_REST_OF_PLAIN} ) {_END_OF_LINE}
      | \ * (?P<enclosed> {QUOTED} | [\[{{][^\n\#]*[\]}}] ) {_END_OF_LINE}
      | \ * (?P<block> [|>]-?\n (?P<margin>\ +)\S.*\n (?:(?P=margin).*\n|\ *\n)* )
      | {_END_OF_LINE}
    )
    {_EMPTY_LINES}
    | (?s:.+)
    """,
    re.VERBOSE,
)
"""One row. Any other text matches too, up to its end and with every group empty."""

_BEFORE_THE_ROWS = lazy_re.compile(rf"(?:---\n)?{_EMPTY_LINES}", re.VERBOSE)


_LONGEST_TEXT = 2**16  # the pattern's memory grows with the text
_DEEPEST = 32
_PLAIN_IN_BRACKETS = r"-?[\w./] [^][{},:?]* (?<!\ )"
# Other text matches to the end as an empty token, so that the search is not retried at each character.
_IN_BRACKETS = lazy_re.compile(rf"\ *( {QUOTED} | {_PLAIN_IN_BRACKETS} | :\  | [][{{}},] ) | .+", re.VERBOSE)
_LINE_BREAKS = lazy_re.compile(r"\n(\n*)")
Row = re.Match[str]


def first_row(text: str) -> int:
    skipped = _BEFORE_THE_ROWS.match(text)
    return skipped.end() if skipped else 0


class _NotSimpleError(Exception):
    pass


def read_simple_yaml(text: str) -> dict[str, Any] | None:
    """Return the mapping in `text`, or None if it is not simple YAML. None does not mean that it is invalid."""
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
    """Build the mapping, by putting each row's value into the collection that its indentation selects."""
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


class RowPlaces:
    """Finds the positions of values from the rows. `full_outline` is called only for values inside brackets."""

    def __init__(self, text: str, full_outline: Callable[[], Places]) -> None:
        self._rows = list(ROW.finditer(text if text.endswith("\n") else text + "\n", first_row(text)))
        self._length = len(text)
        self._build_full_outline = full_outline
        self._known_members: dict[tuple[range, bool], dict[str | int, range]] = {}

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        inside = range(len(self._rows))
        key = value = Span(self._start(0), self._length)
        for step in steps:
            if not inside:
                return self._full_outline.spans(steps)
            member = self._members(inside, isinstance(step, int))[step]
            row = self._rows[member.start]
            if isinstance(step, int) and row["key"]:
                inside, value = member, Span(row.start("key"), self._start(member.stop))
            elif inside := member[1:]:
                value = Span(self._start(inside.start), self._start(member.stop))
            else:
                value = _span_on(row)
            key = value if isinstance(step, int) else Span(*row.span("key"))
        return key, value

    @cached_property
    def _full_outline(self) -> Places:
        return self._build_full_outline()

    def _members(self, inside: range, is_list: bool) -> dict[str | int, range]:
        if (inside, is_list) not in self._known_members:
            self._known_members[inside, is_list] = self._find_members(inside, is_list)
        return self._known_members[inside, is_list]

    def _start(self, index: int) -> int:
        """Return the offset of a row's dash or key, which is also where the collection before it ends."""
        return self._rows[index].end("indent") if index < len(self._rows) else self._length

    def _find_members(self, inside: range, is_list: bool) -> dict[str | int, range]:
        """Return the rows of each member of the collection that occupies the rows `inside`."""
        rows, mark = self._rows, "dash" if is_list else "key"
        column = rows[inside.start].start(mark) - rows[inside.start].start()
        starts = [i for i in inside if rows[i][mark] and rows[i].start(mark) - rows[i].start() == column]
        members = map(range, starts, [*starts[1:], inside.stop])
        if is_list:
            return dict(enumerate(members))
        return {rows[member.start]["key"]: member for member in members}


def _span_on(row: Row) -> Span:
    for kind in ("plain", "enclosed", "block"):
        if row[kind]:
            return Span(*row.span(kind))
    after_colon = row.end("key") + 1
    return Span(after_colon, after_colon)
