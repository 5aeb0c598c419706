"""Runs the DBOS example on a real Postgres, and kills a worker and the driver in the middle of their calls."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
from integration.postgres import running_postgres, wait_until
from integration.tools import run, unavailable
from support import ROOT, write

EXAMPLES = ROOT / "examples/workflow"
DRIVER = [sys.executable, "-m", "returnkit", "run", str(EXAMPLES / "dbos_driver.py"), "--arg=folder=docs"]
JOB = ["--arg=job=one", "--journal=one.jsonl"]


@pytest.fixture
def database(linux, monkeypatch):
    if not find_spec("dbos"):
        unavailable('this check needs DBOS: pip install -e ".[dev]"')
    for name in [name for name in os.environ if name.startswith(("DBOS", "PG"))]:
        monkeypatch.delenv(name)
    with running_postgres() as url:
        monkeypatch.setenv("DBOS_SYSTEM_DATABASE_URL", url)
        yield url


@pytest.fixture
def start(database, tmp_path):
    """Start a process that is killed when the test ends. Its only `claude` is held_agent.py."""
    agent = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("held_agent.py"))])
    write("bin/claude", f"#!/bin/sh\nexec {agent}\n")
    Path("bin/claude").chmod(0o755)
    Path("calls").mkdir()

    def start(name, *command):
        with open(f"{name}.out", "wb") as out:
            environment = os.environ | {"PATH": str(tmp_path / "bin"), "WORKER": name}
            process = stack.enter_context(subprocess.Popen(command, stdout=out, env=environment))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


def start_worker(start, name, *arguments):
    worker = start(name, sys.executable, EXAMPLES / "dbos_worker.py", *arguments)
    wait_until(lambda: "is ready" in Path(f"{name}.out").read_text(), running=[worker])
    return worker


def write_documents(count):
    """Return the result that they must give. An answer quotes its prompt, so none can pass for another."""
    for number in range(count):
        write(f"docs/{number}.md", f"Text {number}.")
    return {
        f"docs/{n}.md": f"<Translate into French: <Summarize docs/{n}.md in one sentence:\nText {n}.>>"
        for n in range(count)
    }


def prompts(pattern="*"):
    return [path.read_text(encoding="utf-8") for path in Path("calls").glob(pattern)]


def test_only_the_calls_in_flight_on_a_killed_worker_are_repeated(start, database, capfd):
    expected = write_documents(10)
    write("hold-doomed", "")
    write("hold-survivor", "")
    doomed, survivor = start_worker(start, "doomed", "a"), start_worker(start, "survivor", "b")

    # Each worker finishes two calls, and is then held in two more.
    driver = start("first", *DRIVER, *JOB)
    wait_until(lambda: len(prompts()) == 8, running=[doomed, survivor, driver])
    in_flight = prompts("doomed-[34]")
    for process in (doomed, driver):
        process.kill()
        process.wait()

    # The new driver meets calls that ended without it, and calls that wait for the dead worker.
    driver = start("second", *DRIVER, *JOB)
    Path("hold-survivor").unlink()
    wait_until(lambda: len(prompts("survivor-*")) >= 10, running=[survivor, driver])
    replacement = start_worker(start, "replacement", "a")
    wait_until(lambda: driver.poll() is not None, running=[survivor, replacement])

    assert (driver.returncode, json.loads(Path("second.out").read_bytes())) == (0, expected)
    assert (len(prompts("doomed-*")), len(set(prompts()))) == (4, 20)
    assert Counter(prompts()) - Counter(set(prompts())) == Counter(in_flight)
    assert json.loads(run(*DRIVER, *JOB, says=["0 calls made, 20 reused"])) == expected
    assert stored_formats(database) == {"portable_json"}
    assert "Traceback" not in capfd.readouterr().err


def stored_formats(url):
    import psycopg

    with psycopg.connect(url) as connection:
        tables = "workflow_status", "operation_outputs"
        return {
            row[0] for name in tables for row in connection.execute(f"select serialization from dbos.{name}")
        }


def test_budgets_and_retries_work_through_the_queue(start):
    expected = write_documents(2)
    start_worker(start, "worker", "a")
    summary = "2 calls made, 0 reused, 0 corrected; 20 tokens, $2.00"
    run(*DRIVER, *JOB, "--concurrency=1", "--max-cost=2", status=1, says=["$2.00 is spent", summary])
    assert len(prompts()) == 2

    write("fail", "")
    says = ["Too many requests.", "3 calls made, 2 reused, 0 corrected; 30 tokens, $3.00"]
    assert json.loads(run(*DRIVER, *JOB, "--retries=1", says=says)) == expected


def test_a_new_job_gets_new_answers_and_a_worker_takes_a_command(start):
    expected = write_documents(1)
    worker = start_worker(start, "claude", "a")
    assert json.loads(run(*DRIVER, *JOB)) == expected
    worker.kill()
    worker.wait()

    start_worker(
        start, "canned", "a", "--command", shlex.join([sys.executable, str(EXAMPLES / "stand_in.py")])
    )
    result = json.loads(run(*DRIVER, "--arg=job=two", says=["tokens and cost not reported"]))
    assert re.fullmatch("A canned answer to: Translate .*: Summarize docs/0.md .*", result["docs/0.md"])
