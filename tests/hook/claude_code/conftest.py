import json
from datetime import datetime, timezone

import pytest
from support import write


class Session:
    """Plays the client: sends events in the shapes that it uses, and keeps the files that it keeps."""

    def __init__(self, hook, write_now, project, home):
        self.hook, self.write, self.project, self.home = hook, write_now, project, home
        self.flags = []
        self.requests = {}
        self.briefing = None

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
        return self.hook(content, *self.flags)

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
        self.briefing = self.send("SubagentStart", agent_id=agent, agent_type=kind)

    def record(self, agent, kind, *blocks):
        record = {
            "type": kind,
            "timestamp": datetime.now(timezone.utc).isoformat(),
            "message": {"content": blocks},
        }
        with self.transcript(agent).open("a") as stream:
            print(json.dumps(record), file=stream)

    def call(self, tool, given, agent="a1", error=None):
        """Add a tool call and its result to an agent's transcript."""
        use = f"toolu_{self.transcript(agent).stat().st_size}"
        self.record(agent, "assistant", {"type": "tool_use", "id": use, "name": tool, "input": given})
        result = {
            "type": "tool_result",
            "tool_use_id": use,
            "content": error or "ok",
            "is_error": bool(error),
        }
        self.record(agent, "user", result)

    def save(self, path, content, agent="a1", by="Write"):
        """Have an agent write a file: with the Write tool, a shell redirection, or a script that hides the path."""
        self.write(self.project / path, content)
        if by == "Write":
            self.call("Write", {"file_path": str(self.project / path), "content": content}, agent)
        else:
            self.call("Bash", {"command": f"cat > '{path}' <<END" if by == "shell" else "make report"}, agent)

    def stop_fields(self, message, agent):
        kind, transcript = self.requests[agent][0]["subagent_type"], str(self.transcript(agent))
        return {
            "agent_id": agent,
            "agent_type": kind,
            "agent_transcript_path": transcript,
            "last_assistant_message": message,
        }

    def stop(self, message="Done.", agent="a1", **fields):
        if self.transcript(agent).exists():
            self.record(agent, "assistant", {"type": "text", "text": message})
        return self.send("SubagentStop", **self.stop_fields(message, agent), **fields)

    def notification(self, agent):
        return f"<task-notification>\n<task-id>{agent}</task-id>\n<status>completed</status>\n</task-notification>"

    def notify(self, agent="a1"):
        return self.send("UserPromptSubmit", prompt=self.notification(agent))

    def complete(self, agent="a1"):
        return self.tool("PostToolUse", agent, tool_response={"status": "completed", "agentId": agent})

    def review(self, prompt, message="Done.", files=(), by="Write", **dispatch):
        """One background dispatch from start to end, and the note that comes with its return."""
        self.dispatch(prompt, **dispatch)
        for path, content in dict(files).items():
            self.save(path, content, by=by)
        assert self.stop(message) is None
        return self.notify()


@pytest.fixture
def session(hook, write_now, monkeypatch, tmp_path, tmp_path_factory):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    return Session(hook, write_now, tmp_path, tmp_path_factory.mktemp("home"))
