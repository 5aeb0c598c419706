"""Claude Code as a host. `Host` describes the public names.

Any output at `SubagentStop` goes to the subagent and restarts it, so only a request for a correction is sent
there. No answer ever holds a permission decision.
"""

import json
import os
import re

from returnkit.hook.hosts.payloads import context, nearest, text, user_folder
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

_AGENT_TOOLS = ("Agent", "Task")
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_OTHER_EVENTS = ("SubagentStart", "SubagentStop", "UserPromptSubmit", "SessionEnd")
_TIMEOUT_SECONDS = 20
_RETURN_PATTERN = r'(?m)^<task-notification>\s*<task-id>([^<\s]+)</task-id>|^<agent-message from="([^"]+)"'
_WORKTREE_PATTERN = r"[/\\]\.claude[/\\]worktrees[/\\]"
_MAX_CONTEXT = 2 * 9_500  # past 10,000 UTF-16 units, the client replaces the text with a file path

TITLE = "Claude Code"
SETTINGS_FILES = {"shared": ".claude/settings.json", "local": ".claude/settings.local.json"}
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
EVENTS = dict.fromkeys(_TOOL_EVENTS, "|".join(_AGENT_TOOLS)) | dict.fromkeys(_OTHER_EVENTS, "")
BUILT_IN_AGENTS = ("general-purpose",)
WHERE_TO_START = (
    "Claude Code does not read a project's shared settings when it is started in a subfolder, or with --bare"
)
NEXT_STEP = ""


def project_folder(payload: "Payload") -> str:
    return os.environ.get(PROJECT_VARIABLE) or text(payload, "cwd") or os.getcwd()


def agent_folders(project: str, folder: str) -> list[str]:
    roots = [os.path.join(root, ".claude") for root in (project, nearest(folder, ".claude/agents")) if root]
    return [os.path.join(root, "agents") for root in (*roots, _user_folder())]


def is_idle(payload: "Payload") -> bool:
    """Return True for a person's prompt or another tool's call, in a session with no note waiting."""
    session, event, prompt = payload.get("session_id"), payload.get("hook_event_name"), payload.get("prompt")
    is_typed = event == "UserPromptSubmit" and isinstance(prompt, str) and not prompt.lstrip().startswith("<")
    is_other_tool = event == "PostToolUse" and payload.get("tool_name") not in _AGENT_TOOLS
    if not isinstance(session, str) or not (is_typed or is_other_tool):
        return False
    return not has_slot(session, project_folder(payload), REVIEWED)


def origin(payload: "Payload") -> "Origin | None":
    from returnkit.hook.events import Origin

    session, folder = text(payload, "session_id"), _working_folder(payload)
    if not session or not text(payload, "hook_event_name"):
        return None
    return Origin(session, folder, text(payload, "agent_id"), agent_folders(project_folder(payload), folder))


def answer(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    event, agent = text(payload, "hook_event_name"), text(payload, "agent_id")
    agent_type = agent and text(payload, "agent_type")  # the client's internal agents have no type
    if event == "SubagentStart" and agent_type:
        briefing = lifecycle.briefing_for_type(agent_type) if lifecycle.started(agent) else None
        return _context(event, [briefing] if briefing else [])
    if event == "SubagentStop" and agent_type:
        request = _on_stop(payload, lifecycle, agent)
        return {"decision": "block", "reason": request} if request else None
    if event == "UserPromptSubmit":
        return _context(event, _on_prompt(payload, lifecycle))
    if event in _TOOL_EVENTS:
        tool = text(payload, "tool_name")
        notes = _on_agent_tool(payload, lifecycle, event) if tool in _AGENT_TOOLS else []
        if agent and event == "PostToolUse" and tool != "SubagentHandback":
            # No event fires when a background child returns to a running subagent, so its note is sent here.
            notes += lifecycle.waiting_for(agent, only_background=True)
        return _context(event, notes)
    if event == "SessionEnd":
        lifecycle.ended()
    return None


def answer_error(payload: "Payload", lifecycle: "Lifecycle", error: str) -> "Answer":
    """Report an error once in each conversation, at an event whose output reaches the dispatcher."""
    event = text(payload, "hook_event_name")
    if event == "SessionEnd":
        lifecycle.ended()
    reaches_dispatcher = event in _TOOL_EVENTS or event == "UserPromptSubmit"
    if reaches_dispatcher and lifecycle.is_new_error(error, if_unknown=event != "PreToolUse"):
        return _context(event, [error])
    return None


def setup(path: str, tool: str | None = None) -> "Setup":
    from returnkit.hook.hosts.settings_file import SettingsFile

    return SettingsFile(path, EVENTS, dict.fromkeys(EVENTS, _TIMEOUT_SECONDS), shell_key="shell")


def diagnose(project: str) -> "Iterator[Finding]":
    from returnkit.hook.doctor import Finding
    from returnkit.hook.hosts.transcripts import read_object

    in_project = [os.path.join(project, name) for name in reversed(SETTINGS_FILES.values())]
    for path in [
        *in_project,
        os.path.join(_user_folder(), "settings.json"),
    ]:  # the first that sets it decides
        if (is_off := read_object(path).get("disableAllHooks")) is not None:
            if is_off:
                yield Finding("error", f"{path} sets disableAllHooks, so no hook runs", "remove that setting")
            return


def rehearse(made_up: "Rehearsal") -> "Iterator[Payload]":
    transcript = os.path.join(made_up.scratch, "agent.jsonl")
    with open(transcript, "w", encoding="utf-8") as stream:
        json.dump({"type": "user", "message": {"content": made_up.prompt}}, stream)
    request = {"description": made_up.label, "prompt": made_up.prompt, "subagent_type": made_up.label}
    call = {"tool_name": "Agent", "tool_input": request, "tool_use_id": "use"}
    agent = {"agent_id": made_up.label, "agent_type": made_up.label}
    yield made_up.event("PreToolUse", **call)
    yield made_up.event("SubagentStart", **agent)
    yield made_up.event(
        "SubagentStop", **agent, agent_transcript_path=transcript, last_assistant_message=made_up.message
    )
    yield made_up.event(
        "PostToolUse", **call, tool_response={"status": "completed", "agentId": made_up.label}
    )
    yield made_up.event("SessionEnd")


def _on_stop(payload: "Payload", lifecycle: "Lifecycle", agent: str) -> str | None:
    from returnkit.hook.hosts.claude_transcript import Transcript
    from returnkit.hook.reviewer import Stop

    folder, message = _working_folder(payload), text(payload, "last_assistant_message")
    transcript = Transcript(text(payload, "agent_transcript_path"))
    dispatch = transcript.dispatch(text(payload, "agent_type"), folder)
    # The payload's folder follows the orchestrator's `cd`, which may have come after the dispatch.
    earlier = [dispatch.folder] if dispatch and not re.search(_WORKTREE_PATTERN, folder) else []
    stop = Stop(agent, message, [folder, *earlier], transcript.started)
    return lifecycle.stopped(
        stop, dispatch, lambda: transcript.activity(agent, message, text(payload, "transcript_path"))
    )


def _on_prompt(payload: "Payload", lifecycle: "Lifecycle") -> list[str]:
    from functools import partial

    prompt = text(payload, "prompt").lstrip()
    if not re.match(_RETURN_PATTERN, prompt):  # a person's prompt, or a return in an unknown format
        return lifecycle.waiting_for(None)
    notes = []
    for notified, messaging in re.findall(_RETURN_PATTERN, prompt):
        agent = notified or messaging
        if notified or "[Subagent hand-back]" in prompt or lifecycle.has_reviewed(agent):
            notes += lifecycle.returned(agent, partial(_recorded_dispatch, payload, agent))
    return notes


def _recorded_dispatch(payload: "Payload", agent: str) -> "Dispatch | None":
    from returnkit.hook.hosts.claude_transcript import Transcript

    folder = os.path.join(text(payload, "transcript_path").removesuffix(".jsonl"), "subagents")
    return Transcript(os.path.join(folder, f"agent-{agent}.jsonl")).dispatch("", _working_folder(payload))


def _on_agent_tool(payload: "Payload", lifecycle: "Lifecycle", event: str) -> list[str]:
    from returnkit.hook.brief import Dispatch

    request, response = payload.get("tool_input"), payload.get("tool_response")
    dispatch = Dispatch(
        description=text(request, "description"),
        prompt=text(request, "prompt") or text(response, "prompt"),
        agent_type=text(request, "subagent_type") or text(response, "agentType") or "general-purpose",
        folder=_working_folder(payload),
        parent=text(payload, "agent_id") or None,
        id=text(payload, "tool_use_id"),
    )
    agent, status = text(response, "agentId"), text(response, "status")
    if event == "PreToolUse":
        lifecycle.dispatching(dispatch)
        return lifecycle.advice(dispatch)
    if event == "PostToolUseFailure" and not payload.get("is_interrupt"):
        return lifecycle.failed(dispatch)
    if status == "remote_launched":
        return lifecycle.failed(dispatch, "the agent runs remotely, where the hook cannot see its return")
    if agent and status == "completed":
        return lifecycle.returned(agent, lambda: dispatch, is_only_return=True)
    if agent:
        lifecycle.launched(agent, dispatch)
    else:
        lifecycle.abandoned(dispatch)
    return []


def _context(event: str, notes: list[str]) -> "Answer":
    return context(event, notes, _MAX_CONTEXT, "utf-16-le")


def _working_folder(payload: "Payload") -> str:
    return text(payload, "cwd") or project_folder(payload)


def _user_folder() -> str:
    return user_folder("CLAUDE_CONFIG_DIR", "~/.claude")
