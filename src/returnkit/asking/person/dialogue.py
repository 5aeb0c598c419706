"""Single questions, each asked until its answer will do."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from returnkit.asking.person.entries import YES_OR_NO, Entry, Option, has_stray_keys
from returnkit.asking.person.terminal import Terminal
from returnkit.export.names import unused_name
from returnkit.phrases import quote

Objection = Callable[[Any], str | None]
"""Why a value will not do. None if it will."""


class OnEnter(NamedTuple):
    """What an empty entry means, and the words that say so after "Enter"."""

    value: Any
    words: str


class Dialogue:
    """Any question raises `EndOfInputError` at the end of input."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self.say = terminal.say
        self.entries = 0

    async def confirm(self, question: str) -> bool:
        self.say(question)
        return bool(await self.read(YES_OR_NO, on_enter=OnEnter(False, "for no")))

    async def choose(self, options: Sequence[Option]) -> int:
        """The index of one option. A single one needs no question."""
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
            complaints = []
            for value in entry.meanings(typed):
                if (complaint := objection(value)) is None:
                    return value
                complaints.append(complaint)
            self.say(complaints[0] if complaints else _not_understood(typed, entry))


def _not_understood(typed: str, entry: Entry) -> str:
    if not typed.strip():
        return "This needs an answer."
    if has_stray_keys(typed):
        return f"{quote(typed)} holds a character that is not text, as an arrow key leaves; type it again."
    if entry.takes_numbers:
        return f"{quote(typed)} is not a number, written as 7 or 0.5 are."
    return f"{quote(typed)} is not {'one of the options' if entry.options else 'yes or no'}."
