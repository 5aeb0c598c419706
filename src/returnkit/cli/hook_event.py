"""`returnkit hook` as Claude Code calls it. It exits 0 whatever happens: exit code 2 would drop a return."""

import json
import os
import sys

from returnkit.hook.hosts.claude_code.idle import is_idle, project_folder

_BY_A_PERSON = ("install", "uninstall", "--help", "-h")
_TAKE_A_VALUE = ("--log", "--registry")


def is_event(arguments: list[str]) -> bool:
    """Whether this is the host's call, and not a person's."""
    if arguments[:1] != ["hook"]:
        return False
    for index, word in enumerate(arguments):
        if word in _BY_A_PERSON and arguments[index - 1] not in _TAKE_A_VALUE:
            return False
    return True


def handle_event(flags: list[str]) -> int:
    try:
        if sys.stdin.isatty():
            print(
                'returnkit hook reads one Claude Code event on standard input; see "returnkit hook --help"',
                file=sys.stderr,
            )
        elif (reply := _reply(flags)) is not None:
            print(json.dumps(reply), flush=True)
    except BaseException as error:  # noqa: BLE001
        _last_resort(f"returnkit could not check: {error!a}"[:500])
    return 0


def _reply(flags: list[str]) -> object:
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if is_idle(payload):
        return None
    from returnkit.hook.hosts.claude_code.events import answer
    from returnkit.hook.reviewer import Settings

    project = project_folder(payload.get("cwd") if isinstance(payload, dict) else None)
    if not flags:  # as is usual, and it spares importing argparse
        return answer(payload, Settings(project))
    from returnkit.cli.hook_flags import parse_flags

    parsed, complaint = parse_flags(flags)
    return answer(payload, Settings(project, parsed.registry, parsed.log, parsed.correct_once), complaint)


def _last_resort(message: str) -> None:
    try:
        print(json.dumps({"systemMessage": message}), flush=True)
    except (OSError, ValueError):
        os._exit(0)  # a normal exit would try to flush again, and fail
