"""Claude Code as a backend: `claude -p`, resumed for each correction."""

import json
import os
from collections.abc import Sequence
from typing import Any

from returnkit.asking.backends import client
from returnkit.asking.backends.base import TOKENS_AND_COST, Send
from returnkit.asking.backends.client import ClientBackend, Event
from returnkit.asking.errors import CutOffError, is_transient_status
from returnkit.asking.processes import Finished
from returnkit.asking.turns import report_usage
from returnkit.export.bundle import reopened
from returnkit.export.claude_code import claude_code_form
from returnkit.problems import UnusableError

# Only the stream has the answer exactly as the model wrote it, even if the client rejected it.
_FLAGS = ("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
# By default the client tries five times, and reports errors only for the rules that it supports.
_ONE_TRY = {"MAX_STRUCTURED_OUTPUT_RETRIES": "1"}
_SCHEMA_FAILED = "error_max_structured_output_retries"
_LONGEST_ARGUMENT = 100_000  # Linux takes 128 KiB


class ClaudeCode(ClientBackend):
    """Claude Code, run as `claude -p`. `command` may add flags of your own, as in "claude --model haiku"."""

    meters = TOKENS_AND_COST

    def __init__(
        self, command: str | Sequence[str] = "claude", *, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(command, cwd)

    def holds(self, schema: dict[str, Any]) -> bool:
        return _native_form(schema) is not None

    def start(self, schema: dict[str, Any] | None) -> Send:
        form = None if schema is None else _native_form(schema)
        flags = [*_FLAGS, "--json-schema", form] if form else [*_FLAGS]
        last_result: Event = {}

        async def send(message: str) -> str:
            nonlocal last_result
            resume = ["--resume", last_result["session_id"]] if last_result else []
            finished = await self._program.run(message, client.MAX_OUTPUT, [*flags, *resume], _ONE_TRY)
            events = _events(finished)
            _report_usage(events[-1], last_result)
            last_result = events[-1]
            return _answer(finished, events)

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
    events = client.events_of(finished)
    while events and events[-1].get("type") != "result":
        events.pop()
    if not events or "session_id" not in events[-1]:
        raise client.not_from("Claude Code", finished)
    return events


def _report_usage(result: Event, before: Event) -> None:
    """Report what a turn used. `before` is the result of the turn before it, or empty."""
    own, totals, earlier = _own_tokens(result), _total_tokens(result), _total_tokens(before)
    cost = result.get("total_cost_usd")
    # A resumed session carries its totals on. Where they are too small for that, they began again from 0.
    if own and totals and earlier and all(totals[i] >= earlier[i] + own[i] for i in (0, 1)):
        totals = (totals[0] - earlier[0], totals[1] - earlier[1])
        cost = cost and max(cost - before.get("total_cost_usd", 0), 0)
    input_tokens, output_tokens = totals or own or (None, None)
    report_usage(input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)


def _own_tokens(result: Event) -> tuple[int, int] | None:
    """Return the input and output tokens of the main agent in this turn."""
    if not (usage := result.get("usage")):
        return None
    inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return sum(usage.get(name, 0) for name in inputs), usage.get("output_tokens", 0)


def _total_tokens(result: Event) -> tuple[int, int] | None:
    """Return the input and output tokens of every request, those of subagents included."""
    if not (models := result.get("modelUsage", {}).values()):
        return None
    inputs = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    return (
        sum(model.get(name, 0) for model in models for name in inputs),
        sum(model.get("outputTokens", 0) for model in models),
    )


def _answer(finished: Finished, events: list[Event]) -> str:
    result = events[-1]
    if result.get("subtype") == _SCHEMA_FAILED:
        return _as_written(events) or ""
    is_refusal = result.get("stop_reason") == "refusal"
    if is_refusal or result.get("is_error") or result.get("subtype") != "success":
        reason = result.get("result") or result.get("errors") or result.get("subtype")
        transient = is_transient_status(result.get("api_error_status"))
        raise client.reported_failure(finished, reason, transient=transient, refused=is_refusal)
    if finished.status:
        raise finished.failure()
    if (value := result.get("structured_output")) is not None:
        return _as_written(events) or json.dumps(value)
    # The client exits 0 on prose even where it was given a schema.
    if not isinstance(text := result.get("result"), str):
        raise finished.failure("printed a result without an answer")
    if result.get("stop_reason") == "max_tokens":
        raise CutOffError(text)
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
