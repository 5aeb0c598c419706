"""Add a role schema with both fixtures and its map entry, then run the gate. It is all or nothing."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import renderer_for
from returnkit.problems import has_errors
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.scaffold.add import add_role
from returnkit.scaffold.role import Request
from returnkit.text import printable, quote

EXAMPLES = """\
examples:
  returnkit add triage --role inspector --status confirmed,dismissed
  returnkit add security-review --role reviewer --status approved,rejected --prefix sec-
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the name of the new schema")
    parser.add_argument(
        "--role", action="append", required=True, help="the kind of subagent that may return it, old or new"
    )
    parser.add_argument(
        "--status", action="append", required=True, metavar="A,B,C", help="the values of handover.status"
    )
    parser.add_argument(
        "--prefix", action="append", help="the start of handover.role that picks it (default: NAME-)"
    )
    options.add_registry(parser)


def run(args: Namespace) -> int:
    request = Request(
        name=args.name,
        roles=tuple(role.strip() for role in args.role),
        statuses=tuple(status.strip() for status in ",".join(args.status).split(",")),
        prefixes=tuple(args.prefix or [f"{args.name}-"]),
    )
    catalog = Catalog(find_map(args.registry))
    addition = add_role(catalog, request)
    text = renderer_for(sys.stdout)
    for problem in addition.new_problems:
        print(text.problem(problem, with_code=True))
    if has_errors(addition.new_problems):
        new_problems = text.tally(addition.new_problems)
        print(f"Nothing was changed: {quote(request.name)} would bring the gate {new_problems}.")
        return 1
    lines = [
        f"Added {quote(request.name)} to {catalog.name} (version {catalog.map.version} to {addition.version}):",
        *(f"  {display_name(path)}" for path in addition.files),
        *(f"Note: {_as_sentence(note)}" for note in addition.notes),
    ]
    print("\n".join(map(printable, lines)))
    if has_errors(addition.old_problems):
        earlier = text.tally(addition.old_problems)
        print(f"The gate was already failing, with {earlier}; returnkit gate shows where.")
    else:
        print(f"The gate passes with {text.tally([*addition.new_problems, *addition.old_problems])}.")
    print(printable(f"Next, describe each status and add your fields in {display_name(addition.files[0])}."))
    return 0


def _as_sentence(note: str) -> str:
    return note if note.endswith("?") else f"{note}."
