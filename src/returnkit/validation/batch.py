"""Validating many reports: in parts, on several cores if that is faster, with the results in order."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import Generic, TypeVar

from returnkit.problems import Problem, Result, UnreadableError, UnusableError
from returnkit.reading.inputs import Input, Inputs
from returnkit.reading.report import syntax_of
from returnkit.validation.checker import Checker

# Starting workers takes about as long as checking this much.
_FEW_REPORTS = 300
_FEW_BYTES = 500_000
_MOST_JOBS = 128  # each takes a file descriptor
_LARGEST_PART = 100
_PARTS_FOR_EACH_JOB = 8

_Found = tuple[str, bytes] | Problem
Rendered = TypeVar("Rendered")


class Batch(Generic[Rendered]):
    """A set of reports to validate. `jobs` is the number of processes, or None to choose by the amount of work.

    `render` runs in the worker, and reduces a result to what the caller needs: text is much cheaper to send
    between processes than documents and problems are.
    """

    def __init__(
        self,
        checker: Checker,
        schema: str | None,
        inputs: Inputs,
        render: Callable[[Result], Rendered],
        jobs: int | None,
    ) -> None:
        self._checker = checker
        self._contract = None if schema is None else checker.contract(schema)
        self._inputs = inputs
        self._render = render
        self.reports = list(inputs)
        can_fork = hasattr(os, "fork") and not inputs.streams
        self._jobs = min(jobs or _default_jobs(self.reports), _MOST_JOBS) if can_fork else 1

    def parts(self) -> Generator[list[Rendered], None, None]:
        """Yield the rendered results, some at a time. Close the generator to stop early.

        Raises `UnusableError` at the first report that picks an unusable schema, after the results before it.
        """
        with closing(self._checked_parts()) as parts:
            for rendered, error in parts:
                yield rendered
                if error:
                    raise error

    def _checked_parts(self) -> Generator[tuple[list[Rendered], UnusableError | None], None, None]:
        size = min(len(self.reports) // (self._jobs * _PARTS_FOR_EACH_JOB) + 1, _LARGEST_PART)
        if self._inputs.streams:
            size = 1  # a result must not wait for a pipe that comes after it
        parts = [self.reports[start : start + size] for start in range(0, len(self.reports), size)]
        if self._jobs == 1 or len(parts) == 1:
            return (self._check_part(part) for part in parts)
        from returnkit.validation.workers import in_workers

        return in_workers(self._check_part, parts, min(self._jobs, len(parts)))

    def _check_part(self, reports: Sequence[Input]) -> tuple[list[Rendered], UnusableError | None]:
        rendered: list[Rendered] = []
        for found in self._read_ahead(reports):
            try:
                rendered.append(self._render(self._check(found)))
            except UnusableError as error:
                return rendered, error
        return rendered, None

    def _read_ahead(self, reports: Sequence[Input]) -> Iterator[_Found]:
        """Read several reports before any is validated. That is a tenth faster than alternating the two."""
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


def _default_jobs(reports: Sequence[Input]) -> int:
    if len(reports) <= _FEW_REPORTS and sum(map(_size, reports)) <= _FEW_BYTES:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, max(len(reports) // _LARGEST_PART, 2))


def _size(report: Input) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(report) if isinstance(report, str) else 0
    return 0
