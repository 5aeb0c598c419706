"""`returnkit hook` as a host calls it. It always exits 0, because exit code 2 would make the host drop a return."""

import json
import os
import sys

from returnkit.hook.hosts import DEFAULT_HOST, HOSTS
from returnkit.hook.hosts.payloads import warning

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from returnkit.hook.hosts import Answer, Host, Payload

_USER_ARGUMENTS = ("install", "uninstall", "doctor", "--help", "-h")
_FLAGS_WITH_A_VALUE = ("--log", "--registry", "--host")


def is_event(arguments: list[str]) -> bool:
    """Return whether these arguments are a host's call, as opposed to a user's `hook install` or `hook --help`."""
    if arguments[:1] != ["hook"]:
        return False
    for index, word in enumerate(arguments):
        if word in _USER_ARGUMENTS and arguments[index - 1] not in _FLAGS_WITH_A_VALUE:
            return False
    return True


def handle_event(flags: list[str]) -> int:
    name, flags = _take_host(flags)
    host = HOSTS[name]()
    try:
        if sys.stdin.isatty():
            usage = (
                f'returnkit hook reads one {host.TITLE} event on standard input; see "returnkit hook --help"'
            )
            print(usage, file=sys.stderr)
        else:
            _print(_answer(host, _read_payload(), flags))
    except BaseException as error:  # noqa: BLE001
        try:
            _print(warning(f"returnkit could not check: {error!a}"[:500]))
        except (OSError, ValueError):
            os._exit(0)  # a normal exit would try to flush again, and fail
    return 0


def _take_host(flags: list[str]) -> tuple[str, list[str]]:
    """Return the host that the flags name, and the other flags. An idle event cannot afford argparse."""
    for index, word in enumerate(flags):
        width = 2 if word == "--host" else 1
        name = "=".join(flags[index : index + width]).removeprefix("--host=")
        if word.startswith("--host") and name in HOSTS:
            return name, flags[:index] + flags[index + width :]
    return DEFAULT_HOST, flags  # parsing them reports an unknown host


def _read_payload() -> "Payload":
    """Return the JSON object on standard input. Other input gives an empty one, which no host takes for an event."""
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def _answer(host: "Host", payload: "Payload", flags: list[str]) -> "Answer":
    if host.is_idle(payload):
        return None
    from returnkit.hook.events import answer_event
    from returnkit.hook.reviewer import Settings

    project = host.project_folder(payload)
    if not flags:  # the usual case, which avoids importing argparse
        return answer_event(host, payload, Settings(project))
    from returnkit.cli.hook_flags import parse_flags

    return answer_event(host, payload, *parse_flags(flags, project))


def _print(answer: "Answer") -> None:
    if answer is not None:
        print(json.dumps(answer), flush=True)
