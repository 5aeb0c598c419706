"""A subagent's dispatch, from the files that the client keeps. Both are internal formats, so either may fail."""

import json
import os
from contextlib import suppress
from itertools import islice
from typing import Any

from returnkit.review.brief import Dispatch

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
