"""Checks that the built-in schema files work unchanged and offline in the validators that consumers use."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import referencing
import yaml
from support import ROOT

from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import take_inventory

SCHEMAS = ROOT / "schemas"


def with_check_jsonschema(file, paths):
    options = ["--output-format", "json", "--schemafile", file]
    command = [sys.executable, "-m", "check_jsonschema", *options, *paths]
    report = json.loads(subprocess.run(command, cwd=SCHEMAS, stdout=subprocess.PIPE, check=False).stdout)
    assert not report.get("parse_errors")
    rejected = {error["filename"] for error in report["errors"]}
    return [path not in rejected for path in paths]


def with_python_jsonschema(file, paths):
    schemas = {path.name: json.loads(path.read_bytes()) for path in SCHEMAS.glob("*.schema.json")}
    registry = referencing.Registry().with_contents((schema["$id"], schema) for schema in schemas.values())
    jsonschema.Draft202012Validator.check_schema(schemas[file])
    validator = jsonschema.Draft202012Validator(schemas[file], registry=registry)
    return [validator.is_valid(yaml.safe_load(Path(path).read_bytes())) for path in paths]


def assert_fixtures_behave_as_named(accepts):
    """`accepts(file, paths)` returns whether each fixture is valid against that schema file."""
    catalog = Catalog(str(SCHEMAS / "registry.yaml")).usable()
    fixtures = [fixture for fixture in take_inventory(catalog, ()).fixtures if fixture.kind != "cases"]
    verdicts = {}
    for name, entry in catalog.map.entries.items():
        paths = [fixture.path for fixture in fixtures if fixture.schema == name]
        verdicts.update(zip(paths, accepts(entry.file, paths), strict=True))
    assert fixtures
    assert verdicts == {fixture.path: fixture.kind == "valid" for fixture in fixtures}
    print(f"{len(fixtures)} fixtures behave as named")


def test_strict_ajv(ajv):
    assert_fixtures_behave_as_named(lambda file, paths: ajv.accepts(SCHEMAS / file, paths))


@pytest.mark.parametrize("accepts", [with_check_jsonschema, with_python_jsonschema])
def test_a_python_validator(accepts):
    assert_fixtures_behave_as_named(accepts)
