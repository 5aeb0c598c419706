import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from support import CLEAN, edit, fenced, write, write_role

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")

VALIDATE = [sys.executable, "-m", "returnkit", "validate"]
KINDS = [CLEAN] * 5 + [CLEAN.replace("clean", "done"), CLEAN.replace("clean", "odd"), "a: b: c\n"]


@pytest.fixture
def archive():
    for index in range(64):
        write(f"archive/{index:02}.md", fenced(KINDS[index % len(KINDS)]))
    return "archive"


@pytest.fixture
def long_run(archive):
    """A run in a process group of its own, whose output has begun but cannot all fit in the pipe."""
    with subprocess.Popen(
        [*VALIDATE, *[archive] * 400, "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"archive/00.md: valid (probe)\n"
        process.workers = psutil.Process(process.pid).children()
        assert len(process.workers) == 2
        yield process
        process.kill()


def run(*arguments, **options):
    done = subprocess.run([*VALIDATE, *arguments], **{"capture_output": True, "text": True, **options})
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("output_format", ["text", "json", "github", "junit"])
def test_any_number_of_jobs_gives_the_same_output(archive, output_format):
    paths = [archive, "absent.md", "archive/05.md", archive]
    alone, shared = (run(*paths, "--format", output_format, "--jobs", jobs) for jobs in "13")
    assert alone == shared
    assert alone[0] == 1
    assert "Checked 130 reports" in alone[1] + alone[2]


def test_an_unusable_schema_stops_a_batch_at_the_report_that_picks_it(project):
    write_role(project, "broken", "any")
    write("schemas/broken.schema.json", {"type": "nothing"})
    edit(
        "schemas/registry.yaml", "roles:", "  broken: {file: broken.schema.json, prefixes: [broken-]}\nroles:"
    )
    for index in range(40):
        write(
            f"in/{index:02}.yaml",
            f"handover: {{role: {'broken' if index == 25 else 'scout'}-1, status: lost}}",
        )
    status, out, err = run("in", "--jobs", "2")
    assert (status, len(out.splitlines())) == (2, 25)
    assert "broken.schema.json" in err


def test_a_batch_ends_with_its_commonest_problems(cli, archive):
    assert cli("validate", archive, "--quiet").out.splitlines()[-6:-1] == [
        "The commonest problems, each with its first example:",
        '  16 reports  handover.status is "done" (8) or "odd" (8)',
        '              for example, handover.status is "done"; probe allows clean, findings-emitted, blocked '
        "(archive/05.md:6)",
        '   8 reports  this value contains ": ", which YAML reads as a new key; put it in quotes (archive/07.md:4)',
        "",
    ]
    as_json = cli("validate", archive, "--format", "json")
    assert len(list(map(json.loads, as_json.out.splitlines()))) == 64
    assert "16 reports" in as_json.err


def test_problems_are_alike_across_items_but_not_across_missing_fields(cli):
    write("s.json", {"items": {"required": ["a1", "a2"]}})
    for name, items in {"1": [{}, {}], "2": [{"a1": 1, "a2": 1}, {"a2": 1}], "3": [{"a2": 1}]}.items():
        write(f"in/{name}.json", items)
    summary = cli("validate", "in", "--schema", "s.json").out.partition("first example:\n")[2]
    assert summary.startswith("  3 reports  [*].a1 is missing; it is required (in/1.json:2)\n\n")


def test_a_fault_in_the_envelope_counts_across_schemas(cli):
    for role in ("probe-1", "reviewer-1"):
        write(f"in/{role}.yaml", f"handover: {{role: {role}, status: blocked}}")
    assert "  2 reports  handover.next-action is missing" in cli("validate", "in").out


@pytest.mark.parametrize(
    ("redirection", "status"), [(">&-", 0), ("2>&-", 0), ("2>/dev/full", 2), (">/dev/full 2>&1", 2)]
)
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a full device")
def test_a_closed_or_full_stream_never_makes_a_valid_report_fail(archive, redirection, status):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *VALIDATE, "archive/00.md", "--format", "junit"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert done.stdout.endswith("</testsuites>\n") == redirection.startswith("2")


def test_a_result_does_not_wait_for_a_later_pipe(archive):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*VALIDATE, "archive/00.md", "-", "--jobs", "2"], **pipes) as process:
        assert process.stdout.readline() == "archive/00.md: valid (probe)\n"
        assert process.communicate(CLEAN)[0].startswith("-: valid")


def test_a_bar_shows_on_a_terminal_and_is_erased_before_the_summary(archive):
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    run(
        archive,
        "--format",
        "json",
        capture_output=False,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=environment,
    )
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 2**16)
    os.close(screen), os.close(terminal)
    bars, _, rest = shown.rpartition(b"\r\x1b[K")
    assert b" 64/64 reports, 24 failed" in bars
    assert "━".encode() in bars
    assert b"Checked 64 reports" in rest
    assert "/64" not in run(archive)[2]


def test_ctrl_c_stops_every_worker_without_a_word(long_run):
    os.killpg(long_run.pid, signal.SIGINT)
    assert (long_run.communicate()[1], long_run.returncode) == (b"", 130)
    assert not any(worker.is_running() for worker in long_run.workers)


def test_a_closed_pipe_stops_every_worker_without_a_word(long_run):
    long_run.stdout.close()
    assert (long_run.stderr.read(), long_run.wait()) == (b"", 141)
    assert not any(worker.is_running() for worker in long_run.workers)


def test_workers_end_with_a_parent_that_is_killed(long_run):
    long_run.kill()
    assert long_run.stderr.read() == b"", "it ends only when the workers, which share it, have ended"


def test_a_worker_that_dies_fails_the_run(long_run):
    long_run.workers[1].kill()
    out, err = long_run.communicate()
    assert (long_run.returncode, b"Checked" in out) == (2, False)
    assert err.startswith(b"returnkit: error: a worker process died")


@pytest.mark.parametrize("report", [CLEAN, KINDS[5]], ids=["valid", "invalid"])
def test_a_cold_check_imports_nothing_slow(report):
    write("r.md", fenced(report))
    command = [sys.executable, "-X", "importtime", *VALIDATE[1:], "r.md"]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "returnkit.validation.checker" in imported
    assert not imported & {"yaml", "dataclasses", "hashlib", "socket", "shutil", "jsonschema", "asyncio"}
    assert not imported & {"rich", "email.utils"}
