#!/usr/bin/env python3
"""Run `returnkit ask --claude` on the real Claude Code, and check what it prints and what the model is told.

Linux only. The client runs under the driver in the shared folder: against a scripted model, in a network
namespace that has only loopback, with a throwaway home and a dummy key.
"""

import argparse
import json
import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import claude_driver
import psutil

PROMPT = "--Probe the cart."
CLEAN = {"handover": {"role": "probe-cart", "status": "clean", "next-action": "Go on."}}
BLOCKED = {"handover": {**CLEAN["handover"], "status": "blocked"}}
DATED = {"type": "object", "properties": {"day": {"type": "string", "format": "date"}}}
STALL = object()


class Scenario(NamedTuple):
    name: str
    flags: str
    answers: list
    """Text is said, and an object goes to the client's tool. Each must be asked for."""
    status: int
    printed: object = ""
    told: str = ""
    """What the model must have been told last, in a conversation that began with the prompt."""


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
    Scenario("a time-out", "--timeout 5", [STALL], 2),
]


class Model:
    def __init__(self, driver, answers):
        self.driver, self.answers, self.told, self.extra_turns = driver, list(answers), [], 0

    def answer(self, request):
        if not request.get("tools"):  # housekeeping, such as a title
            return [self.driver.say("ok")]
        messages = (message for message in request["messages"] if message["role"] != "assistant")
        self.told = [text for message in messages for text in self.driver.texts(message["content"])]
        self.extra_turns += not self.answers
        answer = self.answers.pop(0) if self.answers else "Nothing more."
        if answer is STALL:
            time.sleep(600)
        if isinstance(answer, str):
            return [self.driver.say(answer)]
        return [{**self.driver.call("StructuredOutput"), "input": answer}]


def complaints(scenario, client, driver, folder):
    model = Model(driver, scenario.answers)
    server = driver.serve(model)
    command = [
        sys.executable,
        "-m",
        "returnkit",
        "ask",
        "--claude",
        "--claude-command",
        shlex.quote(str(client)),
    ]
    with tempfile.TemporaryDirectory() as home:
        command += [*scenario.flags.split(), "--", PROMPT]
        status, out, err = driver.run_cli(command, folder, Path(home), server.server_port, 120)
    server.shutdown()
    printed = out if isinstance(scenario.printed, str) or not out else json.loads(out)
    if (status, printed) != (scenario.status, scenario.printed):
        yield f"exit {status}, printed {out!r}\n{err}"
    if model.answers or model.extra_turns:
        yield f"{len(model.answers)} answers were left, and {model.extra_turns} more were asked for"
    if not all(any(words in text for text in model.told) for words in (PROMPT, scenario.told)):
        yield f"the model was told {[text[:300] for text in model.told]}"
    if any(process.info["cwd"] == str(folder) for process in psutil.process_iter(["cwd"])):
        yield "a process was left behind"


def main():
    args, driver = claude_driver.start(argparse.ArgumentParser(description=__doc__))
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "dated.json").write_text(json.dumps(DATED), encoding="utf-8")
        (folder / "list.json").write_text('{"type": "array"}', encoding="utf-8")
        for scenario in SCENARIOS:
            found = list(complaints(scenario, args.cli.resolve(), driver, folder))
            print(f"{'FAILED' if found else 'ok'}: {scenario.name}", *found, sep="\n  ", flush=True)
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main())
