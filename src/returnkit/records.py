"""A stand-in for `@dataclass(frozen=True, kw_only=True)`, for `Problem` and `Result`.

Every check imports those two, and importing dataclasses would add a third to a cold check's time.
"""

from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, get_type_hints

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


@cache
def _real_dataclass(cls: Any) -> type:
    from dataclasses import MISSING, field, make_dataclass
    from inspect import signature

    types = get_type_hints(cls)
    fields = [(name, types[name], field(default=cls._defaults.get(name, MISSING))) for name in cls._names]
    real = make_dataclass(cls.__name__, fields, frozen=True, kw_only=True)
    real.__signature__ = signature(real)  # type: ignore[attr-defined]
    return real


class _FromRealDataclass:
    """A class attribute that is taken from a real dataclass with the same fields, when it is asked for."""

    def __set_name__(self, _cls: type, name: str) -> None:
        self._name = name

    def __get__(self, _record: object, cls: type) -> Any:
        return getattr(_real_dataclass(cls), self._name)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class FrozenRecord:
    """Fields whose names start with an underscore are left out of equality and of the repr."""

    _names: ClassVar[tuple[str, ...]] = ()
    _known: ClassVar[frozenset[str]]
    _defaults: ClassVar[dict[str, Any]] = {}

    # With these, `help` and the functions of dataclasses work as on a real one.
    __dataclass_fields__: ClassVar[Any] = _FromRealDataclass()
    __dataclass_params__: ClassVar[Any] = _FromRealDataclass()
    __signature__: ClassVar[Any] = _FromRealDataclass()

    def __init_subclass__(cls) -> None:
        cls._names += tuple(name for name in cls.__annotations__ if name not in cls._names)
        cls._known = frozenset(cls._names)
        cls._defaults = {name: getattr(cls, name) for name in cls._names if hasattr(cls, name)}

    def __init__(self, *positional: Any, **named: Any) -> None:
        self.__dict__.update(self._defaults, **named)
        if positional or self.__dict__.keys() != self._known:
            raise TypeError(f"{type(self).__name__} takes {self.__signature__}")

    def _replace(self, **changes: Any) -> "Self":
        return type(self)(**{name: getattr(self, name) for name in self._names} | changes)

    def _public(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names if not name.startswith("_")}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._public().items())
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return self._public() == other._public() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._public().values()))

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__
