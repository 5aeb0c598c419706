"""Runs `ask` on the real Codex CLI, Gemini CLI and Pi."""

import json
import sys
from pathlib import Path

import pytest
from integration.offline import Script

REPORTER = Path(__file__).resolve().with_name("ask_and_report.py")
BACKENDS = {"codex": "Codex", "gemini": "GeminiCLI", "pi": "Pi"}
PROMPT = "--Probe the cart."
CLEAN = {"handover": {"role": "probe-cart", "status": "clean", "next-action": "Go on."}}
BLOCKED = {"handover": {**CLEAN["handover"], "status": "blocked"}}


@pytest.fixture
def asking(request, tmp_path):
    """Gives a function that makes one call, whose model takes these steps. It returns the report and the script."""

    def call(command, steps, **arguments):
        name, script = command.split()[0], Script(orchestrator=steps)
        keywords = json.dumps({"prompt": PROMPT, **arguments})
        reporter = [sys.executable, REPORTER, BACKENDS[name], command, keywords]
        done = request.getfixturevalue(name).run(reporter, script, tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), script

    return call


@pytest.mark.parametrize("command", ["codex exec -s read-only", "gemini", "pi"])
def test_a_correction_resumes_the_conversation_and_has_its_own_usage(asking, command):
    report, script = asking(command, [{"say": json.dumps(one)} for one in (BLOCKED, CLEAN)], shape="probe")
    assert report == {"value": CLEAN, "codes": ["required"], "usage": [[100, 10, None]] * 2}
    first, second = script.received["orchestrator"]
    assert PROMPT in first
    assert '"blocked-reason"' in first, "the shape is in the prompt"
    assert "blocked-reason is missing" in second
    assert PROMPT in json.dumps(script.requests[1])


@pytest.mark.parametrize(
    ("command", "steps", "words", "facts"),
    [
        ("codex", [{"status": 400}], "Scripted failure", {"exit_code": 1, "transient": False}),
        ("codex -m gpt-5.5", [{"status": 429}], "429", {"exit_code": 1, "transient": True}),
        ("codex", [{"status": 500}], "high demand", {"transient": True}),
        ("codex", [{}], "without a final message", {"exit_code": 0, "usage": [[100, 10, None]]}),
        (
            "codex",
            [{"say": "I will look.", "call": "exec_command", "arguments": {"cmd": "true"}}, {}],
            "without a final message",
            {"exit_code": 0},
        ),
        ("gemini", [{"status": 400}], "Scripted failure", {"exit_code": 144, "transient": False}),
        ("gemini", [{"finish": "SAFETY"}], "blocked", {"exit_code": 0, "usage": [[100, 10, None]]}),
        ("pi", [{"status": 429}], "Scripted failure", {"exit_code": 0, "transient": True}),
        ("pi", [{"say": "No", "finish": "content_filter"}], "refused", {"exit_code": 0, "refused": True}),
        ("pi", [{}], "without a final message", {"exit_code": 0}),
    ],
)
def test_a_failure_is_never_taken_for_the_text(asking, command, steps, words, facts):
    report, _ = asking(command, steps)
    assert words in report.get("error", ""), report
    assert {name: report[name] for name in facts} == facts


def test_a_reply_of_pi_that_was_cut_off_is_corrected(asking):
    report, script = asking("pi", [{"say": "Half of", "finish": "length"}, {"say": "All."}])
    assert (report["value"], report["codes"]) == ("All.", ["cut-off"])
    assert "shorter" in script.received["orchestrator"][1]


def test_the_answer_is_the_file_that_pi_wrote_and_not_its_reply(asking, tmp_path):
    reply, path = {"say": json.dumps(CLEAN)}, tmp_path / "out/r.json"
    writes = {"call": "write", "arguments": {"path": str(path), "content": json.dumps({**CLEAN, "n": 1})}}
    report, script = asking("pi", [reply, writes, reply], shape="probe", file="out/r.json")
    assert report == {
        "value": {**CLEAN, "n": 1},
        "codes": ["missing"],
        "usage": [[100, 10, None], [200, 20, None]],
    }
    assert str(path) in script.received["orchestrator"][0]
