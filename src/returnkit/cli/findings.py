"""What `gate`, `lint`, `coverage` and `audit` share: their flags, and how they report."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from returnkit.cli import options
from returnkit.cli.console import print_utf8, renderer_for, summary_stream
from returnkit.output.json_output import problem_objects, record
from returnkit.problems import Problem, has_errors
from returnkit.text import printable


def add_flags(parser: ArgumentParser) -> None:
    options.add_registry(parser)
    options.add_format(parser, for_ci=True)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")


def report(
    args: Namespace,
    problems: Sequence[Problem],
    checked: str,
    *,
    files: Sequence[str] = (),
    **json_fields: Any,
) -> int:
    """Print the problems and a summary of what was `checked`, and return the exit code.

    JUnit shows each of `files` that has no problem as passing, so name only those that really were checked.
    """
    ok = not (problems if args.strict else has_errors(problems))
    if args.format == "json":
        print(record(ok, problems=problem_objects(problems), **json_fields))
    elif args.format == "github":
        from returnkit.output.github import Annotator

        print_utf8(map(Annotator(os.environ.get("GITHUB_WORKSPACE")).problem, problems))
    elif args.format == "junit":
        from returnkit.output.junit import Case, Suite, file_cases

        suite = Suite(args.prog)
        # Some readers fail a report that holds no case.
        for case in list(file_cases(problems, files, strict=args.strict)) or [Case(args.prog, "passed")]:
            suite.add(case)
        print_utf8(suite.lines())
    else:
        for problem in problems:
            print(renderer_for(sys.stdout).problem(problem, with_code=True))
    stream = summary_stream(args.format)
    text = renderer_for(stream)
    verdict = text.paint("Passed", "good") if ok else text.paint("Failed", "error")
    print(f"{verdict} with {text.tally(problems)}: {printable(checked)}.", file=stream)
    return 0 if ok else 1


def report_unreadable_map(args: Namespace, problems: Sequence[Problem], **json_fields: Any) -> int:
    """Like `report`, for a check that could not start."""
    report(args, problems, "the map cannot be read, so nothing was checked", **json_fields)
    return 2
