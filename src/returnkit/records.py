"""Classes declared by their fields, for the modules that every check imports.

They stand in for dataclasses, whose import and generated code would take a fifth of a cold check's time.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, get_type_hints

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


T = TypeVar("T")


def fresh(make: Callable[[], T]) -> T:
    """A default that is made anew for each record, such as `fresh(list)`."""
    return partial(make)  # type: ignore[return-value]


class _OnDemand:
    """A class attribute that is worked out when it is asked for."""

    def __init__(self, work_out: Callable[[Any], Any]) -> None:
        self._work_out = work_out

    def __get__(self, _record: object, cls: type) -> Any:
        return self._work_out(cls)


@cache
def _as_dataclass(cls: "type[_Fields]") -> Any:
    from dataclasses import MISSING, field, make_dataclass

    types = get_type_hints(cls)
    fields = [
        (
            name,
            types[name],
            field(default=cls._defaults.get(name, MISSING), kw_only=name not in cls._positional),
        )
        for name in cls._names
    ]
    return make_dataclass(cls.__name__, fields)


class _Fields:
    _names: ClassVar[tuple[str, ...]] = ()
    _positional: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}
    _makers: ClassVar[list[tuple[str, Callable[[], Any]]]]
    _known: ClassVar[frozenset[str]]

    # With these, `dataclasses.asdict`, `dataclasses.replace` and `help` work as on a real dataclass.
    __dataclass_fields__: ClassVar[Any] = _OnDemand(lambda cls: _as_dataclass(cls).__dataclass_fields__)
    __signature__: ClassVar[Any] = _OnDemand(
        lambda cls: import_module("inspect").signature(_as_dataclass(cls))
    )

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        own = tuple(name for name in cls.__annotations__ if name not in cls._names)
        cls._names += own
        cls._positional += () if kw_only else own
        cls._known = frozenset(cls._names)
        cls._defaults = {name: getattr(cls, name) for name in cls._names if hasattr(cls, name)}
        cls._makers = [(name, make) for name, make in cls._defaults.items() if isinstance(make, partial)]

    def __init__(self, *values: Any, **named: Any) -> None:
        fields = self.__dict__
        fields.update(self._defaults)
        for name, make in self._makers:
            fields[name] = make()
        if values:
            fields.update(zip(self._positional, values))  # noqa: B905 - the keyword would double its time
        fields.update(named)
        if fields.keys() != self._known or len(values) > len(self._positional):
            raise TypeError(f"{type(self).__name__} takes {self.__signature__}")

    def _replace(self, **changes: Any) -> "Self":
        return type(self)(**{name: getattr(self, name) for name in self._names} | changes)

    def _public(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names if not name.startswith("_")}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._public().items())
        return f"{type(self).__name__}({fields})"


@dataclass_transform()
class Record(_Fields):
    """It may change, so it equals only itself."""


@dataclass_transform(frozen_default=True)
class FrozenRecord(_Fields):
    """It equals another whose fields are equal, apart from those that start with an underscore."""

    def __eq__(self, other: object) -> bool:
        return self._public() == other._public() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._public().values()))

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__
