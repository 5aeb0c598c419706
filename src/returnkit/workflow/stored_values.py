"""Python values as JSON: a step's value, which must come back as it was, and what a workflow returns."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from math import isfinite
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

FROM_TEXT: dict[type, Callable[[str], Any]] = {
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
    Path: Path,
    UUID: UUID,
    Decimal: Decimal,
}
"""The types that `str` turns into text, and how to get each one back."""

_DECODERS: dict[str, Callable[[Any], Any]] = {
    **{f"${kind.__name__}": parse for kind, parse in FROM_TEXT.items()},
    **{f"${kind.__name__}": kind for kind in (tuple, set, frozenset, dict, float)},
    "$bytes": b64decode,
}


def encode(value: Any) -> str:
    """Return a step's value as JSON, with a tag such as `$tuple` for what JSON lacks. Raises `TypeError`."""
    return json.dumps(_tagged(value))


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_untagged)


def _tagged(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, bool):
        return value
    if kind is float:
        return value if isfinite(value) else {"$float": str(value)}
    if isinstance(value, list):
        return list(map(_tagged, value))
    if isinstance(value, dict):
        if all(type(key) is str and key not in _DECODERS for key in value):
            return {key: _tagged(member) for key, member in value.items()}
        return {"$dict": [[_tagged(key), _tagged(member)] for key, member in value.items()]}
    if kind in (tuple, set, frozenset):
        return {f"${kind.__name__}": list(map(_tagged, value))}
    if kind is bytes:
        return {"$bytes": b64encode(value).decode()}
    if text_type := next((one for one in FROM_TEXT if isinstance(value, one)), None):
        return {f"${text_type.__name__}": str(value)}
    raise TypeError(
        f"the type {kind.__name__} cannot be recorded\nreturn plain data, such as a dict of its fields"
    )


def _untagged(members: dict[str, Any]) -> Any:
    tag = next(iter(members), None)
    return _DECODERS[tag](members[tag]) if tag in _DECODERS else members


def as_plain(value: Any) -> Any:
    """Return what a workflow returned as a JSON value. Raises `TypeError` or `ValueError` if it has none."""
    return json.loads(json.dumps(_plain(value), allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):  # `parallel` may have been given paths as keys
        return {_plain_key(key): _plain(member) for key, member in value.items()}
    return _plain(_converted(value))


def _plain_key(key: Any) -> Any:
    if isinstance(plain := _plain(key), list | dict):
        raise TypeError(f"it has a key of type {type(key).__name__}")
    return plain


def _converted(value: Any) -> Any:
    if isinstance(value, Exception):
        return {"error": f"{type(value).__name__}: {value}"}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PurePath | UUID | Decimal):
        return str(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if not isinstance(value, type):
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"it holds a value of type {type(value).__name__}")
