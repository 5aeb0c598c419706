import io
import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from textwrap import dedent

import psutil
import pytest
from support import edit, write

from returnkit.workflow.arguments import bind
from returnkit.workflow.display import Call
from returnkit.workflow.limits import Amounts, Limits
from returnkit.workflow.live import LiveDisplay

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals, limits or a terminal")
HEAD = "import asyncio, os, sys\nfrom returnkit.workflow import *\n"


def script(body, name="flow.py"):
    write(name, HEAD + dedent(body))


def command(*arguments):
    return [sys.executable, "-m", "returnkit", "run", "flow.py", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, **options)


def heed_interrupts():
    """A shell's background job ignores SIGINT, and so would the programs that the tests start."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def is_gone(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_only_the_result_is_on_stdout():
    script("""
        import dataclasses, pathlib, subprocess
        @dataclasses.dataclass
        class Bug:
            path: pathlib.Path
        async def main(times: int):
            print("noise")
            await step("tool", lambda: subprocess.call([sys.executable, "-c", "print('tool')"]))
            return [await agent("é" * times, label="echo"), Bug(pathlib.Path("a")), ValueError("no")]
    """)
    done = run("--arg", "times=2", "--command", python("import os; os.write(1, os.read(0, 99))"))
    assert (done.returncode, json.loads(done.stdout)) == (
        0,
        ["éé", {"path": "a"}, {"error": "ValueError: no"}],
    )
    assert done.stderr.startswith("noise\ntool\nstarted    echo\n")
    assert "Finished: 1 call made, 0 reused, 0 corrected; tokens and cost not reported" in done.stderr


@pytest.mark.parametrize(
    ("body", "arguments", "status", "words"),
    [
        ("async def main():\n  {}['k']", [], 1, "flow.py:4: error: KeyError: 'k'"),
        ("async def main(:", ["--no-check"], 2, "flow.py:3: error: SyntaxError"),
        ("async def main(:", [], 2, "flow.py:3:"),
        ("import absent_module", [], 2, "flow.py:3: error: ModuleNotFoundError"),
        ("x = 1", [], 2, "has no main function"),
        ("async def main(n: int): ...", [], 2, "main needs --arg n=VALUE"),
        ("async def main():\n  return object()", [], 1, "cannot be printed as JSON: it holds a"),
        (
            "async def main():\n  await main()",
            [],
            1,
            "flow.py:4: error: the calls form a cycle: flow.main -> flow.main",
        ),
        ("async def main():\n  return {(1, 2): 3}", [], 1, "it has a key of type tuple"),
        (
            "async def main():\n  task = asyncio.create_task(asyncio.sleep(9))\n  task.cancel()\n  await task",
            [],
            1,
            "flow.py:6: error: this waited for a task that was cancelled",
        ),
        ("async def main(): ...", ["--command", "x", "--max-tokens", "5"], 2, "does not report tokens"),
        ("async def main(): ...", ["--journal", "flow.py"], 2, "flow.py:1: error: this is not a journal"),
        ("async def main(): ...", ["--journal", "."], 2, "must be an ordinary file"),
        (
            "async def main():\n  await parallel([\n    agent('a', ['x', 'y'], label='pick')])",
            ["--command", python("print('z')")],
            1,
            "flow.py:5: error: pick (#1): no answer had the shape",
        ),
        (
            "async def main():\n  await agent('a', label='one')",
            ["--command", "x", "--max-calls", "0"],
            1,
            "flow.py:4: error: one: the budget of 0 calls is spent",
        ),
        (
            "async def main():\n  await asyncio.gather(agent('a', label='one'), return_exceptions=True)",
            ["--command", "x", "--max-calls", "0"],
            1,
            "flow.py: error: the budget of 0 calls is spent",
        ),
    ],
)
def test_what_goes_wrong_is_said_at_its_place(body, arguments, status, words):
    script(body)
    done = run(*arguments)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (status, True, False), (
        done.stderr
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import {}", "flow.main -> other.main -> flow.main"),
        ("from {} import main as _", "the imports form a cycle"),
    ],
)
def test_two_scripts_that_call_each_other_are_a_cycle(line, words):
    for name, other in [("flow", "other"), ("other", "flow")]:
        script(f"{line.format(other)}\nasync def main():\n  await parallel([{other}.main()])", f"{name}.py")
    done = run()
    assert done.returncode
    assert words in done.stderr


def test_a_result_may_have_paths_as_keys():
    script("import pathlib\nasync def main():\n  return {pathlib.Path('a'): {2: (1,)}}")
    assert json.loads(run().stdout) == {"a": {"2": [1]}}


def test_an_edit_to_the_script_during_a_run_does_not_change_its_keys():
    script("""
        async def main():
            with open(__file__, "r+") as file:
                text = file.read()
                file.seek(0)
                file.write(text if text.startswith("#") else "# edited\\n" + text)
            return await step("id", lambda: os.urandom(8).hex())
    """)
    first, second = (run("--journal", "j", "--no-check").stdout for _ in range(2))
    assert (first, len(first)) == (second, 19)


def test_the_script_and_those_that_it_imports_are_checked_before_any_code_runs():
    script("async def pick():\n  return await agent('Go?', ['go', 'stop']) == 'halt'", "other.py")
    script("import other\nopen('ran', 'w').close()\nasync def main():\n  return await other.pick()")
    backend = "--command", python("print('go')")
    refused = run(*backend)
    assert (refused.returncode, refused.stdout, Path("ran").exists()) == (1, "", False)
    assert re.search(r'other.py:4:\d+: error: .*"halt"', refused.stderr)
    assert run(*backend, "--no-check").stdout == "false\n"
    edit("other.py", "halt", "go")
    warned = run(*backend)
    assert (warned.stdout, "warning" in warned.stderr) == ("true\n", True)


def test_a_person_can_answer():
    script("async def main():\n  return await agent('Go?', ['go', 'stop'], label='approve')")
    done = run("--person", "--journal", "j", input="stop\n")
    assert (done.stdout, run("--person", "--journal", "j", input="").stdout) == ('"stop"\n', '"stop"\n')


SLEEPER = python(
    "import os, sys, time\n"
    "if sys.stdin.read() == 'fail':\n"
    "    while not os.path.exists('pid'): time.sleep(0.01)\n"
    "    sys.exit(3)\n"
    "if not os.path.exists('pid'):\n"
    "    open('new', 'w').write(str(os.getpid())); os.rename('new', 'pid'); time.sleep(600)"
)


def test_a_failure_stops_the_other_agents_processes():
    script("async def main():\n  await parallel([agent('sleep', label='a'), agent('fail', label='b')])")
    done = run("--command", SLEEPER)
    assert (done.returncode, is_gone("pid")) == (1, True)
    assert "stopped    a (#1)" in done.stderr


@posix_only
@pytest.mark.parametrize("number", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_no_agent_outlives_a_signal_or_after_sigkill_the_next_run(number):
    script("async def main():\n  await parallel([agent('sleep', label='a')])")
    arguments = "--command", SLEEPER, "--journal", "j"
    with subprocess.Popen(
        command(*arguments), stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as process:
        wait_until(Path("pid").exists)
        assert "another run is using" in run(*arguments).stderr
        assert not is_gone("pid")
        process.send_signal(getattr(signal, number))
        errors = process.communicate()[1]
    if number == "SIGKILL":
        assert not is_gone("pid")
        assert run(*arguments).returncode == 0
    else:
        assert (process.returncode, "Traceback" in errors) == (128 + getattr(signal, number), False)
        assert "Stopped: 1 call made" in errors
    wait_until(lambda: is_gone("pid"))


@posix_only
@pytest.mark.parametrize("number", ["SIGTERM", "SIGINT"])
@pytest.mark.parametrize(
    "body",
    [
        "await asyncio.sleep(0); kill(); time.sleep(600)",
        # The signal comes after the future is marked as done, and before its waiter is woken.
        "future = Trapped(); future.get_loop().call_soon(future.set_result, 1); await future",
    ],
)
def test_a_signal_stops_a_blocked_script_and_never_loses_a_wake_up(number, body):
    script(f"""
        import signal, time
        kill = lambda: os.kill(os.getpid(), signal.{number})
        class Trapped(asyncio.futures._PyFuture):
            def add_done_callback(self, callback, context):
                def trace(frame, event, _):
                    if frame.f_code.co_name == "call_soon":
                        sys.settrace(None)
                        signal.getsignal(signal.{number})(signal.{number}, frame)
                super().add_done_callback(callback, context=context)
                sys.settrace(trace)
        async def main():
            {body}
            await asyncio.sleep(600)
    """)
    done = run("--no-check", preexec_fn=heed_interrupts)
    assert (done.returncode, done.stderr[:8]) == (128 + getattr(signal, number), "Stopped:")


CHAINS = """
    import random, signal
    generator = random.Random(os.environ["SEED"])
    events = iter(range(int(os.environ["EVENTS"]), -1000, -1))

    def maybe_die():
        if next(events) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    async def model(prompt):
        with open("asked", "a") as asked:
            print(prompt, file=asked)
        maybe_die()
        await asyncio.sleep(generator.random() / 200)
        maybe_die()
        return f"<{prompt}>"

    async def chain(item):
        text = str(item)
        for stage in "abc":
            text = await agent(stage + text, label=stage, backend=model)
            maybe_die()
        return text

    async def main(way: str):
        items = generator.sample(range(20), 20)
        if way == "pipeline":
            texts = await pipeline(items, chain)
        else:
            texts = await (parallel(map(chain, items)) if way == "parallel" else asyncio.gather(*map(chain, items)))
        return [texts[items.index(item)] for item in range(20)]
"""


@posix_only
@pytest.mark.parametrize(("seed", "way"), list(enumerate(["pipeline", "parallel", "gather"])))
def test_after_kills_at_random_points_only_the_calls_in_flight_are_repeated(seed, way):
    script(CHAINS)
    generator, in_flight = random.Random(seed), 0
    for events in [*(generator.randrange(least, least + 30) for least in (10, 30, 50)), -1]:
        recorded = set()
        if Path("j").exists():
            recorded = {json.loads(line)["text"][1:-1] for line in Path("j").read_text().splitlines()[1:]}
        write("asked", "")
        variables = {**os.environ, "SEED": str(generator.random()), "EVENTS": str(events)}
        done = run("--arg", f"way={way}", "--journal", "j", "--no-check", env=variables)
        asked = Counter(Path("asked").read_text().splitlines())
        assert done.returncode == (0 if events < 0 else -signal.SIGKILL)
        assert [prompt for prompt in asked if prompt in recorded or asked[prompt] > 1] == []
        answers = len(Path("j").read_text().splitlines()) - 1 - len(recorded)
        assert len(asked) - answers <= 6
        in_flight += len(asked) - answers
    assert json.loads(done.stdout) == [f"<c<b<a{item}>>>" for item in range(20)]
    assert in_flight


@posix_only
def test_a_full_disk_stops_the_run_and_keeps_the_journal_whole():
    import resource

    script(
        "async def main():\n  return [await agent(str(n), label='n', backend=str.upper) for n in range(20)]"
    )
    full = run("--journal", "j", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert (full.returncode, "j: error: the journal cannot be written" in full.stderr) == (1, True)
    kept = len(list(map(json.loads, Path("j").read_text().splitlines()))) - 1
    assert f"{kept + 1} calls made" in full.stderr
    assert f"{20 - kept} calls made, {kept} reused" in run("--journal", "j").stderr


@posix_only
def test_a_terminal_gets_a_live_view():
    import pty

    script("""
        from returnkit import report_usage
        async def model(prompt):
            while not os.path.exists("seen"):
                await asyncio.sleep(0.01)
            report_usage(cost=0.25)
            return "yes"
        async def main():
            phase("[bold]review")
            await pipeline(["\\x1b[2J", "b"], lambda item: agent(item, label="[red]look", backend=model))
    """)
    ours, theirs = pty.openpty()
    shown = ""
    variables = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen(
        command("--concurrency", 1), stderr=theirs, stdout=subprocess.DEVNULL, env=variables
    ):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            try:
                while "Finished" not in shown:
                    shown += terminal.read(9999).decode(errors="replace")
                    if "1 waiting, 1 running" in shown:
                        Path("seen").touch()
            finally:
                Path("seen").touch()
    text = re.sub(r"\x1b\[[0-9;?]*[mKAhl]", "", shown)
    assert "\x1b" not in text
    assert re.search(r"phase +\[bold\]review +1 waiting, 1 running\s+running +\[red\]look", text)
    assert re.search(r"done +\[red\]look \(b\): [\d.]+ s, \$0\.25", text)


def test_the_live_view_fits_a_short_terminal(monkeypatch):
    monkeypatch.setenv("LINES", "8")
    display = LiveDisplay(io.StringIO(), Limits(1, Amounts()))
    for number in range(20):
        display.update(Call(f"call {number}", f"phase {number}"), "started" if number < 9 else "done")
    display._console.print(display._view())
    *rows, more, summary = display._console.file.getvalue().splitlines()
    assert (len(rows), more.strip(), "0 reused" in summary) == (5, "and 7 more", True)


def bound(annotation, *texts):
    names = {}
    exec(
        "from __future__ import annotations\nimport dataclasses, datetime, enum, pathlib, typing\n"
        "Mode = enum.Enum('Mode', {'FAST': 'fast'})\nBug = dataclasses.make_dataclass('Bug', [('line', int)])\n"
        f"async def main(the_value{annotation}) -> Unknown: ...",
        names,
    )
    return bind(names["main"], [("the-value", text) for text in texts]).arguments["the_value"]


@pytest.mark.parametrize(
    ("annotation", "texts", "shown"),
    [
        ("", ["5"], "'5'"),
        ("=1", ["5"], "5"),
        (": str", ["[a]=b"], "'[a]=b'"),
        (": float", ["1e3"], "1000.0"),
        (": bool", ["False"], "False"),
        (": int | None", ["null"], "None"),
        (": typing.Optional[str]", ["null"], "'null'"),
        (": list[str]", ["a,b"], "['a,b']"),
        (": list[int]", ["1", "2"], "[1, 2]"),
        (": list[str] | None", ['["a", "b"]'], "['a', 'b']"),
        (": tuple[int, str]", ['[1, "a"]'], "(1, 'a')"),
        (": dict[str, list[bool]]", ['{"a": [true]}'], "{'a': [True]}"),
        (": typing.Literal['a', 2]", ["2"], "2"),
        (": typing.Annotated[int, 'x']", ["2"], "2"),
        (": Mode", ["fast"], "<Mode.FAST: 'fast'>"),
        (": datetime.date", ["2020-01-02"], "datetime.date(2020, 1, 2)"),
        (": pathlib.Path", ["a"], repr(Path("a"))),
        (": Bug", ['{"line": 3}'], "Bug(line=3)"),
    ],
)
def test_an_argument_is_converted_by_its_annotation(annotation, texts, shown):
    assert repr(bound(annotation, *texts)) == shown


@pytest.mark.parametrize(
    ("annotation", "texts", "words"),
    [
        (": int", ["1.5"], 'is "1.5"; it must be an integer'),
        (": int", ["1", "2"], "given 2 times"),
        (": float", ["nan"], "a number"),
        (": bool", ["maybe"], "true or false"),
        (": list[str]", ['["a"'], "a JSON array"),
        (": list[str]", ["[1]"], "a string in each item, and 1 is not"),
        (": typing.Literal['a', 'b'] | None", ["c"], "a or b or null"),
        (": Bug", ["{}"], "line: Field required"),
        (": Unknown", ["a"], "cannot be converted"),
        (": int", [], "needs --arg the_value=VALUE"),
    ],
)
def test_a_wrong_argument_is_explained(annotation, texts, words):
    with pytest.raises(ValueError, match=words):
        bound(annotation, *texts)


def test_a_misspelt_argument_gets_a_hint():
    with pytest.raises(ValueError, match='did you mean "folder"'):
        bind(lambda folder: None, [("foldr", "a")])
