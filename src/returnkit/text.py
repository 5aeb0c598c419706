"""The pieces that messages and names are made of. Users' text enters a message only through `quote` or `bare`."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from returnkit import lazy_re
from returnkit.values import Steps

_LONGEST_QUOTE = 80
_LONGEST_LIST = 30
_NEGATIONS = ("un", "in", "im", "non", "not", "no", "dis")
_SIMPLE_WORD = lazy_re.compile(r"[\w$][\w$/+-]*")
_JSON_LOOKALIKE = lazy_re.compile(r"true|false|null|[0-9.eE+-]+")


def printable(text: str) -> str:
    """Spell out every character that a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    return "\\u007f" if char == "\x7f" else json.dumps(char)[1:-1]


def quote(value: Any, longest: int = _LONGEST_QUOTE) -> str:
    """Show a value as JSON, on one line of bounded length."""
    if isinstance(value, str):
        shown = value if len(value) <= longest else value[:longest] + "…"
        return printable(json.dumps(shown, ensure_ascii=False))
    text = ""
    for chunk in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        text += chunk
        if len(text) > longest:
            return printable(text[:longest]) + "…"
    return printable(text)


def bare(value: Any) -> str:
    """Like `quote`, but without the quotes where a string cannot be mistaken for anything else."""
    if isinstance(value, str) and _is_simple(value) and not _JSON_LOOKALIKE.fullmatch(value):
        return value
    return quote(value)


def _is_simple(word: str) -> bool:
    return len(word) <= _LONGEST_QUOTE and _SIMPLE_WORD.fullmatch(word) is not None


def field_name(steps: Steps, root: str = "the document") -> str:
    """Name a place as a person would: `handover.status`, `findings[0].id`."""
    name = "".join(
        f".{step}" if isinstance(step, str) and _is_simple(step) else f"[{quote(step)}]" for step in steps
    )
    return name.removeprefix(".") or root


def listing(values: Sequence[Any]) -> str:
    shown = ", ".join(map(bare, values[:_LONGEST_LIST]))
    return shown if len(values) <= _LONGEST_LIST else f"{shown} and {len(values) - _LONGEST_LIST:,} more"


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

    letters = _letters(word)
    by_letters = {_letters(name): name for name in candidates}
    # "unapproved" is no misspelling of "approved", and a model that is told so would flip its verdict.
    for negation in _NEGATIONS:
        by_letters.pop(negation + letters, None)
        if letters.startswith(negation):
            by_letters.pop(letters.removeprefix(negation), None)
    matches = get_close_matches(letters, by_letters, n=1, cutoff=0.75) if letters else []
    return by_letters[matches[0]] if matches else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A further line for a message, or nothing when no candidate is close."""
    meant = near_miss(word, candidates)
    return "" if meant is None else f"\ndid you mean {quote(meant)}?"


def _letters(word: str) -> str:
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
