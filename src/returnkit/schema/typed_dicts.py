"""Lets pydantic take `typing.TypedDict`, which it refuses before Python 3.12."""

import operator
import sys
from functools import reduce
from types import GenericAlias, UnionType
from typing import Any, Literal, get_args, get_origin, is_typeddict


def for_pydantic(annotation: Any) -> Any:
    """Return the annotation, with each `typing.TypedDict` in it remade with `typing_extensions`.

    Values are plain dicts either way. The fields of a dataclass or a model are not looked into.
    """
    return annotation if sys.version_info >= (3, 12) else _remade(annotation, {})


def _remade(annotation: Any, copies: dict[Any, Any]) -> Any:
    if isinstance(annotation, str) and copies:  # Python 3.10 leaves the name in `list["Tree"]` unresolved
        annotation = getattr(sys.modules.get(next(reversed(copies)).__module__), annotation, annotation)
    if is_typeddict(annotation):
        return copies.get(annotation) or _copy(annotation, copies)
    origin = get_origin(annotation)
    if origin in (None, Literal) or not get_args(annotation):
        return annotation
    arguments = tuple(_remade(argument, copies) for argument in annotation.__args__)
    if arguments == annotation.__args__:
        return annotation
    if origin is UnionType:
        return reduce(operator.or_, arguments)
    return origin[arguments] if type(annotation) is GenericAlias else annotation.copy_with(arguments)


def _copy(original: Any, copies: dict[Any, Any]) -> Any:
    from typing_extensions import TypedDict, get_type_hints  # pydantic depends on it

    # The copy gets its fields last, since one of them may refer back to it.
    copy = copies[original] = TypedDict(original.__name__, {})  # type: ignore[operator]
    for name in ("__doc__", "__module__", "__required_keys__", "__optional_keys__", "__pydantic_config__"):
        if hasattr(original, name):
            setattr(copy, name, getattr(original, name))
    hints = get_type_hints(original, include_extras=True)
    copy.__annotations__ = {name: _remade(hint, copies) for name, hint in hints.items()}
    return copy
