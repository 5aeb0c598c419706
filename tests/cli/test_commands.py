import json
import re
import subprocess
import sys

import pytest
from support import ROOT, edit, fenced, write

import returnkit
from returnkit.cli.parsing import COMMANDS


def test_version_is_the_newest_release_in_the_changelog(cli):
    assert cli("--version").out == f"returnkit {returnkit.__version__}\n"
    releases = re.findall(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert releases[0] == returnkit.__version__


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_examples(cli, command):
    assert f"  {command} " in cli("--help").out
    assert f"examples:\n  returnkit {command}" in cli(command, "--help").out


@pytest.mark.parametrize("arguments", [[], ["valdate"], ["validate"], ["gate", "--ignore", "nope"]])
def test_a_bad_call_exits_2_with_usage(cli, arguments):
    run = cli(*arguments)
    assert (run.status, run.err[:6]) == (2, "usage:")


def test_extract_prints_the_document_and_keeps_warnings_apart(cli):
    run = cli("extract", write("r.md", fenced('é: issue #4\nb: "\\e\\U000E0001"\n')))
    assert (run.status, json.loads(run.out)) == (0, {"é": "issue", "b": "\x1b\U000e0001"})
    assert "r.md:4:10: warning" in run.err


def test_extract_prints_nothing_for_an_unreadable_report(cli):
    run = cli("extract", write("r.md", "Only prose."))
    assert (run.status, run.out) == (1, "")


def test_list_shows_version_statuses_and_roles(cli, project):
    lines = [line.split() for line in cli("list").out.splitlines()]
    assert "2.1.0)," in lines[0]
    assert ["scout", "scout-", "found,", "lost"] in lines
    assert ["explorer", "scout"] in lines


def test_warnings_fail_the_gate_only_when_it_is_strict(cli, project):
    write("fixtures/scout-invalid.yaml", "a: 1")
    assert (cli("gate").status, cli("gate", "--strict").status) == (0, 1)


def test_the_matrix_shows_every_fixture_against_every_schema(cli, project):
    lines = [line.split() for line in cli("gate", "--matrix").out.splitlines()]
    assert ["scout-valid.yaml", ".", "[+]"] in lines
    assert ["envelope-invalid.yaml", "[.]", "."] in lines


def test_lint_honours_the_flag_and_the_files_own_map(cli, project):
    edit("schemas/scout.schema.json", '"required"', '"x-note": 1, "required"')
    assert cli("lint", "schemas/scout.schema.json").status == 1
    assert cli("lint", "schemas/scout.schema.json", "--ignore", "open-tuple,unknown-keyword").status == 0
    edit("schemas/registry.yaml", "roles:", "lint: {ignore: [unknown-keyword]}\nroles:")
    assert cli("lint", "schemas/scout.schema.json").status == 0
    assert cli("lint", write("elsewhere/s.json", {"x-note": 1})).status == 1


def test_lint_fix_reports_only_what_is_left(cli):
    path = write("s.json", {"type": "object", "required": ["a"], "x-note": 1})
    record = json.loads(cli("lint", path, "--fix", "--format", "json").out)
    assert (record["fixed"], [problem["code"] for problem in record["problems"]]) == (1, ["unknown-keyword"])


def test_the_gate_script_runs_from_any_folder():
    script = ROOT / "scripts/validate_schema_fixtures.py"
    run = subprocess.run([sys.executable, script, "--format", "json"], capture_output=True, check=True)
    assert json.loads(run.stdout)["schemas"] == 7


def test_lint_fix_mends_a_shared_file_only_as_all_its_users_agree(cli):
    definitions = {"short": {"maxLength": 3}, "named": {"type": "object", "required": ["a"]}}
    own = {"x": {"type": "string", "$ref": "#/$defs/short"}}
    shared = write("shared.json", {"$defs": definitions, "type": "object", "properties": own})
    fields = {
        "y": {"type": ["string", "null"], "$ref": "shared.json#/$defs/short"},
        "z": {"$ref": "shared.json#/$defs/named"},
    }
    cli("lint", shared, write("user.json", {"type": "object", "properties": fields}), "--fix")
    definitions["named"]["properties"] = {"a": True}
    assert json.loads(shared.read_text())["$defs"] == definitions


def test_lint_fix_warns_where_it_narrows(cli):
    assert "[narrowed]" in cli("lint", write("s.json", {"properties": {"a": True}}), "--fix").out


def test_the_gate_warns_when_it_falls_back_to_the_built_in_registry(cli, project):
    (project / "schemas/registry.yaml").unlink()
    assert "[builtin-registry]" in cli("gate").out


def test_the_matrix_gives_no_verdict_for_an_unusable_schema(cli, project):
    edit("schemas/scout.schema.json", '"integer"', '"thing"')
    assert ["scout-valid.yaml", ".", "[?]"] in [
        line.split() for line in cli("gate", "--matrix").out.splitlines()
    ]


@pytest.mark.parametrize("first_import", ["", "import jsonschema_rs"])
def test_other_code_in_the_process_gets_the_real_email_utils(first_import):
    code = f"""
from returnkit.cli import _skip_email_import
_skip_email_import()
{first_import}
from email.utils import parsedate_to_datetime
print(parsedate_to_datetime("1 Jan 2020 00:00 +0000").year)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2020\n"
