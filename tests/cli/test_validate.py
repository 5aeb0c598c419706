import io
import json
import os
import subprocess
import sys

import pytest
from support import CLEAN, ROOT, fenced, write, write_registry

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links or a pseudo-terminal")

COMMAND = [sys.executable, "-m", "returnkit", "validate"]


def outcomes(run):
    return [(record["source"], record["outcome"]) for record in map(json.loads, run.out.splitlines())]


def test_inputs_keep_their_order_and_their_duplicates(cli, monkeypatch):
    write("b.md", fenced(CLEAN))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    run = cli("validate", "b.md", "a.md", "--format", "json", "-", "b.md", "-")
    assert outcomes(run) == [
        ("b.md", "valid"),
        ("a.md", "missing"),
        ("-", "valid"),
        ("b.md", "valid"),
        ("-", "valid"),
    ]
    assert run.status == 1
    assert run.err == "Checked 5 reports against the built-in registry (version 1.0.0): 4 valid, 1 missing.\n"


@posix_only
def test_one_bad_file_in_a_folder_never_stops_the_others(cli):
    write("in/a.md", b"\x00\x01\xff")
    os.mkfifo("in/b.md")
    os.symlink("nowhere", "in/c.md")
    os.symlink("d.md", "in/d.md")
    os.symlink(".", "in/loop")
    write("in/sub/é.YML", CLEAN)
    write("in/shot.png", b"\x89PNG")
    write("in/.hidden/x.md", "")
    run = cli("validate", "in", "--format", "json")
    assert [outcome for _, outcome in outcomes(run)] == [
        "unreadable",
        "unreadable",
        "missing",
        "unreadable",
        "valid",
    ]
    assert "passed over 1 other file" in run.err


def test_a_folder_without_reports_is_a_failure(cli):
    os.mkdir("empty")
    run = cli("validate", "empty")
    assert run.status == 1
    assert "holds no report" in run.out


@posix_only
def test_control_characters_never_reach_the_terminal(cli):
    name = write("a\x1b]0;x\x07\n.md", '{"handover": "\\u001b[2J\x9b\u202e"}')
    other = write("b.md", "```yaml\na: \x1b[2J\n```")
    for arguments in (["validate", name, other, "--schema", "probe"], ["extract", name], ["extract", other]):
        run = cli(*arguments)
        assert "\\u001b" in run.out + run.err
        assert (run.out + run.err).replace("\n", "").isprintable()


def test_the_registry_is_the_flag_then_the_variable_then_the_nearest(cli, project, monkeypatch):
    write_registry(project / "flag")
    write_registry(project / "variable")
    monkeypatch.chdir("fixtures")
    assert "registry ../schemas/registry.yaml" in cli("validate", "x").out
    monkeypatch.setenv("RETURNKIT_REGISTRY", "../variable/schemas")
    assert "registry ../variable/" in cli("validate", "x").out
    assert "registry ../flag/" in cli("validate", "x", "--registry", "../flag/schemas/registry.yaml").out


def test_a_schema_file_needs_no_sound_map_nearby(cli):
    write("schemas/registry.yaml", "broken: [")
    write("r.md", CLEAN)
    assert cli("validate", "r.md").status == 2
    run = cli("validate", "r.md", "--schema", write("any.json", {}))
    assert (run.status, run.out.splitlines()[-1]) == (
        0,
        "Checked 1 report against the schema file any.json: 1 valid.",
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--schema", "nope"], "no schema named"),
        (["--schema", "nope.json"], "no such file"),
        (["--schema", ROOT / "examples/composer-landed.json"], "not a schema"),
        (["--registry", "nope"], "no registry map"),
        (["--max-size", "big"], "not a size"),
        (["--max-problems", "0"], "1 or more"),
    ],
)
def test_an_unusable_call_exits_2_before_any_result(cli, flags, cause):
    run = cli("validate", "absent.md", "--format", "json", *flags)
    assert run.status == 2
    assert cause in run.err
    is_usage_error = run.err.startswith("usage:")
    assert run.out == "" if is_usage_error else cause in json.loads(run.out)["problems"][0]["message"]


def test_the_limits_have_flags(cli):
    write("r.yaml", CLEAN + f"finding-ids: [{'1, ' * 500}]")
    assert "size limit of 1,024 bytes" in cli("validate", "r.yaml", "--max-size", "1KiB").out
    assert "and 498 more problems" in cli("validate", "r.yaml", "--max-problems", "2").out


@posix_only
@pytest.mark.parametrize(("environment", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(environment, is_coloured):
    reader, terminal = os.openpty()
    subprocess.run(
        [*COMMAND, "absent.md"], stdout=terminal, env={**os.environ, "TERM": "xterm", **environment}
    )
    output = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert (b"\x1b[" in output) == is_coloured


@posix_only
def test_a_closed_pipe_ends_the_run_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "absent.md"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


def test_a_narrow_output_encoding_is_no_crash():
    write("r.yaml", CLEAN.replace("clean", "清"))
    run = subprocess.run(
        [*COMMAND, "r.yaml"], capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert (run.returncode, run.stderr) == (1, b"")
