"""Review subagents' returns in Claude Code.

Without an action, this handles one hook event from standard input, and always exits 0.
"install" adds that to the project's .claude/settings.json, with the flags given; "uninstall" removes it.
"""

import os
from argparse import ArgumentParser, Namespace

from returnkit.cli.hook_flags import add_hook_flags
from returnkit.hook.hosts import DEFAULT_HOST, HOSTS
from returnkit.hook.install import Installation
from returnkit.reading.files import display_name
from returnkit.text import printable

EXAMPLES = """\
examples:
  returnkit hook install
  returnkit hook install --local --correct-once --log .claude/reviews.jsonl
  returnkit hook uninstall
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("install", "uninstall"))
    add_hook_flags(parser)
    parser.add_argument(
        "--project", metavar="DIR", default=os.curdir, help="the project to set up (default: here)"
    )
    parser.add_argument("--local", action="store_true", help="use settings.local.json, which is not shared")


def run(args: Namespace) -> int:
    installation = Installation(HOSTS[DEFAULT_HOST](), args.project, "local" if args.local else "shared")
    name = display_name(installation.path)
    if args.action == "uninstall":
        was_removed = installation.uninstall()
        lines = [f"Removed the hook from {name}." if was_removed else f"{name} has no returnkit hook."]
        consequence = "still runs it"
    else:
        command = installation.command(args.registry, args.log, correct_once=args.correct_once)
        done = "Installed the hook in" if installation.install(command) else "The hook is already in"
        lines = [f"{done} {name}:", f"  {command}"]
        consequence = "has it too, so it may run twice"
    lines += [
        f"Note that {display_name(path)} {consequence}." for path in installation.other_files_with_hook()
    ]
    print("\n".join(map(printable, lines)))
    return 0
