import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLEAN, write

from returnkit.output.github import Annotator, inert
from returnkit.problems import Problem

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")

PIECES = ["::", ":", "##[", "#", "[", ",", "=", "%", "%0A", "%25", "\n", "\r", " ", "\xa0", "\x1b", "\udcff"]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


@dataclass
class Command:
    name: str
    properties: dict
    message: str


def unescape(text, *codes):
    for code in (*codes, "0D", "0A", "25"):
        text = text.replace(f"%{code}", chr(int(code, 16)))
    return text


def lines_of(output):
    return re.split("\r\n|\r|\n", output.removesuffix("\n")) if output else []


def is_obeyed(output):
    return any(line.lstrip().startswith("::") or "##[" in line for line in lines_of(output))


def parse(output):
    """Read the output in the runner's steps. Each line must be a command."""
    commands = []
    for line in lines_of(output):
        assert line.startswith("::")
        head, message = line[2:].split("::", 1)
        name, _, rest = head.partition(" ")
        pairs = (re.split("=+", pair, maxsplit=1) for pair in rest.strip().split(","))
        properties = {key: unescape(value, "3A", "2C") for key, value in pairs}
        commands.append(Command(name, properties, unescape(message)))
    return commands


def annotated_file(file, workspace=None):
    problem = Problem(code="type", file=str(file), line=1, column=2, message="wrong")
    (command,) = parse(Annotator(workspace and str(workspace)).problem(problem))
    assert ("line" in command.properties) == ("file" in command.properties)
    return command.properties.get("file")


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))


def test_data_and_properties_each_have_their_own_escapes():
    problem = Problem(
        level="warning", code="enum", file="a,%0A.md", line=3, column=4, message="5%: a,b\nmend"
    )
    assert Annotator(".").problem(problem) == (
        "::warning file=a%2C%250A.md,line=3,col=4,title=returnkit (enum)"
        "::a,%250A.md:3:4: warning: 5%25: a,b%0A  mend"
    )


@given(hostile, hostile, hostile)
def test_any_problem_is_one_command_that_holds_no_other(file, code, message):
    line = Annotator().problem(Problem(code=code, file=file, line=1, column=2, message=message))
    (command,) = parse(line.encode().decode())
    assert command.name == "error"
    assert set(command.properties) in ({"title"}, {"title", "file", "line", "col"})
    assert not is_obeyed(command.message)
    assert "\x1b" not in line


@given(hostile.map(lambda text: text.replace("\r", "")))
def test_inert_text_starts_no_command(text):
    assert not is_obeyed(inert(text))
    assert inert(text) == text or is_obeyed(text)


@posix_only
@pytest.mark.parametrize(
    "name", ["a,line=9.md", "a::b.md", "%0A%.md", "a\r\nb.md", "é\u202f😀.md ", "##[a].md"]
)
def test_an_odd_file_name_comes_back_exactly(name):
    assert annotated_file(name, ".") == name


@pytest.mark.parametrize("name", ["-", ".", "../outside.md", "=a.md", "\x1b.md", "\udcff.md", "a\0.md"])
def test_no_file_is_named_rather_than_a_wrong_one(name):
    assert annotated_file(name, ".") is None


def test_paths_start_at_the_workspace_wherever_the_step_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "app/r.md", "").parent)
    assert annotated_file("./r.md", tmp_path) == "app/r.md"
    assert annotated_file("../top.md", tmp_path) == "top.md"
    assert annotated_file(tmp_path / "app/r.md", tmp_path) == "app/r.md"


def test_paths_start_at_a_checkout_below_the_workspace_but_not_at_a_submodule(tmp_path):
    write("main/.git/HEAD", "")
    write("main/vendor/.git", "gitdir: ../.git/modules/vendor")
    assert annotated_file("main/r.md", tmp_path) == "r.md"
    assert annotated_file("main/vendor/r.md", tmp_path) == "vendor/r.md"


def test_without_a_workspace_paths_start_at_the_nearest_checkout(tmp_path, monkeypatch):
    write(".git/HEAD", "")
    monkeypatch.chdir(write(tmp_path / "app/r.md", "").parent)
    assert annotated_file("r.md") == "app/r.md"


@posix_only
def test_a_link_leads_to_the_file_that_has_the_lines(tmp_path):
    os.symlink(write(tmp_path / "real/r.md", "").parent, "link")
    assert annotated_file("link/r.md", tmp_path) == "real/r.md"


def test_validate_annotates_each_problem_and_nothing_else(cli):
    write("good.yaml", CLEAN)
    write("bad.yaml", CLEAN.replace("clean", "done"))
    run = cli("validate", "good.yaml", "bad.yaml", "absent.md", "--format", "github")
    bad, absent = parse(run.out)
    assert bad.properties == {"file": "bad.yaml", "line": "3", "col": "11", "title": "returnkit (enum)"}
    assert bad.message.startswith('bad.yaml:3:11: error: handover.status is "done"')
    assert absent.properties == {"file": "absent.md", "title": "returnkit (missing)"}
    assert (run.status, run.err[:17]) == (1, "Checked 3 reports")


def test_omitted_problems_are_counted(cli):
    write("s.json", {"items": {"type": "string"}})
    write("r.json", [1, 2, 3, 4, 5])
    run = cli("validate", "r.json", "--schema", "s.json", "--max-problems", 2, "--format", "github")
    commands = parse(run.out)
    assert [command.name for command in commands] == ["error", "error", "notice"]
    assert "3 more problems" in commands[-1].message


@pytest.mark.parametrize("command", [["gate"], ["lint", "schemas/scout.schema.json", "absent.json"]])
def test_annotations_agree_with_the_json_output(cli, project, command):
    write("schemas/scout.schema.json", {"type": "object", "requird": []})
    write("fixtures/envelope-invalid-unexplained.yaml", "status: 1\n")
    expected, run = cli(*command, "--format", "json"), cli(*command, "--format", "github")
    problems = json.loads(expected.out)["problems"]
    assert len(problems) > 1
    assert [(c.name, c.properties["file"], c.properties.get("line")) for c in parse(run.out)] == [
        (p["level"], p["file"].replace(os.sep, "/"), p["line"] and str(p["line"])) for p in problems
    ]
    assert run.status == expected.status


@pytest.mark.parametrize("command", [["validate", "r.md"], ["gate"], ["lint", "s.json", "--fix"]])
def test_an_unusable_registry_is_annotated(cli, command):
    run = cli(*command, "--registry", "::stop-commands::x", "--format", "github")
    assert [command.name for command in parse(run.out)] == ["error"]
    assert run.status == 2
    assert not is_obeyed(run.err)


def test_the_summary_starts_no_command(cli):
    write("##[error]s.json", {"type": "object"})
    write("r.json", {})
    run = cli("validate", "r.json", "--schema", "##[error]s.json", "--format", "github")
    assert (run.status, run.out) == (0, "")
    assert "##\\u005berror]s.json" in run.err


def test_on_the_runner_a_reason_for_stopping_starts_no_command(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    run = cli("list", "--registry", "::error::x")
    assert "there is no registry map here" in run.err
    assert not is_obeyed(run.err)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-16"])
def test_annotations_are_utf8_whatever_the_locale(encoding):
    command = [sys.executable, "-m", "returnkit", "validate", "é.md", "--format", "github"]
    run = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": encoding})
    assert parse(run.stdout.decode().replace("\r\n", "\n"))[0].properties["file"] == "é.md"
