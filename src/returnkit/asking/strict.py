"""A shape in the strict form of a provider's API."""

import json
from contextlib import suppress
from copy import deepcopy
from typing import Any

from returnkit.asking.parsed import Answer, Parsed
from returnkit.asking.shapes import JsonValue, Shape, schema_shape
from returnkit.export.strict.dialects import DIALECTS
from returnkit.export.strict.form import MadeForm, make_form
from returnkit.export.strict.layout import Wrapper
from returnkit.problems import UnreadableError
from returnkit.reading.document import Document

_MOST_CACHED = 256
_forms: dict[tuple[str, str, str], MadeForm] = {}  # by shape and dialect, since making one takes time


class StrictShape:
    """Reads answers that were written to a shape's strict form. Raises `UnusableError` if it has none."""

    def __init__(self, shape: Shape, dialect: str) -> None:
        self.dialect = dialect
        self._plain = shape
        self._json = shape if isinstance(shape, JsonValue) else schema_shape(shape.schema, None)
        # An identity ignores the order of fields, which decides what a model writes first.
        key = (shape.identity, json.dumps(shape.schema), dialect)
        if (form := _forms.get(key)) is None:
            if len(_forms) >= _MOST_CACHED:
                _forms.clear()
            form = _forms[key] = make_form(self._json.contract, DIALECTS[dialect])
        self._form = form

    @property
    def schema(self) -> dict[str, Any]:
        return deepcopy(self._form.schema)

    @property
    def instructions(self) -> str:
        schema = json.dumps(self._form.schema, ensure_ascii=False)
        return f"Answer with one JSON object that is valid against this JSON Schema: {schema}"

    def read(self, answer: Answer, name: str) -> Parsed:
        written = self._in_the_form(answer, name)
        if written is None:  # the server ignored the form, and the answer may still have the shape
            return self._plain.read(answer, name)
        try:
            document = self._form.decode(written)
        except UnreadableError as error:
            return Parsed(problems=(error.problem,))
        result = self._json.checker.check_document(document, self._json.contract)
        if not result.ok:
            return Parsed(problems=result.problems)
        if self._plain is self._json:
            return self._json.value_of(document)
        return self._plain.read(json.dumps(document.value), name)  # a choice

    def _in_the_form(self, answer: Answer, name: str) -> Document | None:
        """Return the answer's document, unless it is plainly not written to the form."""
        root = self._form.root
        added = (
            [root.key]
            if isinstance(root, Wrapper)
            else [k for k, one in root.fields.items() if one.is_spread]
        )
        with suppress(UnreadableError):
            document = self._json.checker.read(answer, name)
            is_object = document.syntax == "json" and isinstance(document.value, dict)
            if is_object and all(key in document.value for key in added):
                return document
        return None
