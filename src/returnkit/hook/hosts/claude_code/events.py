"""One hook payload in, one JSON answer out.

At `SubagentStop` anything said would go to the subagent and start it again, so only a correction is said there.
No answer ever holds a permission decision.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from returnkit import lazy_re
from returnkit.hook.brief import Dispatch
from returnkit.hook.lifecycle import Desk
from returnkit.hook.reviewer import Settings, Stop, could_not_check

# Merged:
# A subagent's dispatch, from the files that the client keeps. Both are internal formats, so either may fail.

_MOST_RECORDS = 100


def transcript_of(session_transcript: str, agent: str) -> str:
    return os.path.join(session_transcript.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")


def read_dispatch(transcript: str, agent_type: str, folder: str) -> Dispatch | None:
    """`agent_type` and `folder` stand in for what the files do not say."""
    record = _first_user_record(transcript)
    prompt = _text_of(record["message"].get("content")) if record else None
    if record is None or prompt is None:
        return None
    meta = _metadata(transcript)
    return Dispatch(
        description=text_field(meta, "description"),
        prompt=prompt,
        agent_type=agent_type or text_field(meta, "agentType"),
        folder=text_field(record, "cwd") or folder,
        parent=text_field(meta, "parentAgentId") or None,
        id=text_field(meta, "toolUseId"),
    )


def text_field(fields: Any, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _metadata(transcript: str) -> Any:
    try:
        with open(transcript.removesuffix(".jsonl") + ".meta.json", "rb") as stream:
            return json.load(stream)
    except (OSError, ValueError):
        return None


def _first_user_record(transcript: str) -> dict[str, Any] | None:
    if not os.path.isfile(transcript):
        return None
    with suppress(OSError), open(transcript, "rb") as stream:
        for line in islice(stream, _MOST_RECORDS):
            with suppress(ValueError):
                record = json.loads(line)
                if text_field(record, "type") == "user" and isinstance(record.get("message"), dict):
                    return dict(record)
    return None


def _text_of(content: Any) -> str | None:
    if isinstance(content, list):
        return "\n".join(text_field(block, "text") for block in content)
    return content if isinstance(content, str) else None


Answer = dict[str, Any] | None

_AGENT_TOOLS = ("Agent", "Task")
_HEARD_BY_THE_DISPATCHER = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit")
_RETURN = lazy_re.compile(
    r'^<task-notification>\s*<task-id>([^<\s]+)</task-id>|^<agent-message from="([^"]+)"', re.MULTILINE
)
_WORKTREE = lazy_re.compile(r"[/\\]\.claude[/\\]worktrees[/\\]")
_LONGEST_CONTEXT = 9_500  # past 10,000 UTF-16 units, the client swaps the text for a file path


def answer(payload: Any, settings: Settings, bad_flags: str | None = None) -> Answer:
    """Never raises. Whatever goes wrong is told once in a session, at an event where someone hears it."""
    event, session = text_field(payload, "hook_event_name"), text_field(payload, "session_id")
    trouble = bad_flags and f"the hook's command line is wrong: {bad_flags}"
    if not event or not session:
        return {"systemMessage": could_not_check(trouble or "the hook's input is not a Claude Code event")}
    folder = text_field(payload, "cwd") or settings.project
    desk = Desk(settings, session, folder, text_field(payload, "agent_id"))
    try:
        if not trouble or event == "SessionEnd":
            return _Event(payload, desk, folder).answer()
        trouble = could_not_check(trouble)
    except Exception as error:  # noqa: BLE001 - a hook must never break the run
        trouble = could_not_check(error)
    if event in _HEARD_BY_THE_DISPATCHER and desk.is_news(trouble, if_unsure=event != "PreToolUse"):
        return _context(event, [trouble])
    return None


class _Event:
    def __init__(self, payload: dict[str, Any], desk: Desk, folder: str) -> None:
        self.payload = payload
        self.desk = desk
        self.folder = folder
        self.field = partial(text_field, payload)

    def answer(self) -> Answer:
        event, agent = self.field("hook_event_name"), self.field("agent_id")
        is_subagent = agent and self.field("agent_type")  # the client's own helpers have no type
        if event == "SubagentStart" and is_subagent:
            self.desk.started(agent)
        elif event == "SubagentStop" and is_subagent:
            request = self.on_stop(agent)
            return {"decision": "block", "reason": request} if request else None
        elif event == "SessionEnd":
            self.desk.ended()
        elif event == "UserPromptSubmit":
            return _context(event, self.on_prompt())
        elif event in _HEARD_BY_THE_DISPATCHER:
            notes = self.on_agent_tool(event) if self.field("tool_name") in _AGENT_TOOLS else []
            if agent and event == "PostToolUse" and self.field("tool_name") != "SubagentHandback":
                # A background child returns to a running subagent with no event, so its note takes this one.
                notes += self.desk.waiting_for(agent, only_background=True)
            return _context(event, notes)
        return None

    def on_stop(self, agent: str) -> str | None:
        dispatch = read_dispatch(self.field("agent_transcript_path"), self.field("agent_type"), self.folder)
        # The payload's folder follows the orchestrator's `cd`, which may have come after the dispatch.
        earlier = [dispatch.folder] if dispatch and not _WORKTREE.search(self.folder) else []
        stop = Stop(agent, self.field("last_assistant_message"), [self.folder, *earlier])
        return self.desk.stopped(stop, dispatch)

    def on_prompt(self) -> list[str]:
        prompt = self.field("prompt").lstrip()
        if not _RETURN.match(prompt):  # a person's prompt; or a return, if the client has changed their form
            return self.desk.waiting_for(None)
        notes = []
        for notified, messaging in _RETURN.findall(prompt):
            agent = notified or messaging
            if notified or "[Subagent hand-back]" in prompt or self.desk.has_reviewed(agent):
                transcript = transcript_of(self.field("transcript_path"), agent)
                notes += self.desk.returned(agent, partial(read_dispatch, transcript, "", self.folder))
        return notes

    def on_agent_tool(self, event: str) -> list[str]:
        request, response = self.payload.get("tool_input"), self.payload.get("tool_response")
        agent_type = text_field(request, "subagent_type") or text_field(response, "agentType")
        dispatch = Dispatch(
            description=text_field(request, "description"),
            prompt=text_field(request, "prompt") or text_field(response, "prompt"),
            agent_type=agent_type or "general-purpose",
            folder=self.folder,
            parent=self.field("agent_id") or None,
            id=self.field("tool_use_id"),
        )
        if event == "PreToolUse":
            return self.desk.dispatching(dispatch)
        if event == "PostToolUseFailure":
            return [] if self.payload.get("is_interrupt") else self.desk.failed(dispatch)
        agent, status = text_field(response, "agentId"), text_field(response, "status")
        if agent and status == "completed":
            return self.desk.returned(agent, lambda: dispatch, is_only_return=True)
        if agent:
            self.desk.started(agent, dispatch)
        return []


def _context(event: str, notes: Sequence[str]) -> Answer:
    if not notes:
        return None
    room = _LONGEST_CONTEXT // len(notes) - 2
    text = "\n\n".join(_fitted(note, room) for note in notes)
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _fitted(note: str, room: int) -> str:
    units = note.encode("utf-16-le", "replace")
    if len(units) <= 2 * room:
        return note
    ending = "\n(cut short; run returnkit validate for the rest)"
    kept = units[: 2 * max(room - len(ending), 0)].decode("utf-16-le", "ignore")
    return (kept.rpartition("\n")[0] or kept) + ending
