"""`--replay` and the flags that go with it, for `diff` and `gate`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from returnkit.cli import options
from returnkit.cli.progress import Progress

if TYPE_CHECKING:
    from returnkit.diff.replay import Replay


def add_replay(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--replay",
        action="extend",
        nargs="+",
        metavar="PATH",
        help=f"{purpose}; takes reports, folders, JSON Lines and hook logs",
    )
    parser.add_argument(
        "--schema",
        metavar="NAME",
        help="with --replay: the schema of every return (default: the one that each side picks)",
    )
    options.add_json_lines(parser)
    parser.set_defaults(error=parser.error)


def replay_from(args: Namespace, progress: Progress) -> "Replay | None":
    """What the flags ask to replay. Raises `UnusableError` if a path does not exist."""
    if not args.replay:
        for flag in ("schema", "jsonl", "field"):
            if getattr(args, flag):
                args.error(f"--{flag} needs --replay")
        return None
    from returnkit.diff.replay import Replay

    on_progress = progress.show_batch if progress.is_enabled else None
    return Replay(args.replay, args.schema, args.jsonl, args.field, on_progress)
