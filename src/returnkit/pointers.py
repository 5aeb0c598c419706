"""Places inside a JSON value, as tuples of steps and as RFC 6901 pointers."""

from collections.abc import Iterator
from typing import Any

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
