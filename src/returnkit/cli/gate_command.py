"""Check a whole registry: its map, its schemas, every fixture, and lint. One run reports every fault."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from glob import glob
from typing import Any

from returnkit.cli import findings
from returnkit.cli.console import renderer_for
from returnkit.cli.rule_codes import add_ignore
from returnkit.gate.coverage.measuring import percentage
from returnkit.gate.run import GateReport, run_gate
from returnkit.gate.suite import FixtureRun
from returnkit.phrases import count, printable, quote, series
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME, find_map

EXAMPLES = """\
examples:
  returnkit gate
  returnkit gate --registry schemas --strict --matrix
  returnkit gate --since origin/main --min-coverage 100
"""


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
        findings.report(
            args,
            error.problems,
            "the map cannot be read, so nothing was checked",
            schemas=0,
            fixtures=0,
            cases=0,
        )
        return 2
    report = run_gate(catalog, args.ignore, args.min_coverage, args.since)
    runs = [run for run in report.runs if run.accepted_by is not None]
    files = [run for run in runs if run.fixture.case is None]
    fields: dict[str, Any] = {
        "schemas": len(report.schemas),
        "fixtures": len(files),
        "cases": len(runs) - len(files),
    }
    if args.matrix and args.format == "json":
        fields["matrix"] = [_matrix_object(run) for run in files]
    elif args.matrix and args.format == "text":
        print(_matrix_table(report, files))
    judged = [catalog.name, *(catalog.schema(name).root.file.name for name in report.usable)]
    judged += dict.fromkeys(run.fixture.name for run in runs if run.fixture.schema in report.usable)
    sizes = [
        count(fields[f"{noun}s"], noun)
        for noun in ("schema", "fixture", "case")
        if noun != "case" or fields["cases"]
    ]
    checked = f"{series(sizes)} of {catalog.description}"
    if coverage := report.coverage:
        fields |= {"tested": coverage.tested, "total": coverage.total}
        checked += f", which test {percentage(coverage.tested, coverage.total)} of its rules"
    return findings.report(
        args,
        [*_overlooked(catalog), *report.problems],
        checked,
        files=judged,
        **fields,
    )


def _percent(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?%?", text) or float(text.rstrip("%")) > 100:
        raise ArgumentTypeError(f"{quote(text)} is not a percentage from 0 to 100")
    return float(text.rstrip("%"))


def _overlooked(catalog: Catalog) -> list[Problem]:
    """A warning where the built-in registry stands in for the user's own, whose map is gone or elsewhere."""
    nearby = (
        [*glob(MAP_NAME), *sorted(glob(os.path.join("schemas", "*.schema.*")))] if catalog.is_builtin else []
    )
    message = (
        f"this was not checked: with no schemas/{MAP_NAME}, the built-in registry was used\n"
        "name your own with --registry"
    )
    return [
        Problem(level="warning", code="builtin-registry", file=path, message=message) for path in nearby[:1]
    ]


def _matrix_object(run: FixtureRun) -> dict[str, Any]:
    fixture = run.fixture
    return {
        "fixture": fixture.name,
        "schema": fixture.schema,
        "kind": fixture.kind,
        "accepted-by": run.accepted_by,
    }


def _matrix_table(report: GateReport, runs: list[FixtureRun]) -> str:
    def cell(run: FixtureRun, schema: str) -> str:
        mark = "+" if schema in (run.accepted_by or ()) else "." if schema in report.usable else "?"
        return f"[{mark}]" if schema == run.fixture.schema else f" {mark}"

    numbers = range(1, len(report.schemas) + 1)
    rows = [
        [os.path.basename(run.fixture.path), *(cell(run, name) for name in report.schemas)] for run in runs
    ]
    table = renderer_for(sys.stdout).table([["fixture", *(f" {number}" for number in numbers)], *rows])
    legend = [f"{number:>2}  {printable(name)}" for number, name in zip(numbers, report.schemas, strict=True)]
    return "\n".join(
        [table, "", *legend, "+ accepted   . rejected   ? unusable schema   [ ] the fixture's own schema", ""]
    )
