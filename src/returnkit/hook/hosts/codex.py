"""Codex as a host. `Host` describes the public names.

No event marks the delivery of a return, so a note goes out with the dispatcher's next tool call, prompt or stop.
Codex has two kinds of subagent. With the kind that its default models use, v2, the server encrypts the prompt,
so it is never read, even if it looks like plain text.
"""

import json
import os

from returnkit.hook.hosts.payloads import context, joined, mapping, nearest, text, user_folder
from returnkit.hook.state_folder import REVIEWED, has_slot

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from collections.abc import Iterator

    from returnkit.hook.brief import Dispatch
    from returnkit.hook.doctor import Finding
    from returnkit.hook.events import Origin
    from returnkit.hook.hosts import Answer, Payload, Setup
    from returnkit.hook.hosts.payloads import Rehearsal
    from returnkit.hook.lifecycle import Lifecycle

_SPAWN, _V1_WAIT = "spawn_agent", "multi_agent_v1wait_agent"
_V1_SPAWNS = (_SPAWN, "multi_agent_v1spawn_agent")
_DELIVERING_EVENTS = ("PostToolUse", "UserPromptSubmit", "Stop")
_TIMEOUT_SECONDS = 20
_END_TIMEOUT_SECONDS = 3  # the client warns of a longer one
_MAX_CONTEXT = 9_500  # past 10,000 bytes, the client cuts the middle out
_AFTER_A_LATE_NOTE = (
    "This came during your last reply. Take it into account, and give your final answer again in full."
)

TITLE = "Codex"
SETTINGS_FILES = {"shared": ".codex/hooks.json"}
PROJECT_VARIABLE = None
EVENTS = {"PreToolUse": f"{_SPAWN}$"} | dict.fromkeys(
    ("SubagentStart", "SubagentStop", *_DELIVERING_EVENTS, "SessionEnd"), ""
)
BUILT_IN_AGENTS = ("default",)
WHERE_TO_START = (
    "Codex reads a project's hooks when it is started there, or below it in the same git repository"
)
NEXT_STEP = (
    "Start codex in the project, trust it, and approve these hooks when asked: until then Codex skips them silently. "
    "Its default models hide prompts from hooks, so give each agent type a contract in the map."
)


def project_folder(payload: "Payload") -> str:
    folder = text(payload, "cwd") or os.getcwd()
    return nearest(folder, SETTINGS_FILES["shared"]) or folder


def agent_folders(project: str, folder: str) -> list[str]:
    roots = [os.path.join(root, ".codex") for root in (nearest(folder, ".codex/agents"), project) if root]
    return [os.path.join(root, "agents") for root in (*roots, _user_folder())]


def is_idle(payload: "Payload") -> bool:
    """Return True for an event that could only deliver a note, in a session with none waiting."""
    session, event, tool = (
        text(payload, "session_id"),
        text(payload, "hook_event_name"),
        text(payload, "tool_name"),
    )
    is_about_an_agent = tool.endswith((_SPAWN, _V1_WAIT)) or (
        event == "UserPromptSubmit" and "agent_id" in payload
    )
    if not session or event not in _DELIVERING_EVENTS or is_about_an_agent:
        return False
    return not has_slot(session, project_folder(payload), REVIEWED)


def origin(payload: "Payload") -> "Origin | None":
    from returnkit.hook.events import Origin

    session, folder = text(payload, "session_id"), text(payload, "cwd") or os.getcwd()
    if not session or not text(payload, "hook_event_name"):
        return None
    return Origin(session, folder, text(payload, "agent_id"), agent_folders(project_folder(payload), folder))


def answer(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    event, agent = text(payload, "hook_event_name"), text(payload, "agent_id")
    notes = []
    if event == "SessionEnd":
        lifecycle.ended()
    elif event == "SubagentStop" and agent:
        request = _on_stop(payload, lifecycle, agent)
        return {"decision": "block", "reason": request} if request else None
    elif event == "SubagentStart" and agent:
        _note_the_turn(payload, lifecycle, agent)
        notes = list(filter(None, [lifecycle.briefing_for_type(text(payload, "agent_type") or "default")]))
    elif event == "UserPromptSubmit" and agent:  # a v1 subagent's prompt, or a follow-up
        _note_the_turn(payload, lifecycle, agent)
        if lifecycle.state.kept(f"prompt-{agent}") is None:
            lifecycle.state.keep(f"prompt-{agent}", text(payload, "prompt"))
    elif text(payload, "tool_name").endswith(_SPAWN):
        notes = _on_spawn(payload, lifecycle, event)
    elif text(payload, "tool_name") == _V1_WAIT:
        notes = _on_wait(payload, lifecycle)
    if event in _DELIVERING_EVENTS:
        notes += lifecycle.collect(agent or None)
    if event == "Stop" and notes:  # the only output of this event that reaches a model
        return {"decision": "block", "reason": f"{joined(notes, _MAX_CONTEXT)}\n\n{_AFTER_A_LATE_NOTE}"}
    return context(event, notes, _MAX_CONTEXT)


def answer_error(payload: "Payload", lifecycle: "Lifecycle", error: str) -> "Answer":
    """Report an error once in each conversation, at an event whose output reaches the dispatcher."""
    event = text(payload, "hook_event_name")
    if event == "SessionEnd":
        lifecycle.ended()
    is_tool_event = event in ("PreToolUse", "PostToolUse")
    if is_tool_event and lifecycle.is_new_error(error, if_unknown=event == "PostToolUse"):
        return context(event, [error], _MAX_CONTEXT)
    return None


def setup(path: str, tool: str | None = None) -> "Setup":
    from returnkit.hook.hosts.settings_file import SettingsFile

    return SettingsFile(
        path, EVENTS, dict.fromkeys(EVENTS, _TIMEOUT_SECONDS) | {"SessionEnd": _END_TIMEOUT_SECONDS}
    )


def diagnose(project: str) -> "Iterator[Finding]":
    from returnkit.hook.hosts.codex_approval import approval_findings

    path = os.path.join(project, SETTINGS_FILES["shared"])
    return approval_findings(
        project, path, setup(path).handlers(), os.path.join(_user_folder(), "config.toml")
    )


def rehearse(made_up: "Rehearsal") -> "Iterator[Payload]":
    call = {"tool_name": _SPAWN, "tool_input": {"message": made_up.prompt, "agent_type": made_up.label}}
    agent = {"agent_id": made_up.label, "agent_type": made_up.label, "turn_id": "turn"}
    yield made_up.event("PreToolUse", **call)
    yield made_up.event("PostToolUse", **call, tool_response=json.dumps({"agent_id": made_up.label}))
    yield made_up.event("SubagentStart", **agent)
    for is_retry in (False, True):  # the second answers any request for a correction
        yield made_up.event(
            "SubagentStop", **agent, last_assistant_message=made_up.message, stop_hook_active=is_retry
        )
    yield made_up.event("PostToolUse", tool_name="collaborationwait_agent")
    yield made_up.event("SessionEnd")


def _on_spawn(payload: "Payload", lifecycle: "Lifecycle", event: str) -> list[str]:
    from returnkit.hook.brief import Dispatch, first_line

    request, is_hidden = mapping(payload, "tool_input"), payload["tool_name"] not in _V1_SPAWNS
    prompt = "" if is_hidden else _v1_prompt(request)
    dispatch = Dispatch(
        description=text(request, "task_name") or first_line(prompt),
        prompt=prompt,
        agent_type=text(request, "agent_type") or "default",
        folder=text(payload, "cwd") or os.getcwd(),
        parent=text(payload, "agent_id") or None,
        id=text(payload, "tool_use_id"),
        is_hidden=is_hidden,
    )
    if event == "PreToolUse":
        lifecycle.dispatching(dispatch)
        return lifecycle.advice(dispatch)
    response = _response(payload)
    if name := text(response, "agent_id") or text(response, "task_name"):
        lifecycle.state.keep(f"dispatch-{name}", dispatch)
    else:
        lifecycle.abandoned(dispatch)
    return []


def _on_wait(payload: "Payload", lifecycle: "Lifecycle") -> list[str]:
    """Return the notes on v1 subagents that failed, for which there is no stop event."""
    from functools import partial

    statuses = mapping(_response(payload), "status")
    failed = (agent for agent in statuses if "errored" in mapping(statuses, agent))
    return [note for agent in failed for note in lifecycle.returned(agent, partial(_kept, lifecycle, agent))]


def _on_stop(payload: "Payload", lifecycle: "Lifecycle", agent: str) -> str | None:
    from returnkit.hook.brief import Dispatch, first_line
    from returnkit.hook.hosts.codex_transcript import Transcript
    from returnkit.hook.reviewer import Stop

    transcript, folder = (
        Transcript(text(payload, "agent_transcript_path")),
        text(payload, "cwd") or os.getcwd(),
    )
    if not payload.get("stop_hook_active"):  # a v2 follow-up has no event at its start
        _note_the_turn(payload, lifecycle, agent, is_late=True)
    dispatch = _kept(lifecycle, agent) or _kept(lifecycle, transcript.task_path)
    if dispatch is None:  # the event after the spawn has not come yet, or came in an earlier session
        prompt = None if transcript.is_v2 else lifecycle.state.kept(f"prompt-{agent}") or transcript.prompt()
        description = transcript.task_path.rpartition("/")[2] or first_line(prompt or "")
        parent = None if transcript.parent in ("", payload["session_id"]) else transcript.parent
        dispatch = Dispatch(description, prompt or "", "default", folder, parent, is_hidden=not prompt)
    dispatch = dispatch._replace(agent_type=text(payload, "agent_type") or dispatch.agent_type)
    lifecycle.launched(agent, dispatch)
    message = text(payload, "last_assistant_message")
    stop = Stop(agent, message, [folder], transcript.turn_started(text(payload, "turn_id")))
    return lifecycle.stopped(stop, dispatch, lambda: transcript.activity(agent, message))


def _note_the_turn(payload: "Payload", lifecycle: "Lifecycle", agent: str, *, is_late: bool = False) -> None:
    if lifecycle.state.is_first(f"turn-{agent}-{text(payload, 'turn_id')}"):
        lifecycle.started(agent, is_late=is_late)


def _kept(lifecycle: "Lifecycle", name: str) -> "Dispatch | None":
    from returnkit.hook.brief import Dispatch

    fields = lifecycle.state.kept(f"dispatch-{name}") if name else None
    return Dispatch(*fields) if fields else None


def _v1_prompt(request: "Payload") -> str:
    from returnkit.hook.hosts.payloads import content_text

    return text(request, "message") or content_text({"content": request.get("items")})


def _response(payload: "Payload") -> "Payload":
    from returnkit.hook.hosts.transcripts import parsed

    return mapping(payload, "tool_response") or parsed(text(payload, "tool_response"))


def _user_folder() -> str:
    return user_folder("CODEX_HOME", "~/.codex")
