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
from returnkit.hook.hosts.claude_code.settings import install, is_installed, uninstall
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at
from returnkit.text import printable

EXAMPLES = """\
examples:
  returnkit hook install
  returnkit hook install --local --correct-once --log .claude/reviews.jsonl
  returnkit hook uninstall
"""

_SETTINGS_FILES = ("settings.json", "settings.local.json")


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
    shared, local = (os.path.join(args.project, ".claude", name) for name in _SETTINGS_FILES)
    path, other = (local, shared) if args.local else (shared, local)
    try:
        lines = _uninstall(path) if args.action == "uninstall" else _install(path, _command(args))
    except OSError as error:
        message = f"this cannot be written: {error.strerror}"
        raise UnusableError([Problem(code="io", file=display_name(path), message=message)]) from None
    with suppress(UnusableError):
        if is_installed(other):
            outcome = "still runs it" if args.action == "uninstall" else "has it too, so it may run twice"
            lines.append(f"Note that {display_name(other)} {outcome}.")
    print("\n".join(map(printable, lines)))
    return 0


def _install(path: str, command: str) -> list[str]:
    done = "Installed the hook in" if install(path, command) else "The hook is already in"
    return [f"{done} {display_name(path)}:", f"  {command}"]


def _uninstall(path: str) -> list[str]:
    name = display_name(path)
    return [f"Removed the hook from {name}." if uninstall(path) else f"{name} has no returnkit hook."]


def _command(args: Namespace) -> str:
    words = [_program(args.project), "hook"]
    if args.registry is not None:
        Catalog(map_at(args.registry)).usable()
    for flag, path in (("--registry", args.registry), ("--log", args.log)):
        if path is not None:
            words += [flag, shlex.quote(_inside(args.project, path) or os.path.abspath(path))]
    if args.correct_once:
        words.append("--correct-once")
    # "|| true" covers what the hook cannot, such as its own absence: exit code 2 would drop a return.
    return " ".join([*words, "|| true"])


def _program(project: str) -> str:
    """This installation by its path, since the client's PATH need not hold a virtual environment."""
    name = "returnkit.exe" if os.name == "nt" else "returnkit"
    scripts = [sys.argv[0], os.path.join(sysconfig.get_path("scripts"), name)]
    script = next((path for path in scripts if os.path.basename(path) == name and os.path.isfile(path)), None)
    path = os.path.abspath(script or sys.executable)
    if relative := _inside(project, path):
        program = '"$CLAUDE_PROJECT_DIR"/' + shlex.quote(relative.removeprefix("./"))
    else:
        program = shlex.quote(path)
    return program if script else f"{program} -m returnkit"


def _inside(project: str, path: str) -> str | None:
    """`path` from the project, if it lies there, so that the settings still work in another clone."""
    root, path = os.path.join(os.path.abspath(project), ""), os.path.abspath(path)
    if not path.startswith(root):
        return None
    relative = path.removeprefix(root).replace(os.sep, "/")
    return f"./{relative}" if relative.startswith("-") else relative  # or it would be taken for a flag
