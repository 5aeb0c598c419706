"""Builders that the tests share."""

import json
from pathlib import Path

import pytest

from returnkit.problems import UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.report import read_document
from returnkit.registry.folder import SchemaFolder
from returnkit.registry.schema import Schema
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
    return [contract.problem(document, fault) for fault in contract.faults(document)]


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
