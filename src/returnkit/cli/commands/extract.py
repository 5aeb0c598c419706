"""Print the document in a report as JSON. No schema is involved."""

import json
import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors
from returnkit.cli.inputs import Inputs
from returnkit.problems import UnreadableError
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.source import decode
from returnkit.text import as_json, count

EXAMPLES = """\
examples:
  returnkit extract report.md
  returnkit extract - < report.md | jq .handover.status
"""

_MOST_WARNINGS = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, or - for standard input")
    options.add_max_size(parser)


def run(args: Namespace) -> int:
    try:
        name, content = Inputs([args.path], args.max_size).read(args.path)
        document = read_document(decode(content, name, args.max_size, may_be_cut=True), syntax_of(name))
    except UnreadableError as error:
        print_errors([error.problem])
        return 1
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    print(as_json(document.value) if is_utf8 else json.dumps(document.value, indent=2))
    print_errors(document.warnings(_MOST_WARNINGS))
    if (omitted := document.warning_count - _MOST_WARNINGS) > 0:
        print(f"and {count(omitted, 'more warning')}", file=sys.stderr)
    return 0
