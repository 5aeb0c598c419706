"""Checking many reports: in parts, on all cores where that pays, and with the results in order."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from returnkit.cli.inputs import Input, Inputs
from returnkit.output.summary import Sighting, sightings
from returnkit.problems import Outcome, Problem, Result, UnreadableError, UnusableError
from returnkit.reading.report import syntax_of
from returnkit.validation.checker import Checker

# Starting workers takes about as long as checking this much.
_FEW_REPORTS = 300
_FEW_BYTES = 500_000
_MOST_JOBS = 128  # each takes a file descriptor
_LARGEST_PART = 100
_PARTS_FOR_EACH_JOB = 8

_Found = tuple[str, bytes] | Problem


class Checked(NamedTuple):
    """Some consecutive reports. It is all text, which is cheap to send between processes."""

    outcomes: list[Outcome]
    outputs: list[str]
    sightings: list[Sighting]
    stopped_by: UnusableError | None = None


class Batch:
    """`render` gives the output for one result. `jobs` is None for as many as pay."""

    def __init__(
        self,
        checker: Checker,
        schema: str | None,
        inputs: Inputs,
        render: Callable[[Result], str],
        jobs: int | None,
    ) -> None:
        self._checker = checker
        self._contract = None if schema is None else checker.contract(schema)
        self._inputs = inputs
        self._render = render
        self.reports = list(inputs)
        can_share = hasattr(os, "fork") and not inputs.streams
        self._jobs = min(jobs or _jobs_that_pay(self.reports), _MOST_JOBS) if can_share else 1

    def parts(self) -> Generator[Checked, None, None]:
        """Close it to stop early."""
        size = min(len(self.reports) // (self._jobs * _PARTS_FOR_EACH_JOB) + 1, _LARGEST_PART)
        if self._inputs.streams:
            size = 1  # a result must not wait for a pipe that comes after it
        parts = [self.reports[start : start + size] for start in range(0, len(self.reports), size)]
        if self._jobs == 1 or len(parts) == 1:
            return (self._check_part(part) for part in parts)
        from returnkit.cli.workers import in_workers

        return in_workers(self._check_part, parts, min(self._jobs, len(parts)))

    def _check_part(self, reports: Sequence[Input]) -> Checked:
        checked = Checked([], [], [])
        for found in self._read_ahead(reports):
            try:
                result = self._check(found)
            except UnusableError as error:  # the schema that its role picks
                return checked._replace(stopped_by=error)
            checked.outcomes.append(result.outcome)
            checked.outputs.append(self._render(result))
            if result.problems:
                checked.sightings.extend(sightings(result))
        return checked

    def _read_ahead(self, reports: Sequence[Input]) -> Iterator[_Found]:
        """Reading many and then checking them is a tenth faster than taking turns, which cools the caches."""
        waiting: list[_Found] = []
        size = 0
        for report in reports:
            try:
                waiting.append(found := self._inputs.read(report))
                size += len(found[1])
            except UnreadableError as error:
                waiting.append(error.problem)
            if size > _FEW_BYTES:
                yield from waiting
                waiting, size = [], 0
        yield from waiting

    def _check(self, found: _Found) -> Result:
        if isinstance(found, Problem):
            return self._checker.unread(found, self._contract)
        name, content = found
        return self._checker.check(content, name, self._contract, syntax_of(name))


def _jobs_that_pay(reports: Sequence[Input]) -> int:
    if len(reports) <= _FEW_REPORTS and sum(map(_size, reports)) <= _FEW_BYTES:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, max(len(reports) // _LARGEST_PART, 2))


def _size(report: Input) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(report) if isinstance(report, str) else 0
    return 0
