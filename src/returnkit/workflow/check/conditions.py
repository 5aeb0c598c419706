"""Turns Python's tests on values into conditions."""

import ast
import operator
from collections.abc import Callable, Hashable
from typing import Any

from returnkit.values import ABSENT
from returnkit.workflow.check.logic import (
    FALSE,
    NOTHING,
    TRUE,
    About,
    Condition,
    Fact,
    Opaque,
    Place,
    all_of,
    any_of,
    choose,
    constant,
    negate,
)
from returnkit.workflow.check.symbols import (
    Collection,
    Constant,
    Either,
    Failure,
    Length,
    Symbol,
    Truth,
    literal,
)

JSON_CLASSES: dict[str, type] = {kind.__name__: kind for kind in (dict, list, str, int, float, bool)} | {
    f"{module}.Mapping": dict for module in ("collections.abc", "typing")
}
_EXCEPTIONS = ("Exception", "Error")
_MOST_MEMBERS = 200


def truth(symbol: Symbol) -> Condition:
    def of_leaf(leaf: Symbol) -> Condition | None:
        match leaf:
            case Constant():
                return constant(leaf.value)
            case Place():
                return Fact(leaf, "true")
            case Length():
                return Fact(leaf.place, "longer", 0)
            case Truth():
                return leaf.condition
            case Collection():
                return leaf.filled
            case Either():
                return leaf.truth
        return TRUE if isinstance(leaf, Failure) else None

    return _test(symbol, "true", of_leaf)


def compare(left: Symbol, how: ast.cmpop, right: Symbol) -> Condition:
    match how:
        case ast.Eq() | ast.Is():
            return equals(left, right)
        case ast.NotEq() | ast.IsNot():
            return negate(equals(left, right))
        case ast.In():
            return contains(right, left)
        case ast.NotIn():
            return negate(contains(right, left))
        case ast.Lt():
            return _less(left, right)
        case ast.Gt():
            return _less(right, left)
        case ast.LtE():
            return negate(_less(right, left))
    return negate(_less(left, right))


def equals(left: Symbol, right: Symbol) -> Condition:
    if (value := literal(right)) is ABSENT:
        left, right, value = right, left, literal(left)

    def of_leaf(leaf: Symbol) -> Condition | None:
        match leaf:
            case _ if value is ABSENT:
                return None
            case Place() if isinstance(value, list | dict):
                is_empty = all_of(Fact(leaf, "instance", type(value)), negate(Fact(leaf, "true")))
                return None if value else is_empty
            case Place():
                return Fact(leaf, "equals", value)
            case Constant():
                return constant(leaf.value == value)
            case Length() if isinstance(value, int):
                return all_of(longer(leaf.place, value - 1), negate(longer(leaf.place, value)))
            case Truth():
                return choose(leaf.condition, constant(value == 1), constant(value == 0))
            case Collection() if value is None:
                return FALSE
        return FALSE if isinstance(leaf, Failure) else None

    return _test(left, ("equals", right), of_leaf, right.about)


def contains(container: Symbol, member: Symbol) -> Condition:
    key = member.value if isinstance(member, Constant) else None

    def of_leaf(leaf: Symbol) -> Condition | None:
        if isinstance(leaf, Place) and isinstance(key, str):
            is_object = "object" in leaf.result.outline.types(leaf.steps)
            return Fact(leaf.at(key), "present") if is_object else None
        options = members_of(leaf)
        return None if options is None else any_of(*(equals(member, option) for option in options))

    return _test(container, ("contains", member), of_leaf, member.about)


def members_of(symbol: Symbol) -> list[Symbol] | None:
    """What iterating over a short collection gives, if that is known."""
    if not isinstance(symbol, Collection) or symbol.entries is None or len(symbol.entries) > _MOST_MEMBERS:
        return None
    return [*map(Constant, symbol.entries)] if symbol.is_dict else [*symbol.entries.values()]


def is_instance(symbol: Symbol, classes: list[str]) -> Condition:
    """`classes` are full names, or empty for a class of the script's own."""

    def of_class(leaf: Symbol, name: str) -> Condition | None:
        if isinstance(leaf, Failure):
            return (
                constant(name not in JSON_CLASSES)
                if name.endswith(_EXCEPTIONS) or name in JSON_CLASSES
                else None
            )
        if isinstance(leaf, Place | Constant | Collection) and name.endswith(_EXCEPTIONS):
            return FALSE
        if isinstance(leaf, Constant) and name in JSON_CLASSES:
            return constant(isinstance(leaf.value, JSON_CLASSES[name]))
        if isinstance(leaf, Place) and name in JSON_CLASSES and leaf.result.outline.attributes is None:
            return Fact(leaf, "instance", JSON_CLASSES[name])
        return _is_case(leaf, name.rpartition(".")[2]) if isinstance(leaf, Place) else None

    def of_leaf(leaf: Symbol) -> Condition | None:
        tests = [of_class(leaf, name) for name in classes]
        return None if None in tests else any_of(*filter(None, tests))

    return _test(symbol, ("instance", *classes), of_leaf)


def _is_case(place: Place, name: str) -> Condition | None:
    """The condition under which a typed result is of this class. None if no tag says so."""
    outline = place.result.outline
    attribute, values = outline.classes.get(name, ("", []))
    path = outline.attribute(place.steps, attribute)
    return any_of(*(Fact(place.at(*path), "equals", value) for value in values)) if path else None


def longer(place: Place, size: int) -> Condition:
    return TRUE if size < 0 else Fact(place, "longer", size)


def _less(left: Symbol, right: Symbol) -> Condition:
    is_flipped = isinstance(left, Constant)
    subject, other = (right, left) if is_flipped else (left, right)
    limit: Any = other.value if isinstance(other, Constant) else None

    def of_leaf(leaf: Symbol) -> Condition | None:
        match leaf:
            case Place() if isinstance(limit, int | float):
                return Fact(leaf, "above" if is_flipped else "below", limit)
            case Length() if isinstance(limit, int):
                return longer(leaf.place, limit) if is_flipped else negate(longer(leaf.place, limit - 1))
            case Constant(int() | float()) if isinstance(limit, int | float):
                return constant((operator.gt if is_flipped else operator.lt)(leaf.value, limit))
        return None

    return _test(subject, ("less", is_flipped, other), of_leaf, other.about)


def _test(
    symbol: Symbol, key: Hashable, of_leaf: Callable[[Symbol], Condition | None], about: About = NOTHING
) -> Condition:
    """Test each value that a symbol may have. Where `of_leaf` cannot, the test is opaque."""
    if isinstance(symbol, Either) and not (key == "true" and symbol.truth):
        about |= symbol.test.about
        then, otherwise = (_test(one, key, of_leaf, about) for one in (symbol.then, symbol.otherwise))
        return choose(symbol.test, then, otherwise)
    return of_leaf(symbol) or Opaque(about | symbol.about, (key, symbol))
