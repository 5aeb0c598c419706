"""Check returns against their schemas, the dispatch contract, and the rules that a schema cannot express."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TextIO

from returnkit.cli import options
from returnkit.cli.console import report, summary_stream
from returnkit.hook.audit import Auditor
from returnkit.hook.dispatch import MODES, Mode
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.inputs import Inputs
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.results import CheckResult
from returnkit.text import count, printable
from returnkit.validation.checker import Checker, Options

EXAMPLES = """\
examples:
  returnkit audit reports/pass-1/
  returnkit audit reports/ --mode depth --roster-size 6
"""


def configure(parser: ArgumentParser) -> None:
    options.add_reports(parser)
    parser.add_argument("--mode", choices=MODES, help="default: what the state files say, else standard")
    parser.add_argument(
        "--state-dir", metavar="DIR", help="where the state files are (default: as in the map)"
    )
    parser.add_argument(
        "--roster-size",
        type=options.positive_integer,
        metavar="N",
        help="how many journeys or sections there are",
    )
    options.add_check_flags(parser)
    options.add_max_size(parser)


def run(args: Namespace) -> int:
    catalog = Catalog(find_map(args.registry)).usable()
    if args.state_dir is not None and not os.path.isdir(args.state_dir):
        raise UnusableError([Problem(code="missing", file=args.state_dir, message="there is no such folder")])
    checker = Checker(catalog, Options(max_size=args.max_size))
    auditor = Auditor(checker, args.schema, args.mode, args.state_dir, args.roster_size)
    audits = list(_audits(auditor, Inputs(args.paths, args.max_size)))
    _print_modes(auditor.modes, summary_stream(args.format))
    modes = [{"work": work, "mode": mode.name, "origin": mode.origin} for work, mode in auditor.modes.items()]
    checked = f"{count(len(audits), 'report')} against {checker.describe(args.schema)}"
    result = CheckResult(problems=tuple(problem for audit in audits for problem in audit), strict=args.strict)
    return report(args, result, checked, reports=len(audits), modes=modes)


def _print_modes(modes: dict[str, Mode], stream: TextIO) -> None:
    for work, mode in modes.items():
        print(printable(f"Mode for each {work}: {mode.name}, from {mode.origin}."), file=stream)
    if not modes:
        print("The dispatch contract covers none of these returns.", file=stream)


def _audits(auditor: Auditor, inputs: Inputs) -> Iterator[list[Problem]]:
    for found in inputs:
        if isinstance(found, str) and inputs.has_records(found):
            for part in inputs.records(found):
                yield from [[part]] if isinstance(part, Problem) else auditor.audit_records(part)
            continue
        try:
            name, content = inputs.read(found)
        except UnreadableError as error:
            yield [error.problem]
        else:
            yield auditor.audit(name, content)
