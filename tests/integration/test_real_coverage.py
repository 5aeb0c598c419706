"""`coverage --write` on real schemas: those that pydantic and zod generate, and SchemaStore's with their tests."""

import json
import shutil

import pytest
from support import ROOT, write

MAP = """\
format: 1
version: 1.0.0
fixtures: ../fixtures
coverage: {branches: true}
schemas:
  real: {file: real.schema.json}
"""
GENERATED = sorted((ROOT / "tests/data/generated-schemas").glob("*.json"))


def share_reached(cli, schema, fixtures=()):
    """Write the cases for a schema in a new registry, check that they hold up, and return the share tested."""
    shutil.rmtree("fixtures", ignore_errors=True)
    write("schemas/registry.yaml", MAP)
    write("schemas/real.schema.json", schema.read_bytes())
    for file in fixtures:
        write(f"fixtures/real-{file.parent.name}-{file.name}", file.read_bytes())
    written = json.loads(cli("coverage", "--write", "--format", "json").out)
    again = json.loads(cli("coverage", "--format", "json").out)
    assert (again["ok"], again["tested"], again["total"]) == (True, written["tested"], written["total"]), (
        schema
    )
    return again["tested"] / again["total"]


@pytest.mark.parametrize("schema", GENERATED, ids=lambda path: path.stem)
def test_a_generated_schema_is_covered_from_no_fixtures(cli, schema):
    assert share_reached(cli, schema) >= 0.95


def test_nine_in_ten_schemas_of_schemastore_are_covered(cli, schemastore):
    schemas = sorted(schemastore.glob("schemas/*/schema.json"))
    assert schemas
    shares = [share_reached(cli, schema, sorted(schema.parent.glob("*valid/*"))) for schema in schemas]
    for schema, share in zip(schemas, shares, strict=True):
        print(f"{schema.parent.name}: {share:.1%}")
    assert sum(share >= 0.95 for share in shares) >= 0.9 * len(shares)
