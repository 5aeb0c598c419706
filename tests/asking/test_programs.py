import asyncio
import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import CLEAN, write

from returnkit import BackendError, ClaudeCode, Command, ShapeError, Usage, ask, ask_async

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}

# A child, one in a session of its own with a bare environment, and one whose parent is gone.
FAMILY = """
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
pids = [os.getpid(), subprocess.Popen(sleep).pid]
if "parent-lives" in sys.stdin.read():
    pids.append(subprocess.Popen(sleep, start_new_session=True, env={}).pid)
orphan = f"import subprocess as s; print(s.Popen({sleep}, start_new_session=True, stdout=s.DEVNULL).pid)"
pids.append(int(subprocess.check_output([sys.executable, "-c", orphan])))
pathlib.Path("pids.tmp").write_text(json.dumps(pids))
os.rename("pids.tmp", "pids")
"""

CLIENT = """
calls = pathlib.Path("calls")
turn = len(calls.read_text().splitlines()) if calls.exists() else 0
with calls.open("a") as log:
    print(json.dumps([sys.argv[1:], sys.stdin.read()]), file=log)
status, events = json.loads(pathlib.Path("turns").read_text())[turn]
for event in ["A line of noise.", *(events if isinstance(events, list) else [events])]:
    print(json.dumps(event))
sys.exit(status)
"""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def family_is_gone():
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_until(lambda: all(map(is_gone, json.loads(Path("pids").read_text()))))


def test_a_command_gets_its_words_and_a_long_prompt_untouched(program):
    echo = shlex.join(
        program("sys.stdout.buffer.write(repr(sys.argv[1:]).encode() + sys.stdin.buffer.read())")
    )
    prompt = "é $(date)\r\n" * 100_000
    assert ask(Command(echo + " '$HOME; *' >x"), prompt) == "['$HOME; *', '>x']" + prompt


def test_a_command_need_not_read_its_prompt(program):
    assert ask(Command(program("print('n: 1')")), "x" * 2**20, COUNT) == {"n": 1}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("print('n: 1'); sys.exit('no \\x1b credit')", r"exited with 1\nno \\u001b credit"),
        ("print('n: 1', flush=True); os.kill(os.getpid(), 9)", "got signal 9"),
        ("print('Bad key'); sys.exit(1)", "exited with 1\nBad key"),
        ("while True: print('y' * 9999)", "wrote more than 16 MiB"),
    ],
)
def test_a_command_that_fails_is_no_success_whatever_it_printed(program, source, reason):
    with pytest.raises(BackendError, match=reason):
        ask(Command(program(source)), "Count.", COUNT)


def test_a_command_that_cannot_start_says_why():
    with pytest.raises(BackendError, match='"no-such-agent" cannot be run: No such file'):
        ask(Command("no-such-agent"), "Go.")
    with pytest.raises(BackendError, match='cannot be run in "absent"'):
        ask(Command([sys.executable], cwd="absent"), "Go.")


def test_a_failure_leaves_no_process(program):
    with pytest.raises(BackendError):
        ask(Command(program(FAMILY + "sys.exit(3)")), "Go.")
    assert family_is_gone()


def test_a_cancellation_leaves_no_process(program):
    async def main():
        asking = asyncio.ensure_future(
            ask_async(Command(program(FAMILY + "time.sleep(600)")), "parent-lives")
        )
        await asyncio.to_thread(wait_until, Path("pids").exists)
        asking.cancel()
        await asking

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert family_is_gone()


@pytest.mark.parametrize("steps", range(1, 14))
def test_a_cancellation_while_the_program_starts_returns_at_once(steps, tmp_path):
    async def main():
        agent = Command(["env", "-i", "sh", "-c", "sleep 600; echo"], cwd=write("own/file", "").parent)
        asking = asyncio.ensure_future(ask_async(agent, "Go."))
        for _ in range(steps):
            await asyncio.sleep(0)
            time.sleep(0.005)
        asking.cancel()
        await asyncio.wait([asking], timeout=30)
        return asking.cancelled()

    def is_folder_empty():
        return all(process.info["cwd"] != str(tmp_path / "own") for process in psutil.process_iter(["cwd"]))

    assert asyncio.run(main())
    assert wait_until(is_folder_empty)


def test_a_time_out_leaves_no_process(program):
    before = psutil.Process().children()
    with pytest.raises(TimeoutError):
        ask(Command(program("time.sleep(600)")), "Go.", timeout=0.2)
    assert psutil.Process().children() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["interrupt", "terminate"])
def test_a_signal_to_the_ask_command_leaves_no_process(program, number):
    agent = shlex.join(program(FAMILY + "time.sleep(600)"))
    command = [sys.executable, "-m", "returnkit", "ask", "parent-lives", "--command", agent]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as asking:
        wait_until(Path("pids").exists)
        asking.send_signal(number)
        assert (asking.stderr.read(), asking.wait()) == (b"", 128 + number)
    assert family_is_gone()


def result(**fields):
    return {"type": "result", "subtype": "success", "is_error": False, "session_id": "s1", **fields}


def wrote(value, *pieces):
    """The events of a structured answer: what was streamed, and what the client made of that."""
    block = {"type": "tool_use", "id": "t1", "name": "StructuredOutput", "input": value}
    deltas = [{"event": {"delta": {"partial_json": piece}}} for piece in pieces]
    return [
        {"event": {"content_block": block}},
        *deltas,
        {"type": "assistant", "message": {"content": [block]}},
    ]


@pytest.fixture
def client(program):
    def playing(*turns):
        write("turns", turns)
        return ClaudeCode(program(CLIENT))

    return playing


def calls():
    return [json.loads(line) for line in Path("calls").read_text().splitlines()]


def test_claude_code_is_resumed_with_the_schema_after_prose_that_it_called_a_success(client):
    backend = client((0, result(result="It is one.")), (0, result(structured_output={"n": 1})))
    assert ask(backend, "--count", COUNT) == {"n": 1}
    (first, prompt), (second, correction) = calls()
    assert prompt == "--count"
    assert "draft-07" in first[first.index("--json-schema") + 1]
    assert second == [*first, "--resume", "s1"]
    assert "found no JSON or YAML document" in correction


def test_what_the_model_wrote_is_judged_even_if_the_client_refused_or_repaired_it(client):
    refused = result(subtype="error_max_structured_output_retries", is_error=True)
    repaired = result(structured_output={"n": 5})
    turns = (1, [*wrote({"n": "x"}), refused]), (0, [*wrote({"n": 5}, '{"n": ', '"5"}'), repaired])
    with pytest.raises(ShapeError) as caught:
        ask(client(*turns), "Count.", COUNT)
    assert [json.loads(attempt.text) for attempt in caught.value.attempts] == [{"n": "x"}, {"n": "5"}]


@pytest.mark.parametrize("second_total", [2, 1], ids=["carried on", "begun again"])
def test_each_turn_of_claude_code_has_its_own_usage_with_that_of_subagents(client, second_total):
    def answered(text, times):
        total = {"inputTokens": 10 * times, "cacheReadInputTokens": 5 * times, "outputTokens": 4 * times}
        usage = {"input_tokens": 6, "output_tokens": 2}
        return 0, result(result=text, usage=usage, modelUsage={"m": total}, total_cost_usd=0.25 * times)

    turns = []
    ask(client(answered("c", 1), answered("a", second_total)), "Go.", ["a"], on_turn=turns.append)
    assert [turn.usage for turn in turns] == [Usage(15, 4, 0.25)] * 2


def test_claude_code_tells_a_cut_off_a_refusal_and_a_rate_limit_apart(client):
    with pytest.raises(BackendError) as refusal:
        ask(client(*[(0, result(result="No", stop_reason=why)) for why in ("max_tokens", "refusal")]), "Go.")
    assert "cut off" in calls()[1][1]
    Path("calls").unlink()
    with pytest.raises(BackendError) as limit:
        ask(client((1, result(is_error=True, api_error_status=429))), "Go.")
    assert [(one.value.refused, one.value.transient) for one in (refusal, limit)] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("shape", [{"type": "array"}, {"required": ["n"]}, ["[]", "other"]])
def test_a_shape_that_is_not_only_objects_goes_to_claude_code_in_the_prompt(client, shape):
    assert ask(client((0, result(result="[]"))), "Go.", shape) in ([], "[]")
    [(arguments, prompt)] = calls()
    assert "--json-schema" not in arguments
    assert prompt.startswith("Go.\n\nAnswer with")


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        ((0, result(is_error=True, result="Not logged in")), "Not logged in"),
        ((0, result(subtype="error_max_turns")), "error_max_turns"),
        ((3, result(result="Fine.")), "exited with 3"),
        ((0, "Fine."), "did not print a result"),
        ((0, result()), "without an answer"),
    ],
)
def test_an_error_of_claude_code_is_never_taken_for_the_text(client, turn, reason):
    with pytest.raises(BackendError, match=reason):
        ask(client(turn), "Go.")


@pytest.mark.parametrize(
    ("answer", "flags", "status", "out"),
    [
        ("as it \x1b is", [], 0, "as it \x1b is"),
        (" revise\n", ["--choice", "merge, revise"], 0, "revise\n"),
        ("merge, revise", ["--choice", "merge,revise"], 1, ""),
        (CLEAN, ["--schema", "composer"], 1, ""),
        ("", ["--choice", "a,,b"], 2, ""),
        ("", ["--timeout", "nan"], 2, ""),
    ],
)
def test_the_command_prints_only_an_answer_that_has_the_shape(cli, program, answer, flags, status, out):
    run = cli("ask", "Go.", "--command", shlex.join(program(f"print({answer!r}, end='')")), *flags)
    assert (run.status, run.out) == (status, out)
    assert bool(run.err) == bool(status)


def test_the_command_warns_of_a_doubtful_choice_and_tells_of_a_failed_backend(cli):
    run = cli("ask", "Go.", "--choice", "ok,redo", "--command", "no-such-agent")
    assert run.status == 2
    assert run.err.splitlines()[0].startswith('returnkit ask: warning: "ok" can also read as a verdict')
    assert run.err.splitlines()[1].startswith('returnkit ask: error: "no-such-agent" cannot be run')
