"""Add a role schema with both fixtures and its map entry, then run the gate. It is all or nothing."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import renderer_for
from returnkit.problems import has_errors
from returnkit.reading.files import display_name
from returnkit.registry.locating import find_map
from returnkit.scaffold.add import Addition, add_role
from returnkit.scaffold.role import Request
from returnkit.text import printable, quote

EXAMPLES = """\
examples:
  returnkit add triage --role inspector --status confirmed,dismissed
  returnkit add security-review --role reviewer --status approved,rejected --prefix sec-
  returnkit add review --from app.models:Review    write a Python type as a schema, or refresh it
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the name of the new schema")
    parser.add_argument("--role", action="append", help="the kind of subagent that may return it, old or new")
    parser.add_argument(
        "--status",
        action="append",
        metavar="A,B,C",
        help="its statuses; required if the other schemas have some",
    )
    parser.add_argument(
        "--prefix",
        action="append",
        help="the start of the role that picks it (default: NAME-, or NAME where each role is a constant)",
    )
    parser.add_argument(
        "--from", dest="python_type", metavar="MODULE:TYPE", help="generate the schema from this Python type"
    )
    options.add_registry(parser)


def run(args: Namespace) -> int:
    request = Request(
        name=args.name,
        roles=tuple(role.strip() for role in args.role or ()),
        statuses=tuple(status.strip() for given in args.status or () for status in given.split(",")),
        prefixes=tuple(args.prefix or ()),
        python_type=args.python_type,
    )
    addition = add_role(find_map(args.registry), request)
    text = renderer_for(sys.stdout)
    for problem in addition.new_problems:
        print(text.problem(problem, with_code=True))
    if addition.was_undone:
        new_problems = text.tally(addition.new_problems)
        print(f"Nothing was changed: {quote(request.name)} would bring the gate {new_problems}.")
        return 1
    lines = [
        _headline(request, addition),
        *(f"  {display_name(path)}" for path in addition.files),
        *(f"Note: {_as_sentence(note)}" for note in addition.notes),
    ]
    print("\n".join(map(printable, lines)))
    every = text.tally([*addition.new_problems, *addition.old_problems])
    if has_errors(addition.new_problems):
        print(
            f"The gate now fails with {every}; returnkit coverage --write --prune renews what it generated."
        )
    elif has_errors(addition.old_problems):
        earlier = text.tally(addition.old_problems)
        print(f"The gate was already failing, with {earlier}; returnkit gate shows where.")
    else:
        print(f"The gate passes with {every}.")
    if request.python_type is None:
        task = "describe each status and add your fields" if request.statuses else "add your fields"
        print(printable(f"Next, {task} in {display_name(addition.files[0])}."))
    elif addition.action == "refreshed":
        print("The version is unchanged; returnkit diff says which one the change needs.")
    return 0


def _headline(request: Request, addition: Addition) -> str:
    name, catalog = quote(request.name), addition.catalog
    return {
        "started": f"Started {catalog.name} with {name} (version {addition.version}):",
        "added": f"Added {name} to {catalog.name} (version {catalog.map.version} to {addition.version}):",
        "refreshed": f"Refreshed {name} from {request.python_type}:",
        "unchanged": f"{name} is up to date with {request.python_type}:",
    }[addition.action]


def _as_sentence(note: str) -> str:
    return note if note.endswith("?") else f"{note}."
