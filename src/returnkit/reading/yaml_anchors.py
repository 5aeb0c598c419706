"""YAML anchors, and the budget that keeps their aliases from growing without bound."""

from typing import Any

from returnkit.phrases import byte_size, quote
from returnkit.reading.limits import MAX_ALIASED_TEXT, MAX_ALIASED_VALUES
from returnkit.reading.values import RefusedValueError, too_deep


class Anchors:
    def __init__(self) -> None:
        self._finished: dict[str, tuple[Any, str | None]] = {}
        self._begun: set[str] = set()
        self._values_left = MAX_ALIASED_VALUES
        self._text_left = MAX_ALIASED_TEXT

    def begin(self, name: str) -> None:
        self._finished.pop(name, None)
        self._begun.add(name)

    def finish(self, name: str, value: Any, text: str | None) -> None:
        # An anchor of the same name inside this one was written later, so it stands.
        self._finished.setdefault(name, (value, text))

    def text_of(self, name: str) -> str | None:
        """How the anchored scalar was written. None for a collection."""
        return self._finished[name][1]

    def expand(self, name: str, levels_left: int) -> Any:
        """A copy of the anchored value, so that no two parts of a document share a list or a mapping."""
        if name in self._finished:
            return self._copy(self._finished[name][0], levels_left)
        alias = quote("*" + name)
        if name in self._begun:
            raise RefusedValueError(
                "not-json", f"the alias {alias} lies inside its own anchor, so it never ends"
            )
        raise RefusedValueError(
            "syntax", f"{alias} is an alias with no anchor; if it is text, put it in quotes"
        )

    def _copy(self, value: Any, levels_left: int) -> Any:
        self._values_left -= 1
        self._text_left -= len(value) if isinstance(value, str) else 0
        if self._values_left < 0 or self._text_left < 0:
            limit = f"{MAX_ALIASED_VALUES:,} values or {byte_size(MAX_ALIASED_TEXT)} of text"
            raise RefusedValueError("limit", f"the aliases expand past the alias limit of {limit}")
        if not isinstance(value, dict | list):
            return value
        if levels_left == 0:
            raise too_deep()
        if isinstance(value, list):
            return [self._copy(item, levels_left - 1) for item in value]
        self._text_left -= sum(map(len, value))
        return {key: self._copy(item, levels_left - 1) for key, item in value.items()}
