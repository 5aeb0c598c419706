"""Runs `returnkit ask --claude` on the real Claude Code, and checks what it prints and what the model is sent."""

import json
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from integration.claude_code import NO_REPLY, call, run_offline, say, shown_to_model
from support import write

PROMPT = "--Probe the cart."
CLEAN = {"handover": {"role": "probe-cart", "status": "clean", "next-action": "Go on."}}
BLOCKED = {"handover": {**CLEAN["handover"], "status": "blocked"}}
DATED = {"type": "object", "properties": {"day": {"type": "string", "format": "date"}}}


class Scenario(NamedTuple):
    name: str
    flags: str
    answers: list
    """The model's replies, all of which must be asked for. An object goes to the StructuredOutput tool."""
    status: int
    printed: object = ""
    last_sent: str = ""
    """Text that the last request must contain, along with the prompt."""


SCENARIOS = [
    Scenario("the whole text", "", ["  two\r\nlines\n"], 0, "  two\nlines\n"),
    Scenario("a choice, corrected", "--choice a,b", ["a or b", "b"], 0, "b\n", "picks none"),
    Scenario("native, at once", "--schema probe", [CLEAN], 0, CLEAN),
    Scenario("refused by the client", "--schema probe", [BLOCKED, CLEAN], 0, CLEAN, "it is required because"),
    Scenario("refused twice", "--schema probe", [BLOCKED, BLOCKED], 1),
    Scenario("prose, then an answer", "--schema probe", ["Fine.", "Fine.", CLEAN], 0, CLEAN, "found no JSON"),
    Scenario("only prose", "--schema probe", ["Fine."] * 4, 1),
    Scenario(
        "repaired by the client", "--schema probe", [{**CLEAN, "tests-added": "5"}, CLEAN], 0, CLEAN, '"5"'
    ),
    Scenario(
        "a rule that the client lacks", "--schema dated.json", [{"day": "soon"}, {}], 0, {}, "valid date"
    ),
    Scenario("rounded by the client", "--schema dated.json", [{"n": 2**53 + 1}], 0, {"n": 2**53 + 1}),
    Scenario("a list, by the prompt", "--schema list.json", ["```json\n[1]\n```"], 0, [1], '"array"'),
    Scenario("a time-out", "--timeout 5", [NO_REPLY], 2),
]


class Model:
    """Gives each answer in turn, and counts the requests that come after the last."""

    def __init__(self, answers):
        self.answers, self.last_sent, self.extra_turns = list(answers), [], 0

    def answer(self, request):
        if not request.get("tools"):  # housekeeping, such as a title
            return [say("ok")]
        self.last_sent = shown_to_model(request)
        self.extra_turns += not self.answers
        answer = self.answers.pop(0) if self.answers else "Nothing more."
        if answer is NO_REPLY:
            return NO_REPLY
        return [say(answer) if isinstance(answer, str) else call("StructuredOutput", answer)]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_ask(scenario, claude_code, tmp_path):
    folder = tmp_path / "project"
    write(folder / "dated.json", DATED)
    write(folder / "list.json", {"type": "array"})
    model = Model(scenario.answers)
    command = [sys.executable, "-m", "returnkit", "ask", "--claude"]
    command += ["--claude-command", shlex.quote(str(claude_code.executable))]

    done = run_offline([*command, *scenario.flags.split(), "--", PROMPT], model, folder, timeout=120)

    assert done.returncode == scenario.status, done.stderr
    printed = done.stdout if isinstance(scenario.printed, str) else json.loads(done.stdout)
    assert printed == scenario.printed
    assert (model.answers, model.extra_turns) == ([], 0)
    for words in (PROMPT, scenario.last_sent):
        assert any(words in text for text in model.last_sent), [text[:300] for text in model.last_sent]
    left_behind = [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(folder)]
    assert left_behind == []


def test_each_turn_has_its_own_usage(claude_code, tmp_path):
    reporter = [sys.executable, Path(__file__).with_name("ask_and_report.py"), "ClaudeCode"]
    keywords = json.dumps({"prompt": PROMPT, "shape": ["a", "b"], "corrections": 2})
    command = [*reporter, shlex.quote(str(claude_code.executable)), keywords]
    report = json.loads(run_offline(command, Model(["c", "c", "b"]), tmp_path, timeout=180).stdout)
    cost = report["usage"][0][2]
    assert cost > 0
    assert report["usage"] == [[1, 1, pytest.approx(cost)]] * 3
