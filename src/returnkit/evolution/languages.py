"""Patterns as regular languages, so that one can be compared with another."""

import re
import warnings
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from greenery import Bound, Charclass, Fsm, Multiplier, Pattern
from greenery.rxelems import Conc, Mult

from returnkit.reasoning.strings import PARSER

_MOST_POSITIONS = 150
_MOST_UNDECIDED = 10
_MOST_KINDS = 5000
_SURROGATES = range(0xD800, 0xE000)
_READABLE = "a1A-_!"
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
_CATEGORIES = {
    "DIGIT": Charclass((("0", "9"),)),
    "WORD": Charclass((("0", "9"), ("A", "Z"), ("_", "_"), ("a", "z"))),
    "SPACE": Charclass(_SPACES) | Charclass((("\u2000", "\u200a"),)),
}
_ANY_TEXT = Mult(~Charclass(), Multiplier(Bound(0), Bound(None)))
_ONCE = Multiplier(Bound(1), Bound(1))


class _IrregularError(Exception):
    """The pattern has a lookaround, a backreference or an inner anchor, or is too large to compare."""


@lru_cache(maxsize=1024)
def only_in(pattern: str, other: str) -> tuple[str, ...] | None:
    """A string that `pattern` matches and `other` does not. Empty if there is none; None if unknown."""
    if pattern == other:
        return ()
    left, right = _machine(pattern), _machine(other)
    return None if left is None or right is None else _shortest(left - right)


@lru_cache(maxsize=1024)
def are_disjoint(pattern: str, other: str) -> bool:
    left, right = _machine(pattern), _machine(other)
    return left is not None and right is not None and (left & right).empty()


@lru_cache(maxsize=256)
def shortest_match(pattern: str) -> int:
    """A length that no matching string is below."""
    machine = _machine(pattern)
    return 0 if machine is None else len("".join(_shortest(machine)))


@lru_cache(maxsize=64)
def representatives(
    patterns: frozenset[str], literals: frozenset[str], longest: int
) -> tuple[str, ...] | None:
    """A string for each mix of patterns matched, literal equalled and length up to `longest`. None if unknown."""
    machines = [machine for pattern in sorted(patterns) if (machine := _machine(pattern)) is not None]
    if len(machines) < len(patterns) or max(longest, sum(map(len, literals))) > _MOST_KINDS:
        return None
    prefixes = {literal[:end] for literal in literals for end in range(len(literal) + 1)}
    alphabet = _alphabet(machines, set("".join(literals)))
    kinds: dict[tuple[tuple[int, ...], int, str | None], str] = {}
    pending = [(tuple(machine.initial for machine in machines), "")]
    for states, text in pending:
        if len(kinds) > _MOST_KINDS:
            return None
        for char, classes in alphabet.items():
            following = tuple(m.map[s][c] for m, s, c in zip(machines, states, classes, strict=True))
            longer = text + char
            kind = following, min(len(longer), longest + 1), longer if longer in prefixes else None
            if kind not in kinds:
                kinds[kind] = longer
                pending.append((following, longer))
    return "", *kinds.values()


def _alphabet(machines: list[Fsm], spelled: set[str]) -> dict[str, tuple[Charclass, ...]]:
    """The characters in `spelled` and one of each other kind, with the class that each machine sees in it."""
    ranges = (span for machine in machines for members in machine.alphabet for span in members.ord_ranges)
    spans = [*ranges, *((ord(char), ord(char)) for char in spelled)]
    edges = sorted({0, _SURROGATES.stop, *(code for low, high in spans for code in (low, high + 1))})
    chosen: dict[tuple[tuple[Charclass, ...], str], str] = {}
    for char in (
        *_READABLE,
        " ",
        *(chr(code) for code in edges if code <= 0x10FFFF and code not in _SURROGATES),
    ):
        classes = tuple(next(c for c in machine.alphabet if c.accepts(char)) for machine in machines)
        chosen.setdefault((classes, char * (char in spelled)), char)
    return {char: classes for (classes, _), char in chosen.items()}


@lru_cache(maxsize=256)
def _machine(pattern: str) -> Fsm | None:
    """Python's parser reads the syntax; the meaning given to it here is ECMA-262's."""
    with (
        suppress(re.error, _IrregularError, IndexError, OverflowError, RecursionError),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        tree = PARSER.parse(re.sub(r"\(\?<\w+>", "(", pattern))
        if _positions(tree) <= _MOST_POSITIONS and _undecided(list(tree)) <= _MOST_UNDECIDED:
            return Pattern(*_searching(list(tree), True, True)).to_fsm()
    return None


def _shortest(machine: Fsm) -> tuple[str, ...]:
    """One shortest string of a language, or none. The library's own search tries every string in turn."""
    paths, pending = {machine.initial: ""}, [machine.initial]
    for state in pending:
        if state in machine.finals:
            return (paths[state],)
        for characters, following in machine.map[state].items():
            if following not in paths and (member := _member_of(characters)):
                paths[following] = paths[state] + member
                pending.append(following)
    return ()


def _member_of(characters: Charclass) -> str:
    edges = (chr(min(code, 0x10FFFF)) for low, high in characters.ord_ranges for code in (low, high + 1))
    return next(filter(characters.accepts, chain(_READABLE, edges, "\0")), "")


def _undecided(parts: list[Any]) -> int:
    """How many classes follow a stretch of unknown length. The machine can double in size with each."""
    is_anchored = bool(parts) and str(parts[0][1]) == "AT_BEGINNING"
    widths = [PARSER.SubPattern(PARSER.State(), [part]).getwidth() for part in parts]
    first = (
        next((i for i, (least, most) in enumerate(widths) if least != most), len(parts)) if is_anchored else 0
    )
    is_plain_repeat = (
        first < len(parts)
        and str(parts[first][0]).endswith("_REPEAT")
        and _positions(parts[first][1][2]) == 1
    )
    return _positions(parts[first + (is_anchored and is_plain_repeat) :], literals=0)


def _searching(parts: list[Any], is_open_before: bool, is_open_after: bool) -> list[Conc]:
    """A pattern matches anywhere, except at an end where it is anchored."""
    if parts and str(parts[0][1]) == "AT_BEGINNING":
        return _searching(parts[1:], False, is_open_after)
    if parts and str(parts[-1][1]) == "AT_END":
        return _searching(parts[:-1], is_open_before, False)
    if len(parts) == 1 and str(parts[0][0]) == "BRANCH":
        return [
            conc
            for branch in parts[0][1][1]
            for conc in _searching(list(branch), is_open_before, is_open_after)
        ]
    return [Conc(*[_ANY_TEXT] * is_open_before, *_sequence(parts).mults, *[_ANY_TEXT] * is_open_after)]


def _sequence(parts: Any) -> Conc:
    return Conc(*(_part(str(kind), argument) for kind, argument in parts))


def _part(kind: str, argument: Any) -> Mult:
    if kind in ("MAX_REPEAT", "MIN_REPEAT"):
        least, most, inner = argument
        return Mult(
            Pattern(_sequence(inner)),
            Multiplier(Bound(least), Bound(None if most == PARSER.MAXREPEAT else most)),
        )
    if kind == "BRANCH":
        return Mult(Pattern(*map(_sequence, argument[1])), _ONCE)
    if kind == "SUBPATTERN" and not (argument[1] or argument[2]):
        return Mult(Pattern(_sequence(argument[3])), _ONCE)
    return Mult(_characters(kind, argument), _ONCE)


def _characters(kind: str, argument: Any) -> Charclass:
    if kind in ("LITERAL", "NOT_LITERAL"):
        return Charclass(chr(argument), negated=kind != "LITERAL")
    if kind == "ANY":
        return ~Charclass("\n\r\u2028\u2029")
    if kind == "RANGE":
        return Charclass(((chr(argument[0]), chr(argument[1])),))
    if kind == "CATEGORY":
        members = _CATEGORIES[str(argument).rpartition("_")[2]]
        return ~members if "NOT" in str(argument) else members
    if kind != "IN":
        raise _IrregularError
    members = Charclass()
    for name, detail in argument:
        members |= Charclass() if str(name) == "NEGATE" else _characters(str(name), detail)
    return ~members if str(argument[0][0]) == "NEGATE" else members


def _positions(parts: Any, literals: int = 1) -> int:
    """Roughly how many states the pattern takes, where a literal counts as `literals`."""
    total = 0
    for kind, argument in ((str(kind), argument) for kind, argument in parts):
        if kind.endswith("_REPEAT"):
            least, most, inner = argument
            total += max(least if most == PARSER.MAXREPEAT else most, 1) * _positions(inner, literals)
        elif kind in ("BRANCH", "SUBPATTERN"):
            total += sum(
                _positions(inner, literals) for inner in (argument[1] if kind == "BRANCH" else argument[3:])
            )
        else:
            total += literals if kind in ("LITERAL", "AT") else 1
    return total
