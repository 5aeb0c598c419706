"""Builders that the tests share."""

import json
from pathlib import Path

import pytest

from returnkit.diff.evidence import SchemaVersion
from returnkit.problems import UnreadableError
from returnkit.reading.report import read_document
from returnkit.reading.source import decode
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema
from returnkit.validation.contract import Contract

ROOT = Path(__file__).resolve().parent.parent

CLEAN = "handover:\n  role: probe-j-cart\n  status: clean\n  next-action: Go on.\n"

MAP = """\
format: 1
version: 2.1.0
envelope: envelope.schema.json
fixtures: ../fixtures
schemas:
  scout:
    file: scout.schema.json
    prefixes: [scout-]
roles:
  explorer: [scout]
"""


def fenced(content, label="yaml"):
    return f"# Report\n\n```{label}\n{content}```\n"


def read(content, syntax=None):
    return read_document(decode(content, "r"), syntax)


def refusal(content, syntax=None):
    with pytest.raises(UnreadableError) as caught:
        read(content, syntax)
    return caught.value.problem


def contract_for(schema, **options):
    folder = SchemaFolder("no-such-folder")
    return Contract(Schema("demo", folder.literal(schema, "demo.json"), folder), **options)


def problems_for(schema, value=None, *, yaml=None):
    document = read(json.dumps(value, indent=1), "json") if yaml is None else read(yaml, "yaml")
    contract = contract_for(schema)
    return [contract.problem(document, fault) for fault in contract.reported_faults(document)]


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2) + "\n"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))


def role_schema(name, *statuses, **fields):
    handover = {
        "$ref": "envelope.schema.json",
        "type": "object",
        "properties": {"status": {"enum": list(statuses)}},
    }
    return {
        "$id": f"{name}.schema.json",
        "type": "object",
        "required": ["handover"],
        "properties": {"handover": handover, **fields},
    }


def write_role(root, name, *statuses, **fields):
    write(root / f"schemas/{name}.schema.json", role_schema(name, *statuses, **fields))
    write(root / f"fixtures/{name}-valid.yaml", f"handover:\n  status: {statuses[0]}\n")
    write(
        root / f"fixtures/{name}-invalid.yaml", "# expect: /handover/status enum\nhandover:\n  status: odd\n"
    )


def write_registry(root):
    envelope = {"type": "object", "required": ["status"], "properties": {"status": {"type": "string"}}}
    write(root / "schemas/registry.yaml", MAP)
    write(root / "schemas/envelope.schema.json", {"$id": "envelope.schema.json", **envelope})
    write(root / "fixtures/envelope-valid.yaml", "status: any\n")
    write(root / "fixtures/envelope-invalid.yaml", "# expect: / required\nrole: scout-1\n")
    write_role(root, "scout", "found", "lost", count={"type": "integer"})


def random_value(generator, depth=2):
    match generator.randrange(4 if depth else 2):
        case 2:
            return [random_value(generator, depth - 1) for _ in range(generator.randrange(3))]
        case 3:
            return {
                key: random_value(generator, depth - 1)
                for key in generator.sample("abc", generator.randrange(4))
            }
    return generator.choice([None, True, 0, 1, 2.5, "", "a", "bc"])


def random_schema(generator, depth=3):
    def inner():
        return random_schema(generator, depth - 1)

    if generator.random() < 0.1:
        return generator.random() < 0.5
    leaves = {
        "type": generator.choice(["object", "array", "string", "integer"]),
        "enum": [1, "a"],
        "const": "bc",
    }
    leaves |= {
        "minimum": 1,
        "maxLength": 1,
        "minLength": 1,
        "pattern": "^a",
        "minItems": 2,
        "uniqueItems": True,
    }
    leaves |= {"required": generator.sample("abc", 2), "dependentRequired": {"a": ["b"]}, "maxContains": 1}
    schema = dict(generator.sample(sorted(leaves.items()), generator.randrange(3)))
    single = ["not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames"]
    single += ["unevaluatedProperties", "unevaluatedItems"]
    lists, maps = (
        ["allOf", "anyOf", "oneOf", "prefixItems"],
        ["properties", "patternProperties", "dependentSchemas"],
    )
    for keyword in generator.sample(single + lists + maps, generator.randrange(4) if depth else 0):
        schema[keyword] = (
            inner() if keyword in single else [inner(), inner()] if keyword in lists else {"a": inner()}
        )
    return schema


def version_of(schema):
    return SchemaVersion(contract_for(schema).schema)
