"""Print the document in a report as JSON. No schema is involved."""

import json
import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.inputs import Inputs
from returnkit.reading.report import syntax_of
from returnkit.results import ExtractResult
from returnkit.text import as_json, count
from returnkit.validation.checker import Options
from returnkit.validation.extract import extract, extract_records

EXAMPLES = """\
examples:
  returnkit extract report.md
  returnkit extract - < report.md | jq .summary
  returnkit extract runs.jsonl --field output
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, or - for standard input")
    options.add_json_lines(parser)
    options.add_max_size(parser)


def run(args: Namespace) -> int:
    inputs = Inputs([args.path], args.max_size, jsonl=args.jsonl, field=args.field)
    settings = Options(max_size=args.max_size)
    if inputs.has_records(args.path):
        return max(
            _print(result, on_one_line=True) for result in extract_records(inputs, args.path, settings)
        )
    if args.field:
        raise UnusableError([inputs.unused_field()])
    try:
        name, content = inputs.read(args.path)
    except UnreadableError as error:
        print_errors([error.problem])
        return 1
    return _print(extract(content, name, syntax_of(name), settings))


def _print(result: ExtractResult, *, on_one_line: bool = False) -> int:
    """Print the document and any problems, and return the exit code."""
    if result.ok and on_one_line:
        print(json.dumps(result.document))  # in ASCII, since some readers end a line at U+2028
    elif result.ok:
        is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
        print(as_json(result.document) if is_utf8 else json.dumps(result.document, indent=2))
    print_errors(result.problems)
    if result.omitted:
        print(f"and {count(result.omitted, 'more warning')}", file=sys.stderr)
    return 0 if result.ok else 1
