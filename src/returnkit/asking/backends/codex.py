"""Codex CLI as a backend: `codex exec --json`, resumed for each correction."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

from returnkit.asking.backends import client
from returnkit.asking.backends.base import Send
from returnkit.asking.backends.client import ClientBackend, Event
from returnkit.asking.processes import Finished
from returnkit.asking.turns import report_usage

_FLAGS = ("--json", "--skip-git-repo-check")
# A failed turn has only a message. These are the ones for a rate limit, a server's error and a lost connection.
_TRANSIENT = re.compile(r"status:? (?:408|409|429|5\d\d)\b|experiencing high demand|stream disconnected")


class Codex(ClientBackend):
    """Codex CLI, run as `codex exec`. `command` may add flags, as in "codex exec -s workspace-write"."""

    def __init__(
        self, command: str | Sequence[str] = "codex", *, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(command, cwd)
        words = self._program.words
        from_client = dropwhile(
            lambda word: "codex" not in os.path.basename(word), words
        )  # not `docker exec`
        self._flags = [] if "exec" in from_client else ["exec"]
        self._flags += [flag for flag in _FLAGS if flag not in words]  # it rejects a flag that is given twice

    def start(self, schema: dict[str, Any] | None) -> Send:
        thread: str | None = None
        totals = {"input_tokens": 0, "output_tokens": 0}

        async def send(message: str) -> str:
            nonlocal thread
            arguments = [*self._flags, *(["resume", thread] if thread else []), "-"]
            finished = await self._program.run(message, client.MAX_OUTPUT, arguments)
            events = client.events_of(finished)
            last = {event.get("type"): event for event in events}
            # Events and items of the type `error` are retries and warnings, and also occur in runs that succeed.
            if "turn.failed" in last:
                reason = last["turn.failed"]["error"]["message"]
                raise client.reported_failure(finished, reason, transient=bool(_TRANSIENT.search(reason)))
            if finished.status or not last.keys() >= {"thread.started", "turn.completed"}:
                raise client.not_from("Codex", finished)
            thread = client.resumed(finished, thread, last["thread.started"]["thread_id"])
            # Its figures are the running totals of the thread.
            usage = last["turn.completed"].get("usage") or {}
            latest = {name: usage[name] for name in totals if name in usage}
            report_usage(**{name: max(total - totals[name], 0) for name, total in latest.items()})
            totals.update(latest)
            return _final_message(finished, events)

        return send


def _final_message(finished: Finished, events: list[Event]) -> str:
    for event in reversed(events):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}} if text:
                return text
            case {
                "type": "item.started",
                "item": {"type": "command_execution" | "file_change" | "mcp_tool_call"},
            }:
                break  # what it said before a tool call is not its answer
    raise client.no_message(finished)
