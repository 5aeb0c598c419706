"""Runs `returnkit validate` under a memory cap, on large reports and on reports past each limit.

Only the outcomes are asserted. The times and the peak memory are printed, as rows of the manual's tables.
"""

import json
import sys
from typing import NamedTuple

import pytest
from integration.tools import run
from support import write

pytestmark = pytest.mark.usefixtures("linux")

MIB = 2**20
MEMORY_CAP = 512 * MIB
HEAD = "handover:\n  role: probe-1\n  status: clean\n  next-action: Go on.\n"
JSON_HEAD = (
    '{"handover": {"role": "probe-1", "status": "clean", "next-action": "Go on."},\n"finding-ids": [\n'
)


def filled(size, unit, before="", after=""):
    return before + unit * (size // len(unit)) + after


def fenced(text, label="yaml"):
    return f"# Report\n\n```{label}\n{text}\n```\n"


ID = "j-cart-F-000001"
LIST = HEAD + "finding-ids:\n"
GROWTH = {
    "JSON, valid": ("valid", lambda n: fenced(filled(n, f'"{ID}",\n', JSON_HEAD, '"x"]}'), "json")),
    "YAML, valid": ("valid", lambda n: fenced(filled(n, f"  - {ID}\n", LIST))),
    "Markdown lists before the block": (
        "valid",
        lambda n: filled(n, "- > a nested remark\n", "", fenced(HEAD)),
    ),
    "JSON, 6,000 errors per MiB": (
        "invalid",
        lambda n: fenced(filled(n, f'"{ID}",\n' * 9 + "1,\n", JSON_HEAD, '"x"]}'), "json"),
    ),
    "YAML, 5,600 errors per MiB": (
        "invalid",
        lambda n: fenced(filled(n, f"  - {ID}\n" * 9 + "  - 1\n", LIST)),
    ),
}
PAST_A_LIMIT = {
    "size": lambda: filled(64 * MIB, "prose\n"),
    "depth, JSON": lambda: fenced("[" * 4 * MIB + "]" * 4 * MIB, "json"),
    "depth, YAML": lambda: fenced("[" * 4 * MIB + "]" * 4 * MIB),
    "depth, Markdown": lambda: ">" * 8 * MIB + "\n" + fenced(HEAD),
    "digits": lambda: fenced(HEAD + "n: " + "9" * 8 * MIB),
    "aliases": lambda: fenced(
        "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(99))
    ),
    "backtracking": lambda: fenced(HEAD + "explosive: " + "a" * 99 + "!"),
}
SCHEMA = {
    "properties": {"finding-ids": {"items": {"type": "string"}}, "explosive": {"pattern": r"^(a+)+\1$"}},
}


# A process starts with its parent's peak memory, so the parent must be a small one, and not pytest.
MEASURE = f"""
import json, resource, subprocess, sys, time

resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP}, {MEMORY_CAP}))
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, encoding="utf-8")
seconds = time.perf_counter() - started
print(json.dumps([done.stdout, done.stderr, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


class Run(NamedTuple):
    record: dict
    seconds: float
    peak_mib: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mib:.0f} MiB"


def measure(text):
    report, schema = write("report.md", text), write("s.json", SCHEMA)
    command = [sys.executable, "-m", "returnkit", "validate", "--format=json", "--schema", schema, report]
    out, err, seconds, peak_kib = json.loads(run(sys.executable, "-c", MEASURE, *command))
    report.unlink()
    assert out, f"validate crashed:\n{err}"
    return Run(json.loads(out), seconds, peak_kib / 1024)


@pytest.mark.parametrize("title", GROWTH)
def test_a_large_report_gets_its_verdict(title):
    outcome, make = GROWTH[title]
    small, large = measure(make(MIB)), measure(make(10 * MIB))
    time_ratio, memory_ratio = large.seconds / small.seconds, large.peak_mib / small.peak_mib
    print(f"| {title} | {small} | {large} | {time_ratio:.1f} | {memory_ratio:.1f} |")
    assert (small.record["outcome"], large.record["outcome"]) == (outcome, outcome)


@pytest.mark.parametrize("title", PAST_A_LIMIT)
def test_a_report_past_a_limit_is_refused(title):
    result = measure(PAST_A_LIMIT[title]())
    print(f"| {title} | {result} |")
    assert (result.record["outcome"], result.record["problems"][0]["code"]) == ("unreadable", "limit")
