"""Claude Code as a host: its events, its transcripts and its settings. `Host` describes the public names.

Any output at `SubagentStop` goes to the subagent and restarts it, so only a request for a correction is sent
there. No answer ever holds a permission decision.
"""

import json
import os
import re

from returnkit.hook.state_folder import awaits_an_agent

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from typing import Any

    from returnkit.hook.brief import Dispatch
    from returnkit.hook.events import Origin
    from returnkit.hook.hosts import Answer, Payload
    from returnkit.hook.lifecycle import Lifecycle

TITLE = "Claude Code"
SETTINGS_FILES = {"shared": ".claude/settings.json", "local": ".claude/settings.local.json"}
PROJECT_IN_SHELL = '"$CLAUDE_PROJECT_DIR"'

_AGENT_TOOLS = ("Agent", "Task")
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_OTHER_EVENTS = ("SubagentStart", "SubagentStop", "UserPromptSubmit", "SessionEnd")
_TIMEOUT_SECONDS = 20
_RETURN_PATTERN = r'(?m)^<task-notification>\s*<task-id>([^<\s]+)</task-id>|^<agent-message from="([^"]+)"'
_WORKTREE_PATTERN = r"[/\\]\.claude[/\\]worktrees[/\\]"
_MAX_CONTEXT = 9_500  # past 10,000 UTF-16 units, the client replaces the text with a file path
_MAX_RECORDS = 100  # how far into a transcript to look for the prompt


def project_folder(payload: "Payload") -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR") or _text(payload, "cwd") or os.getcwd()


def is_idle(payload: "Payload") -> bool:
    """Return True for a person's prompt or another tool's call, in a session that awaits no subagent."""
    session, event, prompt = payload.get("session_id"), payload.get("hook_event_name"), payload.get("prompt")
    is_typed = event == "UserPromptSubmit" and isinstance(prompt, str) and not prompt.lstrip().startswith("<")
    is_other_tool = event == "PostToolUse" and payload.get("tool_name") not in _AGENT_TOOLS
    if not isinstance(session, str) or not (is_typed or is_other_tool):
        return False
    return not awaits_an_agent(session, project_folder(payload))


def origin(payload: "Payload") -> "Origin | None":
    from returnkit.hook.events import Origin

    session = _text(payload, "session_id")
    if not session or not _text(payload, "hook_event_name"):
        return None
    return Origin(session, _working_folder(payload), _text(payload, "agent_id"))


def answer(payload: "Payload", lifecycle: "Lifecycle") -> "Answer":
    event, agent = _text(payload, "hook_event_name"), _text(payload, "agent_id")
    is_subagent = agent and _text(payload, "agent_type")  # the client's internal agents have no type
    if event == "SubagentStart" and is_subagent:
        lifecycle.started(agent)
    elif event == "SubagentStop" and is_subagent:
        request = _on_stop(payload, lifecycle, agent)
        return {"decision": "block", "reason": request} if request else None
    elif event == "SessionEnd":
        lifecycle.ended()
    elif event == "UserPromptSubmit":
        return _context(event, _on_prompt(payload, lifecycle))
    elif event in _TOOL_EVENTS:
        tool = _text(payload, "tool_name")
        notes = _on_agent_tool(payload, lifecycle, event) if tool in _AGENT_TOOLS else []
        if agent and event == "PostToolUse" and tool != "SubagentHandback":
            # No event fires when a background child returns to a running subagent, so its note is sent here.
            notes += lifecycle.waiting_for(agent, only_background=True)
        return _context(event, notes)
    return None


def answer_error(payload: "Payload", lifecycle: "Lifecycle", error: str) -> "Answer":
    """Report an error once in each conversation, at an event whose output reaches the dispatcher."""
    event = _text(payload, "hook_event_name")
    if event == "SessionEnd":
        lifecycle.ended()
    reaches_dispatcher = event in _TOOL_EVENTS or event == "UserPromptSubmit"
    if reaches_dispatcher and lifecycle.is_new_error(error, if_unknown=event != "PreToolUse"):
        return _context(event, [error])
    return None


def warn_user(message: str) -> "Answer":
    return {"systemMessage": message}


def install(path: str, command: str) -> bool:
    from returnkit.hook.hosts.settings_file import SettingsFile

    matchers = dict.fromkeys(_TOOL_EVENTS, "|".join(_AGENT_TOOLS)) | dict.fromkeys(_OTHER_EVENTS)
    return SettingsFile(path).install(command, matchers, _TIMEOUT_SECONDS)


def uninstall(path: str) -> bool:
    from returnkit.hook.hosts.settings_file import SettingsFile

    return SettingsFile(path).uninstall()


def is_installed(path: str) -> bool:
    from returnkit.hook.hosts.settings_file import SettingsFile

    return SettingsFile(path).is_installed()


def _on_stop(payload: "Payload", lifecycle: "Lifecycle", agent: str) -> str | None:
    from returnkit.hook.reviewer import Stop

    folder = _working_folder(payload)
    dispatch = _read_dispatch(_text(payload, "agent_transcript_path"), _text(payload, "agent_type"), folder)
    # The payload's folder follows the orchestrator's `cd`, which may have come after the dispatch.
    earlier = [dispatch.folder] if dispatch and not re.search(_WORKTREE_PATTERN, folder) else []
    return lifecycle.stopped(
        Stop(agent, _text(payload, "last_assistant_message"), [folder, *earlier]), dispatch
    )


def _on_prompt(payload: "Payload", lifecycle: "Lifecycle") -> list[str]:
    from functools import partial

    prompt = _text(payload, "prompt").lstrip()
    if not re.match(
        _RETURN_PATTERN, prompt
    ):  # a person's prompt, or a return in a format that we do not know
        return lifecycle.waiting_for(None)
    transcripts = os.path.join(_text(payload, "transcript_path").removesuffix(".jsonl"), "subagents")
    notes = []
    for notified, messaging in re.findall(_RETURN_PATTERN, prompt):
        agent = notified or messaging
        if notified or "[Subagent hand-back]" in prompt or lifecycle.has_reviewed(agent):
            transcript = os.path.join(transcripts, f"agent-{agent}.jsonl")
            notes += lifecycle.returned(
                agent, partial(_read_dispatch, transcript, "", _working_folder(payload))
            )
    return notes


def _on_agent_tool(payload: "Payload", lifecycle: "Lifecycle", event: str) -> list[str]:
    from returnkit.hook.brief import Dispatch

    request, response = payload.get("tool_input"), payload.get("tool_response")
    dispatch = Dispatch(
        description=_text(request, "description"),
        prompt=_text(request, "prompt") or _text(response, "prompt"),
        agent_type=_text(request, "subagent_type") or _text(response, "agentType") or "general-purpose",
        folder=_working_folder(payload),
        parent=_text(payload, "agent_id") or None,
        id=_text(payload, "tool_use_id"),
    )
    if event == "PreToolUse":
        return lifecycle.dispatching(dispatch)
    if event == "PostToolUseFailure":
        return [] if payload.get("is_interrupt") else lifecycle.failed(dispatch)
    agent = _text(response, "agentId")
    if agent and _text(response, "status") == "completed":
        return lifecycle.returned(agent, lambda: dispatch, is_only_return=True)
    if agent:
        lifecycle.started(agent, dispatch)
    return []


def _context(event: str, notes: list[str]) -> "Answer":
    """Return the answer that adds `notes` to the model's context, each cut to an equal share of the limit."""
    if not notes:
        return None
    room = _MAX_CONTEXT // len(notes) - 2
    text = "\n\n".join(_truncate(note, room) for note in notes)
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _truncate(note: str, room: int) -> str:
    units = note.encode("utf-16-le", "replace")
    if len(units) <= 2 * room:
        return note
    ending = "\n(cut short; run returnkit validate for the rest)"
    kept = units[: 2 * max(room - len(ending), 0)].decode("utf-16-le", "ignore")
    return (kept.rpartition("\n")[0] or kept) + ending


def _read_dispatch(transcript: str, agent_type: str, folder: str) -> "Dispatch | None":
    """Rebuild a dispatch from a subagent's transcript and metadata file, or return None if it has no prompt.

    Both formats are internal to the client, so any part may be missing. `folder` is the default working folder.
    """
    from returnkit.hook.brief import Dispatch

    record = _first_user_record(transcript)
    prompt = _content_text(record["message"].get("content")) if record else None
    if prompt is None:
        return None
    metadata = _metadata(transcript)
    return Dispatch(
        description=_text(metadata, "description"),
        prompt=prompt,
        agent_type=agent_type or _text(metadata, "agentType"),
        folder=_text(record, "cwd") or folder,
        parent=_text(metadata, "parentAgentId") or None,
        id=_text(metadata, "toolUseId"),
    )


def _first_user_record(transcript: str) -> "dict[str, Any] | None":
    from contextlib import suppress
    from itertools import islice

    if not os.path.isfile(transcript):
        return None
    with suppress(OSError), open(transcript, "rb") as stream:
        for line in islice(stream, _MAX_RECORDS):
            with suppress(ValueError):
                record = json.loads(line)
                if _text(record, "type") == "user" and isinstance(record.get("message"), dict):
                    return dict(record)
    return None


def _metadata(transcript: str) -> object:
    try:
        with open(transcript.removesuffix(".jsonl") + ".meta.json", "rb") as stream:
            return json.load(stream)
    except (OSError, ValueError):
        return None


def _content_text(content: object) -> str | None:
    if isinstance(content, list):
        return "\n".join(_text(block, "text") for block in content)
    return content if isinstance(content, str) else None


def _working_folder(payload: "Payload") -> str:
    return _text(payload, "cwd") or project_folder(payload)


def _text(fields: object, name: str) -> str:
    """Return a string field of a JSON object, or "" if there is no such string."""
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""
