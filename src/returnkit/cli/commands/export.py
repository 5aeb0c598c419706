"""Print one schema in the form that a consumer needs. Notes go to standard error."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors, print_utf8
from returnkit.export.forms import FORMS, LostRulesError, export_schema, forms_with, unsupported_option
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.text import count, series
from returnkit.validation.checker import Checker, Options

_NAME_WIDTH = max(map(len, FORMS))
_FORM_LINES = "\n".join(f"  {name:<{_NAME_WIDTH}}  {form.summary}" for name, form in FORMS.items())

EXAMPLES = f"""\
forms:
{_FORM_LINES}

examples:
  returnkit export probe --as bundle > probe.json
  returnkit export probe --as example --status blocked
  claude -p "Probe the cart." --json-schema "$(returnkit export probe --as claude-code)"
"""


def configure(parser: ArgumentParser) -> None:
    options.add_schema(parser, "schema")
    parser.add_argument(
        "--as", dest="form", choices=FORMS, required=True, metavar="FORM", help=", ".join(FORMS)
    )
    parser.add_argument("--status", help=f"the status of the example, for {series(forms_with('status'))}")
    parser.add_argument(
        "--exact",
        action="store_true",
        help=f"for {series(forms_with('exact'))}: exit 1 rather than lose a rule",
    )
    options.add_registry(parser)
    parser.set_defaults(error=parser.error)


def run(args: Namespace) -> int:
    if option := unsupported_option(args.form, status=args.status, exact=args.exact):
        flags = (f"--as {form}" for form in forms_with(option))
        args.error(f"--{option} goes with {series(flags, 'or')}")
    checker = Checker(Catalog(find_map(args.registry)).usable(), Options())
    try:
        exported = export_schema(checker, args.schema, args.form, status=args.status, exact=args.exact)
    except LostRulesError as error:
        print_errors(error.problems)
        loss = count(len(error.problems), "rule")
        print(f"Nothing was exported: the form would lose {loss}.", file=sys.stderr)
        return 1
    print_utf8([exported.text])
    print_errors([*exported.warnings, *exported.lost])
    if exported.lost:
        loss = count(len(exported.lost), "rule")
        print(f"The form loses {loss}: check answers with returnkit validate.", file=sys.stderr)
    return 0
