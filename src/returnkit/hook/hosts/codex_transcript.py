"""Reads a Codex subagent's transcript: who spawned it, when its turn began, and its tool calls."""

import re
from collections.abc import Iterator

from returnkit.hook.hosts.payloads import content_text, mapping, text
from returnkit.hook.hosts.transcripts import Record, parsed, records, time_of, transcripts_beside
from returnkit.hook.turn import Activity, Call

_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$"


class Transcript:
    def __init__(self, path: str) -> None:
        self._path = path
        self._first = next(records(path), {})
        about = mapping(self._first, "payload")
        about = mapping(about, "source", "subagent", "thread_spawn") | about
        self._id = text(about, "id")
        self.parent = text(about, "parent_thread_id")
        self.task_path = text(about, "agent_path")
        """The name of a v2 subagent, such as /root/review."""
        self.is_v2 = text(about, "multi_agent_version") == "v2" or bool(self.task_path)

    def prompt(self) -> str | None:
        """Return a v1 subagent's first prompt."""
        items = map(self._own_item, self._records(b'"UserMessage"'))
        return next((content_text(item) for item in items if text(item, "type") == "UserMessage"), None)

    def turn_started(self, turn: str) -> float | None:
        for record in self._records(b'"task_started"'):
            event = mapping(record, "payload")
            if turn in (text(event, "turn_id"), text(mapping(event, "turn_attribution"), "turn_id")):
                return time_of(record)
        return None

    def activity(self, agent: str, message: str) -> Activity:
        """Return the agent's calls, which are complete once its final `message` is recorded."""

        def others() -> Iterator[Call]:
            for path in transcripts_beside(self._path, time_of(self._first)):
                if (other := Transcript(path)).parent != agent:
                    yield from other._calls()[0]

        calls, said = self._calls()
        return Activity(calls, bool(said) and said == message, others)

    def _records(self, word: bytes) -> Iterator[Record]:
        return records(self._path, lambda line: word in line)

    def _own_item(self, record: Record) -> Record:
        """Return the item of an event, unless it was copied from the parent's history."""
        event = mapping(record, "payload")
        return mapping(event, "item") if text(event, "thread_id") in ("", self._id) else {}

    def _calls(self) -> tuple[list[Call], str]:
        """Return the calls, and what the agent said after the last of them."""
        calls: dict[str, list[Call]] = {}
        said = ""
        for record in records(self._path, lambda line: b'"response_item"' in line or b'"FileChange"' in line):
            item, at = mapping(record, "payload"), time_of(record)
            kind, use, change = text(item, "type"), text(item, "call_id"), self._own_item(record)
            if text(change, "type") == "FileChange" and text(change, "status") == "completed":
                calls[text(change, "id")] = [Call(path, at=at) for path in mapping(change, "changes")]
            elif kind.endswith("_call"):
                calls[use], said = _attempts(item, at), ""
            elif kind.endswith("_call_output") and "Success." not in (output := _output(item)):
                # A patch that changed no file was refused, or did not apply.
                calls[use] = [
                    call._replace(error=output) if call.path and not call.has_result else call
                    for call in calls.get(use, ())
                ]
            elif text(item, "role") == "assistant":
                said = content_text(item)
        return [call for group in calls.values() for call in group], said


def _attempts(item: Record, at: float | None) -> list[Call]:
    given = text(item, "input") or text(item, "arguments")
    if text(item, "name") == "apply_patch" and (paths := re.findall(_PATCHED_FILE, given)):
        return [Call(path.strip(), has_result=False, at=at) for path in paths]
    return [Call(command=text(parsed(given), "cmd") or given or "{}", at=at)]


def _output(item: Record) -> str:
    return content_text({"content": item.get("output")}) or "an error"
