"""pydantic models as shapes. pydantic itself is never imported: it is the caller's to install."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeGuard

from returnkit.phrases import field_name, printable
from returnkit.pointers import Steps, members
from returnkit.problems import Problem
from returnkit.reading.document import Document


class Model(Protocol):
    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...

    @classmethod
    def model_validate_json(cls, json_data: str, /) -> Any: ...


def is_model(shape: object) -> TypeGuard[type[Model]]:
    return isinstance(shape, type) and hasattr(shape, "model_json_schema")


def problems_in(document: Document, error: Any) -> Iterator[Problem]:
    """Place each part of a `ValidationError`."""
    for detail in error.errors():
        steps = _steps_to(document.value, detail["loc"])
        reason = printable(detail["msg"].removeprefix("Value error, "))
        yield document.problem("model", f"{field_name(steps)} is not accepted: {reason}", steps)


def _steps_to(value: Any, location: Sequence[str | int]) -> Steps:
    """pydantic's location, less the parts that name a branch of a union."""
    steps: Steps = ()
    for step in location:
        if step in dict(members(value)):
            steps, value = (*steps, step), value[step]
    return steps
