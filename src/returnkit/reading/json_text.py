"""Reads strict JSON with the standard library. A slower walk over the tokens runs only to find positions."""

import json
from itertools import chain
from typing import Any, NoReturn

from returnkit import lazy_re
from returnkit.reading import json_model
from returnkit.reading.document import Document, Outline, ValueWarning
from returnkit.reading.json_model import RefusedValueError
from returnkit.reading.limits import MAX_DEPTH
from returnkit.reading.source import Block

_TOKEN = lazy_re.compile(r'[][{}"]|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN|-?Infinity')
_SURROGATE_ESCAPE = lazy_re.compile(r"\\u[dD][89a-fA-F]")
_DIGITS_OF_A_BIG_INTEGER = len(str(json_model.LARGEST_EXACT_INTEGER))


def read_json(block: Block) -> Document:
    text = block.text
    try:
        value, has_long_integer = _decode(text)
    except json.JSONDecodeError as error:
        from returnkit.reading.json_errors import explain

        if text.count("[") + text.count("{") > MAX_DEPTH and error.pos == len(text):
            _TokenWalk(block).run()  # report the depth limit in preference to the missing brackets
        raise explain(block, error) from None
    except (RefusedValueError, RecursionError):
        _TokenWalk(block).run()
        raise
    if _SURROGATE_ESCAPE.search(text) or has_long_integer or _is_too_deep(value, text):
        walk = _TokenWalk(block)
        outline = walk.run()
        return Document(value, block, "json", lambda: outline, walk.warnings)
    return Document(value, block, "json", lambda: _TokenWalk(block).run())


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise RefusedValueError("duplicate-key", "a key is repeated")
    return fields


def _refuse_constant(text: str) -> NoReturn:
    raise json_model.not_a_number(text)


def _short_integer(text: str) -> int:
    if len(text) >= _DIGITS_OF_A_BIG_INTEGER:
        raise OverflowError
    return int(text)


_DECODER, _USUAL_DECODER = (
    json.JSONDecoder(
        object_pairs_hook=_unique_fields,
        parse_int=parse_int,
        parse_float=json_model.to_float,
        parse_constant=_refuse_constant,
    )
    for parse_int in (json_model.to_integer, _short_integer)
)


def _decode(text: str) -> tuple[Any, bool]:
    """Return the value, and whether it has an integer that is long enough to need a warning."""
    try:
        return _USUAL_DECODER.decode(text), False
    except OverflowError:
        return _DECODER.decode(text), True


def _is_too_deep(value: Any, text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = chain.from_iterable(v.values() if type(v) is dict else v for v in level)
        level = [v for v in inner if type(v) is dict or type(v) is list]
    return bool(level)


class _Container:
    """A list or an object that the walk is inside."""

    def __init__(self, step: str | int, *, wants_key: bool) -> None:
        self.step = step
        """The index or key of the member being read."""
        self.wants_key = wants_key
        self.key_offsets: dict[str, int] = {}


class _TokenWalk:
    """Builds the outline of well-formed JSON, and raises at the first value that cannot be used."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.outline = Outline()
        self.warnings: list[ValueWarning] = []
        self.containers: list[_Container] = []

    def run(self) -> Outline:
        text, end = self.block.text, 0
        while token := _TOKEN.search(text, end):
            start, end = token.span()
            try:
                if token[0] in "[{":
                    self._open(start, is_list=token[0] == "[")
                elif token[0] in "]}":
                    self.outline.close(end)
                    self.containers.pop()
                    self._advance()
                else:
                    value, end = _DECODER.raw_decode(text, start)
                    self._scalar(value, start, end)
            except RefusedValueError as refusal:
                raise self.block.error(refusal.code, refusal.message, start, end) from None
        return self.outline

    def _open(self, start: int, *, is_list: bool) -> None:
        if len(self.containers) == MAX_DEPTH:
            raise json_model.too_deep()
        self.outline.open(start, is_list=is_list)
        self.containers.append(_Container(0 if is_list else "", wants_key=not is_list))

    def _scalar(self, value: Any, start: int, end: int) -> None:
        if type(value) is str and not value.isascii() and json_model.SURROGATE.search(value):
            raise json_model.half_surrogate()
        if self.containers and (container := self.containers[-1]).wants_key:
            if (first := container.key_offsets.setdefault(value, start)) != start:
                raise json_model.duplicate_key(self.block, value, first, start, end)
            container.step, container.wants_key = value, False
            self.outline.add_scalar(start, end, value)
            return
        if type(value) is int and abs(value) > json_model.LARGEST_EXACT_INTEGER:
            steps = tuple(container.step for container in self.containers)
            self.warnings.append(ValueWarning("big-integer", json_model.BIG_INTEGER, start, end, steps))
        self.outline.add_scalar(start, end)
        self._advance()

    def _advance(self) -> None:
        if self.containers:
            container = self.containers[-1]
            if isinstance(container.step, int):
                container.step += 1
            else:
                container.wants_key = True
