"""Check a whole registry: its map, its schemas, every fixture, and lint. One run reports every fault."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from glob import glob
from typing import Any

from returnkit.cli import findings
from returnkit.cli.console import renderer_for
from returnkit.cli.rule_codes import add_ignore
from returnkit.gate.run import GateReport, run_gate
from returnkit.gate.suite import FixtureRun
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME, find_map
from returnkit.text import count, printable, quote, series

EXAMPLES = """\
examples:
  returnkit gate
  returnkit gate --registry schemas --strict --matrix
  returnkit gate --since origin/main --min-coverage 100
"""

_MATRIX_KEY = "+ accepted   . rejected   ? unusable schema   [ ] the fixture's own schema"


def configure(parser: ArgumentParser) -> None:
    findings.add_flags(parser)
    add_ignore(parser)
    parser.add_argument(
        "--since",
        metavar="GIT-REF",
        help="fail unless the version and the changelog cover the changes since then",
    )
    parser.add_argument("--matrix", action="store_true", help="show which schemas accept each fixture")
    parser.add_argument(
        "--min-coverage", type=_percent, metavar="N", help="fail unless the fixtures test N%% of the rules"
    )


def run(args: Namespace) -> int:
    try:
        catalog = Catalog(find_map(args.registry))
    except UnusableError as error:
        return findings.report_unreadable_map(args, error.problems, schemas=0, fixtures=0, cases=0)
    report = run_gate(catalog, args.ignore, args.min_coverage, args.since)
    runs = [run for run in report.runs if run.was_read]
    files = [run for run in runs if run.fixture.case is None]
    schemas, fixtures, cases = len(report.schemas), len(files), len(runs) - len(files)

    fields: dict[str, Any] = {"schemas": schemas, "fixtures": fixtures, "cases": cases}
    sizes = [count(schemas, "schema"), count(fixtures, "fixture")]
    if cases:
        sizes.append(count(cases, "case"))
    checked = f"{series(sizes)} of {catalog.description}"
    if args.matrix and args.format == "json":
        fields["matrix"] = [_matrix_object(run) for run in files]
    elif args.matrix and args.format == "text":
        print(_matrix_table(report, files))
    if coverage := report.coverage:
        fields |= {"tested": coverage.tested, "total": coverage.total}
        checked += f", which test {coverage.percentage} of its rules"
    problems = [*_overlooked(catalog), *report.problems]
    return findings.report(args, problems, checked, files=_judged_files(catalog, report), **fields)


def _judged_files(catalog: Catalog, report: GateReport) -> list[str]:
    schemas = [catalog.schema(name).root.file.name for name in report.usable]
    runs = (run for run in report.runs if run.was_read and run.fixture.schema in report.usable)
    return [catalog.name, *schemas, *dict.fromkeys(run.fixture.name for run in runs)]


def _percent(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?%?", text) or float(text.rstrip("%")) > 100:
        raise ArgumentTypeError(f"{quote(text)} is not a percentage from 0 to 100")
    return float(text.rstrip("%"))


def _overlooked(catalog: Catalog) -> Iterator[Problem]:
    """A warning where the built-in registry stands in for the user's own, whose map is gone or elsewhere."""
    if not catalog.is_builtin:
        return
    if nearby := glob(MAP_NAME) or sorted(glob(os.path.join("schemas", "*.schema.*"))):
        message = (
            f"this was not checked: with no schemas/{MAP_NAME}, the built-in registry was used\n"
            "name your own with --registry"
        )
        yield Problem(level="warning", code="builtin-registry", file=nearby[0], message=message)


def _matrix_object(run: FixtureRun) -> dict[str, Any]:
    fixture = run.fixture
    return {
        "fixture": fixture.name,
        "schema": fixture.schema,
        "kind": fixture.kind,
        "accepted-by": run.accepted_by,
    }


def _matrix_table(report: GateReport, runs: list[FixtureRun]) -> str:
    columns = dict(enumerate(report.schemas, start=1))
    rows = [["fixture", *(f" {number}" for number in columns)]]
    for run in runs:
        cells = (_matrix_cell(report, run, schema) for schema in report.schemas)
        rows.append([os.path.basename(run.fixture.path), *cells])
    legend = [f"{number:>2}  {printable(schema)}" for number, schema in columns.items()]
    return "\n".join([renderer_for(sys.stdout).table(rows), "", *legend, _MATRIX_KEY, ""])


def _matrix_cell(report: GateReport, run: FixtureRun, schema: str) -> str:
    mark = "?"
    if schema in report.usable:
        mark = "+" if schema in run.accepted_by else "."
    return f"[{mark}]" if schema == run.fixture.schema else f" {mark}"
