import io
import json
import sys

import pytest
from support import write


class Session:
    """Plays the client: sends events in the shapes that it uses, and keeps the files that it keeps."""

    def __init__(self, cli, monkeypatch, project, home):
        self.cli, self.monkeypatch, self.project, self.home = cli, monkeypatch, project, home
        self.flags = []
        self.requests = {}

    def payload(self, event, **fields):
        transcript = str(self.home / "session-1.jsonl")
        return {
            "session_id": "session-1",
            "transcript_path": transcript,
            "cwd": str(self.project),
            "hook_event_name": event,
            **fields,
        }

    def send_bytes(self, content):
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        run = self.cli("hook", *self.flags)
        assert (run.status, run.err) == (0, "")
        return json.loads(run.out) if run.out else None

    def send(self, event, **fields):
        """What the dispatcher is told, or the whole answer at a stop."""
        answer = self.send_bytes(json.dumps(self.payload(event, **fields)).encode())
        if answer is None or event == "SubagentStop":
            return answer
        note = answer["hookSpecificOutput"]["additionalContext"]
        assert answer == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": note}}
        return note

    def transcript(self, agent):
        return self.home / f"session-1/subagents/agent-{agent}.jsonl"

    def tool(self, event, agent, **fields):
        request, parent = self.requests[agent]
        caller = {"agent_id": parent, "agent_type": "general-purpose"} if parent else {}
        return self.send(
            event, tool_name="Agent", tool_input=request, tool_use_id=f"use-{agent}", **caller, **fields
        )

    def dispatch(
        self,
        prompt,
        agent="a1",
        *,
        description="Probe it",
        kind="general-purpose",
        background=True,
        parent=None,
    ):
        self.requests[agent] = {"description": description, "prompt": prompt, "subagent_type": kind}, parent
        records = [
            {"type": "attachment"},
            {"type": "user", "message": {"content": prompt}, "cwd": str(self.project)},
        ]
        write(self.transcript(agent), "".join(json.dumps(record) + "\n" for record in records))
        meta = {
            "agentType": kind,
            "description": description,
            "parentAgentId": parent,
            "toolUseId": f"use-{agent}",
        }
        write(self.transcript(agent).with_suffix(".meta.json"), meta)
        advice = self.tool("PreToolUse", agent)
        self.start(agent)
        if background:
            launched = {"status": "async_launched", "agentId": agent}
            assert self.tool("PostToolUse", agent, tool_response=launched) is None
        return advice

    def start(self, agent="a1"):
        kind = self.requests[agent][0]["subagent_type"]
        assert self.send("SubagentStart", agent_id=agent, agent_type=kind) is None

    def stop_fields(self, message, agent):
        kind, transcript = self.requests[agent][0]["subagent_type"], str(self.transcript(agent))
        return {
            "agent_id": agent,
            "agent_type": kind,
            "agent_transcript_path": transcript,
            "last_assistant_message": message,
        }

    def stop(self, message="Done.", agent="a1", **fields):
        return self.send("SubagentStop", **self.stop_fields(message, agent), **fields)

    def notification(self, agent):
        return f"<task-notification>\n<task-id>{agent}</task-id>\n<status>completed</status>\n</task-notification>"

    def notify(self, agent="a1"):
        return self.send("UserPromptSubmit", prompt=self.notification(agent))

    def complete(self, agent="a1"):
        return self.tool("PostToolUse", agent, tool_response={"status": "completed", "agentId": agent})

    def review(self, prompt, message="Done.", **dispatch):
        """One background dispatch from start to end, and the note that comes with its return."""
        self.dispatch(prompt, **dispatch)
        assert self.stop(message) is None
        return self.notify()


@pytest.fixture
def state_root(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("runtime")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    return folder


@pytest.fixture
def session(cli, monkeypatch, tmp_path, tmp_path_factory, state_root):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    return Session(cli, monkeypatch, tmp_path, tmp_path_factory.mktemp("home"))
