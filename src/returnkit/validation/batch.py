"""Validating many reports and records: in parts, on several cores if that is faster, with the results in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

from returnkit.problems import Problem, Result, UnreadableError, UnusableError
from returnkit.reading.inputs import Input, Inputs
from returnkit.reading.report import syntax_of
from returnkit.validation.checker import Checker

if TYPE_CHECKING:
    from returnkit.reading.json_lines import Records
    from returnkit.results import OnProgress

    Part = list[Input] | Records

# Starting workers takes about as long as checking this much.
_FEW_REPORTS = 300
_FEW_BYTES = 500_000
_MOST_JOBS = 128  # each takes a file descriptor or two
_LARGEST_PART = 100
_PARTS_FOR_EACH_JOB = 8

Found = tuple[str, bytes] | Problem
"""A report's name and bytes, or why it could not be read."""
Rendered = TypeVar("Rendered")
Done = TypeVar("Done")


def stream_results(
    checker: Checker,
    inputs: Inputs,
    render: Callable[[Result], Rendered],
    *,
    schema: str | None = None,
    jobs: int | None = None,
    on_progress: OnProgress | None = None,
) -> Generator[list[Rendered], None, None]:
    """Yield a rendered result for each report and record, in order and some at a time. Close it to stop early.

    `render` runs in a worker, and reduces a result to what the caller needs: text is much cheaper to send
    between processes than documents and problems are. `jobs` is the number of processes, or None to choose by
    the amount of work. `on_progress` is called after each part; its total costs a pass over each JSON Lines
    file, and grows with the records that arrive through a pipe.

    Raises `UnusableError` at the first report that picks an unusable schema, after the results before it.
    """
    contract = None if schema is None else checker.contract(schema)
    batch = Batch(inputs, jobs)

    def check(found: Found) -> Result:
        if isinstance(found, Problem):
            return checker.unread(found, contract)
        name, content = found
        return checker.check(content, name, contract, syntax_of(name))

    def results(part: Part) -> Iterator[Result]:
        if isinstance(part, list):
            return map(check, batch.read(part))
        from returnkit.validation.records import check_records

        return check_records(checker, part, contract, inputs.field)

    def check_part(part: Part) -> tuple[list[Rendered], UnusableError | None]:
        rendered: list[Rendered] = []
        try:
            for result in results(part):
                rendered.append(render(result))
        except UnusableError as error:
            return rendered, error
        return rendered, None

    done, total = 0, batch.count() if on_progress else 0
    with closing(batch.map(check_part)) as parts:
        for rendered, error in parts:
            yield rendered
            if error:
                raise error
            done += len(rendered)
            if on_progress:
                on_progress(done, max(done, total), "reports")


class Batch:
    """Splits inputs into parts, each some reports or some records, and deals those to processes."""

    def __init__(self, inputs: Inputs, jobs: int | None) -> None:
        self._inputs = inputs
        self._reports = list(inputs)
        self._json_lines = set(filter(inputs.has_records, self._reports))
        if inputs.field and not self._json_lines:
            raise UnusableError([inputs.unused_field()])
        can_fork = hasattr(os, "fork") and inputs.streams <= self._json_lines
        self._jobs = min(jobs or self._default_jobs(), _MOST_JOBS) if can_fork else 1

    def count(self) -> int:
        """Return the number of reports and records. A pipe can be read only once, so it counts as one."""
        files = self._json_lines - self._inputs.streams
        parts = (part for path in self._reports if path in files for part in self._record_parts(path))
        in_files = sum(len(part if isinstance(part, list) else part.lines) for part in parts)
        return in_files + sum(report not in files for report in self._reports)

    def map(self, work: Callable[[Part], Done], size: int | None = None) -> Generator[Done, None, None]:
        """Yield what `work` makes of each part, in order. Without a `size`, parts suit the number of jobs."""
        parts: Iterable[Part] = self._parts(size or self._default_size())
        jobs = self._jobs
        if not self._json_lines:
            parts = list(parts)
            jobs = min(jobs, len(parts))
        if jobs <= 1:
            return (work(part) for part in parts)
        from returnkit.validation.workers import in_workers

        return in_workers(work, parts, jobs)

    def read(self, reports: Sequence[Input]) -> Iterator[Found]:
        """Read several reports before any is validated. That is a tenth faster than alternating the two."""
        waiting: list[Found] = []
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

    def _default_jobs(self) -> int:
        reports = self._reports
        is_small = len(reports) <= _FEW_REPORTS and sum(map(_size, reports)) <= _FEW_BYTES
        if is_small and not self._inputs.streams:
            return 1
        from returnkit.validation.workers import cores

        return cores() if self._json_lines else min(cores(), max(len(reports) // _LARGEST_PART, 2))

    def _default_size(self) -> int:
        if self._inputs.streams:
            return 1  # a result must not wait for a pipe that comes after it
        return min(len(self._reports) // (self._jobs * _PARTS_FOR_EACH_JOB) + 1, _LARGEST_PART)

    def _parts(self, size: int) -> Iterator[Part]:
        for has_records, group in groupby(self._reports, self._json_lines.__contains__):
            reports = list(group)
            if has_records:
                yield from (part for path in reports for part in self._record_parts(path))
            else:
                yield from (reports[start : start + size] for start in range(0, len(reports), size))

    def _record_parts(self, path: Input) -> Iterator[Part]:
        return ([part] if isinstance(part, Problem) else part for part in self._inputs.records(str(path)))


def _size(report: Input) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(report) if isinstance(report, str) else 0
    return 0
