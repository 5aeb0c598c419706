"""The table of commands, and parsing a command line to run one."""

from argparse import ArgumentParser
from importlib import import_module
from typing import NoReturn

from returnkit import __version__
from returnkit.cli.console import report_unusable
from returnkit.cli.help_layout import HelpLayout
from returnkit.problems import UnusableError

COMMANDS = {
    "validate": "check reports against their schemas",
    "extract": "print a report's document as JSON",
    "list": "show the registry's roles, schemas and statuses",
    "gate": "check a whole registry, for CI",
    "lint": "check schema files against Ajv's strict rules and the house rules",
    "coverage": "show which rules no fixture tests, and write the missing cases",
    "init": "start a registry, or adopt a folder of schemas",
    "add": "add a role schema, with its fixtures and its map entry",
    "diff": "compare two schema files, registries or git refs, and say which bump that needs",
    "export": "print a schema in another form, such as a bundle, a prompt or an example",
    "publish": "write the registry's version into a static site",
    "hook": "review subagents' returns in an agent client; hook install sets that up",
    "audit": "check returns against the dispatch contract",
    "stats": "show what agents really send: outcomes, common problems and drift",
    "ask": "get an answer in a shape from an agent or a person",
    "check": "check workflow scripts without running them",
    "run": "run a workflow script, with a budget and a journal to resume from",
}

_NEED_NO_CLEANUP = ("validate", "extract", "list")

_EPILOG = """\
examples:
  returnkit validate report.md                the report's path or role picks the schema
  returnkit validate reports/ --schema probe
  returnkit gate --registry schemas
  returnkit validate --help

exit codes:
  0  all is well
  1  something checked is wrong
  2  the call, the registry or the schema is unusable
"""


def run_command(arguments: list[str]) -> int:
    """Run the command that the arguments name, and return its exit code."""
    if not arguments or arguments[0] not in COMMANDS:
        _exit_without_a_command(arguments)
    name, *rest = arguments
    command = import_module(f"returnkit.cli.commands.{name}")
    parser = _parser(f"returnkit {name}", command.__doc__, command.EXAMPLES)
    command.configure(parser)
    parse = parser.parse_args if "--" in rest else parser.parse_intermixed_args
    args = parse(rest)
    try:
        if name in _NEED_NO_CLEANUP:
            return int(command.run(args))
        from returnkit.cli.signals import exit_on_signals

        with exit_on_signals():
            return int(command.run(args))
    except UnusableError as error:
        return report_unusable(args, error.problems)


def _exit_without_a_command(arguments: list[str]) -> NoReturn:
    """Print the help, the version or an error."""
    description = "Check the reports that subagents return, and the schemas that define them."
    parser = _parser("returnkit", description, _EPILOG)
    parser.add_argument("--version", action="version", version=f"returnkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not arguments:
        parser.exit(2, parser.format_help())
    parser.parse_args(arguments)
    parser.error("the command must come first")


def _parser(prog: str, description: str | None, epilog: str) -> ArgumentParser:
    # An abbreviation would stop working when a flag is added.
    return ArgumentParser(prog, None, description, epilog, formatter_class=HelpLayout, allow_abbrev=False)
