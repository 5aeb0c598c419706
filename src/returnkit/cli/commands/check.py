"""Check workflow scripts without running them."""

from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import report, report_unreadable_map
from returnkit.problems import UnusableError
from returnkit.text import count
from returnkit.workflow.check import check_scripts

EXAMPLES = """\
examples:
  returnkit check review.py
  returnkit check workflows/ --strict --format github

to silence one code on one line, end the line with a comment such as:
  # returnkit: ignore[unproven-field]
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a workflow script, or a folder of them")
    options.add_check_flags(parser)


def run(args: Namespace) -> int:
    try:
        result = check_scripts(args.files, args.registry, strict=args.strict)
    except UnusableError as error:
        return report_unreadable_map(args, error.problems)
    status = report(args, result, count(len(result.files), "script"), files=result.files)
    return status if result.complete else 2
