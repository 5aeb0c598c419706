"""Reads a Claude Code subagent's transcript and metadata file: its dispatch, and its tool calls."""

import json
from collections.abc import Iterator
from itertools import islice

from returnkit.hook.brief import Dispatch
from returnkit.hook.hosts.payloads import content_text, mapping, objects, text
from returnkit.hook.hosts.transcripts import Record, read_object, records, time_of, transcripts_beside
from returnkit.hook.turn import Activity, Call

_MAX_RECORDS = 100  # how far into a transcript to look for the prompt
_FILE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_HAND_BACK = "SubagentHandback"
_READING_TOOLS = (
    "Read",
    "Grep",
    "Glob",
    "LSP",
    "ToolSearch",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    _HAND_BACK,
)


class Transcript:
    def __init__(self, path: str) -> None:
        self._path = path
        prompts = (record for record in islice(records(path), _MAX_RECORDS) if text(record, "type") == "user")
        self._first = next((record for record in prompts if "content" in mapping(record, "message")), {})
        self.started = time_of(self._first)

    def dispatch(self, agent_type: str, folder: str) -> Dispatch | None:
        """Rebuild the dispatch, or return None if there is no prompt. `folder` is the default working folder."""
        if not self._first:
            return None
        metadata = _metadata(self._path)
        return Dispatch(
            description=text(metadata, "description"),
            prompt=content_text(self._first["message"]),
            agent_type=agent_type or text(metadata, "agentType"),
            folder=text(self._first, "cwd") or folder,
            parent=text(metadata, "parentAgentId") or None,
            id=text(metadata, "toolUseId"),
        )

    def activity(self, agent: str, message: str, parents_transcript: str) -> Activity:
        """Return the agent's calls. The client writes them late, so they are complete only once `message` is there."""

        def others() -> Iterator[Call]:
            for path in [parents_transcript, *transcripts_beside(self._path, self.started)]:
                if text(_metadata(path), "parentAgentId") != agent:
                    yield from _calls(path)[0]

        calls, last = _calls(self._path)
        said = content_text(last).strip()
        has_handed_back = any(text(block, "name") == _HAND_BACK for block in objects(last, "content"))
        return Activity(calls, has_handed_back or bool(said and said.endswith(message.strip())), others)


def _calls(path: str) -> tuple[list[Call], Record]:
    """Return the calls that may have written files, and the agent's last message."""
    calls: list[Call] = []
    awaited: dict[str, int] = {}
    last: Record = {}

    def is_wanted(line: bytes) -> bool:
        return b'"assistant"' in line or any(use.encode(errors="replace") in line for use in awaited)

    for record in records(path, is_wanted):
        kind, message = text(record, "type"), mapping(record, "message")
        if kind == "assistant":
            last = message
        for block in objects(message, "content") if kind in ("assistant", "user") else ():
            if text(block, "type") == "tool_use" and text(block, "name") not in _READING_TOOLS:
                awaited[text(block, "id")] = len(calls)
                calls.append(_call(block, time_of(record)))
            elif text(block, "type") == "tool_result" and text(block, "tool_use_id") in awaited:
                index = awaited.pop(text(block, "tool_use_id"))
                error = _error(block) if block.get("is_error") else None
                calls[index] = calls[index]._replace(error=error, has_result=True)
    return calls, last


def _call(block: Record, at: float | None) -> Call:
    given = mapping(block, "input")
    if text(block, "name") in _FILE_TOOLS:
        return Call(path=text(given, "file_path") or text(given, "notebook_path"), has_result=False, at=at)
    return Call(
        command=text(given, "command") or json.dumps(given, ensure_ascii=False), has_result=False, at=at
    )


def _error(result: Record) -> str:
    return (
        content_text(result).removeprefix("<tool_use_error>").removesuffix("</tool_use_error>") or "an error"
    )


def _metadata(transcript: str) -> Record:
    return read_object(transcript.removesuffix(".jsonl") + ".meta.json")
