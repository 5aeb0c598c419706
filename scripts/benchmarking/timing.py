"""Running contenders: once for their verdicts, and then in rounds for their times."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

STOPWATCH = Path(__file__).with_name("stopwatch.py")

# Nothing is inherited, since common settings tilt the result: PYTHONUNBUFFERED and PYTHONPATH change what
# returnkit does, and NODE_EXTRA_CA_CERTS slows every start of Node.
ENVIRONMENT = {"PATH": os.defpath, "LANG": "C.UTF-8"}


class DisagreementError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    """Of the largest single process, workers included."""
    exit_codes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    commands: list[list]
    """Run one after another, and timed as one."""
    folder: Path
    expected: dict[str, str]
    read_verdicts: Callable[[str], dict[str, str]]
    """From all that the commands printed."""
    is_short: bool = False
    """A short run is noisier, so it is taken several times in a round."""
    stdin: Path = Path(os.devnull)
    environment: dict = field(default_factory=dict)
    prepare: Callable[[], None] = lambda: None
    """Called before each run, off the clock."""

    def run(self):
        """The figures, and all that was printed."""
        self.prepare()
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace") as output:
            figures = [self._time(command, output.name) for command in self.commands]
            seconds, cpu, peaks, codes = zip(*figures, strict=True)
            return Run(sum(seconds), sum(cpu), max(peaks), codes), output.read()

    def _time(self, command, output):
        seconds, cpu, peak_kib, code = subprocess.check_output(
            [sys.executable, "-I", "-S", STOPWATCH, self.stdin, output, *command],
            cwd=self.folder,
            env=ENVIRONMENT | self.environment,
        ).split()
        return float(seconds), float(cpu), int(peak_kib) / 1024, int(code)


def keep_to_two_cores():
    """Confine this process and all that it starts. Returns the number of cores, as there may be only one."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    return len(cores)


def check_verdicts(contenders):
    """Hold each contender to the intended verdicts, and so to one another's. Returns their exit codes."""
    exit_codes, complaints = {}, []
    for contender in contenders:
        run, output = contender.run()
        exit_codes[contender] = run.exit_codes
        if differences := _differences(contender.expected, contender.read_verdicts(output)):
            heading = f"{contender.name}: {len(differences)} verdict(s) differ"
            ending = [f"> {line}" for line in output.splitlines()[-5:]]
            complaints.append("\n  ".join([heading, *differences[:10], "its output ends:", *ending]))
    if complaints:
        raise DisagreementError("\nFAILED ".join(complaints))
    return exit_codes


def _differences(expected, given):
    return [
        f"{subject}: expected {expected.get(subject, 'nothing')}, got {given.get(subject, 'nothing')}"
        for subject in expected | given
        if expected.get(subject) != given.get(subject)
    ]


def order_of_round(number, contenders, short_runs):
    """Every other round runs backwards, so that a drift in the machine's speed favours no one."""
    short = [contender for contender in contenders if contender.is_short]
    order = short * short_runs + [contender for contender in contenders if not contender.is_short]
    return order if number % 2 else order[::-1]


def timed_run(contender, exit_codes):
    """A contender that crashes must not pass for a fast one, so it has to exit as it did when checked."""
    run, output = contender.run()
    if run.exit_codes != exit_codes:
        raise DisagreementError(
            f"{contender.name}: exited with {run.exit_codes}, but with {exit_codes} "
            f"when its verdicts were checked:\n{output[-500:]}"
        )
    return run
