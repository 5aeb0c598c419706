"""How the gate's problems are printed."""

import json

import pytest
from markdown_it import MarkdownIt
from support import write

from returnkit.output import step_summary


@pytest.fixture
def summary(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    return project / "summary"


def test_errors_come_last_and_repeated_warnings_are_folded(cli, project):
    write("fixtures/a-valid.yaml", "a: 1")
    for number in range(5):
        write(f"fixtures/scout-invalid-{number}.yaml", "count: 1")
    out = cli("gate").out
    assert (out.count("[no-expectation]\n"), "and 4 more like it" in out) == (1, True)
    assert out.index("warning:") < out.index("error:") < out.index("1 error, 5 warnings")
    assert cli("gate", "--all-warnings").out.count("[no-expectation]\n") == 5
    assert len(json.loads(cli("gate", "--format", "json").out)["problems"]) == 6


@pytest.mark.parametrize("command", [["gate"], ["validate", "fixtures", "--schema", "scout"]])
def test_the_step_summary_has_every_problem_as_text(cli, summary, command):
    for number in range(12):
        write(f"fixtures/scout-valid-{number}.json", {"handover": {"status": "\n````\n<img src=x> [a](b)"}})
    cli(*command, "--format", "github")
    html = MarkdownIt().render(summary.read_text("utf-8"))
    assert (html.count("&lt;img src=x&gt;"), "<img" in html, "<a" in html) == (12, False, False)


def test_the_step_summary_stays_within_the_size_limit(cli, summary, monkeypatch):
    monkeypatch.setattr(step_summary, "_MOST_BYTES", 6000)
    for number in range(60):
        write(f"fixtures/scout-valid-{number}.yaml", "count: 1")
    cli("gate", "--format", "github")
    assert summary.stat().st_size <= 6000
    assert "more errors, past the size limit" in summary.read_text("utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "gate --since absent",
        "diff absent schemas",
        "list --registry absent",
        "coverage --registry absent",
        "validate a.md --schema absent",
        "audit a.md --registry absent",
    ],
)
def test_a_command_that_cannot_run_says_why_in_json(cli, project, command):
    run = cli(*command.split(), "--format", "json")
    record = json.loads(run.out)
    assert (run.status, record["ok"], record["problems"][0]["level"]) == (2, False, "error")
