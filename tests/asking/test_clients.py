"""`Codex`, `GeminiCLI` and `Pi`, on output that was recorded from the real clients."""

import json
import shlex
from pathlib import Path

import pytest
from support import ROOT, write

from returnkit import BackendError, Codex, GeminiCLI, Pi, ShapeError, Usage, ask

PLAYER = """
calls = pathlib.Path("calls")
turn = len(calls.read_text().splitlines()) if calls.exists() else 0
with calls.open("a") as log:
    print(json.dumps([sys.argv[1:], sys.stdin.read()]), file=log)
out, err, status = [*json.loads(pathlib.Path("turns").read_text())[turn], "", 0][:3]
print("A line of noise.", out, sep="\\n")
print(err, file=sys.stderr)
pathlib.Path("r.txt").write_text("Written.")
sys.exit(status or 0)
"""


def recorded(name):
    return (ROOT / "tests/data" / name).read_text("utf-8")


CODEX_BAD, CODEX_GOOD = recorded("codex/exec.bad-answer.jsonl"), recorded("codex/exec.resume.jsonl")
CODEX_ERROR = recorded("codex/exec.api-error.jsonl")
CODEX_SILENT = CODEX_BAD.replace("agent_message", "reasoning")
CODEX_ENDS_ON_A_TOOL = CODEX_BAD.replace(
    '{"type":"turn.completed"',
    '{"type":"item.started","item":{"type":"command_execution"}}\n{"type":"turn.completed"',
)
GEMINI = recorded("gemini/json.answer.json")
PI, PI_ERROR = recorded("pi/json.answer.trimmed.jsonl"), recorded("pi/json.api-error.trimmed.jsonl")
VERDICT = {"properties": {"verdict": {"enum": ["merge", "revise"]}}}


def gemini_with(**fields):
    return json.dumps({**json.loads(GEMINI), **fields}, indent=2)


def pi_ending(reason):
    return PI.replace('"stopReason":"stop"', f'"stopReason":"{reason}"')


@pytest.fixture
def playing(program):
    """Gives the command of a client. Each turn is its output, or that with its standard error and exit code."""

    def command(*turns):
        write("turns", [[turn] if isinstance(turn, str) else turn for turn in turns])
        return program(PLAYER)

    return command


def calls():
    return [json.loads(line) for line in Path("calls").read_text().splitlines()]


@pytest.mark.parametrize(
    ("backend", "outputs", "shape", "value", "resumed"),
    [
        (Codex, [CODEX_BAD, CODEX_GOOD], VERDICT, {"verdict": "revise"}, "resume 01a2af0c-0b6b"),
        (GeminiCLI, [GEMINI, gemini_with(response="two")], ["two"], "two", "--resume f9dbdb67"),
        (Pi, [PI, PI.replace("Hard to say.", "two")], ["two"], "two", "--session 01a2af0c-3588"),
    ],
)
def test_a_correction_resumes_and_each_turn_has_its_own_usage(
    playing, backend, outputs, shape, value, resumed
):
    turns = []
    assert ask(backend(playing(*outputs)), "--Go.", shape, on_turn=turns.append) == value
    assert [turn.usage for turn in turns] == [Usage(100, 10, None)] * 2
    (_, prompt), (arguments, correction) = calls()
    assert (prompt.startswith("--Go.\n\nAnswer with"), "--Go." in correction) == (True, False)
    assert resumed in " ".join(arguments)


@pytest.mark.parametrize(
    ("backend", "turn", "reason", "transient"),
    [
        (Codex, (CODEX_ERROR, "", 1), "Scripted failure", False),
        (Codex, CODEX_ERROR.replace("Scripted failure", "last status: 429"), "429", True),
        (Codex, CODEX_SILENT, "without a final message", False),
        (Codex, CODEX_ENDS_ON_A_TOOL, "without a final message", False),
        (Codex, CODEX_BAD.replace("turn.completed", "turn.started"), "did not print a result", False),
        (Codex, (CODEX_GOOD, "unknown flag", 2), "exited with 2\nunknown flag", False),
        (GeminiCLI, ("", 'at x {\n}\n{\n"error": {"message": "Slow", "code": 429}}', 173), "Slow", True),
        (GeminiCLI, ("", "The folder is not trusted.", 55), "exited with 55\nThe folder", False),
        (GeminiCLI, gemini_with(error={"message": "Blocked"}), "Blocked", False),
        (GeminiCLI, gemini_with(warnings=["Loop detected"]), "Loop detected", False),
        (GeminiCLI, gemini_with(response=""), "without a final message", False),
        (GeminiCLI, "{}", "did not print a result", False),
        (Pi, PI_ERROR, "Scripted failure", False),
        (Pi, PI_ERROR.replace('"400: ', '"503: '), "503", True),
        (Pi, pi_ending("aborted"), "aborted", False),
        (Pi, pi_ending("toolUse"), "without a final message", False),
        (Pi, PI.splitlines()[0], "without a final message", False),
        (Pi, (PI, "no such session", 1), "exited with 1", False),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_failure_is_never_taken_for_the_text(playing, backend, turn, reason, transient):
    with pytest.raises(BackendError, match=reason) as caught:
        ask(backend(playing(turn)), "Go.")
    assert caught.value.transient == transient
    assert caught.value.exit_code == (0 if isinstance(turn, str) else turn[2])


def test_an_error_that_codex_recovered_from_is_no_failure(playing):
    assert ask(Codex(playing(recorded("codex/exec.recovered-error.jsonl"))), "Go.") == "ok"


def test_an_answer_from_a_new_conversation_is_no_correction(playing):
    with pytest.raises(BackendError, match="began a new conversation"):
        ask(Codex(playing(CODEX_BAD, CODEX_GOOD.replace("0b6b", "ffff"))), "Go.", VERDICT)


def test_an_agent_that_wrote_its_file_needs_no_final_message(playing):
    assert ask(Codex(playing(CODEX_SILENT)), "Go.", file="r.txt") == "Written."


@pytest.mark.parametrize(
    ("words", "added"),
    [
        ("codex -m small", "exec --json --skip-git-repo-check -"),
        ("codex exec --json -s workspace-write", "--skip-git-repo-check -"),
        ("exec box codex", "exec --json --skip-git-repo-check -"),
    ],
)
def test_flags_may_go_before_or_after_exec(playing, words, added):
    ask(Codex([*playing(CODEX_GOOD), *words.split()]), "Go.")
    assert " ".join(calls()[0][0]) == f"{words} {added}"


def test_a_reply_of_pi_that_was_cut_off_never_passes(playing):
    with pytest.raises(ShapeError, match="cut off"):
        ask(Pi(playing(pi_ending("length"), pi_ending("length"))), "Go.")


def test_pi_adds_up_the_cost_of_a_model_whose_prices_it_knows(playing):
    turns, priced = [], PI.replace('"total":0', '"total":0.25')
    ask(Pi(playing(priced + priced)), "Go.", on_turn=turns.append)
    assert turns[0].usage == Usage(200, 20, 0.5)


@pytest.mark.parametrize(("name", "output"), [("codex", CODEX_GOOD), ("gemini", GEMINI), ("pi", PI)], ids=len)
def test_the_command_has_a_flag_for_each_client(cli, playing, name, output):
    run = cli("ask", "Go.", f"--{name}", f"--{name}-command", shlex.join(playing(output)))
    assert (run.status, run.err) == (0, "")
    assert json.dumps(run.out) in output
