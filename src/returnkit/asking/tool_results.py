"""Validates a tool's value and wraps it as an MCP result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any

from returnkit.api import Registry
from returnkit.asking.shapes import JsonValue, schema_shape
from returnkit.output.text import problem_list
from returnkit.reading.json_model import SURROGATE
from returnkit.reading.limits import MAX_DEPTH, MAX_DIGITS
from returnkit.text import count, field_name, quote
from returnkit.validation.contract import compact_json
from returnkit.values import Steps, members

_TOO_LONG_A_NUMBER = 10**MAX_DIGITS
# From this version of MCP on, structured content may be any JSON value, and a result must state its type.
_ANY_VALUE_SINCE = date(2026, 7, 28)


def tool_result(
    value: Any,
    schema: str | PathLike[str] | Mapping[str, Any],
    *,
    max_bytes: int | None = None,
    registry: Registry | None = None,
    protocol_version: str = "2025-11-25",
) -> dict[str, Any]:
    """Return an MCP `CallToolResult` with `value` as its `structuredContent`, or with `isError` and the reasons.

    `max_bytes` is the largest allowed size, as compact UTF-8 JSON. A larger value is an error, never truncated.
    `protocol_version` is the version of MCP in use. Before 2026-07-28, `value` must be an object.
    """
    if max_bytes is not None and max_bytes < 1:
        raise ValueError("max_bytes must be 1 or more, or None")
    try:
        takes_any_value = date.fromisoformat(protocol_version) >= _ANY_VALUE_SINCE
    except ValueError:
        raise ValueError(
            f'protocol_version must be a date such as "2026-07-28", not {quote(protocol_version)}'
        ) from None
    shape = schema_shape(schema, registry)
    if takes_any_value:
        return {**_result(value, shape, max_bytes), "resultType": "complete"}
    if not isinstance(value, dict):
        kind = type(value).__name__
        return _error(
            [f"- it is {kind}, and structured content must be an object before MCP {_ANY_VALUE_SINCE}"]
        )
    return _result(value, shape, max_bytes)


def _result(value: Any, shape: JsonValue, max_bytes: int | None) -> dict[str, Any]:
    if reason := next(_not_json(value, ()), None):
        return _error([f"- {reason}"])
    text = compact_json(value)
    size = len(text.encode())
    if max_bytes is not None and size > max_bytes:
        excess = f"it is {count(size, 'byte')} as compact JSON, past the limit of {max_bytes:,}"
        return _error([f"- {excess}; ask for less"])
    result = shape.checker.check(text, "the result", shape.contract, "json")
    if not result.ok:
        return _error(problem_list(result.problems, result.omitted, with_lines=False))
    # The text is for clients that predate structured content.
    return {
        "content": [{"type": "text", "text": text}],
        "structuredContent": result.document,
        "isError": False,
    }


def _error(reasons: Sequence[str]) -> dict[str, Any]:
    text = "\n".join(["The tool's result was withheld:", *reasons])
    return {"content": [{"type": "text", "text": text}], "isError": True}


def _is_text(key: object) -> bool:
    return isinstance(key, str) and not SURROGATE.search(key)


def _not_json(value: Any, steps: Steps) -> Iterator[str]:
    """Yield a message for each part that `json.dumps` would reject or silently change."""
    if len(steps) > MAX_DEPTH:
        yield f"{field_name(steps[:1])} holds itself, or is nested more than {MAX_DEPTH} levels deep"
    elif isinstance(value, float) and not math.isfinite(value):
        yield f"{field_name(steps)} is {value}, which JSON cannot hold"
    elif isinstance(value, int) and abs(value) >= _TOO_LONG_A_NUMBER:
        yield f"{field_name(steps)} is longer than the limit of {MAX_DIGITS} digits"
    elif isinstance(value, str) and SURROGATE.search(value):
        yield f"{field_name(steps)} has half of a surrogate pair, which UTF-8 cannot hold"
    elif not isinstance(value, dict | list | tuple | str | int | float | None):
        yield f"{field_name(steps)} is a Python {type(value).__name__}, which JSON cannot hold"
    elif isinstance(value, dict) and not all(map(_is_text, value)):
        yield f"{field_name(steps)} has a key that is not a string of whole characters"
    else:
        for step, member in members(list(value) if isinstance(value, tuple) else value):
            yield from _not_json(member, (*steps, step))
