"""Pi as a host. `Host` describes the public names.

Pi has no command hooks, so `pi_extension.js` sends it the events of the tool that runs subagents. One call of that
tool may run several, and each has ended by the time of its result, so none can be corrected.
"""

import json
import os

from returnkit.hook.hosts.payloads import content_text, context, mapping, nearest, objects, text, user_folder

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from collections.abc import Iterator

    from returnkit.hook.brief import Dispatch
    from returnkit.hook.doctor import Finding
    from returnkit.hook.events import Origin
    from returnkit.hook.hosts import Answer, Payload, Setup
    from returnkit.hook.hosts.payloads import Rehearsal
    from returnkit.hook.lifecycle import Lifecycle
    from returnkit.hook.reviewer import Stop
    from returnkit.hook.turn import Activity, Call

_FILE_TOOLS = ("write", "edit")
_READING_TOOLS = ("read", "grep", "find", "ls")

TITLE = "Pi"
SETTINGS_FILES = {"shared": ".pi/extensions/returnkit.js"}
PROJECT_VARIABLE = "RETURNKIT_PROJECT_DIR"
EVENTS = dict.fromkeys(("tool_call", "tool_result", "session_shutdown"), "")
BUILT_IN_AGENTS = ()
WHERE_TO_START = "Pi does not load a project's extensions when it is started in a subfolder"
NEXT_STEP = (
    "Pi silently skips the extension until you trust the project: run /trust there, or pass --approve."
)


def project_folder(payload: "Payload") -> str:
    return os.environ.get(PROJECT_VARIABLE) or text(payload, "cwd") or os.getcwd()


def agent_folders(project: str, folder: str) -> list[str]:
    root = nearest(folder, ".pi/agents") or project
    return [os.path.join(root, ".pi", "agents"), os.path.join(_user_folder(), "agents")]


def is_idle(payload: "Payload") -> bool:
    return False  # the extension sends only the events that need work


def origin(payload: "Payload") -> "Origin | None":
    from returnkit.hook.events import Origin

    session, project = text(payload, "session_id"), project_folder(payload)
    if not session or not text(payload, "hook_event_name"):
        return None
    folder = text(payload, "cwd") or project
    folders = agent_folders(project, folder)
    is_users_first = text(payload.get("input"), "agentScope") in ("", "user")  # the tool's default
    return Origin(session, folder, agent_folders=folders[::-1] if is_users_first else folders)


def answer(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    event, dispatches = text(payload, "hook_event_name"), _dispatches(payload)
    if event == "tool_call":
        for dispatch in dispatches:
            lifecycle.dispatching(dispatch)
        return {"briefings": list(map(lifecycle.briefing, dispatches))}
    if event == "tool_result":
        return context(event, list(_notes(payload, dispatches, lifecycle)))
    if event == "session_shutdown":
        lifecycle.ended()
    return None


def answer_error(payload: "Payload", lifecycle: "Lifecycle", error: str) -> "Answer":
    """Report an error once, with a return."""
    event = text(payload, "hook_event_name")
    if event == "session_shutdown":
        lifecycle.ended()
    return context(event, [error]) if event == "tool_result" and lifecycle.is_new_error(error) else None


def setup(path: str, tool: str | None = None) -> "Setup":
    from returnkit.hook.hosts.pi_extension import Extension

    return Extension(path, EVENTS, tool or "subagent")


def diagnose(project: str) -> "Iterator[Finding]":
    from returnkit.hook.doctor import Finding
    from returnkit.hook.hosts.pi_extension import Extension
    from returnkit.hook.hosts.transcripts import read_object
    from returnkit.registry.locating import upward

    tool = Extension(os.path.join(project, SETTINGS_FILES["shared"]), EVENTS, "").installed_tool
    yield Finding("note", f"it checks the tool named {tool}; install it with --subagent-tool for another")
    decisions = read_object(os.path.join(_user_folder(), "trust.json"))
    decision = next(
        (decisions[path] for path in upward(os.path.realpath(project)) if path in decisions), None
    )
    default = text(read_object(os.path.join(_user_folder(), "settings.json")), "defaultProjectTrust")
    if not decision and (decision is False or default != "always"):
        cause = "Pi has no saved approval of this project, and silently skips the extension without one"
        fix = "if you trust it, run /trust in pi there, or pass --approve to each run"
        yield Finding("error" if decision is False else "warning", cause, fix)


def rehearse(made_up: "Rehearsal") -> "Iterator[Payload]":
    call = {"toolCallId": "use", "input": {"agent": made_up.label, "task": made_up.prompt}}
    yield made_up.event("tool_call", **call)
    yield made_up.event("tool_result", **call, content=[{"type": "text", "text": made_up.message}])
    yield made_up.event("session_shutdown")


def _dispatches(payload: "Payload") -> "list[Dispatch]":
    """Return a dispatch for each task in the tool's input. The extension lists the tasks in the same order."""
    from returnkit.hook.brief import Dispatch, first_line, without_briefing

    request, dispatches = mapping(payload, "input"), []
    for index, task in enumerate(objects(request, "chain") or objects(request, "tasks") or [request]):
        prompt = without_briefing(text(task, "task") or text(task, "prompt"))
        dispatches.append(
            Dispatch(
                description=text(task, "description") or first_line(prompt),
                prompt=prompt,
                agent_type=text(task, "agent") or text(task, "subagent_type"),
                folder=os.path.normpath(os.path.join(text(payload, "cwd") or os.getcwd(), text(task, "cwd"))),
                id=f"{text(payload, 'toolCallId')}-{index}",
            )
        )
    return dispatches


def _notes(payload: "Payload", dispatches: "list[Dispatch]", lifecycle: "Lifecycle") -> "Iterator[str]":
    from functools import partial

    from returnkit.hook.reviewer import Stop

    results = objects(payload.get("details"), "results")
    for index, dispatch in enumerate(dispatches):
        if index < len(results) and "messages" in results[index]:
            stop = _stop(dispatch, results[index])
            yield from lifecycle.completed(dispatch, stop, partial(_activity, results, index))
        elif (
            index >= len(results) > 0 or not dispatch.prompt
        ):  # a chain that ended early, or no dispatch at all
            lifecycle.abandoned(dispatch)
        elif len(dispatches) == 1:  # another extension's tool, which gives only the text
            stop = Stop(dispatch.id, content_text(payload), [dispatch.folder])
            yield from lifecycle.completed(dispatch, None if payload.get("isError") else stop)
        else:
            yield from lifecycle.failed(
                dispatch, "the tool's result does not give each task's return separately"
            )


def _stop(dispatch: "Dispatch", result: "Payload") -> "Stop | None":
    """Return the end of a subagent's turn, or None if it failed."""
    from returnkit.hook.reviewer import Stop

    messages = objects(result, "messages")
    replies = [message for message in messages if text(message, "role") == "assistant"]
    if not replies or text(result, "status") not in ("completed", "") or result.get("exitCode"):
        return None
    milliseconds = messages[0].get("timestamp")
    started = milliseconds / 1000 if isinstance(milliseconds, int | float) else None
    return Stop(dispatch.id, content_text(replies[-1]), [dispatch.folder], started)


def _activity(results: "list[Payload]", index: int) -> "Activity":
    from returnkit.hook.turn import Activity

    others = [*results[:index], *results[index + 1 :]]
    return Activity(
        list(_calls(results[index])), True, lambda: (call for other in others for call in _calls(other))
    )


def _calls(result: "Payload") -> "Iterator[Call]":
    from returnkit.hook.turn import Call

    messages = objects(result, "messages")
    outcomes = {text(message, "toolCallId"): message for message in messages}
    for block in (block for message in messages for block in objects(message, "content")):
        tool, given = text(block, "name"), mapping(block, "arguments")
        if text(block, "type") == "toolCall" and tool not in _READING_TOOLS:
            outcome = outcomes.get(text(block, "id"), {})
            path = text(given, "path") if tool in _FILE_TOOLS else ""
            command = "" if path else text(given, "command") or json.dumps(given, ensure_ascii=False)
            error = (content_text(outcome) or "an error") if outcome.get("isError") else None
            yield Call(path, command, error, has_result=bool(outcome))


def _user_folder() -> str:
    return user_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
