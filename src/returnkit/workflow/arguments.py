"""Converts `--arg NAME=VALUE` by the annotations of a workflow's `main`."""

import inspect
import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from types import SimpleNamespace, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from returnkit.asking.models import adapter_and_schema
from returnkit.text import bare, did_you_mean, listing, quote, series
from returnkit.workflow.stored_values import FROM_TEXT

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_PARSERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    **{kind: (parse, f"a {kind.__name__}") for kind, parse in FROM_TEXT.items()},
    int: (int, "an integer"),
    float: (lambda text: _finite(float(text)), "a number"),
    bool: (lambda text: _BOOLEANS[text.lower()], "true or false"),
    type(None): (lambda text: {"null": None, "None": None}[text], "null"),
}


class _MismatchError(ValueError):
    """The argument says what the text must be."""


def bind(main: Callable[..., Any], pairs: Iterable[tuple[str, str]]) -> inspect.BoundArguments:
    """Return the arguments to call `main` with. Raises `ValueError`."""
    signature = inspect.signature(main)
    named = {name: one for name, one in signature.parameters.items() if not str(one).startswith("*")}
    rest = next((one for one in signature.parameters.values() if one.kind is one.VAR_KEYWORD), None)
    given: dict[str, list[str]] = {}
    for name, text in pairs:
        given.setdefault(name.replace("-", "_"), []).append(text)
    values = {}
    for name, texts in given.items():
        if (parameter := named.get(name, rest)) is None:
            takes = f"it takes {listing(list(named))}" if named else "it takes none"
            raise ValueError(f"main has no parameter {quote(name)}; {takes}{did_you_mean(name, named)}")
        try:
            values[name] = _value(_hint(main, parameter), texts)
        except _MismatchError as error:
            found = quote(texts[0]) if len(texts) == 1 else f"given {len(texts)} times"
            raise ValueError(f"--arg {name} is {found}; it must be {error}") from None
        except (TypeError, NameError, AttributeError) as error:
            raise ValueError(f"--arg {name} cannot be converted to its annotation: {error}") from None
    if missing := [name for name, one in named.items() if one.default is one.empty and name not in values]:
        raise ValueError(f"main needs {series(f'--arg {name}=VALUE' for name in missing)}")
    by_position = [one for one in named.values() if one.kind is one.POSITIONAL_ONLY]
    return signature.bind(*(values.pop(one.name, one.default) for one in by_position), **values)


def _hint(main: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        return str if parameter.default in (parameter.empty, None) else type(parameter.default)
    # Only this one, since another may name a type that is imported for type checkers alone.
    alone = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    return get_type_hints(alone, getattr(inspect.unwrap(main), "__globals__", {}))["hint"]


def _value(hint: Any, texts: Sequence[str]) -> Any:
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return _first_fitting(inner, texts)
    if origin in (list, tuple, set, frozenset, Sequence, Collection, Iterable):
        is_array = len(texts) == 1 and texts[0].startswith("[")
        members = _json(texts[0], list, "a JSON array, or one item each time") if is_array else texts
        hints = (
            inner if origin is tuple and inner and ... not in inner else (inner[:1] or (Any,)) * len(members)
        )
        if len(hints) != len(members):
            raise _MismatchError(f"{len(hints)} items")
        return (origin if origin in (tuple, set, frozenset) else list)(map(_member, hints, members))
    if len(texts) > 1:
        raise _MismatchError("given once")
    if origin in (dict, Mapping):
        keys, values = inner or (Any, Any)
        fields = _json(texts[0], dict, "a JSON object")
        return {_member(keys, key): _member(values, value) for key, value in fields.items()}
    return _scalar(hint, texts[0])


def _first_fitting(hints: Sequence[Any], texts: Sequence[str]) -> Any:
    wanted = []
    for hint in sorted(hints, key=lambda hint: hint is type(None)):
        try:
            return _value(hint, texts)
        except _MismatchError as error:
            wanted.append(str(error))
    raise _MismatchError(series(wanted, "or"))


def _member(hint: Any, value: Any) -> Any:
    if hint in (Any, object):
        return value
    try:
        if hint is str and not isinstance(value, str):
            raise _MismatchError("a string")
        return _value(hint, [value if isinstance(value, str) else json.dumps(value)])
    except _MismatchError as error:
        raise _MismatchError(f"{error} in each item, and {quote(value)} is not") from None


def _scalar(hint: Any, text: str) -> Any:
    if hint in (str, Any, object):
        return text
    if hint in _PARSERS:
        parse, wanted = _PARSERS[hint]
        with suppress(ValueError, KeyError, ArithmeticError):
            return parse(text)
        raise _MismatchError(wanted)
    if get_origin(hint) is Literal or (isinstance(hint, type) and issubclass(hint, Enum)):
        members = {_label(member): member for member in get_args(hint) or hint}
        if text not in members:
            raise _MismatchError(series(map(bare, members), "or"))
        return members[text]
    adapter, schema = adapter_and_schema(hint)
    try:
        return adapter.validate_json(json.dumps(text) if schema.get("type") == "string" else text)
    except ValueError as error:
        first = error.errors()[0]  # type: ignore[attr-defined]
        reason = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise _MismatchError(f"a {getattr(hint, '__name__', hint)} as JSON ({reason})") from None


def _label(member: Any) -> str:
    value = member.value if isinstance(member, Enum) else member
    return value if isinstance(value, str) else json.dumps(value)


def _json(text: str, kind: type, wanted: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), kind):
            return value
    raise _MismatchError(wanted)


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError
    return number
