"""Review subagents' returns in Claude Code.

Without an action, this handles one hook event from standard input, and always exits 0.
"install" adds that to the project's .claude/settings.json, with the flags given; "uninstall" removes it.
"""

import os
import shlex
import sys
import sysconfig
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from returnkit.cli.hook_flags import add_hook_flags
from returnkit.phrases import printable
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at
from returnkit.review.claude_code.settings import install, is_installed, uninstall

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
    if not os.path.isdir(args.project):
        raise UnusableError([Problem(code="missing", file=args.project, message="there is no such folder")])
    path = os.path.join(args.project, ".claude", "settings.local.json" if args.local else "settings.json")
    name = display_name(path)
    try:
        if args.action == "uninstall":
            lines = [
                f"Removed the hook from {name}." if uninstall(path) else f"{name} has no returnkit hook."
            ]
        else:
            command = _command(args)
            done = "Installed the hook in" if install(path, command) else "The hook is already in"
            lines = [f"{done} {name}:", f"  {command}"]
        other = os.path.join(os.path.dirname(path), "settings.json" if args.local else "settings.local.json")
        with suppress(UnusableError):
            if is_installed(other):
                outcome = "still runs it" if args.action == "uninstall" else "has it too, so it may run twice"
                lines.append(f"Note that {display_name(other)} {outcome}.")
    except OSError as error:
        raise UnusableError(
            [Problem(code="io", file=name, message=f"this cannot be written: {error.strerror}")]
        ) from None
    print("\n".join(map(printable, lines)))
    return 0


def _command(args: Namespace) -> str:
    words = [_program(args.project), "hook"]
    if args.registry is not None:
        Catalog(map_at(args.registry)).usable()
    for flag, path in (("--registry", args.registry), ("--log", args.log)):
        if path is not None:
            words += [flag, shlex.quote(_inside(args.project, path) or os.path.abspath(path))]
    # "|| true" covers what the hook cannot, such as its own absence: exit code 2 would drop a return.
    return " ".join([*words, *["--correct-once"] * args.correct_once, "|| true"])


def _program(project: str) -> str:
    """This installation by its path, since the client's PATH need not hold a virtual environment."""
    name = "returnkit.exe" if os.name == "nt" else "returnkit"
    scripts = [sys.argv[0], os.path.join(sysconfig.get_path("scripts"), name)]
    script = next((path for path in scripts if os.path.basename(path) == name and os.path.isfile(path)), None)
    path = os.path.abspath(script or sys.executable)
    relative = _inside(project, path)
    program = (
        f'"$CLAUDE_PROJECT_DIR"/{shlex.quote(relative.removeprefix("./"))}' if relative else shlex.quote(path)
    )
    return program if script else f"{program} -m returnkit"


def _inside(project: str, path: str) -> str | None:
    """`path` from the project, if it lies there, so that the settings still work in another clone."""
    root, path = os.path.join(os.path.abspath(project), ""), os.path.abspath(path)
    relative = path.removeprefix(root).replace(os.sep, "/")
    return ("./" * relative.startswith("-") + relative) if path.startswith(root) else None
