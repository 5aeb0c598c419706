"""Check reports against their schemas. A report is JSON, YAML, or Markdown with a fenced block."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterator

from returnkit.cli import options
from returnkit.cli.console import print_errors, print_utf8, renderer_for, summary_stream
from returnkit.cli.inputs import Inputs
from returnkit.output.json_output import result_record
from returnkit.phrases import count, printable
from returnkit.problems import Problem, Result, UnusableError
from returnkit.reading.report import syntax_of
from returnkit.registry.catalog import catalog_for
from returnkit.validation.checker import MAX_PROBLEMS, Checker, Options

EXAMPLES = """\
examples:
  returnkit validate report.md
  returnkit validate reports/ --schema probe --format json
  returnkit validate reports/ --format junit > reports.xml
  cat report.md | returnkit validate - --schema my.schema.json
"""


def configure(parser: ArgumentParser) -> None:
    options.add_reports(parser)
    options.add_registry(parser)
    options.add_format(parser, for_ci=True)
    parser.add_argument("--quiet", action="store_true", help="in text, print no line for a valid report")
    parser.add_argument("--no-formats", action="store_true", help="do not check the format keyword")
    options.add_max_size(parser)
    parser.add_argument(
        "--max-problems",
        type=options.positive_integer,
        default=MAX_PROBLEMS,
        metavar="N",
        help=f"problems to show for each report; the rest are counted (default: {MAX_PROBLEMS})",
    )


def run(args: Namespace) -> int:
    if args.format == "github":
        return _run_for_github(args)
    if args.format == "junit":
        return _run_for_junit(args)
    text = renderer_for(sys.stdout)

    def show(result: Result) -> None:
        if args.format == "json":
            print(result_record(result))
        elif result.problems or not args.quiet:
            print(text.result(result))

    return _check(args, show)


def _run_for_github(args: Namespace) -> int:
    from returnkit.output.github import Annotator

    annotator = Annotator(os.environ.get("GITHUB_WORKSPACE"))
    try:
        return _check(args, lambda result: print_utf8(annotator.result(result)))
    except UnusableError as error:
        print_utf8(map(annotator.problem, error.problems))
        return 2


def _run_for_junit(args: Namespace) -> int:
    from returnkit.output.junit import Case, document, result_case

    cases: list[Case] = []
    try:
        status = _check(args, lambda result: cases.append(result_case(result)))
    except UnusableError as error:
        # Without this case, a run that stopped after some valid reports would read as a pass.
        cases.append(Case(args.prog, "error", error.problems))
        print_errors(error.problems)
        status = 2
    print_utf8([document(args.prog, cases)])
    return status


def _check(args: Namespace, show: Callable[[Result], None]) -> int:
    checker = Checker(
        catalog_for(args.registry, args.schema),
        Options(not args.no_formats, args.max_size, args.max_problems),
    )
    against = checker.catalog.description
    if args.schema is not None and checker.contract(args.schema).schema.folder is not checker.catalog.folder:
        against = f"the schema file {args.schema}"
    inputs = Inputs(args.max_size)
    outcomes = Counter[str]()
    for result in _results(checker, inputs, args):
        outcomes[result.outcome] += 1
        show(result)
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items())
    others = f"; passed over {count(inputs.passed_over, 'other file')}" if inputs.passed_over else ""
    summary = f"Checked {count(outcomes.total(), 'report')} against {printable(against)}: {tally}{others}."
    print(summary, file=summary_stream(args.format))
    return 0 if outcomes.keys() == {"valid"} else 1


def _results(checker: Checker, inputs: Inputs, args: Namespace) -> Iterator[Result]:
    for found in inputs.contents(args.paths):
        if isinstance(found, Problem):
            yield checker.unread(found, args.schema)
        else:
            name, content = found
            yield checker.check(content, name, args.schema, syntax_of(name))
