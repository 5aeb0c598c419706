"""Claude Code as a backend: `claude -p`, resumed for the correction."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from returnkit.asking.backends.base import TOKENS_AND_COST, Send
from returnkit.asking.errors import is_transient_status
from returnkit.asking.processes import Finished, Program
from returnkit.asking.turns import report_usage
from returnkit.export.bundle import reopened
from returnkit.export.claude_code import claude_code_form
from returnkit.problems import UnusableError
from returnkit.text import quote

Event = dict[str, Any]

# Only the stream has the answer exactly as the model wrote it, even if the client rejected it.
_FLAGS = ("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
# By default the client tries five times, and reports errors only for the rules that it supports.
_ONE_TRY = {"MAX_STRUCTURED_OUTPUT_RETRIES": "1"}
_REFUSED = "error_max_structured_output_retries"
_LONGEST_ARGUMENT = 100_000  # Linux takes 128 KiB
_MAX_OUTPUT = 256 * 2**20


class ClaudeCode:
    """Claude Code, run as `claude -p`. `command` may add flags of your own, as in "claude --model haiku"."""

    meters = TOKENS_AND_COST

    def __init__(
        self, command: str | Sequence[str] = "claude", *, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        self._program = Program(command, cwd)
        self.identity = f"ClaudeCode {self._program.identity}"

    def holds(self, schema: dict[str, Any]) -> bool:
        return _native_form(schema) is not None

    def start(self, schema: dict[str, Any] | None) -> Send:
        form = None if schema is None else _native_form(schema)
        flags = [*_FLAGS, "--json-schema", form] if form else [*_FLAGS]
        resume: list[str] = []

        async def send(message: str) -> str:
            finished = await self._program.run(message, _MAX_OUTPUT, [*flags, *resume], _ONE_TRY)
            events = _events(finished)
            _report_usage(events[-1])
            answer = _answer(finished, events)
            resume[:] = ["--resume", events[-1]["session_id"]]
            return answer

        return send


def _native_form(schema: dict[str, Any]) -> str | None:
    """Return the argument for `--json-schema`. None if the client would reject the schema, or a valid answer."""
    try:
        form = claude_code_form(reopened(schema, "the shape")).schema
    except (UnusableError, RecursionError):
        return None
    text = json.dumps(form, separators=(",", ":"))
    return text if form.get("type") == "object" and len(text) <= _LONGEST_ARGUMENT else None


def _events(finished: Finished) -> list[Event]:
    """Return the events that the client printed, up to and including its last result."""
    events = []
    for line in finished.stdout.splitlines():
        with suppress(ValueError, RecursionError):  # a wrapper script may print lines of its own
            if isinstance(event := json.loads(line), dict):
                events.append(event)
    while events and events[-1].get("type") != "result":
        events.pop()
    if not events or "session_id" not in events[-1]:
        raise finished.failure(None if finished.status else "did not print a result as Claude Code does")
    return events


def _report_usage(result: Event) -> None:
    report_usage(cost=result.get("total_cost_usd"))
    # Unlike `usage`, this covers every request, those of subagents included.
    for model in result.get("modelUsage", {}).values():
        inputs = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        report_usage(
            input_tokens=sum(model.get(name, 0) for name in inputs), output_tokens=model.get("outputTokens")
        )


def _answer(finished: Finished, events: list[Event]) -> str:
    result = events[-1]
    if result.get("subtype") == _REFUSED:
        return _as_written(events) or ""
    if result.get("is_error") or result.get("subtype") != "success":
        reason = result.get("result") or result.get("errors") or result.get("subtype")
        transient = is_transient_status(result.get("api_error_status"))
        raise finished._replace(stdout=b"").failure(f"failed: {quote(reason, 500)}", transient=transient)
    if finished.status:
        raise finished.failure()
    if (value := result.get("structured_output")) is not None:
        return _as_written(events) or json.dumps(value)
    # The client exits 0 on prose even where it was given a schema.
    if not isinstance(text := result.get("result"), str):
        raise finished.failure("printed a result without an answer")
    return text


def _as_written(events: list[Event]) -> str | None:
    """Return the main agent's last structured answer as it was streamed, before the client turned "5" into 5."""
    streamed: dict[str, list[str]] = {}
    pieces: list[str] = []
    last_call = None
    for event in events:
        match event:
            case {"parent_tool_use_id": str()}:
                pass  # a subagent's
            case {"event": {"content_block": {"id": call_id}}}:
                pieces = streamed[call_id] = []
            case {"event": {"delta": {"partial_json": piece}}}:
                pieces.append(piece)
            case {"type": "assistant", "message": {"content": [*_, {"name": "StructuredOutput"} as call]}}:
                last_call = call
    if last_call is None:
        return None
    return "".join(streamed.get(last_call["id"], ())) or json.dumps(last_call["input"])
