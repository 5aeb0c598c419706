"""Replays the events recorded from Claude Code through `returnkit hook`, and checks what it answers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, write

PAYLOADS = ROOT / "tests/data/claude-code/payloads"
RECORDED_HOME = "/home/user"
BRIEF = "Write your report to reports/review.json, following reviewer.schema.json."
MAP = "format: 1\nversion: 1.0.0\nschemas:\n  reviewer: {file: reviewer.schema.json}\n"
SCHEMA = {"properties": {"verdict": {"enum": ["fine"]}}}

FAILS, UNREVIEWED, TRY_AGAIN = 'verdict is "maybe"', "was not reviewed", "one more try"
# For each recording: the hook's flags, and its answers to an invalid report, as the event and a phrase.
EXPECTED = {
    "foreground": ([], [("PostToolUse", FAILS)]),
    "background": ([], [("UserPromptSubmit", FAILS)]),
    "auto": ([], [("UserPromptSubmit", FAILS)]),
    "auto-no-handback": ([], [("UserPromptSubmit", FAILS)]),
    "worktree": ([], [("PostToolUse", FAILS)]),
    "resume": ([], [("PostToolUse", FAILS), ("UserPromptSubmit", FAILS)]),
    "nested": (
        [],
        [("UserPromptSubmit", "agent a630b8a16fc28066f"), ("UserPromptSubmit", "agent a664e770a885ca39e")],
    ),
    "correction": (["--correct-once"], [("SubagentStop", TRY_AGAIN), ("UserPromptSubmit", "second attempt")]),
    "auto-correction": (
        ["--correct-once"],
        [("SubagentStop", TRY_AGAIN), ("UserPromptSubmit", "second attempt")],
    ),
    "max-turns": ([], [("UserPromptSubmit", UNREVIEWED)]),
    "api-error": ([], [("UserPromptSubmit", UNREVIEWED)]),
}


def recording(name, home):
    """Return the recording's events, with their paths moved to `home`."""

    def load(path):
        return json.loads(path.read_text(encoding="utf-8").replace(RECORDED_HOME, home.as_posix()))

    sequence = PAYLOADS / f"sequence.{name}.json"
    if sequence.exists():
        return load(sequence)
    return [load(path) for path in sorted(PAYLOADS.glob(f"{name}.[0-9]*"))]


def replay(name, flags, verdict, home, send):
    """Yield the name of each event that the hook answers, with the text of its answer."""
    for payload in recording(name, home):
        event, report = payload["hook_event_name"], Path(payload["cwd"], "reports/review.json")
        if payload.get("tool_name") == "Agent":
            payload["tool_input"]["prompt"] = BRIEF  # some recordings have a brief that cites nothing
        if event == "SubagentStop":
            record = {"type": "user", "message": {"content": BRIEF}}
            write(payload["agent_transcript_path"], json.dumps(record) + "\n")
            write(report, {"verdict": verdict})
        output = send(payload, flags)
        report.unlink(missing_ok=True)  # as when a worktree is deleted
        if output:
            answer = json.loads(output)
            yield event, answer.get("reason") or answer["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def send(tmp_path):
    """Return a function that sends one event to the hook, in a process of its own as the client does."""
    write(tmp_path / "project/schemas/registry.yaml", MAP)
    write(tmp_path / "project/schemas/reviewer.schema.json", SCHEMA)
    folders = {"CLAUDE_PROJECT_DIR": str(tmp_path / "project"), "XDG_RUNTIME_DIR": str(tmp_path)}

    def send_event(payload, flags):
        command = [sys.executable, "-m", "returnkit", "hook", *flags]
        return subprocess.check_output(
            command, input=json.dumps(payload), env=os.environ | folders, text=True
        )

    return send_event


@pytest.mark.parametrize("verdict", ["maybe", "fine"], ids=["invalid", "valid"])
@pytest.mark.parametrize("name", EXPECTED)
def test_the_hook_answers_the_right_events(name, verdict, tmp_path, send):
    flags, expected = EXPECTED[name]
    if verdict == "fine":
        expected = [(event, phrase) for event, phrase in expected if phrase == UNREVIEWED]

    answers = list(replay(name, flags, verdict, tmp_path, send))

    assert [event for event, _ in answers] == [event for event, _ in expected], answers
    for (_, text), (_, phrase) in zip(answers, expected, strict=True):
        assert phrase in text
