"""What `gate`, `lint` and `audit` share: their flags, and how they report."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from returnkit.cli import options
from returnkit.cli.console import renderer_for, summary_stream
from returnkit.output.json_output import problem_objects, record
from returnkit.phrases import printable
from returnkit.problems import Problem, has_errors


def add_flags(parser: ArgumentParser) -> None:
    options.add_registry(parser)
    options.add_format(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")


def report(args: Namespace, problems: Sequence[Problem], checked: str, **json_fields: Any) -> int:
    """Print the problems and a summary of what was `checked`, and return the exit code."""
    ok = not (problems if args.strict else has_errors(problems))
    if args.format == "json":
        print(record(ok, problems=problem_objects(problems), **json_fields))
    else:
        for problem in problems:
            print(renderer_for(sys.stdout).problem(problem, with_code=True))
    stream = summary_stream(args.format)
    text = renderer_for(stream)
    verdict = text.paint("Passed", "good") if ok else text.paint("Failed", "error")
    print(f"{verdict} with {text.tally(problems)}: {printable(checked)}.", file=stream)
    return 0 if ok else 1
