"""Review subagents' returns in Claude Code, Codex, Gemini CLI or Pi.

Without an action, this handles one hook event from standard input, and always exits 0.
"install" adds that to the project's settings for the host, with the flags given; "uninstall" removes it.
"doctor" runs the installed command on a valid and an invalid return, and exits 1 if the hook does not work.
"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from returnkit.cli.hook_flags import add_hook_flags, conflict, parse_flags
from returnkit.hook.command import SHELLS
from returnkit.hook.doctor import Agent, Doctor, Finding
from returnkit.hook.hosts import DEFAULT_HOST, HOSTS
from returnkit.hook.install import Installation, require_folder
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at
from returnkit.text import count, printable

EXAMPLES = """\
examples:
  returnkit hook install
  returnkit hook install --local --correct-once --log .claude/reviews.jsonl
  returnkit hook install --host codex
  returnkit hook doctor
  returnkit hook uninstall
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("install", "uninstall", "doctor"))
    add_hook_flags(parser)
    parser.add_argument(
        "--project", metavar="DIR", default=os.curdir, help="the project to set up (default: here)"
    )
    parser.add_argument(
        "--local", action="store_true", help="use Claude Code's settings.local.json, which is not shared"
    )
    parser.add_argument(
        "--shell",
        choices=SHELLS,
        default="powershell" if os.name == "nt" else "sh",
        help="the shell to write the command for (default: powershell on Windows, else sh)",
    )
    parser.add_argument(
        "--subagent-tool", metavar="NAME", help="the name of Pi's subagent tool (default: subagent)"
    )
    parser.set_defaults(error=parser.error)


def run(args: Namespace) -> int:
    if args.action == "doctor":
        return _doctor(args)
    name = args.host or DEFAULT_HOST
    host = HOSTS[name]()
    if args.local and "local" not in host.SETTINGS_FILES:
        args.error(f"--local does not go with --host {name}: {host.TITLE} has no local settings file")
    if args.subagent_tool is not None and (name != "pi" or not args.subagent_tool):
        args.error("--subagent-tool takes a name, and goes with --host pi")
    if args.correct_once and name == "pi":
        args.error(
            "--correct-once does not go with --host pi: a subagent there has exited before its return is seen"
        )
    if error := conflict(args):
        args.error(error)
    installation = Installation(host, args.project, "local" if args.local else "shared")
    if args.action == "uninstall":
        file = display_name(installation.path)
        _print(
            [
                f"Removed the hook from {file}."
                if installation.uninstall()
                else f"{file} has no returnkit hook."
            ]
        )
        consequence = "still runs it"
    else:
        _print(_install(installation, args))
        _print(
            [host.NEXT_STEP, f'Run "{_command_line("doctor", name, args.project)}" to check that it works.']
        )
        consequence = "has it too, so it may run twice"
    _print(f"Note that {display_name(path)} {consequence}." for path in installation.other_files_with_hook())
    return 0


def _install(installation: Installation, args: Namespace) -> Iterator[str | None]:
    """Install the hook, and yield the lines that say what was done."""
    if args.registry is not None:
        Catalog(map_at(args.registry)).usable()
    flags = ["--host", args.host] if args.host not in (None, DEFAULT_HOST) else []
    for flag, path in (("--registry", args.registry), ("--log", args.log)):
        if path is not None:
            flags += [flag, installation.flag_value(path)]
    flags += ["--log-returns"] * args.log_returns + ["--correct-once"] * args.correct_once
    command = installation.command(flags, args.shell)
    has_changed = installation.install(command, args.shell, args.subagent_tool)
    done = "Installed the hook in" if has_changed else "The hook is already in"
    yield f"{done} {display_name(installation.path)}:"
    yield f"  {command}"
    if args.local:
        yield installation.keep_out_of_git(installation.path)
    if args.log_returns:
        yield installation.keep_out_of_git(args.log)


def _doctor(args: Namespace) -> int:
    require_folder(args.project)
    doctors = {
        name: Doctor(HOSTS[name](), args.project, _command_line("install", name, args.project))
        for name in ([args.host] if args.host else HOSTS)
    }
    levels = []
    for name in [name for name, doctor in doctors.items() if doctor.is_in_use] or list(doctors)[:1]:
        doctor = doctors[name]
        settings, flag_error = parse_flags(doctor.flags, args.project)
        print(f"{HOSTS[name]().TITLE}:")
        for finding in doctor.findings(settings, flag_error):
            levels.append(finding.level)
            _print(_finding_lines(finding))
        _print(_agent_lines(doctor.agents(settings)))
    if errors := levels.count("error"):
        print(f"Failed with {count(errors, 'error')}.")
    elif warnings := levels.count("warning"):
        print(f"Passed with {count(warnings, 'warning')}: the command works, but see above.")
    else:
        print("Passed: the hook works.")
    return 1 if errors else 0


def _finding_lines(finding: Finding) -> list[str]:
    return [f"  {finding.level}: {finding.text}", finding.fix and f"    fix: {finding.fix}"]


def _agent_lines(agents: list[Agent]) -> Iterator[str]:
    if checked := [agent for agent in agents if agent.expected]:
        yield "  Checked, whatever the prompt says:"
        yield from (f"    {agent.name}: {agent.expected}" for agent in checked)
    if unchecked := [agent for agent in agents if not agent.expected]:
        yield "  Unchecked, unless the hook can read a citation in the prompt:"
        yield from (f"    {agent.name}" for agent in unchecked)
        yield "    To check one, list it under contracts in the map, or cite a schema in its definition."


def _command_line(action: str, host: str, project: str) -> str:
    flags = ["--host", host] * (host != DEFAULT_HOST) + ["--project", project] * (project != os.curdir)
    return shlex.join(["returnkit", "hook", action, *flags])


def _print(lines: Iterable[str | None]) -> None:
    for line in filter(None, lines):
        print(printable(line), flush=True)
