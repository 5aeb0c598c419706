"""Turns an answer that was written to a form back into the document that it stands for.

Only what the form added is undone. Whatever else is wrong is kept, for validation against the full schema to report.
"""

from typing import Any

from returnkit.export.strict.layout import (
    KEY,
    VALUE,
    Array,
    LayoutSlot,
    Object,
    Part,
    Text,
    Wrapper,
    written_type,
)
from returnkit.problems import UnreadableError, headline
from returnkit.reading.document import Document, Span
from returnkit.reading.json_text import read_json
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.source import decode as decode_text
from returnkit.schema.keywords import type_of
from returnkit.text import field_name, listing, quote
from returnkit.values import Steps


def decode(root: Part, answer: Document) -> Document:
    """The document, whose places are those in the answer. Raises `UnreadableError` if a wrapper is wrong."""
    decoder = _Decoder(answer)
    value = decoder.part(root, answer.value, (), ())
    return answer._replace(value=value, find_places=lambda: decoder)


class _Decoder:
    """Decodes one answer. In each method, `written` is the value's path in the answer, and `steps` in the document."""

    def __init__(self, answer: Document) -> None:
        self._answer = answer
        self._moved: dict[Steps, Steps] = {}
        self._in_text: set[Steps] = set()

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        known = next(steps[:end] for end in range(len(steps), -1, -1) if steps[:end] in self._moved)
        return self._answer.spans(
            self._moved[known] + (() if known in self._in_text else steps[len(known) :])
        )

    def part(self, part: Part, value: Any, written: Steps, steps: Steps) -> Any:
        self._moved[steps] = written
        if isinstance(part, Wrapper):
            return self._unwrap([part], value, written, steps)
        if type_of(value) != written_type(part):
            return value
        if isinstance(part, Text):
            self._in_text.add(steps)
            return self._parse(value, written)
        if isinstance(part, Array):
            slots = [*part.prefix, *[part.items] * len(value)]
            return [self._slot(slots[i], item, (*written, i), (*steps, i)) for i, item in enumerate(value)]
        if isinstance(part, Object):
            return (self._entries if part.is_entries else self._object)(part, value, written, steps)
        return value

    def _slot(self, slot: LayoutSlot | None, value: Any, written: Steps, steps: Steps) -> Any:
        self._moved[steps] = written
        options = slot.options if slot else []
        if (wrappers := [option for option in options if isinstance(option, Wrapper)]) and isinstance(
            value, dict | list
        ):
            return self._unwrap(wrappers, value, written, steps)
        fitting = next((option for option in options if written_type(option) == type_of(value)), None)
        return self.part(fitting, value, written, steps) if fitting else value

    def _unwrap(self, wrappers: list[Wrapper], value: Any, written: Steps, steps: Steps) -> Any:
        for wrapper in wrappers:
            if isinstance(value, dict) and value.keys() == {wrapper.key}:
                return self._slot(wrapper.slot, value[wrapper.key], (*written, wrapper.key), steps)
        keys = [wrapper.key for wrapper in wrappers]
        wanted = (
            f"the one field {quote(keys[0])}" if len(keys) == 1 else f"just one of the fields {listing(keys)}"
        )
        raise self._error(f"{_name(written)} must be an object with {wanted}", written)

    def _object(self, part: Object, value: dict[str, Any], written: Steps, steps: Steps) -> dict[str, Any]:
        found: dict[str, Any] = {}
        halves = {name for name, field in part.fields.items() if field.is_half}
        for name, field in part.fields.items():
            if field.is_spread and name not in value:
                raise self._error(f"{_name(written)} must have the field {quote(name)}", written)
        for name, member in value.items():
            here, known = (*written, name), part.fields.get(name)
            if known and known.absence == "null" and member is None and not known.slot.takes_null:
                continue
            if known and known.is_spread:
                members = self._spread(known.slot, member, here, steps)
            else:
                members = {name: self._slot(known.slot if known else part.rest, member, here, (*steps, name))}
            for key, decoded in members.items():
                if key not in halves:
                    self._add(found, key, decoded, here)
                elif isinstance(decoded, dict):
                    whole = found.setdefault(key, {})
                    for inner_name, inner in decoded.items():
                        self._add(whole, inner_name, inner, here)
                else:
                    raise self._error(f"{_name((*steps, key))} must be an object", self._moved[(*steps, key)])
        self._moved[steps] = written
        self._moved.update({(*steps, name): (*written, name) for name in halves if name in value})
        return found

    def _spread(self, slot: LayoutSlot, value: Any, written: Steps, steps: Steps) -> dict[str, Any]:
        fields = self._slot(slot, value, written, steps)
        if not isinstance(fields, dict):
            raise self._error(f"{_name(written)} must hold an object", written)
        if steps in self._in_text:
            self._in_text.remove(steps)
            self._in_text.update((*steps, name) for name in fields)
            self._moved.update({(*steps, name): written for name in fields})
        return fields

    def _entries(self, part: Object, entries: list[Any], written: Steps, steps: Steps) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for index, entry in enumerate(entries):
            here = (*written, index)
            if not (isinstance(entry, dict) and entry.keys() == {KEY, VALUE} and isinstance(entry[KEY], str)):
                raise self._error(
                    f'{_name(here)} must be an object with a string "{KEY}" and a "{VALUE}"', here
                )
            value = self._slot(part.fields[VALUE].slot, entry[VALUE], (*here, VALUE), (*steps, entry[KEY]))
            self._add(found, entry[KEY], value, (*here, KEY))
        return found

    def _add(self, fields: dict[str, Any], name: str, value: Any, written: Steps) -> None:
        if name in fields:
            message = f"the field {quote(name)} is given twice; keep one"
            raise UnreadableError(self._answer.problem("duplicate-key", message, written))
        fields[name] = value

    def _parse(self, text: str, written: Steps) -> Any:
        try:
            return read_json(decode_text(text, "", MAX_SIZE).block()).value
        except UnreadableError as error:
            raise self._error(
                f"{_name(written)} must be a string that holds JSON: {headline(error.problem)}", written
            ) from None

    def _error(self, message: str, written: Steps) -> UnreadableError:
        return UnreadableError(
            self._answer.problem("form", f"this is not in the strict form: {message}", written)
        )


def _name(written: Steps) -> str:
    return field_name(written, "the answer")
