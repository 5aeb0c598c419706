"""Taking typed values from the map, with a problem at the place of each that is not sound."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.text import did_you_mean, field_name, listing, quote
from returnkit.values import Steps, value_at


class MapFields:
    """An absent value is never a fault here: `mapping` has already reported it if it is required."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []

    def has(self, steps: Steps) -> bool:
        try:
            value_at(self.document.value, steps)
        except (KeyError, TypeError):
            return False
        return True

    def mapping(
        self, steps: Steps, optional: Sequence[str] = (), required: Sequence[str] = ()
    ) -> dict[str, Any]:
        """The mapping at `steps`. With neither list of keys, it may have any."""
        value = value_at(self.document.value, steps) if self.has(steps) else None
        if not isinstance(value, dict):
            if value is not None or (required and self.has(steps)):
                self.wrong(steps, f"a mapping with {listing(required)}" if required else "a mapping")
            return {}
        if required or optional:
            self._check_keys(steps, value, required, known=[*required, *optional])
        return value

    def items(self, steps: Steps) -> list[Steps]:
        value = value_at(self.document.value, steps) if self.has(steps) else []
        if not isinstance(value, list):
            self.wrong(steps, "a list, such as [a, b] or []")
            return []
        return [(*steps, index) for index in range(len(value))]

    def text(self, steps: Steps, wanted: str, shape: re.Pattern[str] | None = None) -> str:
        """The text at `steps`, or an empty one."""
        if self.has(steps):
            value = value_at(self.document.value, steps)
            is_text = isinstance(value, str) and value.strip() and "\0" not in value
            if is_text and (shape is None or shape.fullmatch(value)):
                return str(value)
            self.wrong(steps, wanted)
        return ""

    def texts(self, steps: Steps, wanted: str) -> tuple[str, ...]:
        return tuple(filter(None, (self.text(item, wanted) for item in self.items(steps))))

    def names(self, steps: Steps, section: str, known: Sequence[str]) -> tuple[str, ...]:
        """A list of names that must be keys of another section."""
        found = {item: self.text(item, f"a name under {section}") for item in self.items(steps)}
        for item, name in found.items():
            if name and name not in known:
                self.fault(item, f"{quote(name)} is not listed under {section}" + did_you_mean(name, known))
        return tuple(name for name in found.values() if name in known)

    def positive(self, steps: Steps, unit: str) -> int | None:
        if self.has(steps):
            value = value_at(self.document.value, steps)
            if type(value) is int and value > 0:
                return value
            self.wrong(steps, f"a whole number of {unit}, 1 or more")
        return None

    def _check_keys(
        self, steps: Steps, keys: Collection[str], required: Sequence[str], known: list[str]
    ) -> None:
        hints = {key: did_you_mean(key, known) for key in keys if key not in known}
        for key, hint in hints.items():
            advice = hint or f"\nthe keys here are {listing(known)}"
            self.fault(
                (*steps, key), f"{field_name((*steps, key))} is not a key of the map{advice}", at_key=True
            )
        for key in required:
            is_misspelt = any(quote(key) in hint for hint in hints.values())
            if key not in keys and not is_misspelt:
                self.fault(steps, f"{field_name((*steps, key))} is missing", at_key=True)

    def wrong(self, steps: Steps, wanted: str) -> None:
        value = value_at(self.document.value, steps)
        shown = "empty" if value is None else quote(value)
        self.fault(steps, f"{field_name(steps)} is {shown}; it must be {wanted}")

    def fault(self, steps: Steps, message: str, *, at_key: bool = False) -> None:
        self.problems.append(self.document.problem("map", message, steps, at_key=at_key))
