"""JSON values that cannot be changed, yet compare, print and serialise like plain ones."""

from copy import deepcopy
from typing import Any, NoReturn

from yaml.representer import BaseRepresenter, SafeRepresenter


def freeze(value: Any) -> Any:
    """Return a copy of a JSON value whose lists and dicts are read-only."""
    if isinstance(value, dict):
        return FrozenDict((key, freeze(member)) for key, member in value.items())
    if isinstance(value, list):
        return FrozenList(map(freeze, value))
    return value


def _refuse(*_arguments: Any, **_keywords: Any) -> NoReturn:
    raise TypeError("a checked answer cannot be changed; copy.deepcopy gives one that can")


class FrozenDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, Any]:
        return deepcopy(dict(self), memo)


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Any]:
        return deepcopy(list(self), memo)


def _represent_as_plain(representer: type[BaseRepresenter]) -> None:
    """Make PyYAML dump frozen values. It goes by exact type, and each dumper may have a table of its own."""
    if "yaml_representers" in vars(representer):
        representer.add_representer(FrozenDict, SafeRepresenter.represent_dict)  # type: ignore[arg-type]
        representer.add_representer(FrozenList, SafeRepresenter.represent_list)  # type: ignore[arg-type]
    for subclass in representer.__subclasses__():
        _represent_as_plain(subclass)


_represent_as_plain(SafeRepresenter)
