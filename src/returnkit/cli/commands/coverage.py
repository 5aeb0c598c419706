"""Show which rules no fixture tests. A rule is tested if weakening it changes a fixture's verdict or stated reason."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from returnkit.cli import findings
from returnkit.cli.console import renderer_for
from returnkit.gate.coverage.measure import Coverage, Tally
from returnkit.gate.coverage.write import append_cases, generate
from returnkit.gate.suite import Judges, run_fixtures
from returnkit.output.json_output import problem_objects
from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import CASES_SUFFIX, fixtures_folder, take_inventory
from returnkit.registry.locating import find_map
from returnkit.text import count, printable

EXAMPLES = """\
examples:
  returnkit coverage
  returnkit coverage --write
  returnkit gate --min-coverage 100
"""


class _Measurement(NamedTuple):
    coverage: Coverage
    errors: list[Problem]
    """What makes it unreliable."""
    case_files: dict[str, str]
    """The path of each schema's file of cases, where it has one."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--write", action="store_true", help="add a case for each untested rule to <name>-cases.yaml"
    )
    parser.add_argument("--redundant", action="store_true", help="also show the rules that change no verdict")
    findings.add_flags(parser)


def run(args: Namespace) -> int:
    catalog = Catalog(find_map(args.registry)).usable()
    judges = {name: Judges(catalog.schema(name)) for name in catalog.map.entries}
    coverage, errors, case_files = _measure(catalog, judges)
    written: dict[str, int] = {}
    # With a fixture out of order, cases could be written for rules that it tests.
    if args.write and not errors:
        written, errors = _write_cases(catalog, coverage, case_files)
    if written:
        coverage, later_errors, _ = _measure(catalog, judges)
        errors += later_errors

    redundant = in_file_order(coverage.redundant_rules())
    untested = in_file_order(coverage.untested_rules(is_unreached=args.write and not errors))
    if args.format == "text":
        _print_overview(coverage, written, redundant if args.redundant else [])
        if redundant and not args.redundant:
            print("Redundant rules change no verdict, and are not counted; --redundant lists them.\n")
    rules = count(coverage.total, "rule")
    checked = f"{coverage.tested:,} of {rules} tested ({coverage.percentage}) in {catalog.description}"
    if args.write and errors and not written:
        checked += "; nothing is written until the errors are mended"
    rows = [{"name": tally.name, "tested": tally.tested, "total": tally.total} for tally in coverage.tallies]
    return findings.report(
        args,
        [*errors, *untested],
        checked,
        redundant=problem_objects(redundant),
        tested=coverage.tested,
        total=coverage.total,
        schemas=rows,
        written=sum(written.values()),
    )


def _measure(catalog: Catalog, judges: dict[str, Judges]) -> _Measurement:
    schema_paths = {file.path for name in judges for file in catalog.schema(name).files}
    inventory = take_inventory(catalog, schema_paths)
    runs = run_fixtures(inventory.fixtures, judges)
    errors = [problem for problem in inventory.problems if problem.code == "no-fixtures"]
    errors += (problem for run in runs for problem in run.problems if problem.level == "error")
    if not judges:
        errors.append(catalog.map.document.problem("nothing-checked", "the map lists no schema"))
    case_files = {fixture.schema: fixture.path for fixture in inventory.fixtures if fixture.kind == "cases"}
    return _Measurement(Coverage(judges, runs), in_file_order(errors), case_files)


def _write_cases(
    catalog: Catalog, coverage: Coverage, case_files: dict[str, str]
) -> tuple[dict[str, int], list[Problem]]:
    """How many cases each file gained, and why any other file could not."""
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


def _print_overview(coverage: Coverage, written: dict[str, int], redundant: list[Problem]) -> None:
    for path, number in written.items():
        print(f"Added {count(number, 'case')} to {printable(path)}.")
    for problem in redundant:
        print(printable(f"{problem.file}:{problem.line}:{problem.column}: {problem.message}"))
    if written or redundant:
        print()
    rows = [("schema", "tested", "total", "share", "redundant"), *map(_row, coverage.tallies)]
    print(renderer_for(sys.stdout).table(rows) + "\n")


def _row(tally: Tally) -> tuple[str, ...]:
    return tally.name, f"{tally.tested:,}", f"{tally.total:,}", tally.percentage, f"{len(tally.redundant):,}"
