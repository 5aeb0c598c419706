"""Validating many reports and records: in parts, on several cores if that is faster, with the results in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from typing import TYPE_CHECKING, Generic, TypeVar

from returnkit.problems import Problem, Result, UnreadableError, UnusableError
from returnkit.reading.inputs import Input, Inputs
from returnkit.reading.report import syntax_of
from returnkit.validation.checker import Checker

if TYPE_CHECKING:
    from returnkit.reading.json_lines import Records
    from returnkit.results import OnProgress

    _Part = list[Input] | Records

# Starting workers takes about as long as checking this much.
_FEW_REPORTS = 300
_FEW_BYTES = 500_000
_MOST_JOBS = 128  # each takes a file descriptor or two
_LARGEST_PART = 100
_PARTS_FOR_EACH_JOB = 8

_Found = tuple[str, bytes] | Problem
Rendered = TypeVar("Rendered")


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
    batch = _Batch(checker, schema, inputs, render, jobs)
    done, total = 0, batch.count() if on_progress else 0
    with closing(batch.checked_parts()) as parts:
        for rendered, error in parts:
            yield rendered
            if error:
                raise error
            done += len(rendered)
            if on_progress:
                on_progress(done, max(done, total), "reports")


class _Batch(Generic[Rendered]):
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
        self._reports = list(inputs)
        self._json_lines = set(filter(inputs.has_records, self._reports))
        if inputs.field and not self._json_lines:
            raise UnusableError([inputs.unused_field()])
        can_fork = hasattr(os, "fork") and inputs.streams <= self._json_lines
        self._jobs = min(jobs or self._default_jobs(), _MOST_JOBS) if can_fork else 1

    def count(self) -> int:
        """Return the number of results to come. A pipe can be read only once, so it counts as one."""
        files = self._json_lines - self._inputs.streams
        parts = (part for path in self._reports if path in files for part in self._record_parts(path))
        in_files = sum(len(part if isinstance(part, list) else part.lines) for part in parts)
        return in_files + sum(report not in files for report in self._reports)

    def checked_parts(self) -> Generator[tuple[list[Rendered], UnusableError | None], None, None]:
        parts: Iterable[_Part] = self._parts()
        jobs = self._jobs
        if not self._json_lines:
            parts = list(parts)
            jobs = min(jobs, len(parts))
        if jobs <= 1:
            return (self._check_part(part) for part in parts)
        from returnkit.validation.workers import in_workers

        return in_workers(self._check_part, parts, jobs)

    def _default_jobs(self) -> int:
        reports = self._reports
        is_small = len(reports) <= _FEW_REPORTS and sum(map(_size, reports)) <= _FEW_BYTES
        if is_small and not self._inputs.streams:
            return 1
        from returnkit.validation.workers import cores

        return cores() if self._json_lines else min(cores(), max(len(reports) // _LARGEST_PART, 2))

    def _parts(self) -> Iterator[_Part]:
        size = min(len(self._reports) // (self._jobs * _PARTS_FOR_EACH_JOB) + 1, _LARGEST_PART)
        if self._inputs.streams:
            size = 1  # a result must not wait for a pipe that comes after it
        for has_records, group in groupby(self._reports, self._json_lines.__contains__):
            reports = list(group)
            if has_records:
                yield from (part for path in reports for part in self._record_parts(path))
            else:
                yield from (reports[start : start + size] for start in range(0, len(reports), size))

    def _record_parts(self, path: Input) -> Iterator[_Part]:
        return ([part] if isinstance(part, Problem) else part for part in self._inputs.records(str(path)))

    def _check_part(self, part: _Part) -> tuple[list[Rendered], UnusableError | None]:
        rendered: list[Rendered] = []
        try:
            for result in self._results(part):
                rendered.append(self._render(result))
        except UnusableError as error:
            return rendered, error
        return rendered, None

    def _results(self, part: _Part) -> Iterator[Result]:
        if isinstance(part, list):
            return map(self._check, self._read_ahead(part))
        from returnkit.validation.records import check_records

        return check_records(self._checker, part, self._contract, self._inputs.field)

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


def _size(report: Input) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(report) if isinstance(report, str) else 0
    return 0
