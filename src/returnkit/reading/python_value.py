"""A Python value as a document. It has no text of its own, so its problems have pointers but no lines."""

import json
import math
from typing import Any

from returnkit.problems import Level, Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.json_model import SURROGATE
from returnkit.reading.json_text import read_json
from returnkit.reading.limits import MAX_DEPTH, MAX_DIGITS
from returnkit.reading.source import Block, Source
from returnkit.text import byte_size, field_name, printable
from returnkit.values import Steps, members, to_pointer

_TOO_MANY_DIGITS = 10**MAX_DIGITS


def read_value(value: object, name: str, max_size: int) -> Document:
    """Raises `UnreadableError` at the first part that is not JSON. `max_size` limits the value as compact JSON."""
    # `json.dumps` alone would turn a tuple into a list and the key 1 into "1", and name no place for the rest.
    if _JsonCheck(name).least_size(value, ()) <= max_size:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) <= max_size:
            return read_json(_BlockWithoutLines(*Source(name, text).block()))
    message = f"as compact JSON, this is larger than the size limit of {byte_size(max_size)}"
    raise UnreadableError(Problem(code="limit", file=name, message=message))


class _BlockWithoutLines(Block):
    """JSON text that the caller has never seen, so that positions in it would mislead."""

    @property
    def has_lines(self) -> bool:
        return False

    def problem(
        self,
        code: str,
        message: str,
        start: int,
        end: int = 0,
        *,
        level: Level = "error",
        pointer: str | None = None,
    ) -> Problem:
        return Problem(level=level, code=code, file=self.source.name, pointer=pointer, message=message)


class _JsonCheck:
    """Checks that a value holds only what JSON can, within the readers' limits."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._enclosing: set[int] = set()
        # By identity and depth. Without it, lists that share their items could take exponential time.
        self._sizes: dict[tuple[int, int], int] = {}

    def least_size(self, value: object, steps: Steps) -> int:
        """Check `value`, and return a lower bound on its size as JSON."""
        if not isinstance(value, dict | list):
            self._check_scalar(value, steps)
            return len(value) + 2 if isinstance(value, str) else 1
        if id(value) in self._enclosing:
            raise self._error(steps, "refers back to a value that holds it; JSON cannot hold a cycle")
        if len(steps) == MAX_DEPTH:
            raise self._error(steps, f"is nested deeper than the depth limit of {MAX_DEPTH} levels", "limit")
        place = id(value), len(steps)
        if place not in self._sizes:
            self._enclosing.add(id(value))
            size = 2 + (self._size_of_keys(value, steps) if isinstance(value, dict) else 0)
            for step, member in members(value):
                size += self.least_size(member, (*steps, step))
            self._enclosing.remove(id(value))
            self._sizes[place] = size
        return self._sizes[place]

    def _size_of_keys(self, fields: dict[Any, Any], steps: Steps) -> int:
        for key in fields:
            if not isinstance(key, str):
                raise self._error(steps, f"has a key of type {_type_name(key)}; JSON keys must be strings")
            if SURROGATE.search(key):
                raise self._error(steps, "has a key with a surrogate code point, which is not a character")
        return sum(map(len, fields))

    def _check_scalar(self, value: object, steps: Steps) -> None:
        if isinstance(value, str):
            if SURROGATE.search(value):
                raise self._error(steps, "has a surrogate code point, which is not a character")
        elif isinstance(value, float):
            if not math.isfinite(value):
                raise self._error(steps, f"is {float(value)}, which JSON cannot hold; use None or a string")
        elif isinstance(value, int):
            if abs(value) >= _TOO_MANY_DIGITS:
                raise self._error(steps, f"is longer than the limit of {MAX_DIGITS} digits", "limit")
        elif value is not None:
            is_collection = isinstance(value, tuple | set | frozenset)
            wanted = "a list" if is_collection else "a dict, list, str, int, float, bool or None"
            raise self._error(
                steps, f"is of type {_type_name(value)}, which JSON does not have; use {wanted}"
            )

    def _error(self, steps: Steps, fault: str, code: str = "not-json") -> UnreadableError:
        message = f"{field_name(steps)} {fault}"
        return UnreadableError(
            Problem(code=code, file=self._name, pointer=to_pointer(steps), message=message)
        )


def _type_name(value: object) -> str:
    return printable(type(value).__name__)
