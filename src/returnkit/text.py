"""The pieces that messages and names are made of. Users' text enters a message only through `quote` or `bare`."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from returnkit import lazy_re
from returnkit.values import Steps

_LONGEST_QUOTE = 80
_LONGEST_LIST = 30
_MOST_VALUES = 1000
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "not", "no", "dis", "de", "mis", "anti", "never")
_NEGATING_WORDS = frozenset({"no", "not", "non", "never", "without", "cannot"})
_LEAST_SIMILARITY = 0.75
_WORD = lazy_re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")
_NUMBER = lazy_re.compile(r"[0-9]+")
_SIMPLE_WORD = lazy_re.compile(r"[\w$][\w$/+-]*")
_JSON_LOOKALIKE = lazy_re.compile(r"true|false|null|[0-9.eE+-]+")


def printable(text: str) -> str:
    """Spell out every character that a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    return "\\u007f" if char == "\x7f" else json.dumps(char)[1:-1]


def cut(text: str, longest: int) -> str:
    """The text, or its start and an ellipsis if it is too long."""
    return text if len(text) <= longest else text[:longest] + "…"


def quote(value: Any, longest: int = _LONGEST_QUOTE) -> str:
    """Show a value as JSON, on one line of bounded length."""
    if isinstance(value, str):
        return printable(json.dumps(cut(value, longest), ensure_ascii=False))
    text = ""
    for chunk in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        text += chunk
        if len(text) > longest:
            return printable(text[:longest]) + "…"
    return printable(text)


def bare(value: Any) -> str:
    """Like `quote`, but without the quotes where a string cannot be mistaken for anything else."""
    return str(value) if _needs_no_quotes(value) else quote(value)


def _needs_no_quotes(value: Any) -> bool:
    return isinstance(value, str) and _is_simple(value) and not _JSON_LOOKALIKE.fullmatch(value)


def _is_simple(word: str) -> bool:
    return len(word) <= _LONGEST_QUOTE and _SIMPLE_WORD.fullmatch(word) is not None


def field_name(steps: Steps, root: str = "the document") -> str:
    """Name a place as a person would: `handover.status`, `findings[0].id`."""
    name = "".join(
        f".{step}" if isinstance(step, str) and _is_simple(step) else f"[{quote(step)}]" for step in steps
    )
    return name.removeprefix(".") or root


def all_values(values: Sequence[Any]) -> str:
    """Allowed values, each one whole, so that a writer can copy any of them."""
    shown = (value if _needs_no_quotes(value) else in_full(value) for value in values[:_MOST_VALUES])
    return ", ".join(shown) + _and_more(len(values) - _MOST_VALUES)


def _and_more(number: int) -> str:
    return f" and {number:,} more" if number > 0 else ""


def listing(values: Sequence[Any]) -> str:
    return ", ".join(map(bare, values[:_LONGEST_LIST])) + _and_more(len(values) - _LONGEST_LIST)


def series(phrases: Iterable[str], conjunction: str = "and") -> str:
    """Join phrases as `a, b and c`, without repeats."""
    *others, last = dict.fromkeys(phrases)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def count(number: float, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def byte_size(size: int) -> str:
    return f"{size >> 20} MiB" if size and size % 2**20 == 0 else count(size, "byte")


def near_miss(word: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `word` is most likely a misspelling of, if any."""
    if len(word) > _LONGEST_QUOTE:
        return None
    others = tuple(name for name in candidates if name != word and len(name) <= _LONGEST_QUOTE)
    return _near_miss(word, others)


@lru_cache(maxsize=256)  # the reports of a batch have the same keys
def _near_miss(word: str, candidates: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    letters = letters_of(word)
    by_letters = {letters_of(name): name for name in candidates}
    close = get_close_matches(letters, by_letters, n=5, cutoff=_LEAST_SIMILARITY) if letters else []
    close = [other for other in close if other == letters or not _differs_in_meaning(word, by_letters[other])]
    is_tie = len(close) > 1 and _similarity(letters, close[0]) == _similarity(letters, close[1])
    return by_letters[close[0]] if close and not is_tie else None


def _differs_in_meaning(one: str, other: str) -> bool:
    """Whether two similar names differ in a number, a negation or a whole word.

    "unapproved" is no misspelling of "approved", and a model that is told so would flip its verdict.
    """
    numbers = _NUMBER.findall(one), _NUMBER.findall(other)
    if all(numbers) and numbers[0] != numbers[1]:
        return True
    words, others = words_in(one), words_in(other)
    if _NEGATING_WORDS.intersection(words) != _NEGATING_WORDS.intersection(others):
        return True
    pairs = list(zip(words, others, strict=True)) if len(words) == len(others) else []
    if len(pairs) > 1 and any(_similarity(*pair) < 0.5 for pair in pairs):
        return True
    return any(_negates(a, b) or _negates(b, a) for a, b in [(letters_of(one), letters_of(other)), *pairs])


def _negates(word: str, other: str) -> bool:
    """Whether `word` is more like `other` without a prefix such as "un", or with its opposite, as in "decrease"."""
    prefixes = [
        prefix for prefix in _NEGATING_PREFIXES if word.startswith(prefix) and not other.startswith(prefix)
    ]
    stems = (word.removeprefix(prefix) for prefix in prefixes)
    return any(_similarity(stem, other) > _similarity(word, other) + 0.02 for stem in stems)


def _similarity(one: str, other: str) -> float:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, one, other).ratio()


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A further line for a message, or nothing when no candidate is close."""
    meant = near_miss(word, candidates)
    return "" if meant is None else f"\ndid you mean {quote(meant)}?"


def words_in(name: str) -> list[str]:
    """The words of a name such as `filesChanged` or `exit_code`, in lower case."""
    return [word.casefold() for word in _WORD.findall(name)]


def letters_of(word: str) -> str:
    """A name without its case and punctuation."""
    return "".join(filter(str.isalnum, word.casefold()))


def in_full(value: Any) -> str:
    """A value as JSON on one line, never shortened."""
    return printable(json.dumps(value, ensure_ascii=False))


def as_json(value: Any) -> str:
    """Indented JSON, with an escape for each character that a terminal would obey or hide."""
    return "\n".join(map(printable, json.dumps(value, indent=2, ensure_ascii=False).split("\n")))


def unused_name(wanted: str, taken: set[str]) -> str:
    """Add `wanted` to `taken`, with a number if it is in use, and return it.

    `taken` holds names in folded case, because type generators and some file systems ignore case.
    """
    name, number = wanted, 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted}-{number}"
    taken.add(name.casefold())
    return name
