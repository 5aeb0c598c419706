"""Check a whole registry: its map, its schemas, every fixture, and lint. One run reports every fault."""

import os
import sys
from argparse import ArgumentParser, Namespace
from glob import glob
from typing import Any

from returnkit.cli import findings
from returnkit.cli.console import renderer_for
from returnkit.cli.rule_codes import add_ignore
from returnkit.gate.run import GateReport, run_gate
from returnkit.gate.suite import FixtureRun
from returnkit.phrases import count, printable
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME, find_map

EXAMPLES = """\
examples:
  returnkit gate
  returnkit gate --registry schemas --strict --matrix
"""


def configure(parser: ArgumentParser) -> None:
    findings.add_flags(parser)
    add_ignore(parser)
    parser.add_argument("--matrix", action="store_true", help="show which schemas accept each fixture")


def run(args: Namespace) -> int:
    try:
        catalog = Catalog(find_map(args.registry))
    except UnusableError as error:
        findings.report(
            args, error.problems, "the map cannot be read, so nothing was checked", schemas=0, fixtures=0
        )
        return 2
    report = run_gate(catalog, args.ignore)
    fields: dict[str, Any] = {"schemas": len(report.schemas), "fixtures": len(report.runs)}
    if args.matrix and args.format == "json":
        fields["matrix"] = [_matrix_object(run) for run in report.runs]
    elif args.matrix:
        print(_matrix_table(report))
    checked = f"{count(len(report.schemas), 'schema')} and {count(len(report.runs), 'fixture')}"
    return findings.report(
        args, [*_overlooked(catalog), *report.problems], f"{checked} of {catalog.description}", **fields
    )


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


def _matrix_table(report: GateReport) -> str:
    def cell(run: FixtureRun, schema: str) -> str:
        mark = "+" if schema in (run.accepted_by or ()) else "." if schema in report.usable else "?"
        return f"[{mark}]" if schema == run.fixture.schema else f" {mark}"

    numbers = range(1, len(report.schemas) + 1)
    rows = [
        [os.path.basename(run.fixture.path), *(cell(run, name) for name in report.schemas)]
        for run in report.runs
    ]
    table = renderer_for(sys.stdout).table([["fixture", *(f" {number}" for number in numbers)], *rows])
    legend = [f"{number:>2}  {printable(name)}" for number, name in zip(numbers, report.schemas, strict=True)]
    return "\n".join(
        [table, "", *legend, "+ accepted   . rejected   ? unusable schema   [ ] the fixture's own schema", ""]
    )
