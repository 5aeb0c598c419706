"""The coverage workflow: run the fixtures, measure, and write the missing cases if asked."""

import os
from typing import NamedTuple

from returnkit.gate.coverage.measure import Coverage
from returnkit.gate.coverage.write import append_cases, generate
from returnkit.gate.suite import Validators, run_fixtures
from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import CASES_SUFFIX, fixtures_folder, take_inventory
from returnkit.results import CoverageResult, OnProgress, SchemaCoverage


class _Measurement(NamedTuple):
    coverage: Coverage
    errors: list[Problem]
    """Missing or failing fixtures, which make the measurement unreliable."""
    case_files: dict[str, str]
    """The path of each schema's file of cases, where it has one."""


def measure_coverage(
    catalog: Catalog, *, write: bool = False, strict: bool = False, on_progress: OnProgress | None = None
) -> CoverageResult:
    """Measure which rules the fixtures test. Raises `UnusableError` if a schema is unusable."""

    def start_step(done: int, activity: str) -> None:
        if on_progress:
            on_progress(done, 3 if write else 1, activity)

    validators = {name: Validators(catalog.schema(name)) for name in catalog.map.entries}
    start_step(0, "measuring coverage")
    coverage, errors, case_files = _measure(catalog, validators)
    written: dict[str, int] = {}
    # While a fixture fails, cases could be written for rules that it already tests.
    if write and not errors:
        start_step(1, "generating cases")
        written, errors = _write_cases(catalog, coverage, case_files)
    if written:
        start_step(2, "measuring again")
        coverage, later_errors, _ = _measure(catalog, validators)
        errors += later_errors

    untested = in_file_order(coverage.untested_rules(is_unreached=write and not errors))
    schemas = (
        SchemaCoverage(
            name=tally.name, tested=tally.tested, total=tally.total, redundant=len(tally.redundant)
        )
        for tally in coverage.tallies
    )
    return CoverageResult(
        problems=(*errors, *untested),
        strict=strict,
        tested=coverage.tested,
        total=coverage.total,
        schemas=tuple(schemas),
        redundant=tuple(in_file_order(coverage.redundant_rules())),
        written_to=tuple(written.items()),
    )


def _measure(catalog: Catalog, validators: dict[str, Validators]) -> _Measurement:
    schema_paths = {file.path for name in validators for file in catalog.schema(name).files}
    inventory = take_inventory(catalog, schema_paths)
    runs = run_fixtures(inventory.fixtures, validators)
    errors = [problem for problem in inventory.problems if problem.code == "no-fixtures"]
    errors += (problem for run in runs for problem in run.problems if problem.level == "error")
    if not validators:
        errors.append(catalog.map.document.problem("nothing-checked", "the map lists no schema"))
    case_files = {fixture.schema: fixture.path for fixture in inventory.fixtures if fixture.kind == "cases"}
    return _Measurement(Coverage(validators, runs), in_file_order(errors), case_files)


def _write_cases(
    catalog: Catalog, coverage: Coverage, case_files: dict[str, str]
) -> tuple[dict[str, int], list[Problem]]:
    """Return how many cases each file gained, and an error for each file that could not be written."""
    written: dict[str, int] = {}
    errors: list[Problem] = []
    for name, cases in generate(coverage).items():
        new_file = os.path.join(fixtures_folder(catalog, name), f"{name}{CASES_SUFFIX}.yaml")
        path = case_files.get(name, new_file)
        try:
            append_cases(path, cases)
            written[display_name(path)] = len(cases)
        except UnusableError as error:
            errors += error.problems
    return written, errors
