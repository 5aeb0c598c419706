#!/usr/bin/env python3
"""Replay the payloads recorded from Claude Code through `returnkit hook`, and check who is told what.

Each recording runs twice: with a valid report, and with an invalid one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDED_HOME = "/home/user"
BRIEF = "Write your report to reports/review.json, following reviewer.schema.json."
MAP = "format: 1\nversion: 1.0.0\nschemas:\n  reviewer: {file: reviewer.schema.json}\n"
SCHEMA = {"properties": {"verdict": {"enum": ["fine"]}}}

FAILS, UNREVIEWED, TRY_AGAIN = 'verdict is "maybe"', "was not reviewed", "one more try"
# For each recording: its flags, and what is said at which event when the report is invalid.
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


def recording(folder, name, home):
    def load(path):
        return json.loads(path.read_text(encoding="utf-8").replace(RECORDED_HOME, home.as_posix()))

    sequence = folder / f"sequence.{name}.json"
    if sequence.exists():
        return load(sequence)
    return [load(path) for path in sorted(folder.glob(f"{name}.[0-9]*"))]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def call_hook(payload, flags, environment):
    command = [sys.executable, "-m", "returnkit", "hook", *flags]
    output = subprocess.check_output(command, input=json.dumps(payload), env=environment, text=True)
    return json.loads(output) if output else None


def replay(folder, name, flags, verdict):
    """Yield the name of each event that the hook answers, with its answer."""
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        write(home / "project/schemas/registry.yaml", MAP)
        write(home / "project/schemas/reviewer.schema.json", json.dumps(SCHEMA))
        environment = {
            **os.environ,
            "CLAUDE_PROJECT_DIR": str(home / "project"),
            "XDG_RUNTIME_DIR": temporary,
        }
        for payload in recording(folder, name, home):
            event, report = payload["hook_event_name"], Path(payload["cwd"], "reports/review.json")
            if payload.get("tool_name") == "Agent":
                payload["tool_input"]["prompt"] = BRIEF  # some recordings have a brief that cites nothing
            if event == "SubagentStop":
                record = {"type": "user", "message": {"content": BRIEF}}
                write(Path(payload["agent_transcript_path"]), json.dumps(record) + "\n")
                write(report, json.dumps({"verdict": verdict}))
            answer = call_hook(payload, flags, environment)
            report.unlink(missing_ok=True)  # as when a worktree is deleted
            if answer:
                yield event, answer.get("reason") or answer["hookSpecificOutput"]["additionalContext"]


def agree(answers, expected):
    if len(answers) != len(expected):
        return False
    pairs = zip(answers, expected, strict=True)
    return all(event == wanted_event and phrase in text for (event, text), (wanted_event, phrase) in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shared", type=Path, default=ROOT.parent / "shared", help="holds claude-code/payloads/"
    )
    folder = parser.parse_args().shared / "claude-code/payloads"
    failed = 0
    for name, (flags, when_invalid) in EXPECTED.items():
        when_valid = [answer for answer in when_invalid if answer[1] == UNREVIEWED]
        for verdict, expected in (("maybe", when_invalid), ("fine", when_valid)):
            answers = list(replay(folder, name, flags, verdict))
            if not agree(answers, expected):
                failed += 1
                print(f"FAILED {name}, with the verdict {verdict}: {answers}", file=sys.stderr)
    print(f"recordings: {2 * len(EXPECTED) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
