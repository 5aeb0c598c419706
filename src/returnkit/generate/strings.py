"""Short strings that a pattern is likely to match, written straight from its syntax. The caller checks them."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from random import Random
from string import ascii_letters, digits
from typing import Any

from returnkit.schema.js_patterns import finds

# Python's own parser gives the pattern's tree. Libraries that wrap it draw at random, and we want the shortest.
PARSER: Any = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

_TOKEN = re.compile(
    r"(?P<property>\\[pP]\{[^}]*\})|\\u\{(?P<code>[0-9a-fA-F]+)\}|\(\?<(?P<group>\w+)>|\\k<(?P<again>\w+)>|\\.|[\[\]]",
    re.DOTALL,
)
_ALPHABET = "abc123ABC-_. /:@+!"
_WIDE_ALPHABET = ascii_letters + digits + _ALPHABET
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_STYLES = 4
_MOST_STYLES = 2000
_LONGEST = 100_000


@lru_cache(maxsize=1024)
def strings_for(pattern: str, length: int | None = None) -> tuple[str, ...]:
    """A few strings, shortest first. With `length`, repeats are stretched towards it."""
    with suppress(OverflowError, RecursionError):
        if (tree := _parse(pattern)) is not None:
            return tuple(
                dict.fromkeys(text for style in range(_STYLES) for text in _written(tree, style, length))
            )
    return ()


def more_strings_for(pattern: str) -> Iterator[str]:
    """Many different strings, for keys or items that must differ. The same pattern always gives the same ones."""
    seen = set(strings_for(pattern))
    tree = _parse(pattern)
    for style in range(_STYLES, _MOST_STYLES) if tree is not None else ():
        with suppress(OverflowError, RecursionError):
            text = _MatchWriter(style, style.bit_length() // 2).write(tree)
            for new in (text, f"{text}{style}"):  # the second is for a pattern with an open end
                if new not in seen and finds(pattern, new):
                    seen.add(new)
                    yield new
                    break


def parse(pattern: str, members_of: Callable[[str], str]) -> Any:
    r"""An ECMA-262 pattern's tree, or None if Python cannot read it.

    `members_of` gives the characters, as written in a class, that stand for an escape such as `\p{L}`.
    """
    in_class = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal in_class
        if token["property"]:
            return members_of(token[0]) if in_class else f"[{members_of(token[0])}]"
        if token["code"]:
            return rf"\U{int(token['code'], 16):08x}"
        if token["again"]:
            return f"(?P={token['again']})"
        if token[0] in "[]":
            in_class = token[0] == "["
        return f"(?P<{token['group']}>" if token["group"] and not in_class else token[0]

    with suppress(re.error, OverflowError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about syntax that Python may one day read otherwise
        return PARSER.parse(_TOKEN.sub(rewrite, pattern))
    return None


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> Any:
    return parse(pattern, _likely_member)


def _likely_member(escape: str) -> str:
    """A character that probably has a Unicode property. Listing them all would take a pass over all of Unicode."""
    return "A" if escape == r"\p{Lu}" else "1" if escape.startswith(r"\p{N") else "a"


def _written(tree: Any, style: int, length: int | None) -> Iterator[str]:
    shortest = _MatchWriter(style, 0).write(tree)
    if length is None:
        yield shortest
        yield _MatchWriter(style, 1).write(tree)
    elif 0 <= length - len(shortest) <= _LONGEST:
        yield _MatchWriter(style, length - len(shortest)).write(tree).ljust(length, "a")


class _MatchWriter:
    """Writes one match of a parsed pattern.

    `style` picks among alternatives and characters. `spare` extra characters go to the first repeats with room.
    """

    def __init__(self, style: int, spare: int) -> None:
        self._style = style
        self._spare = spare
        self._groups: dict[int, str] = {}
        self._demanded = ""
        self._random = Random(style) if style >= _STYLES else None

    def _pick(self, choices: Sequence[Any]) -> Any:
        """The first few styles always take the same position. Each later one is the seed of a sequence."""
        position = int(self._random.random() * len(choices)) if self._random else self._style
        return choices[position % len(choices)]

    def write(self, tree: Any) -> str:
        return "".join(self._part(str(kind), argument) for kind, argument in tree)

    def _part(self, kind: str, argument: Any) -> str:
        if kind == "LITERAL":
            return chr(argument)
        if kind == "IN":
            return self._character([(str(name), detail) for name, detail in argument])
        if kind in ("ANY", "NOT_LITERAL"):
            return self._character([("NEGATE", None), ("LITERAL", argument or ord("\n"))])
        if kind == "BRANCH":
            return self.write(self._pick(argument[1]))
        if kind == "SUBPATTERN":
            self._groups[argument[0]] = self.write(argument[3])
            return self._groups[argument[0]]
        if kind.endswith("_REPEAT"):
            return self._repeat(*argument)
        # A lookahead such as (?=.*\d) wants its characters somewhere.
        if kind == "ASSERT" and argument[0] > 0:
            self._demanded += _MatchWriter(0, 0).write(argument[1])
        return self._groups.get(argument, "") if kind == "GROUPREF" else ""

    def _repeat(self, least: int, most: int, tree: Any) -> str:
        if least > _LONGEST:
            raise OverflowError
        parts = [self.write(tree) for _ in range(least)]
        width = max(len(_MatchWriter(self._style, 0).write(tree)), 1) if self._spare or self._demanded else 1
        while len(parts) < most and (self._spare >= width or (self._demanded and len(parts) < least + 8)):
            self._spare = max(self._spare - width, 0)
            parts.append(self.write(tree))
        return "".join(parts)

    def _character(self, members: list[tuple[str, Any]]) -> str:
        if self._demanded and _allows(members, self._demanded[0]):
            char, self._demanded = self._demanded[0], self._demanded[1:]
            return char
        return str(self._pick(_allowed(tuple(members), _WIDE_ALPHABET if self._random else _ALPHABET)))


@lru_cache(maxsize=1024)
def _allowed(members: tuple[tuple[str, Any], ...], alphabet: str) -> list[str]:
    """The characters of a class that are in `alphabet`, then some that the class names."""
    own = [
        chr(detail if name == "LITERAL" else detail[0])
        for name, detail in members
        if name in ("LITERAL", "RANGE")
    ]
    return [char for char in dict.fromkeys([*alphabet, *own]) if _allows(members, char)] or ["é"]


def _allows(members: Sequence[tuple[str, Any]], char: str) -> bool:
    return any(_holds(name, detail, char) for name, detail in members) != (members[0][0] == "NEGATE")


def _holds(name: str, detail: Any, char: str) -> bool:
    if name == "CATEGORY":
        category = str(detail)
        return bool(re.match(_CATEGORIES[category.rpartition("_")[2]], char, re.ASCII)) != ("NOT" in category)
    if name == "RANGE":
        return bool(detail[0] <= ord(char) <= detail[1])
    return name == "LITERAL" and ord(char) == detail
