"""Print one schema in the form that a consumer needs. Notes go to standard error."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors, print_utf8
from returnkit.export.bundle import bundle
from returnkit.export.caveats import bundle_caveats
from returnkit.export.claude_code import claude_code_form
from returnkit.export.example import example
from returnkit.export.overview import overview
from returnkit.export.prompt import prompt
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.schema.schema import Schema
from returnkit.text import as_json, count
from returnkit.validation.checker import Checker, Options

EXAMPLES = """\
forms:
  bundle       one self-contained schema with the same verdicts
  prompt       a brief for a model: fields, rules and an example
  example      a valid document
  claude-code  the draft-07 schema that claude --json-schema takes

examples:
  returnkit export probe --as bundle > probe.json
  returnkit export probe --as example --status blocked
  claude -p "Probe the cart." --json-schema "$(returnkit export probe --as claude-code)"
"""

_FORMS = ("bundle", "prompt", "example", "claude-code")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("schema", metavar="NAME|FILE", help="a name in the map, or a schema file")
    parser.add_argument(
        "--as", dest="form", choices=_FORMS, required=True, metavar="FORM", help=", ".join(_FORMS)
    )
    parser.add_argument("--status", help="the handover.status of the example, for example and prompt")
    parser.add_argument(
        "--exact", action="store_true", help="for claude-code: exit 1 rather than lose a rule"
    )
    options.add_registry(parser)
    parser.set_defaults(error=parser.error)


def run(args: Namespace) -> int:
    if args.status is not None and args.form not in ("example", "prompt"):
        args.error("--status goes with --as example or --as prompt")
    if args.exact and args.form != "claude-code":
        args.error("--exact goes with --as claude-code")
    catalog = Catalog(find_map(args.registry)).usable()
    schema = Checker(catalog, Options()).contract(args.schema).schema
    try:
        if args.form == "claude-code":
            return _for_claude_code(schema, args.exact)
        if args.form == "bundle":
            caveats = bundle_caveats(schema)
            print_utf8([as_json(bundle(schema))])
            print_errors(caveats)
        else:
            document = example(catalog, schema, args.status)
            print_utf8([as_json(document) if args.form == "example" else prompt(overview(schema), document)])
    except RecursionError:
        message = "this schema cannot be exported: its subschemas and references are nested too deeply"
        raise UnusableError([Problem(code="export", file=schema.root.file.name, message=message)]) from None
    return 0


def _for_claude_code(schema: Schema, is_exact: bool) -> int:
    form, lost = claude_code_form(schema)
    if form.get("type") != "object":
        message = (
            "Claude Code takes its answer as an object, and this schema does not ask for one\n"
            'add "type": "object" at the top, or put the value in a field of an object'
        )
        raise UnusableError([Problem(code="export", file=schema.root.file.name, message=message)])
    if lost and is_exact:
        print_errors(problem._replace(level="error") for problem in lost)
        print(f"Nothing was exported: the form would lose {count(len(lost), 'rule')}.", file=sys.stderr)
        return 1
    print_utf8([as_json(form)])
    if lost:
        print_errors(lost)
        loss = count(len(lost), "rule")
        print(f"The form loses {loss}: check answers with returnkit validate.", file=sys.stderr)
    return 0
