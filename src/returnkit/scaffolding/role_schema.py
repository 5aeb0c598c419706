"""The schema of a new role."""

import json
from typing import Any

from returnkit.phrases import series
from returnkit.registry.keywords import METASCHEMAS
from returnkit.registry.schema import Schema
from returnkit.scaffolding.conventions import Conventions
from returnkit.scaffolding.request import Request


def role_schema(request: Request, conventions: Conventions, envelope: Schema | None) -> dict[str, Any]:
    is_before_2019 = conventions.draft.startswith("draft")
    body = _handover(request, conventions, envelope)
    for key in conventions.inner:
        body = _holding(key, body)
    if conventions.reference is not None:
        reference = {"$ref": conventions.reference}
        # In those drafts, whatever stands beside a $ref is ignored.
        body = ({"allOf": [reference]} if is_before_2019 else reference) | body
    for key in conventions.mount:
        body = _holding(key, body)
    heading = {"$schema": METASCHEMAS[conventions.draft] + ("#" if is_before_2019 else "")}
    if conventions.id is not None:
        heading["$id"] = conventions.id
    heading["title"] = f"{request.name} return"
    heading["description"] = f"What an agent returns for a {request.name} task."
    return heading | body


def schema_text(schema: dict[str, Any]) -> str:
    """Indented, but with each list on one line, as people write `required` and `enum`."""
    return _json(schema, "") + "\n"


def _json(value: Any, indent: str) -> str:
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    fields = (f"{inner}{_json(key, inner)}: {_json(member, inner)}" for key, member in value.items())
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"


def _handover(request: Request, conventions: Conventions, envelope: Schema | None) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "role": {
            "description": f"The dispatch's label, which starts with {series(request.prefixes, 'or')}.",
            "type": "string",
        },
        "status": {"description": "How the work ended.", "type": "string", "enum": list(request.statuses)},
    }
    if envelope is None or conventions.envelope is None:
        return {"type": "object", "required": list(fields), "properties": fields}
    nodes = envelope.always_applied(conventions.envelope)
    for key in conventions.inner:
        nodes = envelope.fields(*nodes)[key]
    if "role" not in envelope.fields(*nodes):
        del fields["role"]
    if any("status" in node.keywords.get("required", ()) for node in nodes):
        return {"type": "object", "properties": fields}
    return {"type": "object", "required": ["status"], "properties": fields}


def _holding(key: str, body: dict[str, Any]) -> dict[str, Any]:
    described = {"description": "The envelope that the orchestrator branches on.", **body}
    return {"type": "object", "required": [key], "properties": {key: described}}
