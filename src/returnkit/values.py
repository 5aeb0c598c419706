"""Places inside a JSON value, as tuples of steps and as RFC 6901 pointers."""

import json
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from returnkit import lazy_re

Steps = tuple[str | int, ...]

_INDEX = lazy_re.compile("0|[1-9][0-9]{0,17}")


def to_pointer(steps: Steps) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def follow_pointer(value: Any, pointer: str) -> Steps | None:
    """Return the steps that `pointer` takes into `value`, or None if it leads nowhere."""
    steps: list[str | int] = []
    for token in pointer.split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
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


def field_or_none(value: Any, steps: Steps) -> Any:
    """The field at `steps`. None if it is null, or if any object on the way is absent."""
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    return value


# Merged:
# Changing JSON values without touching the original, and finding the changes between two.


class _Absence(Enum):
    ABSENT = "absent"


ABSENT = _Absence.ABSENT
"""Stands for no value at all, which null does not."""


class Edit(NamedTuple):
    steps: Steps
    value: Any
    """`ABSENT` removes what is there."""


def get(value: Any, steps: Steps) -> Any:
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
    return {key: member for key, member in {**value, step: inner}.items() if member is not ABSENT}


def identity(value: Any) -> str:
    """Equal for equal values. Unlike `==`, it tells true from 1."""
    return "absent" if value is ABSENT else json.dumps(value, sort_keys=True)


def agree_at(one: Any, other: Any, places: Iterable[Steps]) -> bool:
    return all(identity(get(one, steps)) == identity(get(other, steps)) for steps in places)


def edits_between(old: Any, new: Any, steps: Steps = ()) -> Iterator[Edit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from edits_between(old.get(key, ABSENT), new.get(key, ABSENT), (*steps, key))
    elif isinstance(old, list) and isinstance(new, list) and 0 <= len(new) - len(old) <= 1 and old:
        for index, item in enumerate(new):
            yield from edits_between(get(old, (index,)), item, (*steps, index))
    elif identity(old) != identity(new):
        yield Edit(steps, new)
