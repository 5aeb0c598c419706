"""A layout as a JSON Schema. What recurs, and what is long and repeated, goes under `$defs`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from returnkit.export.bundle import DEFINITION, Keywords, definition_name
from returnkit.export.strict.layout import Array, Field, LayoutSlot, Object, Part, Scalar, Text, Wrapper
from returnkit.text import unused_name

_SHORTEST_SHARED = 120  # characters of JSON
_LONGEST_NAME = 40


class _Piece:
    """One distinct subschema. Among its `keywords`, each subschema is a piece in turn."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.keywords: Keywords = {}
        self.is_recursive = False
        self.size = 0


def render(root: Object | Wrapper, notes: list[str]) -> Keywords:
    """`notes` are added to the description at the top."""
    renderer = _Renderer()
    top = renderer.part(root, "root")
    schema = _Assembler(top).schema()
    if notes:
        schema["description"] = " ".join(filter(None, [schema.get("description"), *notes]))
    return schema


class _Renderer:
    def __init__(self) -> None:
        self._parts: dict[Part, _Piece] = {}
        self._open: set[Part] = set()
        self._distinct: dict[str, _Piece] = {}

    def part(self, part: Part, name: str) -> _Piece:
        if part in self._open:
            self._parts[part].is_recursive = True
        elif part not in self._parts:
            piece = self._parts[part] = _Piece(name)
            self._open.add(part)
            piece.keywords = self._keywords(part, name)
            self._open.remove(part)
            self._parts[part] = piece if piece.is_recursive else self._shared(piece.keywords, name)
        return self._parts[part]

    def _shared(self, keywords: Keywords, name: str) -> _Piece:
        text = json.dumps(keywords, default=id)
        if text not in self._distinct:
            piece = self._distinct[text] = _Piece(name)
            piece.keywords = keywords
            piece.size = len(text) + sum(inner.size for inner in _pieces_in(keywords))
        return self._distinct[text]

    def _slot(self, slot: LayoutSlot, name: str, *, or_null: bool = False) -> _Piece:
        pieces = [self.part(option, name) for option in slot.options]
        if or_null and not slot.takes_null:
            pieces.append(self._shared({"type": "null"}, name))
        pieces = list(dict.fromkeys(pieces))
        if len(pieces) == 1 and not slot.notes:
            return pieces[0]
        if len(pieces) == 1 and not pieces[0].is_recursive:
            own = dict(pieces[0].keywords)
            inner = own.pop("description", "")
            notes = [note for note in slot.notes if note not in inner]
            return self._shared({**_described([*notes, inner]), **own}, name)
        # A $ref may have no description beside it, so even one recursive option goes in an anyOf.
        return self._shared({**_described(slot.notes), **({"anyOf": pieces} if pieces else {})}, name)

    def _keywords(self, part: Part, name: str) -> Keywords:
        if isinstance(part, Scalar):
            return part.keywords
        if isinstance(part, Text):
            return {"type": "string"}
        if isinstance(part, Wrapper):
            return self._object({part.key: Field(part.slot)}, None, name)
        if isinstance(part, Array):
            found: Keywords = {**_described(part.notes), "type": "array"}
            if part.prefix:
                found["prefixItems"] = [self._slot(slot, f"{name}-item") for slot in part.prefix]
            if part.items:
                found["items"] = self._slot(part.items, f"{name}-item")
            return found | part.keywords
        fields = self._object(part.fields, part.rest, name)
        if part.is_entries:
            return {**_described(part.notes), "type": "array", "items": self._shared(fields, f"{name}-entry")}
        return {**_described(part.notes), **fields}

    def _object(self, fields: dict[str, Field], rest: LayoutSlot | None, name: str) -> Keywords:
        return {
            "type": "object",
            "properties": {
                key: self._slot(field.slot, key, or_null=field.absence == "null")
                for key, field in fields.items()
            },
            "required": [key for key, field in fields.items() if field.absence != "omitted"],
            "additionalProperties": self._slot(rest, f"{name}-value") if rest else False,
        }


def _described(notes: list[str]) -> Keywords:
    sentences = [note.strip() for note in notes if note.strip()]
    ended = [text if text.endswith((".", "!", "?", ":")) else f"{text}." for text in sentences[:-1]]
    return {"description": " ".join([*ended, sentences[-1]])} if sentences else {}


def _pieces_in(keywords: Keywords) -> Iterator[_Piece]:
    for value in keywords.values():
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        yield from (member for member in members if isinstance(member, _Piece))


class _Assembler:
    def __init__(self, top: _Piece) -> None:
        self._top = top
        self._uses: Counter[_Piece] = Counter([top])
        pending = [top]
        for piece in pending:
            for inner in _pieces_in(piece.keywords):
                pending += [] if inner in self._uses else [inner]
                self._uses[inner] += 1
        self._references = {top: "#"}
        self._pending: list[tuple[str, _Piece]] = []
        self._names: set[str] = set()

    def schema(self) -> Keywords:
        whole: Keywords = self._copy(self._top.keywords)
        for name, piece in self._pending:  # writing one definition may add others
            whole.setdefault("$defs", {})[name] = self._copy(piece.keywords)
        return whole

    def _copy(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._copy(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._copy(member) for member in value]
        if not isinstance(value, _Piece):
            return value
        if not value.is_recursive and (self._uses[value] == 1 or value.size < _SHORTEST_SHARED):
            return self._copy(value.keywords)
        if value not in self._references:
            name = unused_name(definition_name(value.name)[:_LONGEST_NAME], self._names)
            self._references[value] = DEFINITION + name
            self._pending.append((name, value))
        return {"$ref": self._references[value]}
