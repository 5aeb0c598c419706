"""Runs the benchmark on a small corpus. It fails if a contender gives a wrong verdict, and never for a time."""

import sys

from integration.tools import run
from support import ROOT


def test_the_contenders_agree_on_every_verdict(node, linux):
    assert "Medians of 1 round" in run(sys.executable, ROOT / "scripts/benchmark.py", "--check")


def test_every_command_runs_on_every_axis_of_growth(linux):
    output = run(sys.executable, ROOT / "scripts/benchmark.py", "--growth", "--check")
    assert output.count("`coverage --write`") == 7
