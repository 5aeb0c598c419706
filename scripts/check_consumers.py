#!/usr/bin/env python3
"""Prove that the schema files work unchanged and offline in the validators that consumers use.

Each fixture must behave as its name says in strict Ajv, check-jsonschema and python-jsonschema.
Needs Node, with ajv, ajv-formats and yaml on NODE_PATH.
"""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import referencing
import yaml

from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import take_inventory

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"

AJV = """
const fs = require("node:fs");
const ajv = new (require("ajv/dist/2020"))({ strict: true });
require("ajv-formats")(ajv);
for (const file of fs.readdirSync(".").filter((name) => name.endsWith(".schema.json"))) {
  ajv.addSchema(JSON.parse(fs.readFileSync(file, "utf8")));
}
const [schema, ...fixtures] = process.argv.slice(1);
const accepts = (path) => ajv.validate(schema, require("yaml").parse(fs.readFileSync(path, "utf8")));
console.log(JSON.stringify(fixtures.map(accepts)));
"""


def with_ajv(file, paths):
    run = subprocess.run(["node", "-e", AJV, file, *paths], cwd=SCHEMAS, stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)


def with_check_jsonschema(file, paths):
    options = ["--output-format", "json", "--schemafile", file]
    command = [sys.executable, "-m", "check_jsonschema", *options, *paths]
    report = json.loads(subprocess.run(command, cwd=SCHEMAS, stdout=subprocess.PIPE, check=False).stdout)
    if report.get("parse_errors"):
        sys.exit(f"check-jsonschema could not parse: {report['parse_errors']}")
    rejected = {error["filename"] for error in report["errors"]}
    return [path not in rejected for path in paths]


def with_python_jsonschema(file, paths):
    schemas = {path.name: json.loads(path.read_bytes()) for path in SCHEMAS.glob("*.schema.json")}
    registry = referencing.Registry().with_contents((schema["$id"], schema) for schema in schemas.values())
    jsonschema.Draft202012Validator.check_schema(schemas[file])
    validator = jsonschema.Draft202012Validator(schemas[file], registry=registry)
    return [validator.is_valid(yaml.safe_load(Path(path).read_bytes())) for path in paths]


VALIDATORS = {
    "Ajv": with_ajv,
    "check-jsonschema": with_check_jsonschema,
    "python-jsonschema": with_python_jsonschema,
}


def misjudged(judge, catalog, fixtures):
    for name, entry in catalog.map.entries.items():
        own = [fixture for fixture in fixtures if fixture.schema == name]
        verdicts = judge(entry.file, [fixture.path for fixture in own])
        for fixture, is_accepted in zip(own, verdicts, strict=True):
            if is_accepted != (fixture.kind == "valid"):
                yield fixture


def main():
    catalog = Catalog(str(SCHEMAS / "registry.yaml")).usable()
    fixtures = [fixture for fixture in take_inventory(catalog, ()).fixtures if fixture.kind != "cases"]
    failed = not fixtures
    for title, judge in VALIDATORS.items():
        wrong = list(misjudged(judge, catalog, fixtures))
        for fixture in wrong:
            verb = "rejects" if fixture.kind == "valid" else "accepts"
            print(f"FAILED {title} {verb} {fixture.name}", file=sys.stderr)
        right = sum(fixture.schema in catalog.map.entries for fixture in fixtures) - len(wrong)
        print(f"{title}: {right} of {len(fixtures)} fixtures behave as named")
        failed |= right != len(fixtures)
    return failed


if __name__ == "__main__":
    sys.exit(main())
