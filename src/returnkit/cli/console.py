"""Printing: which stream gets what, and the report that `gate`, `lint`, `coverage` and `audit` end with."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from io import TextIOBase, TextIOWrapper
from typing import TYPE_CHECKING, Any, TextIO, cast

from returnkit.output.json_output import problem_objects, record
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem
from returnkit.text import printable

if TYPE_CHECKING:
    from returnkit.results import CheckResult


def renderer_for(stream: TextIO) -> TextRenderer:
    """A renderer that uses colour if the stream is a terminal that wants it."""
    is_unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return TextRenderer(colour=stream.isatty() and not is_unwanted)


def summary_stream(output_format: str) -> TextIO:
    """Where a summary goes: standard output for text, and standard error when a program reads the output."""
    sys.stdout.flush()
    if output_format == "github":
        return cast(TextIO, _InertStderr())
    return sys.stdout if output_format == "text" else sys.stderr


def error_stream() -> TextIO:
    sys.stdout.flush()
    return summary_stream("github") if os.environ.get("GITHUB_ACTIONS") else sys.stderr


def print_errors(problems: Iterable[Problem]) -> None:
    stream = error_stream()
    for problem in problems:
        print(renderer_for(stream).problem(problem), file=stream)


def use_utf8() -> None:
    """Switch standard output to UTF-8, for a program that reads it so whatever the locale is."""
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def print_utf8(lines: Iterable[str]) -> None:
    use_utf8()
    for line in lines:
        print(line)


def report(
    args: Namespace,
    result: CheckResult,
    checked: str,
    *,
    files: Sequence[str] = (),
    shown: Sequence[Problem] | None = None,
    changes: str = "",
    **json_fields: Any,
) -> int:
    """Print the problems and a summary of what was `checked`, and return the exit code.

    JUnit shows each of `files` that has no problem as passing, so name only those that really were checked.
    Text lists `shown` in place of the problems, if given. `changes` is Markdown for GitHub's step summary.
    """
    ok, problems = result.ok, result.problems
    if args.format == "json":
        print(record(ok, problems=problem_objects(problems), **json_fields))
    elif args.format == "github":
        verdict = (
            f"{'Passed' if ok else 'Failed'} with {TextRenderer().tally(problems)}: {printable(checked)}."
        )
        _annotate(args, problems, verdict, changes)
    elif args.format == "junit":
        from returnkit.output.junit import Case, Suite, file_cases

        suite = Suite(args.prog)
        # Some readers fail a report that holds no case.
        for case in list(file_cases(problems, files, strict=result.strict)) or [Case(args.prog, "passed")]:
            suite.add(case)
        print_utf8(suite.lines())
    else:
        for problem in problems if shown is None else shown:
            print(renderer_for(sys.stdout).problem(problem, with_code=True))
    stream = summary_stream(args.format)
    text = renderer_for(stream)
    verdict = text.paint("Passed", "good") if ok else text.paint("Failed", "error")
    print(f"{verdict} with {text.tally(problems)}: {printable(checked)}.", file=stream)
    return 0 if ok else 1


def report_unreadable_map(args: Namespace, problems: Sequence[Problem], **json_fields: Any) -> int:
    """Like `report`, for a check that could not start."""
    from returnkit.results import CheckResult

    result = CheckResult(problems=tuple(problems), strict=args.strict)
    report(args, result, "the map cannot be read, so nothing was checked", **json_fields)
    return 2


def report_unusable(args: Namespace, problems: Sequence[Problem]) -> int:
    """Print why a command could not run, in the format that was asked for, and return the exit code."""
    output_format = getattr(args, "format", "text")
    if output_format == "json":
        print(record(False, problems=problem_objects(problems)))
        print_errors(problems)
    elif output_format == "github":
        _annotate(args, problems, "The check could not run.")
    else:
        print_errors(problems)
    return 2


def _annotate(args: Namespace, problems: Sequence[Problem], verdict: str, changes: str = "") -> None:
    from returnkit.output.github import Annotator
    from returnkit.output.step_summary import StepSummary, entries_for

    print_utf8(map(Annotator(os.environ.get("GITHUB_WORKSPACE")).problem, problems))
    summary = StepSummary(args.prog)
    summary.add(entries_for(problems))
    summary.write(verdict, changes)


class _InertStderr(TextIOBase):
    """Standard error with workflow commands escaped, since GitHub's runner obeys them there too."""

    def write(self, text: str) -> int:
        from returnkit.output.github import inert

        sys.stderr.write(inert(text))
        return len(text)
