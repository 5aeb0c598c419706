"""Gemini CLI as a host. `Host` describes the public names.

A subagent is one call of the tool `invoke_agent`, whose `AfterTool` event has both the prompt and the return.
No event has an id for the agent, so a return can be sent back for correction only while one agent is running.
"""

import json
import os

from returnkit.hook.hosts.payloads import context, mapping, objects, text, user_folder
from returnkit.hook.state_folder import PENDING, has_slot

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from collections.abc import Iterator

    from returnkit.hook.brief import Dispatch
    from returnkit.hook.doctor import Finding
    from returnkit.hook.events import Origin
    from returnkit.hook.hosts import Answer, Payload, Setup
    from returnkit.hook.hosts.payloads import Rehearsal
    from returnkit.hook.lifecycle import Lifecycle
    from returnkit.hook.turn import Activity

_INVOKE, _COMPLETE, _GENERALIST = "invoke_agent", "complete_task", "generalist"
_TIMEOUT_MILLISECONDS = 20_000
_FILE_TOOLS = ("write_file", "replace")
_READING_TOOLS = (
    "read_file",
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "web_fetch",
    _COMPLETE,
)
_ACTIVITY_LIMITS = (3, 20)  # depending on the agent, the client keeps only so many of the last items

TITLE = "Gemini CLI"
SETTINGS_FILES = {"shared": ".gemini/settings.json"}
PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
EVENTS = {
    "BeforeTool": f"^({_INVOKE}|{_COMPLETE})$",
    "AfterTool": f"^{_INVOKE}$",
    "AfterAgent": "",
    "SessionEnd": "",
}
BUILT_IN_AGENTS = (_GENERALIST,)
WHERE_TO_START = "Gemini CLI does not read a project's settings when it is started in a subfolder"
NEXT_STEP = "Gemini CLI runs a project's hooks only once you trust its folder."


def project_folder(payload: "Payload") -> str:
    return os.environ.get(PROJECT_VARIABLE) or text(payload, "cwd") or os.getcwd()


def agent_folders(project: str, folder: str) -> list[str]:
    return [os.path.join(project, ".gemini", "agents"), os.path.join(_user_folder(), "agents")]


def is_idle(payload: "Payload") -> bool:
    """Return True for another tool's call, or for the end of a turn in which no dispatch was left open."""
    session, event = text(payload, "session_id"), text(payload, "hook_event_name")
    if event in ("BeforeTool", "AfterTool"):
        return bool(session) and text(payload, "tool_name") not in (_INVOKE, _COMPLETE)
    return bool(session) and event == "AfterAgent" and not has_slot(session, project_folder(payload), PENDING)


def origin(payload: "Payload") -> "Origin | None":
    from returnkit.hook.events import Origin

    session, project = text(payload, "session_id"), project_folder(payload)
    if not session or not text(payload, "hook_event_name"):
        return None
    return Origin(session, text(payload, "cwd") or project, agent_folders=agent_folders(project, project))


def answer(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    if (event, tool) == ("BeforeTool", _INVOKE):
        return _before_invoke(payload, lifecycle)
    if (event, tool) == ("BeforeTool", _COMPLETE) and lifecycle.corrects:
        return _before_complete(payload, lifecycle)
    if (event, tool) == ("AfterTool", _INVOKE):
        return context(event, _after_invoke(payload, lifecycle))
    if event == "AfterAgent":
        for dispatch in lifecycle.pending():  # it was denied or cancelled
            lifecycle.abandoned(dispatch)
    elif event == "SessionEnd":
        lifecycle.ended()
    return None


def answer_error(payload: "Payload", lifecycle: "Lifecycle", error: str) -> "Answer":
    """Report an error once, with a return: no other event's output reaches the orchestrator."""
    event = text(payload, "hook_event_name")
    if event == "SessionEnd":
        lifecycle.ended()
    is_return = event == "AfterTool" and text(payload, "tool_name") == _INVOKE
    return context(event, [error]) if is_return and lifecycle.is_new_error(error) else None


def setup(path: str, tool: str | None = None) -> "Setup":
    from returnkit.hook.hosts.settings_file import SettingsFile

    return SettingsFile(path, EVENTS, dict.fromkeys(EVENTS, _TIMEOUT_MILLISECONDS))


def diagnose(project: str) -> "Iterator[Finding]":
    from returnkit.hook.doctor import Finding
    from returnkit.hook.hosts.transcripts import read_object
    from returnkit.registry.locating import upward

    ours = os.path.join(project, SETTINGS_FILES["shared"])
    commands = [handler.command for handler in setup(ours).handlers()]
    configs = {
        path: mapping(read_object(path), "hooksConfig")
        for path in (ours, os.path.join(_user_folder(), "settings.json"))
    }
    deciding = next((path for path, config in configs.items() if "enabled" in config), None)
    if deciding and configs[deciding]["enabled"] is False:
        yield Finding("error", f"{deciding} sets hooksConfig.enabled to false", "remove that setting")
    for path, config in configs.items():
        if isinstance(disabled := config.get("disabled"), list) and any(
            name in commands for name in disabled
        ):
            yield Finding(
                "error", f"{path} lists the hook under hooksConfig.disabled", "remove it from that list"
            )
    trust = read_object(os.path.join(_user_folder(), "trustedFolders.json"))
    if next((trust[folder] for folder in upward(project) if folder in trust), None) == "DO_NOT_TRUST":
        yield Finding(
            "error", "Gemini CLI does not trust this folder", "if you trust it, run /permissions there"
        )


def rehearse(made_up: "Rehearsal") -> "Iterator[Payload]":
    call = {"tool_name": _INVOKE, "tool_input": {"agent_name": made_up.label, "prompt": made_up.prompt}}
    shown = {"result": made_up.message, "terminateReason": "GOAL"}
    yield made_up.event("BeforeTool", **call)
    yield made_up.event("AfterTool", **call, tool_response={"returnDisplay": shown})
    yield made_up.event("SessionEnd")


def _before_invoke(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    dispatch = _new_dispatch(payload)
    lifecycle.dispatching(dispatch)
    if briefing := lifecycle.briefing(dispatch):
        request = mapping(payload, "tool_input") | {"prompt": f"{dispatch.prompt}\n\n{briefing}"}
        return {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": request}}
    return None


def _before_complete(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    from returnkit.hook.reviewer import Stop

    running, result = lifecycle.pending(), mapping(payload, "tool_input").get("result")
    if len(running) != 1 or result is None:
        return None
    [dispatch] = running
    message = result if isinstance(result, str) else json.dumps(result, indent=2, ensure_ascii=False)
    request = lifecycle.stopped(Stop(dispatch.id, _unwrapped(message, dispatch), [dispatch.folder]), dispatch)
    return {"decision": "deny", "reason": request} if request else None


def _after_invoke(payload: "Payload", lifecycle: "Lifecycle") -> list[str]:
    from returnkit.hook.reviewer import Stop

    new, shown = _new_dispatch(payload), mapping(payload, "tool_response", "returnDisplay")
    dispatch = next((known for known in lifecycle.pending() if known._replace(id=new.id) == new), new)
    stop = None
    if text(shown, "terminateReason") == "GOAL":
        stop = Stop(dispatch.id, _unwrapped(text(shown, "result"), dispatch), [dispatch.folder])
    return lifecycle.completed(dispatch, stop, lambda: _activity(shown))


def _new_dispatch(payload: "Payload") -> "Dispatch":
    from returnkit.hook.brief import Dispatch, first_line, without_briefing

    request, folder = payload.get("tool_input"), text(payload, "cwd") or project_folder(payload)
    prompt = without_briefing(text(request, "prompt"))
    return Dispatch(first_line(prompt), prompt, text(request, "agent_name"), folder, id=os.urandom(8).hex())


def _unwrapped(result: str, dispatch: "Dispatch") -> str:
    """Return an agent's own text. The built-in generalist's comes as `{"response": TEXT}`."""
    from returnkit.hook.hosts.transcripts import parsed

    response = parsed(result).get("response") if dispatch.agent_type == _GENERALIST else None
    return response if isinstance(response, str) else result


def _activity(shown: "Payload") -> "Activity":
    from returnkit.hook.hosts.transcripts import parsed
    from returnkit.hook.turn import Activity, Call

    items, calls = objects(shown, "recentActivity"), []
    for item, following in zip(items, [*items[1:], {}], strict=False):
        tool, given, status = text(item, "content"), parsed(text(item, "args")), text(item, "status")
        if text(item, "type") != "tool_call" or tool in _READING_TOOLS:
            continue
        is_explained = text(following, "type") == "thought" and text(following, "status") != "completed"
        error = (
            None
            if status in ("completed", "running")
            else text(following, "content")
            if is_explained
            else status
        )
        path = text(given, "file_path") if tool in _FILE_TOOLS else ""
        command = "" if path else text(given, "command") or text(item, "args") or tool
        calls.append(Call(path, command, error, has_result=status != "running"))
    return Activity(calls, is_complete=bool(items) and len(items) not in _ACTIVITY_LIMITS)


def _user_folder() -> str:
    return os.path.join(user_folder("GEMINI_CLI_HOME", "~"), ".gemini")
