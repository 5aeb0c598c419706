"""`returnkit hook` as a contender: the events and the transcript that a host would give it."""

import json
import shutil
import subprocess

from benchmarking.corpus import INVALID, VALID
from benchmarking.timing import ENVIRONMENT, Contender

SESSION, AGENT = "be9c4a21-5d07-4f3e-9a68-0c1d2e3f4a5b", "a1f0c3d95b7e24680"
SILENT = {"its answer": "silence"}


class _Client:
    """Stands in for the host. Its events, its project and the parked notes lie in one folder."""

    def __init__(self, tools, folder, *flags):
        self.command = [tools.returnkit, "hook", *flags]
        self.folder = folder
        self.project = folder / "project"
        self.runtime = folder / "runtime"  # the hook would pass over one inside the project
        self.environment = {"CLAUDE_PROJECT_DIR": self.project, "XDG_RUNTIME_DIR": self.runtime}
        self.project.mkdir(parents=True, exist_ok=True)

    def write(self, name, *records):
        (self.folder / name).write_text(
            "".join(json.dumps(record) + "\n" for record in records), encoding="utf-8"
        )
        return self.folder / name

    def event(self, name, **fields):
        common = {
            "session_id": SESSION,
            "transcript_path": str(self.folder / f"{SESSION}.jsonl"),
            "cwd": str(self.project),
            "permission_mode": "acceptEdits",
            "hook_event_name": name,
        }
        return self.write(f"{name}.json", common | fields)

    def send(self, event, *flags):
        return subprocess.check_output(
            [*self.command, *flags],
            input=event.read_text(encoding="utf-8"),
            cwd=self.project,
            env=ENVIRONMENT | self.environment,
            encoding="utf-8",
        )

    def forget(self):
        shutil.rmtree(self.runtime, ignore_errors=True)
        self.runtime.mkdir(mode=0o700)

    def contender(self, event, expected, read_verdicts, prepare):
        return Contender(
            f"returnkit hook on {event}",
            [self.command],
            self.project,
            expected,
            read_verdicts,
            is_short=True,
            stdin=event,
            environment=self.environment,
            prepare=prepare,
        )


def idle(tools, folder):
    """A person's prompt, when no subagent is out."""
    client = _Client(tools, folder / "hook/idle")
    prompt = client.event("UserPromptSubmit", prompt="Why does the cart test fail on the second run?")
    return client.contender(prompt, SILENT, answer_in, client.forget)


def idle_on_codex(tools, folder):
    """A tool call while a subagent is running. Codex runs the hook after every one."""
    client = _Client(tools, folder / "hook/idle-codex", "--host", "codex")
    start = client.event("SubagentStart", agent_id=AGENT, agent_type="default")
    call = client.event(
        "PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_response="cart.py"
    )
    client.forget()
    client.send(start)
    return client.contender(call, SILENT, answer_in, lambda: None)


def answer_in(output):
    return {"its answer": output or "silence"}


def _transcript(brief, report, message):
    """Yield the records of an agent that writes its report with one call, and ends."""
    given = {
        "file_path": str(report.path),
        "content": (report.folder / report.path).read_text(encoding="utf-8"),
    }
    for role, block in (
        ("user", {"type": "text", "text": brief}),
        ("assistant", {"type": "tool_use", "id": "toolu_1", "name": "Write", "input": given}),
        ("user", {"type": "tool_result", "tool_use_id": "toolu_1", "content": "File created."}),
        ("assistant", {"type": "text", "text": message}),
    ):
        yield {"type": role, "timestamp": "2026-01-01T00:00:00.000Z", "message": {"content": [block]}}


def reviewing(tools, report):
    """The event at which a return is reviewed. The events before it are sent off the clock."""
    verdict = report.verdicts[report.path]
    client = _Client(tools, report.folder / "hook" / verdict)
    brief = f"Probe the journey for bugs.\nReturn what probe.schema.json describes.\nReport: {report.path}"
    request = {"description": "probe-j-cart", "prompt": brief, "subagent_type": "general-purpose"}
    call = {"tool_name": "Agent", "tool_input": request, "tool_use_id": "toolu_8cec7c9877494ccfbb8686ee"}
    agent = {"agent_id": AGENT, "agent_type": "general-purpose"}
    message = f"Report written to {report.path}."
    transcript = client.write(f"agent-{AGENT}.jsonl", *_transcript(brief, report, message))
    client.write(
        f"agent-{AGENT}.meta.json", {"description": "probe-j-cart", "toolUseId": call["tool_use_id"]}
    )

    dispatch = client.event("PreToolUse", **call)
    start = client.event("SubagentStart", **agent)
    stop = client.event(
        "SubagentStop",
        **agent,
        stop_hook_active=False,
        agent_transcript_path=str(transcript),
        last_assistant_message=message,
    )
    delivery = client.event("PostToolUse", **call, tool_response={"status": "completed", "agentId": AGENT})

    def prepare():
        client.forget()
        client.send(dispatch)
        client.send(start)
        shutil.copy(report.folder / report.path, client.project)

    def read_verdicts(_output):
        """The note for the run just made; and, since silence proves no review, the log of a second run."""
        note = client.send(delivery)
        told = INVALID if "fails probe.schema.json" in note else note or VALID
        prepare()
        log = client.runtime / "log.jsonl"
        client.send(stop, "--log", log)
        logged = json.loads(log.read_text(encoding="utf-8"))["outcome"] if log.exists() else "no review"
        return {"the note": told, "the log": logged}

    expected = dict.fromkeys(["the note", "the log"], verdict)
    return client.contender(stop, expected, read_verdicts, prepare)
