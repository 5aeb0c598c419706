"""Values to build fixtures from: those that a registry's own fixtures hold, and those that a schema suggests."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from returnkit.gate.fixtures import Fixture
from returnkit.problems import UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.files import read_bytes
from returnkit.reading.report import read_document, syntax_of
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node

_DEEPEST = 8
_LONGEST = 200
_FORMATS = {
    "date-time": "2025-01-31T12:00:00Z",
    "date": "2025-01-31",
    "time": "12:00:00Z",
    "duration": "PT1M",
    "email": "agent@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def valid_documents(fixtures: Iterable[Fixture]) -> Iterator[tuple[str, Any]]:
    """What each valid fixture holds, with its schema's name. The gate reports those that cannot be read."""
    for fixture in fixtures:
        if fixture.kind == "valid":
            with suppress(UnreadableError):
                source = decode(read_bytes(fixture.path, fixture.name), fixture.name)
                yield fixture.schema, read_document(source, syntax_of(fixture.path)).value


def suggested(schema: Schema, nodes: list[Node], depth: int = 0) -> Any:
    """A value that may well fit `nodes`. The caller must check it."""
    nodes = schema.always_applied(*nodes)
    branches = [node.under(union).get(0) for node in nodes for union in ("anyOf", "oneOf")]
    nodes = schema.always_applied(*nodes, *filter(None, branches))
    rules = {keyword: value for node in reversed(nodes) for keyword, value in node.keywords.items()}
    for keyword in ("const", "examples", "default", "enum"):
        if keyword in ("const", "default") and keyword in rules:
            return rules[keyword]
        if rules.get(keyword):
            return rules[keyword][0]
    kind = rules.get("type", "object" if rules.keys() & {"properties", "required"} else "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "null" or depth == _DEEPEST:
        return None
    if kind == "object":
        fields = schema.fields(*nodes)
        names = (name for node in nodes for name in node.keywords.get("required", ()))
        return {name: suggested(schema, fields.get(name, []), depth + 1) for name in names}
    if kind == "array":
        items = [node.child("items") for node in nodes if isinstance(node.keywords.get("items"), dict)]
        length = min(int(rules.get("minItems", 0)), _LONGEST)
        return [suggested(schema, items, depth + 1)] * length if length else []
    if kind in ("integer", "number"):
        above = math.floor(rules["exclusiveMinimum"]) + 1 if "exclusiveMinimum" in rules else 1
        return min(math.ceil(rules.get("minimum", above)), rules.get("maximum", math.inf))
    if kind == "boolean":
        return True
    text = "example".ljust(min(int(rules.get("minLength", 0)), _LONGEST), "x")
    return _FORMATS.get(rules.get("format", ""), text[: int(rules.get("maxLength", _LONGEST))])
