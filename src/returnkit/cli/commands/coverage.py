"""Show which rules no fixture tests. A rule is tested if weakening it changes a fixture's verdict or stated reason."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.api import Registry, checker_of
from returnkit.cli import options
from returnkit.cli.console import renderer_for, report
from returnkit.cli.progress import Progress
from returnkit.output.json_output import problem_objects
from returnkit.problems import position
from returnkit.registry.locating import find_map
from returnkit.results import CoverageResult, SchemaCoverage
from returnkit.text import count, printable

EXAMPLES = """\
examples:
  returnkit coverage
  returnkit coverage --write
  returnkit coverage --write --prune
  returnkit gate --min-coverage 100
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--write", action="store_true", help="add a case for each untested rule to <name>-cases.yaml"
    )
    parser.add_argument(
        "--prune", action="store_true", help="remove the generated cases that no longer apply"
    )
    parser.add_argument("--redundant", action="store_true", help="also show the rules that change no verdict")
    options.add_check_flags(parser)


def run(args: Namespace) -> int:
    path = find_map(args.registry)
    registry = Registry.builtin() if path is None else Registry.load(path)
    try:
        with Progress(sys.stderr) as progress:
            result = registry.coverage(
                write=args.write, prune=args.prune, strict=args.strict, on_progress=progress.show
            )
    except KeyboardInterrupt:
        if args.write:
            print(
                "Interrupted. Any cases found so far were kept; run it again for the rest.", file=sys.stderr
            )
        raise
    if args.format == "text":
        _print_overview(result, with_redundant=args.redundant)
    tested = f"{result.tested:,} of {count(result.total, 'rule')} tested ({result.percentage:g}%)"
    checked = f"{tested} in {checker_of(registry).catalog.description}"
    if result.stale:
        checked += "; --prune removes what was generated and no longer applies"
    return report(
        args,
        result,
        checked,
        redundant=problem_objects(result.redundant),
        tested=result.tested,
        total=result.total,
        schemas=[{"name": row.name, "tested": row.tested, "total": row.total} for row in result.schemas],
        written=result.written,
        created=list(result.created),
        pruned=sum(number for _, number in result.pruned_from),
        stale=result.stale,
    )


def _print_overview(result: CoverageResult, *, with_redundant: bool) -> None:
    redundant = result.redundant if with_redundant else ()
    for path, number in result.pruned_from:
        print(f"Removed {count(number, 'case')} from {printable(path)}.")
    for path in result.created:
        print(f"Generated the valid fixture {printable(path)}.")
    for path, number in result.written_to:
        print(f"Added {count(number, 'case')} to {printable(path)}.")
    for problem in redundant:
        print(printable(f"{position(problem)}: {problem.message}"))
    if result.written or result.created or result.pruned_from or redundant:
        print()
    rows = [("schema", "tested", "total", "share", "redundant"), *map(_row, result.schemas)]
    print(renderer_for(sys.stdout).table(rows) + "\n")
    if result.redundant and not with_redundant:
        print("Redundant rules change no verdict, and are not counted; --redundant lists them.\n")


def _row(row: SchemaCoverage) -> tuple[str, ...]:
    return row.name, f"{row.tested:,}", f"{row.total:,}", f"{row.percentage:g}%", f"{row.redundant:,}"
