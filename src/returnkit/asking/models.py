"""pydantic models as shapes. pydantic itself is never imported: it is the caller's to install."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, Protocol, TypeGuard

from returnkit.problems import Problem
from returnkit.reading.document import Document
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
    """The model's schema, with formats and patterns only described.

    pydantic means other things by them than JSON Schema does, as with a time that has no zone, and checks them.
    """
    # A default of infinity is no JSON, and only an annotation.
    schema: dict[str, Any] = json.loads(json.dumps(model.model_json_schema()), parse_constant=str)
    for node in literal_schema(model.__name__, schema, model.__name__).nodes:
        if described := [keyword for keyword in ("format", "pattern") if keyword in node.keywords]:
            subschema = value_at(schema, node.steps)
            notes = [f"({keyword}: {subschema.pop(keyword)})" for keyword in described]
            subschema["description"] = " ".join([subschema.get("description", ""), *notes]).lstrip()
    return schema


def instance_of(model: type[Model], document: Document) -> Any:
    """Raises pydantic's `ValidationError`."""
    instance = model.model_validate_json(json.dumps(document.value))
    # On its way through a float, a Decimal loses digits. As text it keeps them.
    floats = list(_places_of_floats(document.value, ()))
    if not floats:
        return instance
    value, dumped = document.value, instance.model_dump(by_alias=True, warnings=False)
    for steps in floats:
        if isinstance(get(dumped, steps), Decimal):
            value = put(value, steps, document.written(steps))
    return instance if value is document.value else model.model_validate_json(json.dumps(value))


def _places_of_floats(value: Any, steps: Steps) -> Iterator[Steps]:
    if isinstance(value, float):
        yield steps
    for step, member in members(value):
        yield from _places_of_floats(member, (*steps, step))


def problems_in(document: Document, error: Any) -> Iterator[Problem]:
    """Place each part of a `ValidationError`."""
    for detail in error.errors():
        steps = _steps_to(document.value, detail["loc"])
        reason = printable(detail["msg"].removeprefix("Value error, "))
        name = field_name(tuple(detail["loc"]) if detail["type"] == "missing" else steps)
        yield document.problem("model", f"{name} is not accepted: {reason}", steps)


def _steps_to(value: Any, location: Sequence[str | int]) -> Steps:
    """pydantic's location, less the parts that name a branch of a union."""
    steps: Steps = ()
    for step in location:
        if step in dict(members(value)):
            steps, value = (*steps, step), value[step]
    return steps
