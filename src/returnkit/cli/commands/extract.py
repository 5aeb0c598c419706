"""Print the document in a report as JSON. It is not validated."""

import json
import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.inputs import Inputs
from returnkit.reading.report import syntax_of
from returnkit.registry.catalog import catalog_for
from returnkit.results import ExtractResult
from returnkit.text import as_json, count
from returnkit.validation.checker import Checker, Options
from returnkit.validation.extract import Unwrap, extract, extract_records

EXAMPLES = """\
examples:
  returnkit extract report.md
  returnkit extract - < report.md | jq .summary
  returnkit extract runs.jsonl --field output
  returnkit extract answer.json --schema probe --from openai
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, or - for standard input")
    options.add_strict_form(parser)
    options.add_schema(parser, "--schema", ", for --from")
    options.add_registry(parser)
    options.add_json_lines(parser)
    options.add_max_size(parser)


def run(args: Namespace) -> int:
    inputs = Inputs([args.path], args.max_size, jsonl=args.jsonl, field=args.field)
    settings = Options(max_size=args.max_size)
    unwrap = _unwrap_for(args, settings)
    if inputs.has_records(args.path):
        return max(
            _print(result, on_one_line=True)
            for result in extract_records(inputs, args.path, settings, unwrap)
        )
    if args.field:
        raise UnusableError([inputs.unused_field()])
    try:
        name, content = inputs.read(args.path)
    except UnreadableError as error:
        print_errors([error.problem])
        return 1
    return _print(extract(content, name, syntax_of(name), settings, unwrap))


def _unwrap_for(args: Namespace, settings: Options) -> Unwrap | None:
    if (args.form is None) != (args.schema is None):
        args.error("--from needs --schema" if args.form else "--schema goes with --from")
    if args.form is None:
        return None
    from returnkit.export.strict.form import AnswerChecker

    checker = Checker(catalog_for(args.registry, args.schema), settings)
    return AnswerChecker(checker, checker.contract(args.schema), args.form).form.decode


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
