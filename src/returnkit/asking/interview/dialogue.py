"""Asks a person for single values: parses what they type, and asks again until it is acceptable."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from returnkit.asking.interview.terminal import Terminal
from returnkit.reading.limits import MAX_DIGITS
from returnkit.text import bare, quote, unused_name

_YES_OR_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_CONTROL_OR_UNDECODED = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_CUES = {"boolean": "yes or no", "integer": "a whole number", "number": "a number"}
_EMPTY_TEXT = '""'


@dataclass(frozen=True, slots=True)
class Option:
    value: Any
    note: str = ""

    @property
    def label(self) -> str:
        if isinstance(self.value, bool):
            return "yes" if self.value else "no"
        if self.value is None:
            return "none"
        return self.value if isinstance(self.value, str) and self.value.strip() else bare(self.value)


@dataclass(frozen=True, slots=True)
class Entry:
    """What a person may type for one value: one of `options`, or a value of one of the JSON `types`."""

    options: Sequence[Option] = ()
    types: Sequence[str] = ()

    @property
    def takes_numbers(self) -> bool:
        return "integer" in self.types or "number" in self.types

    @property
    def menu(self) -> list[str]:
        lines = []
        for number, option in enumerate(self.options, 1):
            marker = f"{number}." if self._is_numbered else "-"
            lines.append(f"  {marker} {option.label}" + (f": {option.note}" if option.note else ""))
        return lines

    @property
    def cue(self) -> str:
        """A hint about what to type. Empty if any text is accepted."""
        cues = [_CUES[name] for name in self.types if name in _CUES]
        if self.options:
            cues.insert(0, f"1-{len(self.options)}" if self._is_numbered else "one of these")
        if cues and "string" in self.types:
            cues.append("text")
        return ", or ".join(cues)

    def meanings(self, typed: str) -> Iterator[Any]:
        """Yield each value that `typed` could mean, the likeliest first."""
        word = typed.strip()
        if not word or _has_control_characters(word):
            return
        yield from self._picked(word)
        if "boolean" in self.types and word.lower() in _YES_OR_NO:
            yield _YES_OR_NO[word.lower()]
        if self.takes_numbers and _is_number(word):
            yield from self._as_number(word)
        if "string" in self.types:
            yield "" if word == _EMPTY_TEXT else word

    @property
    def _is_numbered(self) -> bool:
        # Beside the options 2 and 1, or any number, "1" would have two meanings.
        is_numeric = any(option.label.isdigit() for option in self.options)
        return not is_numeric and not self.takes_numbers

    def _as_number(self, word: str) -> Iterator[int | float]:
        number = json.loads(word)
        is_exact = Decimal(repr(number)) == Decimal(word)
        if is_exact and "number" not in self.types and number % 1 == 0:
            yield int(Decimal(word))
        elif is_exact or "string" not in self.types:
            yield number  # otherwise text keeps the digits that a float would lose

    def _picked(self, word: str) -> list[Any]:
        exact = [option.value for option in self.options if option.label == word]
        alike = [option.value for option in self.options if option.label.casefold() == word.casefold()]
        numbered = [option.value for number, option in enumerate(self.options, 1) if str(number) == word]
        return exact or (alike if len(alike) == 1 else []) or (numbered if self._is_numbered else [])


YES_OR_NO = Entry(types=["boolean"])


def _has_control_characters(typed: str) -> bool:
    return _CONTROL_OR_UNDECODED.search(typed) is not None


def _is_number(word: str) -> bool:
    return len(word) <= MAX_DIGITS and bool(_NUMBER.fullmatch(word)) and math.isfinite(float(word))


Objection = Callable[[Any], str | None]
"""Returns why a value is not acceptable, or None if it is."""


class OnEnter(NamedTuple):
    """The value of an empty entry, and the words that follow "Enter" in the hint."""

    value: Any
    words: str


class Dialogue:
    """Asks single questions on a terminal. Each raises `EndOfInputError` at the end of input."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self.say = terminal.say
        self.entries = 0

    async def confirm(self, question: str) -> bool:
        self.say(question)
        return bool(await self.read(YES_OR_NO, on_enter=OnEnter(False, "for no")))

    async def choose(self, options: Sequence[Option]) -> int:
        """Ask for one of the options and return its index. A single option is chosen without asking."""
        if len(options) == 1:
            return 0
        taken: set[str] = set()
        labels = [unused_name(option.label, taken) for option in options]
        self.say("Which kind?")
        entry = Entry([Option(label, option.note) for label, option in zip(labels, options, strict=True)])
        return labels.index(await self.read(entry))

    async def read(
        self, entry: Entry, objection: Objection = lambda _: None, on_enter: OnEnter | None = None
    ) -> Any:
        for line in entry.menu:
            self.say(line)
        cue = "; ".join(filter(None, [entry.cue, on_enter and f"Enter {on_enter.words}"]))
        while True:
            typed = await self._terminal.entry(f"({cue}) " if cue else "")
            self.entries += 1
            if on_enter and not typed.strip():
                return on_enter.value
            errors = []
            for value in entry.meanings(typed):
                if (error := objection(value)) is None:
                    return value
                errors.append(error)
            self.say(errors[0] if errors else _not_understood(typed, entry))


def _not_understood(typed: str, entry: Entry) -> str:
    if not typed.strip():
        return "This needs an answer."
    if _has_control_characters(typed):
        return f"{quote(typed)} holds a character that is not text, as an arrow key leaves; type it again."
    if entry.takes_numbers:
        return f"{quote(typed)} is not a number, written as 7 or 0.5 are."
    return f"{quote(typed)} is not {'one of the options' if entry.options else 'yes or no'}."
