"""A registry with its own `fields` and `files`, and no envelope, through each command."""

import json
import shutil
from pathlib import Path

import pytest
from support import edit, write

MAP = """\
format: 1
version: 1.0.0
fields: {role: agent, status: outcome}
schemas:
  review: {file: review.json, prefixes: [reviewer-], files: ["review-*.md"]}
"""


@pytest.fixture(autouse=True)
def registry(tmp_path):
    outcome = {"description": "approved: ship it. rejected: do not.", "enum": ["approved", "rejected"]}
    fields = {"agent": {"type": "string"}, "outcome": outcome}
    write(
        tmp_path / "schemas/review.json", {"type": "object", "required": list(fields), "properties": fields}
    )
    write(tmp_path / "schemas/registry.yaml", MAP)


def test_list_shows_the_fields_and_the_files(cli):
    listed = json.loads(cli("list", "--format", "json").out)
    assert listed["registry"]["fields"] == {"role": "agent", "status": "outcome"}
    assert (listed["schemas"][0]["files"], listed["schemas"][0]["envelope"]) == (["review-*.md"], False)
    text = cli("list").out
    assert "its role in agent and its status in outcome" in text
    assert "review-*.md" in text


def test_an_example_has_the_status_asked_for_and_a_role_that_picks_its_schema(cli):
    example = json.loads(cli("export", "review", "--as", "example", "--status", "rejected").out)
    assert (example["outcome"], example["agent"].startswith("reviewer-")) == ("rejected", True)


def test_a_site_records_them_and_keeps_them_fixed(cli):
    assert cli("publish", "site").status == 0
    (release,) = json.loads(Path("site/index.json").read_bytes())["versions"]
    assert (release["fields"]["status"], release["schemas"]["review"]["files"]) == (
        "outcome",
        ["review-*.md"],
    )
    page = Path("site", release["schemas"]["review"]["page"]).read_text(encoding="utf-8")
    assert ('<th scope="col">outcome</th>' in page, "review-*.md" in page, "handover" in page) == (
        True,
        True,
        False,
    )
    for old, new in (("review-*.md", "r-*.md"), ("role: agent", "role: by")):
        write("schemas/registry.yaml", MAP.replace(old, new))
        assert cli("publish", "site").status == 1


@pytest.mark.parametrize(
    ("old", "new", "forward", "back"),
    [
        ("role: agent", "role: by", "major", "major"),
        (", status: outcome", "", "major", "minor"),
        (', files: ["review-*.md"]', "", "major", "minor"),
    ],
)
def test_diff_notices_a_change_to_them(cli, old, new, forward, back):
    shutil.copytree("schemas", "old")
    edit("schemas/registry.yaml", old, new)
    runs = [cli("diff", *sides, "--format", "json") for sides in (("old", "schemas"), ("schemas", "old"))]
    assert [json.loads(run.out)["bump"] for run in runs] == [forward, back]


@pytest.mark.parametrize(
    "command",
    [
        "validate report.json",
        "gate",
        "coverage --write",
        "export review --as prompt",
        "add triage --status a,b",
        "--help",
        *(f"{name} --help" for name in ("validate", "export", "add", "init", "extract", "list")),
    ],
)
def test_no_output_speaks_of_handover(cli, command):
    write("report.json", {"outcome": "approved"})
    run = cli(*command.split())
    assert run.out + run.err
    assert "handover" not in run.out + run.err


@pytest.mark.parametrize(
    ("second", "statuses"), [({"enum": ["a", "b"]}, ["a", "b"]), ({"type": "string"}, [])]
)
def test_the_statuses_of_a_union_are_those_of_its_branches(cli, second, statuses):
    write(
        "schemas/review.json",
        {"oneOf": [{"properties": {"outcome": one}} for one in ({"const": "a"}, second)]},
    )
    assert json.loads(cli("list", "--format", "json").out)["schemas"][0]["statuses"] == statuses
