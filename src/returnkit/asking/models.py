"""Python types as shapes. pydantic does the work, and is imported on first use because it is optional."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, get_origin

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.schema.python_types import as_json_value
from returnkit.schema.schema import literal_schema
from returnkit.schema.typed_dicts import for_pydantic
from returnkit.text import field_name, printable
from returnkit.values import Steps, get, members, put, value_at


def is_type(shape: object) -> bool:
    """Return whether this is a class, an annotation such as `list[int]` or `A | B`, or a `TypeAdapter`."""
    is_alias = hasattr(shape, "__value__") or hasattr(shape, "__supertype__")  # `type A = ...`, `NewType`
    return isinstance(shape, type) or get_origin(shape) is not None or is_alias or _is_adapter(shape)


def _is_adapter(shape: object) -> bool:
    return hasattr(shape, "json_schema") and hasattr(shape, "validate_json")


class PythonType:
    """A type's schema, and how to build its values. Raises `TypeError` for a type that JSON cannot express."""

    def __init__(self, annotation: Any) -> None:
        is_class = isinstance(annotation, type) and get_origin(annotation) is None
        self.name = annotation.__name__ if is_class else "the type"
        if is_class and hasattr(annotation, "model_json_schema"):  # a model may override these methods
            schema = annotation.model_json_schema()
            self._validate = annotation.model_validate_json
            self._dump: Callable[[Any], Any] = lambda instance: instance.model_dump(
                by_alias=True, warnings=False
            )
        else:
            adapter, schema = adapter_and_schema(annotation)
            self._validate = adapter.validate_json
            self._dump = partial(adapter.dump_python, by_alias=True, warnings=False)
        self.schema = _without_text_rules(as_json_value(schema), self.name)

    def instance_from(self, document: Document) -> Any:
        """Build a value of the type. Raises pydantic's `ValidationError`."""
        instance = self._validate(json.dumps(document.value))
        # A Decimal that is parsed from a float loses digits, so pass it the text that was written.
        floats = list(_float_paths(document.value, ()))
        if not floats:
            return instance
        value, dumped = document.value, self._dump(instance)
        for steps in floats:
            if isinstance(get(dumped, steps), Decimal):
                value = put(value, steps, document.written(steps))
        return instance if value is document.value else self._validate(json.dumps(value))


def adapter_and_schema(annotation: Any) -> tuple[Any, dict[str, Any]]:
    try:
        from pydantic import PydanticUserError, TypeAdapter
    except ImportError:
        raise TypeError(f"the shape {annotation!r:.80} needs pydantic 2, which is not installed") from None
    try:
        adapter = annotation if _is_adapter(annotation) else TypeAdapter(for_pydantic(annotation))
        return adapter, adapter.json_schema()
    except (PydanticUserError, NameError) as error:  # the latter is an annotation that cannot be resolved
        reason = str(error).partition("\n")[0]
        raise TypeError(f"{annotation!r:.80} is not a shape: {reason}") from error


def _without_text_rules(schema: dict[str, Any], name: str) -> dict[str, Any]:
    """Move each format and pattern into the description.

    pydantic checks them itself, and differs from JSON Schema: it accepts a time with no zone, and `(?i)`.
    """
    nodes = literal_schema(name, schema, name).nodes
    for subschema in [value_at(schema, node.steps) for node in nodes if node.keywords]:
        notes = [f"({word}: {subschema.pop(word)})" for word in ("format", "pattern") if word in subschema]
        if len(subschema.get("patternProperties", ())) == 1 and "properties" not in subschema:  # a dict
            pattern, subschema["additionalProperties"] = subschema.pop("patternProperties").popitem()
            notes.append(f"(pattern of the keys: {pattern})")
        if notes:
            subschema["description"] = " ".join([subschema.get("description", ""), *notes]).lstrip()
    return schema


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
