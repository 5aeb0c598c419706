"""Classes declared by their fields, for the modules that every check imports.

They stand in for dataclasses, whose import and generated code would take a fifth of a cold check's time.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


T = TypeVar("T")


def fresh(make: Callable[[], T]) -> T:
    """A default that is made anew for each record, such as `fresh(list)`."""
    return partial(make)  # type: ignore[return-value]


class _Fields:
    _names: ClassVar[tuple[str, ...]]
    _known: ClassVar[frozenset[str]]
    _makers: ClassVar[list[tuple[str, Callable[[], Any]]]]

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        """`kw_only` is for type checkers."""
        cls._names = tuple(cls.__annotations__)
        cls._known = frozenset(cls._names)
        cls._makers = [(name, default) for name, default in vars(cls).items() if isinstance(default, partial)]

    def __init__(self, *values: Any, **named: Any) -> None:
        # A field that is not given is found on the class, where its default was declared.
        fields = self.__dict__
        if values:
            fields.update(zip(self._names, values))  # noqa: B905 - the keyword would double its time
        if named:
            if not self._known.issuperset(named):
                raise TypeError(f"the fields of {type(self).__name__} are {', '.join(self._names)}")
            fields.update(named)
        for name, make in self._makers:
            fields.setdefault(name, make())

    def _replace(self, **changes: Any) -> "Self":
        return type(self)(**{name: getattr(self, name) for name in self._names} | changes)

    def _public(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names if not name.startswith("_")}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._public().items())})"


@dataclass_transform()
class Record(_Fields):
    """It may change, so it equals only itself."""


@dataclass_transform(frozen_default=True)
class FrozenRecord(_Fields):
    """It equals another whose fields are equal, apart from those that start with an underscore."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._public() == other._public()

    def __hash__(self) -> int:
        return hash(tuple(self._public().values()))

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__
