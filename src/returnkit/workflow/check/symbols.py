"""What is known of a Python value without running the script."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from returnkit.values import ABSENT
from returnkit.workflow.check.logic import (
    FALSE,
    NOTHING,
    TRUE,
    About,
    Condition,
    Opaque,
    Place,
    any_of,
    constant,
)
from returnkit.workflow.check.names import Function

_MOST_ALTERNATIVES = 16
_LARGEST_LITERAL = 5_000


@dataclass(eq=False)
class Unknown:
    about: About = NOTHING
    is_prose: bool = False
    """Whether it is text that was cut from an agent's prose."""


@dataclass(frozen=True)
class Constant:
    value: Any
    kind: type = field(init=False)
    """Keeps 1 and True apart."""
    about = NOTHING

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", type(self.value))


@dataclass(eq=False)
class Length:
    place: Place
    about: About


@dataclass(eq=False)
class Truth:
    """True or False, as a condition has it."""

    condition: Condition
    about: About


@dataclass(eq=False)
class Failure:
    """The exception that `return_exceptions` puts in place of a result."""

    when: Condition
    about: About


@dataclass(eq=False)
class Pending:
    """An awaitable."""

    value: "Symbol"
    about: About


@dataclass(eq=False)
class Closure:
    function: Function
    defaults: Mapping[str, "Symbol"]
    about: About


@dataclass(eq=False)
class Members:
    """A `Literal` or an `Enum`, with its values by name."""

    values: Mapping[str, Any]
    about = NOTHING


class Either:
    def __init__(self, test: Condition, then: "Symbol", otherwise: "Symbol") -> None:
        self.test, self.then, self.otherwise = test, then, otherwise
        self.leaves: list[Symbol] = [*leaves(then), *leaves(otherwise)]
        self.about: About = test.about | then.about | otherwise.about
        self.truth: Condition | None = None
        """For the value of an `and` or an `or`, the condition under which it is true."""


class Collection:
    """A list, tuple, set or dict of the script's own.

    Its `entries` are known, or else one `element` stands for all its values. `filled` is the condition under
    which it has any, which includes all that was known of that element when it was added.
    """

    def __init__(self, entries: Mapping[Any, "Symbol"], *, is_dict: bool = False) -> None:
        self.entries: Mapping[Any, Symbol] | None = entries
        self.is_dict = is_dict
        self.about: About = about_all(entries.values())
        self.element: Symbol = next(iter(entries.values())) if len(entries) == 1 else Unknown(self.about)
        self.filled = constant(entries)
        self.is_uniform = True
        """Whether `element` also stands for the value at any one index or key."""
        self.known_at_start: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, items: Iterable["Symbol"]) -> "Collection":
        return cls(dict(enumerate(items)))

    @classmethod
    def each(cls, element: "Symbol", filled: Condition, *, is_dict: bool = False) -> "Collection":
        collection = cls({}, is_dict=is_dict)
        collection.add(element, filled)
        return collection

    def add(self, element: "Symbol", when: Condition) -> None:
        self.is_uniform = self.filled == FALSE
        self.element = element if self.is_uniform else either(when, element, self.element)
        self.entries, self.filled = None, any_of(when, self.filled)
        self.about |= element.about | when.about

    def forget(self, about: About) -> None:
        """Give up on it, after a change that is not followed."""
        self.about |= about
        self.entries, self.element, self.filled = None, Unknown(self.about), Opaque(self.about)

    def map(self, convert: Callable[["Symbol"], "Symbol"]) -> "Collection":
        if self.entries is not None:
            return Collection({key: convert(one) for key, one in self.entries.items()}, is_dict=self.is_dict)
        mapped = Collection.each(convert(self.element), self.filled, is_dict=self.is_dict)
        mapped.is_uniform = self.is_uniform
        return mapped


Symbol = (
    Unknown | Constant | Place | Length | Truth | Failure | Pending | Closure | Members | Either | Collection
)
NONE = Constant(None)


def about_all(symbols: Iterable[Symbol]) -> About:
    return NOTHING.union(*(symbol.about for symbol in symbols))


def leaves(symbol: Symbol) -> list[Symbol]:
    return symbol.leaves if isinstance(symbol, Either) else [symbol]


def either(test: Condition, then: Symbol, otherwise: Symbol) -> Symbol:
    """One of two values. Results of different shapes are given up: the script may tell them apart in any way."""
    if test in (TRUE, FALSE) or then == otherwise:
        return otherwise if test == FALSE else then
    both = Either(test, then, otherwise)
    outlines = {leaf.result.outline for leaf in both.leaves if isinstance(leaf, Place)}
    return Unknown(both.about) if len(outlines) > 1 or len(both.leaves) > _MOST_ALTERNATIVES else both


def map_leaves(symbol: Symbol, convert: Callable[[Symbol], Symbol]) -> Symbol:
    if not isinstance(symbol, Either):
        return convert(symbol)
    return either(symbol.test, map_leaves(symbol.then, convert), map_leaves(symbol.otherwise, convert))


def awaited(symbol: Symbol) -> Symbol:
    return map_leaves(symbol, lambda leaf: leaf.value if isinstance(leaf, Pending) else leaf)


def pending(value: Symbol) -> Pending:
    return Pending(value, value.about)


def truth_value(condition: Condition) -> Truth:
    return Truth(condition, condition.about)


def is_prose(symbol: Symbol) -> bool:
    return any(
        leaf.result.is_prose if isinstance(leaf, Place) else isinstance(leaf, Unknown) and leaf.is_prose
        for leaf in leaves(symbol)
    )


def is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float | None)


def literal(symbol: Symbol) -> Any:
    """The value of a constant, or of a list or dict of them. Otherwise `ABSENT`."""
    budget = iter(range(_LARGEST_LITERAL))  # constants that hold each other twice could double it each time
    try:
        return _literal(symbol, budget)
    except LookupError:
        return ABSENT


def _literal(symbol: Symbol, budget: Iterator[int]) -> Any:
    if isinstance(symbol, Constant):
        return symbol.value
    if not isinstance(symbol, Collection) or symbol.entries is None or next(budget, None) is None:
        raise LookupError
    values: dict[Hashable, Any] = {key: _literal(entry, budget) for key, entry in symbol.entries.items()}
    return values if symbol.is_dict else list(values.values())
