"""Check a whole registry: its map, its schemas, every fixture, and lint. One run reports every problem."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import glob
from typing import Any

from returnkit.cli import options
from returnkit.cli.console import renderer_for, report, report_unreadable_map
from returnkit.cli.progress import Progress
from returnkit.cli.replay import add_replay, replay_from
from returnkit.gate.run import gate_registry
from returnkit.output import replay
from returnkit.output.changes import as_markdown
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME, find_map
from returnkit.results import MatrixRow
from returnkit.text import count, printable, quote, series

EXAMPLES = """\
examples:
  returnkit gate
  returnkit gate --registry schemas --strict --matrix
  returnkit gate --since origin/main --min-coverage 100
  returnkit gate --since origin/main --replay runs/
"""

_FEWEST_FOLDED = 2
_MATRIX_KEY = "+ accepted   . rejected   ? unusable schema   [ ] the fixture's own schema"


def configure(parser: ArgumentParser) -> None:
    options.add_check_flags(parser)
    options.add_ignore(parser)
    parser.add_argument(
        "--since",
        metavar="GIT-REF",
        help="fail unless the version and the changelog cover the changes since then",
    )
    parser.add_argument("--all-warnings", action="store_true", help="in text, do not fold repeated warnings")
    parser.add_argument("--matrix", action="store_true", help="show which schemas accept each fixture")
    parser.add_argument(
        "--min-coverage", type=_percent, metavar="N", help="fail unless the fixtures test N%% of the rules"
    )
    add_replay(parser, "with --since: fail if a change that is not released as major breaks a real return")


def run(args: Namespace) -> int:
    if args.replay and args.since is None:
        args.error("--replay needs --since, the git ref of the version to compare with")
    try:
        catalog = Catalog(find_map(args.registry))
    except UnusableError as error:
        return report_unreadable_map(args, error.problems, schemas=0, fixtures=0, cases=0)
    with Progress(sys.stderr) as progress:
        result = gate_registry(
            catalog,
            ignore=args.ignore,
            min_coverage=args.min_coverage,
            since=args.since,
            replay=replay_from(args, progress),
            strict=args.strict,
            matrix=args.matrix,
        )
    if "builtin-registry" not in args.ignore:
        result = replace(result, problems=(*_fallback_warning(catalog), *result.problems))

    fields: dict[str, Any] = {"schemas": result.schemas, "fixtures": result.fixtures, "cases": result.cases}
    sizes = [count(result.schemas, "schema"), count(result.fixtures, "fixture")]
    if result.cases:
        sizes.append(count(result.cases, "case"))
    if catalog.map.examples:
        fields["examples"] = result.examples
        sizes.append(count(result.examples, "example"))
    checked = f"{series(sizes)} of {catalog.description}"
    if args.matrix and args.format == "json":
        fields["matrix"] = list(map(_matrix_object, result.matrix))
    elif args.matrix and args.format == "text":
        print(_matrix_table(result.matrix, list(catalog.map.entries)))
    if result.percentage is not None:
        fields |= {"tested": result.tested, "total": result.total}
        checked += f", which test {result.percentage:g}% of its rules"
    warnings = [problem for problem in result.problems if problem.level == "warning"]
    errors = [problem for problem in result.problems if problem.level == "error"]
    shown = [*(warnings if args.all_warnings else _folded(warnings)), *errors]
    diff = result.diff
    changes = as_markdown(diff) if diff is not None and (diff.changes or diff.replay) else ""
    if diff is not None and diff.replay:
        fields |= replay.json_fields(diff)
        checked += f". {replay.summary(diff).removesuffix('.')}"
    elif args.replay:
        checked += ". Nothing was replayed"
    status = report(args, result, checked, files=result.files, shown=shown, changes=changes, **fields)
    return 2 if any(error.code == "libyaml" for error in errors) else status


def _folded(warnings: Sequence[Problem]) -> Iterator[Problem]:
    """The warnings, with only the first of a code that has many, and a count of the rest."""
    by_code: dict[str, list[Problem]] = {}
    for warning in warnings:
        by_code.setdefault(warning.code, []).append(warning)
    for code, (first, *rest) in by_code.items():
        if len(rest) < _FEWEST_FOLDED:
            yield from (first, *rest)
        else:
            files = count(len({warning.file for warning in (first, *rest)}), "file")
            note = (
                f"and {len(rest):,} more like it ({len(rest) + 1:,} in {files}): --all-warnings lists them, "
                f"and lint: {{ignore: [{code}]}} in the map skips them"
            )
            yield first._replace(message=f"{first.message}\n{note}")


def _percent(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?%?", text) or float(text.rstrip("%")) > 100:
        raise ArgumentTypeError(f"{quote(text)} is not a percentage from 0 to 100")
    return float(text.rstrip("%"))


def _fallback_warning(catalog: Catalog) -> Iterator[Problem]:
    """Warn if no map was found and the built-in registry was used, although this folder has its own schemas."""
    if not catalog.is_builtin:
        return
    from returnkit.scaffold.nested import nested_map

    nearby = glob(MAP_NAME) or sorted(glob(os.path.join("schemas", "*.schema.*")))
    if own := nearby[0] if nearby else nested_map(os.curdir):
        message = (
            f"this was not checked: with no schemas/{MAP_NAME}, the built-in registry was used\n"
            "name your own with --registry"
        )
        yield Problem(level="warning", code="builtin-registry", file=os.path.normpath(own), message=message)


def _matrix_object(row: MatrixRow) -> dict[str, Any]:
    return {"fixture": row.fixture, "schema": row.schema, "kind": row.kind, "accepted-by": row.accepted_by}


def _matrix_table(matrix: Sequence[MatrixRow], schemas: Sequence[str]) -> str:
    columns = dict(enumerate(schemas, start=1))
    rows = [["fixture", *(f" {number}" for number in columns)]]
    for row in matrix:
        rows.append([os.path.basename(row.fixture), *(_matrix_cell(row, schema) for schema in schemas)])
    legend = [f"{number:>2}  {printable(schema)}" for number, schema in columns.items()]
    return "\n".join([renderer_for(sys.stdout).table(rows), "", *legend, _MATRIX_KEY, ""])


def _matrix_cell(row: MatrixRow, schema: str) -> str:
    mark = "+" if schema in row.accepted_by else "." if schema in row.rejected_by else "?"
    return f"[{mark}]" if schema == row.schema else f" {mark}"
