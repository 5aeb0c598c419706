"""Patterns as regular languages, so that one can be compared with another."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, dropwhile
from typing import Any

from greenery import Bound, Charclass, Fsm, Multiplier, Pattern
from greenery.rxelems import Conc, Mult

from returnkit.diff.terms import LOGIC, Term, clauses_of
from returnkit.generate.strings import PARSER
from returnkit.schema import patterns

_MOST_POSITIONS = 150
_MOST_UNDECIDED = 10
_MOST_KINDS = 5000
_SURROGATES = range(0xD800, 0xE000)
_LAST_CODE = 0x10FFFF
_READABLE = "a1A-_!"
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
_CATEGORIES = {
    "DIGIT": Charclass((("0", "9"),)),
    "WORD": Charclass((("0", "9"), ("A", "Z"), ("_", "_"), ("a", "z"))),
    "SPACE": Charclass(_SPACES) | Charclass((("\u2000", "\u200a"),)),
}
_ANY_TEXT = Mult(~Charclass(), Multiplier(Bound(0), Bound(None)))
_ONCE = Multiplier(Bound(1), Bound(1))

_Margin = tuple[Mult, ...]
"""What may stand on one side of a match."""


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
    at_edges = [chr(code) for code in edges if code <= _LAST_CODE and code not in _SURROGATES]
    chosen: dict[tuple[tuple[Charclass, ...], str | None], str] = {}
    for char in (*_READABLE, " ", *at_edges):
        classes = tuple(_class_of(char, machine) for machine in machines)
        chosen.setdefault((classes, char if char in spelled else None), char)
    return {char: classes for (classes, _), char in chosen.items()}


def _class_of(char: str, machine: Fsm) -> Charclass:
    return next(members for members in machine.alphabet if members.accepts(char))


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
            return Pattern(*_searching(list(tree))).to_fsm()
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
    edges = (chr(min(code, _LAST_CODE)) for low, high in characters.ord_ranges for code in (low, high + 1))
    return next(filter(characters.accepts, chain(_READABLE, edges, "\0")), "")


def _undecided(parts: list[Any]) -> int:
    """How many classes follow a stretch of unknown length. The machine can double in size with each."""
    if parts and str(parts[0][1]) == "AT_BEGINNING":
        parts = list(dropwhile(_has_fixed_width, parts))
        if parts and _repeats_one_character(*parts[0]):
            parts = parts[1:]
    return _positions(parts, literals=0)


def _has_fixed_width(part: Any) -> bool:
    least, most = PARSER.SubPattern(PARSER.State(), [part]).getwidth()
    return bool(least == most)


def _repeats_one_character(kind: Any, argument: Any) -> bool:
    return str(kind).endswith("_REPEAT") and _positions(argument[2]) == 1


def _searching(parts: list[Any], before: _Margin = (_ANY_TEXT,), after: _Margin = (_ANY_TEXT,)) -> list[Conc]:
    """A pattern matches anywhere, except at an end where it is anchored."""
    if parts and str(parts[0][1]) == "AT_BEGINNING":
        return _searching(parts[1:], (), after)
    if parts and str(parts[-1][1]) == "AT_END":
        return _searching(parts[:-1], before, ())
    if len(parts) == 1 and str(parts[0][0]) == "BRANCH":
        _, (_, branches) = parts[0]
        return [conc for branch in branches for conc in _searching(list(branch), before, after)]
    return [Conc(*before, *_sequence(parts).mults, *after)]


def _sequence(parts: Any) -> Conc:
    return Conc(*(_part(str(kind), argument) for kind, argument in parts))


def _part(kind: str, argument: Any) -> Mult:
    if kind in ("MAX_REPEAT", "MIN_REPEAT"):
        least, most, inner = argument
        times = Multiplier(Bound(least), Bound(None if most == PARSER.MAXREPEAT else most))
        return Mult(Pattern(_sequence(inner)), times)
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
        elif kind == "BRANCH":
            total += sum(_positions(branch, literals) for branch in argument[1])
        elif kind == "SUBPATTERN":
            total += _positions(argument[3], literals)
        else:
            total += literals if kind in ("LITERAL", "AT") else 1
    return total


# Merged:
# Settling rules on strings by trial: they tell only so many kinds of string apart, so one of each is a proof.

_UNTESTABLE = ("format", "opaque", "raw")
_COUNTED = re.compile(r"\^(\.|\\[dDwWsS]|\[(?:\\.|[^\]\\])+\])\{(\d+)(?:,(\d*))?\}\$")


def outside(known: Sequence[Term], clause: Term) -> tuple[str, ...] | None:
    """A string that meets `known` and breaks `clause`. Empty if there is none; None if unknown or patternless."""
    given = [other for other in known if _is_testable(other)]
    if not any("pattern" in part.keywords for part in _parts([*given, clause])):
        return None
    if (samples := one_of_each_kind([*given, clause])) is None:
        return None
    for text in samples:
        if not accepts([clause], text) and accepts(given, text):
            return (text,)
    return ()


def one_of_each_kind(
    terms: Sequence[Term], more_patterns: Iterable[str] = (), more_literals: Iterable[str] = ()
) -> tuple[str, ...] | None:
    """Strings such that any other is treated like one of them. None if there are too many kinds, or unknown ones."""
    if not all(map(_is_testable, terms)):
        return None
    parts = _parts(terms)
    lengths = [int(part.keywords.get(key, 0)) for part in parts for key in ("minLength", "maxLength")]
    literals = {value for part in parts for value in part.get("enum") if isinstance(value, str)}
    literals.update(more_literals)
    own_patterns = [part.get("pattern") for part in parts if "pattern" in part.keywords]
    shapes = set()
    for pattern in (*more_patterns, *own_patterns):
        if counted := _COUNTED.fullmatch(pattern):  # a class and a length, which need no large machine
            characters, least, most = counted.groups()
            lengths.append(int(most or least))
            shapes.add(f"^{characters}*$")
        else:
            shapes.add(pattern)
    return representatives(frozenset(shapes), frozenset(literals), max(lengths, default=0))


def accepts(terms: Iterable[Term], text: str) -> bool:
    """Only for terms that `one_of_each_kind` could handle."""
    return all(_holds(clause, text) for clause in clauses_of(terms))


def _holds(clause: Term, text: str) -> bool:
    rule = clause.rule
    match clause.kind:
        case "false":
            return False
        case "type":
            return "string" in rule
        case "enum":
            return text in rule
        case "minLength":
            return bool(len(text) >= rule)
        case "maxLength":
            return bool(len(text) <= rule)
        case "pattern":
            return patterns.matches(rule, text)
        case "not":
            return not accepts([rule], text)
        case "if":
            return not accepts([rule], text) or accepts([clause.get("then")], text)
        case "anyOf":
            return any(accepts([branch], text) for branch in rule)
        case "oneOf":
            return sum(accepts([branch], text) for branch in rule) == 1
    return True  # the other keywords are about other types


def _parts(terms: Iterable[Term]) -> list[Term]:
    return [part for term in terms for part in term.applied(LOGIC)]


def _is_testable(term: Term) -> bool:
    return not any(key in part.keywords for part in _parts([term]) for key in _UNTESTABLE)
