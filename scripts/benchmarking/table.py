"""The rows of the result, and the Markdown table that they make."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarking.timing import Contender

HEADINGS = ("job", "returnkit", "against", "its time", "ratio", "target", "met")


@dataclass(frozen=True)
class Ratio:
    title: str
    ours: Contender
    against: str
    theirs: Contender
    at_most: float | None = None
    work: int = 1
    """How many times as much work ours has. The ratio is for equal work."""

    @property
    def contenders(self):
        return self.ours, self.theirs

    def seconds(self, runs):
        return median(run.seconds for run in runs)

    def cells(self, samples):
        ours, theirs = (self.seconds(samples[contender]) for contender in self.contenders)
        ratio = ours / self.work / theirs
        target = (f"at most {self.at_most}", _yes_or_no(ratio <= self.at_most)) if self.at_most else ("", "")
        return self.title, _duration(ours), self.against, _duration(theirs), f"{ratio:.2f}", *target


@dataclass(frozen=True)
class Memory:
    title: str
    ours: Contender
    under_mib: int

    @property
    def contenders(self):
        return (self.ours,)

    def cells(self, samples):
        peak = max(run.peak_mib for run in samples[self.ours])
        target = f"under {self.under_mib} MiB", _yes_or_no(peak < self.under_mib)
        return self.title, f"{peak:.0f} MiB", "", "", "", *target


def render(rows, samples):
    lines = [HEADINGS, ["---"] * len(HEADINGS), *(row.cells(samples) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def hardware(cores):
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.M)
    return f"{cores} core(s) of {model[1] if model else 'an unnamed processor'}, {platform.machine()} Linux"


def _duration(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _yes_or_no(is_met):
    return "yes" if is_met else "**no**"
