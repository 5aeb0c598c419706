"""The hook's flags, shared by the event handler, `hook install` and `hook doctor`."""

from argparse import ArgumentError, ArgumentParser, Namespace

from returnkit.cli.help_layout import HelpLayout
from returnkit.hook.hosts import DEFAULT_HOST, HOSTS
from returnkit.hook.reviewer import Settings


def add_hook_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--host", choices=HOSTS, help=f"the agent client (default: {DEFAULT_HOST})")
    parser.add_argument("--registry", metavar="PATH", help="the map or its folder (default: as for validate)")
    parser.add_argument("--log", metavar="FILE", help="append a JSON line for each review")
    parser.add_argument(
        "--log-returns", action="store_true", help="also log each return's text, and each unchecked dispatch"
    )
    parser.add_argument(
        "--correct-once", action="store_true", help="give a subagent its errors and one more try"
    )


def conflict(parsed: Namespace) -> str | None:
    """Return what is wrong with a combination of flags, if anything."""
    return "--log-returns needs --log FILE" if parsed.log_returns and parsed.log is None else None


def parse_flags(flags: list[str], project: str) -> tuple[Settings, str | None]:
    """Return the settings, and an error message or None. Unlike argparse, this never exits."""
    parser = ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, formatter_class=HelpLayout
    )
    add_hook_flags(parser)
    try:
        parsed, unknown = parser.parse_known_args(flags)
    except ArgumentError as error:
        return Settings(project), str(error)
    settings = Settings(project, parsed.registry, parsed.log, parsed.correct_once, parsed.log_returns)
    return settings, f"it does not take {' '.join(unknown)}" if unknown else conflict(parsed)
