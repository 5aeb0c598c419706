"""Show which rules no fixture tests. A rule is tested if weakening it changes a fixture's verdict or stated reason."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from returnkit.cli import findings
from returnkit.cli.console import renderer_for
from returnkit.gate.coverage.generating import generate
from returnkit.gate.coverage.measuring import Coverage, percentage
from returnkit.gate.coverage.writing import append_cases
from returnkit.gate.fixtures import CASES_SUFFIX, fixtures_folder, take_inventory
from returnkit.gate.suite import Judges, run_fixtures
from returnkit.output.json_output import problem_objects
from returnkit.phrases import count, printable
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map

EXAMPLES = """\
examples:
  returnkit coverage
  returnkit coverage --write
  returnkit gate --min-coverage 100
"""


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
    written = {}
    # With a fixture out of order, cases could be written for rules that it tests.
    if args.write and not errors:
        for name, cases in generate(coverage).items():
            path = case_files.get(name) or os.path.join(
                fixtures_folder(catalog, name), f"{name}{CASES_SUFFIX}.yaml"
            )
            try:
                append_cases(path, cases)
                written[display_name(path)] = len(cases)
            except UnusableError as error:
                errors += error.problems
        if written:
            coverage, later_errors, _ = _measure(catalog, judges)
            errors += later_errors
    redundant = in_file_order(coverage.redundant_rules())
    untested = in_file_order(coverage.untested_rules(is_unreached=args.write and not errors))
    if args.format == "text":
        _print_overview(coverage, written, redundant if args.redundant else [])
        if redundant and not args.redundant:
            print("Redundant rules change no verdict, and are not counted; --redundant lists them.\n")
    share = percentage(coverage.tested, coverage.total)
    checked = (
        f"{coverage.tested:,} of {count(coverage.total, 'rule')} tested ({share}) in {catalog.description}"
    )
    if args.write and errors and not written:
        checked += "; nothing is written until the errors are mended"
    rows = [{"name": t.name, "tested": t.tested, "total": t.total} for t in coverage.tallies]
    fields: dict[str, Any] = {
        "tested": coverage.tested,
        "total": coverage.total,
        "schemas": rows,
        "written": sum(written.values()),
    }
    return findings.report(
        args, [*errors, *untested], checked, redundant=problem_objects(redundant), **fields
    )


def _measure(catalog: Catalog, judges: dict[str, Judges]) -> tuple[Coverage, list[Problem], dict[str, str]]:
    """The coverage, the errors that make it unreliable, and each schema's file of cases."""
    inventory = take_inventory(
        catalog, {file.path for judge in judges.values() for file in judge.contract.schema.files}
    )
    runs = run_fixtures(inventory.fixtures, judges)
    problems = [
        *(p for p in inventory.problems if p.code == "no-fixtures"),
        *(p for run in runs for p in run.problems),
    ]
    if not judges:
        problems.append(catalog.map.document.problem("nothing-checked", "the map lists no schema"))
    case_files = {fixture.schema: fixture.path for fixture in inventory.fixtures if fixture.kind == "cases"}
    return Coverage(judges, runs), in_file_order(p for p in problems if has_errors([p])), case_files


def _print_overview(coverage: Coverage, written: dict[str, int], redundant: list[Problem]) -> None:
    text = renderer_for(sys.stdout)
    for path, number in written.items():
        print(f"Added {count(number, 'case')} to {printable(path)}.")
    for problem in redundant:
        print(printable(f"{problem.file}:{problem.line}:{problem.column}: {problem.message}"))
    rows = [
        (
            tally.name,
            f"{tally.tested:,}",
            f"{tally.total:,}",
            percentage(tally.tested, tally.total),
            f"{len(tally.redundant):,}",
        )
        for tally in coverage.tallies
    ]
    print(
        "\n" * bool(written or redundant)
        + text.table([("schema", "tested", "total", "share", "redundant"), *rows])
        + "\n"
    )
