"""JSON values: paths and RFC 6901 pointers into them, equality, and edits that leave the original as it is."""

import json
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from returnkit import lazy_re

Steps = tuple[str | int, ...]

_INDEX = lazy_re.compile("0|[1-9][0-9]{0,17}")


def unescaped(step: str) -> str:
    """The key that one step of a pointer stands for."""
    return step.replace("~1", "/").replace("~0", "~")


def to_pointer(steps: Steps) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def follow_pointer(value: Any, pointer: str) -> Steps | None:
    """Return the steps that `pointer` takes into `value`, or None if it leads nowhere."""
    steps: list[str | int] = []
    for token in pointer.split("/")[1:]:
        key = unescaped(token)
        if isinstance(value, dict) and key in value:
            steps.append(key)
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            steps.append(int(key))
        else:
            return None
        value = value[steps[-1]]
    return tuple(steps)


def value_at(value: Any, steps: Steps) -> Any:
    for step in steps:
        value = value[step]
    return value


def members(value: Any) -> Iterator[tuple[str | int, Any]]:
    """Yield each step into `value` with what it leads to. A scalar has none."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from enumerate(value)


def size_of(value: Any) -> int:
    """How many values there are in `value`, itself included."""
    return 1 + sum(size_of(member) for _, member in members(value))


def field_or_none(value: Any, steps: Steps) -> Any:
    """Like `get`, for a caller to whom null and absent are the same."""
    found = get(value, steps)
    return None if found is ABSENT else found


class _Absence(Enum):
    ABSENT = "absent"


ABSENT = _Absence.ABSENT
"""Stands for no value at all, which null does not."""


class Edit(NamedTuple):
    steps: Steps
    value: Any
    """`ABSENT` removes what is there."""


def get(value: Any, steps: Steps) -> Any:
    """The value at `steps`, or `ABSENT`."""
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def put(value: Any, steps: Steps, new: Any) -> Any:
    """A copy with `new` at `steps`, whose parent must exist. The index after a list's last item appends."""
    if not steps:
        return new
    step, inner = steps[0], put(get(value, steps[:1]), steps[1:], new)
    if isinstance(step, int):
        return [*value[:step], *([] if inner is ABSENT else [inner]), *value[step + 1 :]]
    copy = {**value, step: inner}
    if inner is ABSENT:
        del copy[step]
    return copy


def canonical(value: Any) -> str:
    """JSON text that is the same for values that JSON Schema calls equal: 1 equals 1.0, but not true."""
    if value is ABSENT:
        return "absent"
    text = json.dumps(value, sort_keys=True)
    may_have_whole_floats = ".0" in text or "e+" in text
    return json.dumps(json.loads(text, parse_float=_whole_as_int)) if may_have_whole_floats else text


def _whole_as_int(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def equal(one: Any, other: Any) -> bool:
    return bool(one == other) and canonical(one) == canonical(other)


def distinct(values: Iterable[Any]) -> list[Any]:
    """The values in order, without repeats."""
    found: dict[str, Any] = {}
    for value in values:
        found.setdefault(canonical(value), value)
    return list(found.values())


def intersection(values: Iterable[Any], others: Iterable[Any]) -> list[Any]:
    kept = set(map(canonical, others))
    return [value for value in values if canonical(value) in kept]


def difference(values: Iterable[Any], others: Iterable[Any]) -> list[Any]:
    dropped = set(map(canonical, others))
    return [value for value in values if canonical(value) not in dropped]


def agree_at(one: Any, other: Any, places: Iterable[Steps]) -> bool:
    return all(equal(get(one, steps), get(other, steps)) for steps in places)


def edits_between(old: Any, new: Any, steps: Steps = ()) -> Iterator[Edit]:
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from edits_between(old.get(key, ABSENT), new.get(key, ABSENT), (*steps, key))
    elif isinstance(old, list) and isinstance(new, list) and 0 <= len(new) - len(old) <= 1 and old:
        for index, item in enumerate(new):
            yield from edits_between(get(old, (index,)), item, (*steps, index))
    elif not equal(old, new):
        yield Edit(steps, new)
