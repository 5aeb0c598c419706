"""Patterns as automata, to find a string that some patterns match and others do not, or to prove that none exists.

States are worked out only as the search reaches them. So a long pattern costs little, and the search can be
bounded by its number of steps. Lookaheads are supported; lookbehinds and backreferences are not.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import regress

from returnkit.generate.strings import PARSER, parse

_MOST_INSTRUCTIONS = 20_000
_MOST_STEPS = 150_000
_END_OF_UNICODE = 0x110000
_SURROGATES = (0xD800, 0xE000)
_READABLE = "xa1A-_.!/: "

_Ranges = tuple[tuple[int, int], ...]
"""Code points, each range without its end."""


def _ranges_of(characters: str) -> _Ranges:
    return tuple((ord(char), ord(char) + 1) for char in characters)


_EVERYTHING: _Ranges = ((0, _END_OF_UNICODE),)
_LINE_ENDS = _ranges_of("\n\r\u2028\u2029")
_CATEGORIES: dict[str, _Ranges] = {
    "DIGIT": ((0x30, 0x3A),),
    "WORD": ((0x30, 0x3A), (0x41, 0x5B), (0x5F, 0x60), (0x61, 0x7B)),
    "SPACE": (*_LINE_ENDS, *_ranges_of("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff"), (0x2000, 0x200B)),
}

_Thread = tuple[int, frozenset[tuple[bool, "_State"]]]
"""An instruction, and the lookaheads that are still open: whether each must match, and how far it has got."""
_State = frozenset[_Thread]

_MATCH = 0
_MATCHED: _State = frozenset({(_MATCH, frozenset())})


class SearchLimitError(Exception):
    """The search for a string took too many steps."""


class _UnsupportedError(Exception):
    """The pattern cannot be made into an automaton."""


class Automaton:
    """A pattern as an automaton. Python's parser reads its syntax, but it matches as ECMA-262 says."""

    def __init__(self, tree: Any) -> None:
        self._program: list[tuple[str, Any, int]] = [("read", _EVERYTHING, _MATCH)]
        self._steps: dict[tuple[_State, int], _State] = {}
        self._any_character = self._add("read", _EVERYTHING, _MATCH)
        start = self._sequence(tree, _MATCH)
        if not (len(tree) and str(tree[0][1]) == "AT_BEGINNING"):  # the match may start anywhere
            start = self._repeat(0, PARSER.MAXREPEAT, None, start)
        self.start = self._closure([(start, frozenset())], at_start=True)
        self.classes = list(dict.fromkeys(ranges for op, ranges, _ in self._program if op == "read"))

    def step(self, state: _State, code: int) -> _State:
        """The state after one more character. It is empty once no match is possible."""
        if (state, code) not in self._steps:
            moved = (
                (self._program[at][2], frozenset((must, self.step(own, code)) for must, own in lookaheads))
                for at, lookaheads in state
                if _contains(self._program[at][1], code)
            )
            self._steps[state, code] = self._closure(moved)
        return self._steps[state, code]

    def accepts(self, state: _State) -> bool:
        return any(
            at == _MATCH and all(self.accepts(own) == must for must, own in lookaheads)
            for at, lookaheads in state
        )

    def _closure(self, threads: Iterable[_Thread], *, at_start: bool = False) -> _State:
        """Follow each thread up to the instructions that read a character."""
        pending, seen, found = list(threads), set(), set()
        while pending:
            at, lookaheads = thread = pending.pop()
            decided = {(must, own) for must, own in lookaheads if not own or own == _MATCHED}
            if thread in seen or any(must != bool(own) for must, own in decided):
                continue
            seen.add(thread)
            lookaheads -= decided
            op, argument, following = self._program[at]
            if op == "read":
                found.add((at, lookaheads))
            elif op == "fork":
                pending += ((target, lookaheads) for target in argument)
            elif op == "look":
                inner = self._closure([(argument[1], frozenset())], at_start=at_start)
                pending.append((following, lookaheads | {(argument[0], inner)}))
            elif at_start:
                pending.append((following, lookaheads))
        return _MATCHED if found >= _MATCHED else frozenset(found)

    def _add(self, op: str, argument: Any, following: int = _MATCH) -> int:
        if len(self._program) > _MOST_INSTRUCTIONS:
            raise _UnsupportedError
        self._program.append((op, argument, following))
        return len(self._program) - 1

    def _sequence(self, parts: Any, following: int) -> int:
        """Compile `parts` to run before the instruction `following`, and return their first instruction."""
        for kind, argument in reversed(list(parts)):
            following = self._part(str(kind), argument, following)
        return following

    def _part(self, kind: str, argument: Any, following: int) -> int:
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            return self._repeat(argument[0], argument[1], argument[2], following)
        if kind == "BRANCH":
            return self._add("fork", [self._sequence(branch, following) for branch in argument[1]])
        if kind == "SUBPATTERN" and not (argument[1] or argument[2]):
            return self._sequence(argument[3], following)
        if kind in ("ASSERT", "ASSERT_NOT") and argument[0] > 0:
            return self._add("look", (kind == "ASSERT", self._sequence(argument[1], _MATCH)), following)
        if kind == "AT" and str(argument) == "AT_BEGINNING":
            return self._add("start", None, following)
        if kind == "AT" and str(argument) == "AT_END":
            return self._add("look", (False, self._any_character), following)
        return self._add("read", _characters(kind, argument), following)

    def _repeat(self, least: int, most: int, parts: Any, following: int) -> int:
        """Without `parts`, any character is repeated."""

        def once(then: int) -> int:
            return self._add("read", _EVERYTHING, then) if parts is None else self._sequence(parts, then)

        if least > _MOST_INSTRUCTIONS:
            raise _UnsupportedError
        start = following
        if most == PARSER.MAXREPEAT:
            start = self._add("fork", targets := [following])
            targets.append(once(start))
        else:
            for _ in range(most - least):
                start = self._add("fork", [once(start), following])
        for _ in range(least):
            start = once(start)
        return start


@lru_cache(maxsize=256)
def automaton(pattern: str) -> Automaton | None:
    """A pattern's automaton, or None if the pattern is not supported."""
    with suppress(regress.RegressError, _UnsupportedError, IndexError, OverflowError, RecursionError):
        tree = parse(pattern, _members_of)
        return None if tree is None or tree.state.flags & ~re.UNICODE else Automaton(tree)
    return None


@lru_cache(maxsize=64)
def _members_of(escape: str) -> str:
    r"""The characters that an escape such as `\p{L}` matches, as ranges in a class."""
    characters = "".join(map(chr, chain(range(_SURROGATES[0]), range(_SURROGATES[1], _END_OF_UNICODE))))
    encoded = characters.encode()
    runs = (
        encoded[match.range()].decode()
        for match in regress.Regex(f"{escape}+", "u").find_iter(characters) or ()
    )
    return "".join(rf"\U{ord(run[0]):08x}-\U{ord(run[-1]):08x}" for run in runs)


def strings(
    wanted: Mapping[Automaton, bool], least: int = 0, most: int | None = None, besides: Iterable[str] = ()
) -> Iterator[str]:
    """Strings from `least` to `most` characters long that each automaton accepts or not, as `wanted` says.

    The shortest come first. If it yields none, there is none, apart from those in `besides`.
    Raises `SearchLimitError`.
    """
    banned = set(besides)
    prefixes = {text[:end] for text in banned for end in range(len(text) + 1)}
    alphabet = _alphabet(wanted, sorted(set("".join(banned))))
    pending = [(tuple(own.start for own in wanted), "")]
    seen, steps = set(), 0
    for states, text in pending:
        verdicts = (
            own.accepts(state) == must for (own, must), state in zip(wanted.items(), states, strict=True)
        )
        if len(text) >= least and text not in banned and all(verdicts):
            yield text
        if len(text) == most:
            continue
        for char in alphabet:
            if (steps := steps + 1) > _MOST_STEPS:
                raise SearchLimitError
            following = tuple(own.step(state, ord(char)) for own, state in zip(wanted, states, strict=True))
            longer = text + char
            # Strings with the same key have the same continuations, so only the first, which is shortest, is kept.
            key = following, min(len(longer), least), longer if longer in prefixes else None
            outcomes = zip(wanted.values(), following, strict=True)
            if key not in seen and all(state if must else state != _MATCHED for must, state in outcomes):
                seen.add(key)
                pending.append((following, longer))


def _alphabet(automata: Iterable[Automaton], spelled: list[str]) -> list[str]:
    """The characters in `spelled`, and one of each other set of characters that the automata treat alike."""
    classes = [ranges for own in automata for ranges in own.classes] + [_ranges_of(char) for char in spelled]
    edges = sorted({0, *_SURROGATES, *(code for ranges in classes for span in ranges for code in span)})
    codes = [code for code in edges if code < _END_OF_UNICODE and not _contains((_SURROGATES,), code)]
    chosen: dict[tuple[bool, ...], str] = {}
    for char in sorted([*_READABLE, *map(chr, codes)], key=lambda char: not char.isprintable()):
        chosen.setdefault(tuple(_contains(ranges, ord(char)) for ranges in classes), char)
    return list(chosen.values())


def _contains(ranges: _Ranges, code: int) -> bool:
    return any(start <= code < end for start, end in ranges)


def _complement(ranges: _Ranges) -> _Ranges:
    edges = sorted({0, _END_OF_UNICODE, *(code for span in ranges for code in span)})
    return tuple((start, end) for start, end in pairwise(edges) if not _contains(ranges, start))


def _characters(kind: str, argument: Any) -> _Ranges:
    if kind == "LITERAL":
        return ((argument, argument + 1),)
    if kind == "NOT_LITERAL":
        return _complement(((argument, argument + 1),))
    if kind == "ANY":
        return _complement(_LINE_ENDS)
    if kind == "RANGE":
        return ((argument[0], argument[1] + 1),)
    if kind == "CATEGORY":
        ranges = _CATEGORIES[str(argument).rpartition("_")[2]]
        return _complement(ranges) if "NOT" in str(argument) else ranges
    if kind != "IN":
        raise _UnsupportedError
    parts = [(str(name), detail) for name, detail in argument]
    ranges = tuple(span for name, detail in parts if name != "NEGATE" for span in _characters(name, detail))
    return _complement(ranges) if parts[0][0] == "NEGATE" else ranges
