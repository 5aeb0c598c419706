#!/usr/bin/env python3
"""Measure `returnkit validate` as a whole process: growth from 1 to 10 MiB, and reports past each limit.

Linux only. It prints figures and judges no time; it exits 1 only on a wrong outcome.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
    "JSON, 6,000 errors a MiB": (
        "invalid",
        lambda n: fenced(filled(n, f'"{ID}",\n' * 9 + "1,\n", JSON_HEAD, '"x"]}'), "json"),
    ),
    "YAML, 5,600 errors a MiB": ("invalid", lambda n: fenced(filled(n, f"  - {ID}\n" * 9 + "  - 1\n", LIST))),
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


class Run(NamedTuple):
    record: dict
    seconds: float
    peak_mib: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mib:.0f} MiB"


def measure(folder, make_text):
    report = folder / "report.md"
    if os.fork() == 0:  # a child starts with its parent's peak memory, so the parent never holds the text
        report.write_text(make_text(), encoding="utf-8")
        os._exit(0)
    os.wait()
    command = [sys.executable, "-m", "returnkit", "validate", "--format=json", "--schema=s.json", report]
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    record = json.loads(output) if output else {"outcome": "crashed"}
    return Run(record, time.perf_counter() - started, usage.ru_maxrss / 1024)


def measure_growth(folder):
    """Print the table, and yield the title of each row with a wrong outcome."""
    print("| report | 1 MiB | 10 MiB | time ratio | memory ratio |\n|---|---|---|---|---|")
    for title, (outcome, make) in GROWTH.items():
        small, large = measure(folder, partial(make, MIB)), measure(folder, partial(make, 10 * MIB))
        time_ratio, memory_ratio = large.seconds / small.seconds, large.peak_mib / small.peak_mib
        print(f"| {title} | {small} | {large} | {time_ratio:.1f} | {memory_ratio:.1f} |")
        if any(run.record["outcome"] != outcome for run in (small, large)):
            yield title


def measure_refusals(folder):
    """Like `measure_growth`."""
    print("\n| past the limit on | refused in |\n|---|---|")
    for title, make in PAST_A_LIMIT.items():
        run = measure(folder, make)
        print(f"| {title} | {run} |")
        if run.record["outcome"] != "unreadable" or run.record["problems"][0]["code"] != "limit":
            yield title


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "s.json").write_text(json.dumps(SCHEMA), encoding="utf-8")
        wrong = [*measure_growth(folder), *measure_refusals(folder)]
    for title in wrong:
        print(f"FAILED {title}: wrong outcome", file=sys.stderr)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
