"""The flags that choose who answers, for `ask` and `run`."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from returnkit.asking.backends import BACKENDS, BackendOption
from returnkit.asking.backends.base import Backend
from returnkit.text import quote


def add(parser: ArgumentParser, title: str, *, is_required: bool) -> None:
    group = parser.add_argument_group(title).add_mutually_exclusive_group(required=is_required)
    for option in BACKENDS:
        if option.takes_command:
            group.add_argument(f"--{option.name}", metavar="CMD", help=option.help)
        else:
            group.add_argument(f"--{option.name}", action="store_true", default=None, help=option.help)
    for option in BACKENDS:  # a second loop, or the usage line would not show the group as one
        if option.default_command:
            summary = (
                f"how --{option.name} starts the client, with any flags (default: {option.default_command})"
            )
            parser.add_argument(f"--{option.name}-command", metavar="CMD", help=summary)


def chosen(args: Namespace) -> BackendOption | None:
    found = next((option for option in BACKENDS if getattr(args, option.name) is not None), None)
    for option in BACKENDS:
        if option is not found and _client_command(option, args) is not None:
            args.error(f"--{option.name}-command goes with --{option.name}")
    return found


def create(option: BackendOption, args: Namespace) -> Backend:
    if option.takes_command:
        return option.create(getattr(args, option.name))
    if option.default_command:
        given = _client_command(option, args)
        return option.create(option.default_command if given is None else given)
    return option.create()


def _client_command(option: BackendOption, args: Namespace) -> str | None:
    return getattr(args, f"{option.name}_command", None)


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) < math.inf:
            return number
    raise ArgumentTypeError(f"{quote(text)} is not a number of seconds above 0")
