"""Check reports against their schemas. A report is JSON, YAML, or Markdown with a fenced block."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple, get_args

from returnkit.cli import options
from returnkit.cli.console import print_utf8, renderer_for, summary_stream, use_utf8
from returnkit.cli.progress import Progress
from returnkit.output.json_output import result_record
from returnkit.output.summary import Commonest, Sighting, sightings
from returnkit.problems import Outcome, Result, UnusableError
from returnkit.reading.inputs import Inputs
from returnkit.registry.catalog import catalog_for
from returnkit.text import count, printable
from returnkit.validation.batch import stream_results
from returnkit.validation.checker import MAX_PROBLEMS, Checker, Options

EXAMPLES = """\
examples:
  returnkit validate report.md
  returnkit validate reports/ --schema probe --format json
  returnkit validate archive/ --quiet
  returnkit validate runs.jsonl --field output
  returnkit validate answer.json --schema probe --from openai
  returnkit validate reports/ --format junit > reports.xml
  cat report.md | returnkit validate - --schema my.schema.json
"""

_Rendered = tuple[Outcome, Any, Iterable[Sighting]]
"""One report's outcome, its output, and its problems for the summary. A plain tuple is the cheapest to pickle."""


class _Summary(NamedTuple):
    outcomes: Counter[str]
    commonest: Commonest
    against: str
    inputs: Inputs


def configure(parser: ArgumentParser) -> None:
    options.add_reports(parser)
    options.add_strict_form(parser)
    options.add_json_lines(parser)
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
    options.add_jobs(parser)


def run(args: Namespace) -> int:
    if args.form and args.schema is None:
        args.error("--from needs --schema")
    if args.format == "github":
        return _run_for_github(args)
    if args.format == "junit":
        return _run_for_junit(args)
    text = renderer_for(sys.stdout)

    def as_text(result: Result) -> str:
        return text.result(result) if result.problems or not args.quiet else ""

    return _conclude(args, _check(args, result_record if args.format == "json" else as_text, _print_part))


def _run_for_github(args: Namespace) -> int:
    from returnkit.output.github import Annotator
    from returnkit.output.step_summary import Entry, StepSummary, entries_for

    annotator, step_summary = Annotator(os.environ.get("GITHUB_WORKSPACE")), StepSummary(args.prog)

    def render(result: Result) -> tuple[str, list[Entry]] | None:
        return (
            ("\n".join(annotator.result(result)), entries_for(result.problems)) if result.problems else None
        )

    def deliver(part: Sequence[_Rendered]) -> None:
        for annotations, entries in (output for _, output, _ in part if output):
            print(annotations)
            step_summary.add(entries)
        sys.stdout.flush()

    use_utf8()
    summary = _check(args, render, deliver)
    step_summary.write(_last_line(summary))
    return _conclude(args, summary)


def _run_for_junit(args: Namespace) -> int:
    from returnkit.output.junit import Case, Suite, result_case, verdict_of

    suite = Suite(args.prog)

    def collect(part: Sequence[_Rendered]) -> None:
        for outcome, xml, _ in part:
            suite.add_xml(verdict_of(outcome), xml)

    try:
        summary = _check(args, lambda result: suite.xml_of(result_case(result)), collect)
    except UnusableError as error:
        # Without this case, a run that stopped after some valid reports would read as a pass.
        suite.add(Case(args.prog, "error", error.problems))
        print_utf8(suite.lines())
        raise
    print_utf8(suite.lines())
    return _conclude(args, summary)


def _print_part(part: Sequence[_Rendered]) -> None:
    if outputs := [output for _, output, _ in part if output]:
        print("\n".join(outputs), flush=True)


def _check(
    args: Namespace, render: Callable[[Result], object], deliver: Callable[[Sequence[_Rendered]], None]
) -> _Summary:
    def rendered(result: Result) -> _Rendered:
        return result.outcome, render(result), list(sightings(result)) if result.problems else ()

    settings = Options(not args.no_formats, args.max_size, args.max_problems, digests=args.format == "json")
    checker = Checker(catalog_for(args.registry, args.schema), settings)
    if args.form:
        from returnkit.export.strict.form import AnswerChecker

        checker = AnswerChecker(checker, checker.contract(args.schema), args.form)
    inputs = Inputs(args.paths, args.max_size, jsonl=args.jsonl, field=args.field)
    outcomes, commonest, progress = Counter[str](), Commonest(), Progress(sys.stderr)

    def show(done: int, total: int, label: str) -> None:
        failed = done - outcomes["valid"]
        progress.show_batch(done, total, f"{label}, {failed:,} failed" if failed else label)

    on_progress = show if progress.is_enabled else None
    parts = stream_results(
        checker, inputs, rendered, schema=args.schema, jobs=args.jobs, on_progress=on_progress
    )
    with closing(parts), progress:
        for part in parts:
            if any(output for _, output, _ in part):
                progress.erase()
            deliver(part)
            outcomes.update(outcome for outcome, _, _ in part)
            commonest.add(sighting for _, _, found in part for sighting in found)
    return _Summary(outcomes, commonest, checker.describe(args.schema), inputs)


def _conclude(args: Namespace, summary: _Summary) -> int:
    """Print the summary, and return the exit code."""
    stream = summary_stream(args.format)
    print("\n".join([*summary.commonest.lines(renderer_for(stream)), _last_line(summary)]), file=stream)
    return 0 if summary.outcomes.keys() == {"valid"} else 1


def _last_line(summary: _Summary) -> str:
    outcomes, _, against, inputs = summary
    tally = ", ".join(
        f"{outcomes[outcome]:,} {outcome}" for outcome in get_args(Outcome) if outcomes[outcome]
    )
    others = f"; passed over {count(inputs.skipped, 'other file')}" if inputs.skipped else ""
    if inputs.skipped_json_lines:
        others += f" (--jsonl would read {inputs.skipped_json_lines:,})"
    return f"Checked {count(outcomes.total(), 'report')} against {printable(against)}: {tally}{others}."
