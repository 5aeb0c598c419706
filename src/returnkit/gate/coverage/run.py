"""The coverage workflow: run the fixtures and measure, and if asked, prune old cases and write the missing ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from returnkit.gate.coverage.case_file import CaseFile
from returnkit.gate.coverage.first_fixture import create_fixture, create_small_fixture
from returnkit.gate.coverage.measure import Coverage
from returnkit.gate.coverage.search import CaseFinder
from returnkit.gate.coverage.stale import find_stale, remove_fixture
from returnkit.gate.suite import Validators, run_fixtures
from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import CASES_SUFFIX, fixtures_folder, kinds_present, take_inventory
from returnkit.results import CoverageResult, OnProgress, SchemaCoverage


def measure_coverage(
    catalog: Catalog,
    *,
    write: bool = False,
    prune: bool = False,
    strict: bool = False,
    on_progress: OnProgress | None = None,
) -> CoverageResult:
    """Measure which rules the fixtures test. Raises `UnusableError` if a schema is unusable."""
    work = _Work(catalog, on_progress)
    if prune:
        work.prune()
    if write:
        work.create_fixtures()
    coverage = work.write_cases() if write else work.measure()
    coverage.set_aside_redundant()
    errors = work.errors()
    if write and coverage.total and not (coverage.tested or errors):
        message = "no rule is tested, and no case could be found\nadd a valid and an invalid fixture by hand"
        errors.append(catalog.map.document.problem("coverage", message))
    return CoverageResult(
        problems=(*errors, *in_file_order(coverage.untested_rules(was_sought=write))),
        strict=strict,
        tested=coverage.tested,
        total=coverage.total,
        schemas=tuple(
            SchemaCoverage(name=row.name, tested=row.tested, total=row.total, redundant=len(row.redundant))
            for row in coverage.tallies
        ),
        redundant=tuple(in_file_order(coverage.redundant_rules())),
        written_to=tuple(work.written.items()),
        created=tuple(work.created),
        pruned_from=tuple(work.pruned.items()),
        stale=find_stale(work.runs).number,
    )


class _Work:
    """The fixtures as they are now, and what has been done to them. Files are named as messages name them."""

    def __init__(self, catalog: Catalog, on_progress: OnProgress | None) -> None:
        self.written: dict[str, int] = {}
        self.pruned: dict[str, int] = {}
        self.created: list[str] = []
        self._catalog = catalog
        self._on_progress = on_progress
        self._validators = {name: Validators(catalog.schema(name)) for name in catalog.map.entries}
        self._failures: list[Problem] = []
        self._run_fixtures()

    def errors(self) -> list[Problem]:
        """Missing or failing fixtures, and files that could not be written."""
        errors = [problem for problem in self._inventory.problems if problem.code == "no-fixtures"]
        errors += (problem for run in self.runs for problem in run.problems if problem.level == "error")
        if not self._validators:
            errors.append(self._catalog.map.document.problem("nothing-checked", "the map lists no schema"))
        return in_file_order(errors) + self._failures

    def measure(self) -> Coverage:
        branches = self._catalog.map.covers_branches
        return Coverage(self._validators, self.runs, branches=branches, on_progress=self._on_progress)

    def prune(self) -> None:
        stale = find_stale(self.runs)
        for file, names in stale.cases:
            with self._noting_failure():
                file.remove(names)
                self.pruned[display_name(file.path)] = len(names)
        for fixture in stale.fixtures:
            with self._noting_failure():
                remove_fixture(fixture)
                if fixture.path.endswith("-valid.yaml"):
                    self._note(create_fixture(self._catalog, fixture.schema))
        if stale.number:
            self._run_fixtures()

    def create_fixtures(self) -> None:
        """Generate a valid fixture for each schema that has none."""
        present = kinds_present(self._inventory.fixtures)
        lacking = [name for name in self._validators if (name, "valid") not in present]
        for done, name in enumerate(lacking):
            if self._on_progress:
                self._on_progress(done, len(lacking), "generating fixtures")
            with self._noting_failure():
                self._note(create_fixture(self._catalog, name))
        if lacking:
            self._run_fixtures()

    def write_cases(self) -> Coverage:
        """Add a case for each untested rule, and return the coverage with them."""
        coverage = self._measure_with_small_fixtures()
        finder, failures = CaseFinder(coverage, self._on_progress), len(self._failures)
        paths = {
            fixture.schema: fixture.path for fixture in self._inventory.fixtures if fixture.kind == "cases"
        }
        try:
            finder.run()
        finally:  # an interrupted run keeps the cases that it found
            for name, cases in finder.cases.items():
                new_file = os.path.join(fixtures_folder(self._catalog, name), f"{name}{CASES_SUFFIX}.yaml")
                with self._noting_failure():
                    file = CaseFile(paths.get(name, new_file), name)
                    if number := file.append(cases):
                        self.written[display_name(file.path)] = number
        if len(self._failures) == failures:
            coverage.count_as_tested(finder.tested)
            return coverage
        self._run_fixtures()
        return self.measure()

    def _measure_with_small_fixtures(self) -> Coverage:
        coverage, before = self.measure(), len(self.created)
        untested = coverage.untested
        for subject in coverage.subjects:
            with self._noting_failure():
                self._note(create_small_fixture(self._catalog, subject, untested))
        if len(self.created) == before:
            return coverage
        self._run_fixtures()
        return self.measure()

    def _note(self, created: str | None) -> None:
        if created:
            self.created.append(display_name(created))

    def _run_fixtures(self) -> None:
        schema_paths = {file.path for name in self._validators for file in self._catalog.schema(name).files}
        self._inventory = take_inventory(self._catalog, schema_paths)
        self.runs = run_fixtures(self._inventory.fixtures, self._validators)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """One file that cannot be written does not stop the others."""
        try:
            yield
        except UnusableError as error:
            self._failures += error.problems
