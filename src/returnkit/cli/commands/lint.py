"""Check schema files against Ajv's strict rules and the house rules, without Node."""

from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import report, report_unreadable_map
from returnkit.lint.run import lint_files
from returnkit.problems import UnusableError
from returnkit.schema.python_types import type_or_text
from returnkit.text import count

EXAMPLES = """\
examples:
  returnkit lint schemas/*.schema.json
  returnkit lint my.schema.json --rules ajv
  returnkit lint my.schema.json --fix
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=type_or_text,
        metavar="FILE",
        help="a schema file, or a Python type as module:Type",
    )
    parser.add_argument(
        "--rules", choices=("ajv", "all"), default="all", help="ajv: only Ajv's verdict (default: all)"
    )
    parser.add_argument(
        "--fix", action="store_true", help="add missing types and stubs, and leave all other bytes alone"
    )
    options.add_check_flags(parser)
    options.add_ignore(parser)


def run(args: Namespace) -> int:
    try:
        result = lint_files(
            args.files, args.registry, rules=args.rules, ignore=args.ignore, fix=args.fix, strict=args.strict
        )
    except UnusableError as error:
        return report_unreadable_map(args, error.problems, fixed=0)
    checked = count(len(args.files), "schema file")
    if args.fix:
        checked += f", after fixing {count(result.fixed, 'finding')}"
    status = report(args, result, checked, files=result.files, fixed=result.fixed)
    return status if result.complete else 2
