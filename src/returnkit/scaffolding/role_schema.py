"""The schema of a new role."""

from typing import Any

from returnkit.phrases import series
from returnkit.registry.keywords import METASCHEMAS
from returnkit.registry.schema import Schema
from returnkit.scaffolding.conventions import Conventions
from returnkit.scaffolding.request import Request


def role_schema(request: Request, conventions: Conventions, envelope: Schema | None) -> dict[str, Any]:
    body = _handover(request, conventions, envelope)
    for key in conventions.inner:
        body = _holding(key, body)
    if conventions.reference is not None:
        reference = {"$ref": conventions.reference}
        # Before 2019-09, whatever stands beside a $ref is ignored.
        body = ({"allOf": [reference]} if conventions.draft.startswith("draft") else reference) | body
    for key in conventions.mount:
        body = _holding(key, body)
    return {
        "$schema": METASCHEMAS[conventions.draft] + "#" * conventions.draft.startswith("draft"),
        **({} if conventions.id is None else {"$id": conventions.id}),
        "title": f"{request.name} return",
        "description": f"What an agent returns for a {request.name} task.",
        **body,
    }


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
    is_required = any("status" in node.keywords.get("required", ()) for node in nodes)
    return {"type": "object", **({} if is_required else {"required": ["status"]}), "properties": fields}


def _holding(key: str, body: dict[str, Any]) -> dict[str, Any]:
    described = {"description": "The envelope that the orchestrator branches on.", **body}
    return {"type": "object", "required": [key], "properties": {key: described}}
