"""Supports pydantic models as shapes. pydantic is optional, so it is never imported here."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, Protocol, TypeGuard

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.schema.python_types import as_json_value
from returnkit.schema.schema import literal_schema
from returnkit.text import field_name, printable
from returnkit.values import Steps, get, members, put, value_at


class Model(Protocol):
    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...

    @classmethod
    def model_validate_json(cls, json_data: str, /) -> Any: ...


def is_model(shape: object) -> TypeGuard[type[Model]]:
    return isinstance(shape, type) and hasattr(shape, "model_json_schema")


def schema_of(model: type[Model]) -> dict[str, Any]:
    """Return the model's schema, with each `format` and `pattern` moved into the description.

    pydantic checks them itself, and differs from JSON Schema: for example, it accepts a time with no zone.
    """
    schema = as_json_value(model.model_json_schema())
    for node in literal_schema(model.__name__, schema, model.__name__).nodes:
        if described := [keyword for keyword in ("format", "pattern") if keyword in node.keywords]:
            subschema = value_at(schema, node.steps)
            notes = [f"({keyword}: {subschema.pop(keyword)})" for keyword in described]
            subschema["description"] = " ".join([subschema.get("description", ""), *notes]).lstrip()
    return schema


def instance_of(model: type[Model], document: Document) -> Any:
    """Build a model instance from a document. Raises pydantic's `ValidationError`."""
    instance = model.model_validate_json(json.dumps(document.value))
    # A Decimal that is parsed from a float loses digits, so pass it the text that was written.
    floats = list(_float_paths(document.value, ()))
    if not floats:
        return instance
    value, dumped = document.value, instance.model_dump(by_alias=True, warnings=False)
    for steps in floats:
        if isinstance(get(dumped, steps), Decimal):
            value = put(value, steps, document.written(steps))
    return instance if value is document.value else model.model_validate_json(json.dumps(value))


def _float_paths(value: Any, steps: Steps) -> Iterator[Steps]:
    if isinstance(value, float):
        yield steps
    for step, member in members(value):
        yield from _float_paths(member, (*steps, step))


def problems_in(document: Document, error: Any) -> Iterator[Problem]:
    """Yield a problem, with its position in the document, for each error in a `ValidationError`."""
    for detail in error.errors():
        steps = _steps_to(document.value, detail["loc"])
        reason = printable(_reason(detail))
        name = field_name(tuple(detail["loc"]) if detail["type"] == "missing" else steps)
        yield document.problem("model", f"{name} is not accepted: {reason}", steps)


def _reason(detail: Mapping[str, Any]) -> str:
    """Return the text of the `ValueError` that a validator raised, or else pydantic's own message."""
    raised = detail.get("ctx", {}).get("error") if detail["type"] == "value_error" else None
    return str(detail["msg"] if raised is None else raised)


def _steps_to(value: Any, location: Sequence[str | int]) -> Steps:
    """Convert pydantic's location to a path in the value, by dropping the parts that name a union's branch."""
    steps: Steps = ()
    for step in location:
        if step in dict(members(value)):
            steps, value = (*steps, step), value[step]
    return steps
