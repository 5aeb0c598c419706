"""The JSON output is held to the schemas that ship with the package."""

import json
from importlib.resources import files

import pytest
from support import CLEAN, ROOT, edit, write

SCHEMAS = files("returnkit") / "output/schemas"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["validate", ROOT / "examples", "absent.md", "schemas/registry.yaml"], 1),
        (["validate", "report.md", "--registry", ROOT / "schemas"], 0),
        (["list"], 0),
        (["diff", "schemas/envelope.schema.json", "schemas/scout.schema.json"], 0),
        (["coverage", "--write"], 0),
        (["gate", "--min-coverage", "100"], 1),
        (["audit", ROOT / "examples", "--registry", ROOT / "schemas"], 1),
        (["gate", "--matrix"], 1),
        (["gate", "--registry", "absent"], 2),
        (["lint", "schemas/scout.schema.json"], 1),
        (["lint", "schemas/envelope.schema.json", "--fix"], 0),
        (["lint", "absent.json"], 2),
    ],
)
def test_every_line_fits_its_schema(cli, builtin, project, arguments, status):
    write("report.md", CLEAN)
    edit("schemas/scout.schema.json", '"required"', '"x-note": 1, "required"')
    run = cli(*arguments, "--format", "json")
    assert run.status == status
    assert all(json.loads(line)["ok"] for line in run.out.splitlines()) == (status == 0)
    for line in run.out.splitlines():
        assert builtin.validate(line, SCHEMAS / f"{arguments[0]}.schema.json").problems == ()


def test_the_output_schemas_pass_lint(cli):
    assert cli("lint", "--strict", *SCHEMAS.iterdir()).status == 0
