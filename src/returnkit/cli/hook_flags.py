"""The hook's flags, shared by the event handler and `hook install`."""

from argparse import ArgumentError, ArgumentParser, Namespace

from returnkit.cli.help_layout import HelpLayout


def add_hook_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--registry", metavar="PATH", help="the map or its folder (default: as for validate)")
    parser.add_argument("--log", metavar="FILE", help="append a JSON line for each review")
    parser.add_argument(
        "--correct-once", action="store_true", help="give a subagent its errors and one more try"
    )


def parse_flags(flags: list[str]) -> tuple[Namespace, str | None]:
    """Return the parsed flags, and an error message or None. Unlike argparse, this never exits."""
    parser = ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, formatter_class=HelpLayout
    )
    add_hook_flags(parser)
    try:
        parsed, unknown = parser.parse_known_args(flags)
    except ArgumentError as error:
        return parser.parse_args([]), str(error)
    return parsed, f"it does not take {' '.join(unknown)}" if unknown else None
