"""Print the document in a report as JSON. No schema is involved."""

import json
import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors
from returnkit.problems import UnreadableError
from returnkit.reading.inputs import Inputs
from returnkit.reading.report import syntax_of
from returnkit.text import as_json, count
from returnkit.validation.checker import Options
from returnkit.validation.extract import extract

EXAMPLES = """\
examples:
  returnkit extract report.md
  returnkit extract - < report.md | jq .handover.status
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, or - for standard input")
    options.add_max_size(parser)


def run(args: Namespace) -> int:
    try:
        name, content = Inputs([args.path], args.max_size).read(args.path)
    except UnreadableError as error:
        print_errors([error.problem])
        return 1
    result = extract(content, name, syntax_of(name), Options(max_size=args.max_size))
    if result.ok:
        is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
        print(as_json(result.document) if is_utf8 else json.dumps(result.document, indent=2))
    print_errors(result.problems)
    if result.omitted:
        print(f"and {count(result.omitted, 'more warning')}", file=sys.stderr)
    return 0 if result.ok else 1
