"""Runs the scripts in examples/workflow through the real command, with the stand-in that ships beside them."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from support import ROOT, write

EXAMPLES = ROOT / "examples/workflow"
STAND_IN = shlex.join([sys.executable, "-S", str(EXAMPLES / "stand_in.py")])


class Outcome(NamedTuple):
    value: object
    made: int
    reused: int


def run(example, *arguments, flags=(), status=0):
    command = [sys.executable, "-m", "returnkit", "run", EXAMPLES / example, "--command", STAND_IN]
    command += ["--journal", "journal.jsonl", *flags, *(f"--arg={argument}" for argument in arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == status, done.stderr
    counts = re.search(r"(\d+) calls? made, (\d+) reused, 0 corrected", done.stderr).groups()
    return Outcome(json.loads(done.stdout) if done.stdout else done.stderr, *map(int, counts))


def test_the_chain_feeds_each_answer_to_the_next_call_and_resumes():
    result = {
        "kind": "bug",
        "file": "main.py",
        "plan": "A canned answer to: Plan a fix in main.py. The cause:",
    }
    assert run("chain.py", "report=It crashes.", flags=["--max-calls=2"], status=1).made == 2
    assert run("chain.py", "report=It crashes.") == (result, 1, 2)


def test_the_chain_ends_early_if_the_report_is_no_bug():
    assert run("chain.py", "report=How do I start?") == ({"kind": "question"}, 1, 0)


def test_map_and_reduce_repeats_only_the_calls_for_new_and_edited_files_and_the_merge():
    for name in "bcd":
        write(f"docs/{name}.md", f"All about {name}, naïvely.")
    assert run("map_reduce.py", "folder=docs") == (merge_of("bcd"), 4, 0)
    assert run("map_reduce.py", "folder=docs") == (merge_of("bcd"), 0, 4)
    write("docs/a.md", "New.")
    write("docs/c.md", "Edited.")
    assert run("map_reduce.py", "folder=docs") == (merge_of("abcd"), 3, 2)


def merge_of(names):
    paths = [Path("docs", f"{name}.md") for name in names]
    lines = [f"- {path}: A canned answer to: Summarize {path} in one sentence:" for path in paths]
    return "\n".join(["A canned merge of:", *lines])


def test_map_and_reduce_does_not_merge_nothing():
    outcome = run("map_reduce.py", "folder=absent", status=1)
    assert ("nothing in absent matches *.md" in outcome.value, outcome.made) == (True, 0)


def test_review_and_fix_loops_until_clean_and_resumes_after_the_file_was_fixed():
    write("a b.py", "bug")
    paths = "paths=a b.py", "paths=absent.py"
    result = {"a b.py": "clean after 1 round(s) of fixes", "absent.py": "blocked: absent.py does not exist"}
    assert run("review_and_fix.py", *paths) == (result, 4, 0)
    write("a b.py", "fixed")
    assert run("review_and_fix.py", *paths) == (result, 0, 4)


def test_review_and_fix_stops_when_its_rounds_run_out_and_goes_on_with_more():
    write("a.py", "bug")
    assert run("review_and_fix.py", "paths=a.py", "rounds=0") == ({"a.py": "not clean: canned-bug"}, 1, 0)
    result = {"a.py": "clean after 1 round(s) of fixes"}
    assert run("review_and_fix.py", "paths=a.py", "rounds=1") == (result, 2, 1)


def test_every_example_passes_the_strict_check(cli):
    checked = cli("check", "--strict", *EXAMPLES.glob("*.py"))
    assert checked.status == 0, checked.out + checked.err


def test_the_check_catches_a_field_that_is_read_under_the_wrong_status(cli):
    source = (EXAMPLES / "review_and_fix.py").read_text(encoding="utf-8")
    write("wrong.py", source.replace('== "blocked"', '== "findings-emitted"'))
    checked = cli("check", "wrong.py")
    assert (checked.status, "blocked-reason" in checked.out) == (1, True)
