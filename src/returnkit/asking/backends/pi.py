"""The Pi coding agent as a backend: `pi --mode json`, resumed for each correction."""

import os
from collections.abc import Sequence
from typing import Any

from returnkit.asking.backends import client
from returnkit.asking.backends.base import TOKENS_AND_COST, Send
from returnkit.asking.backends.client import ClientBackend, Event
from returnkit.asking.errors import CutOffError, is_transient_status
from returnkit.asking.processes import Finished
from returnkit.asking.turns import report_usage


class Pi(ClientBackend):
    """The Pi coding agent. `command` may add flags of your own, as in "pi --no-builtin-tools"."""

    meters = TOKENS_AND_COST

    def __init__(
        self, command: str | Sequence[str] = "pi", *, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(command, cwd)

    def start(self, schema: dict[str, Any] | None) -> Send:
        session: str | None = None

        async def send(message: str) -> str:
            nonlocal session
            arguments = ["--mode", "json", *(["--session", session] if session else [])]
            finished = await self._program.run(message, client.MAX_OUTPUT, arguments)
            events = client.events_of(finished)
            ended = (event["message"] for event in events if event.get("type") == "message_end")
            replies = [one for one in ended if one["role"] == "assistant"]
            _report_usage([reply["usage"] for reply in replies if "usage" in reply])
            header = next((event for event in events if event.get("type") == "session"), None)
            if finished.status or header is None:
                raise client.not_from("Pi", finished)
            session = client.resumed(finished, session, header["id"])
            if not replies:
                raise client.no_message(finished)
            return _answer(finished, replies[-1])

        return send


def _report_usage(usages: list[Event]) -> None:
    # For a model whose prices it lacks, Pi states a cost of 0. A request that failed has no tokens.
    costs = [usage.get("cost", {}) for usage in usages if usage["input"] or usage["output"]]
    is_priced = all(cost.get("total") or cost.get("totalFromProvider") for cost in costs)
    for usage in usages:
        report_usage(
            input_tokens=usage["input"] + usage.get("cacheRead", 0) + usage.get("cacheWrite", 0),
            output_tokens=usage["output"],
            cost=usage.get("cost", {}).get("total") if is_priced else None,
        )


def _answer(finished: Finished, reply: Event) -> str:
    """Return the text of the last reply. In JSON mode, Pi exits 0 however that ended."""
    text = "".join(part["text"] for part in reply["content"] if part["type"] == "text")
    stop_reason = reply.get("stopReason")
    if stop_reason == "length":
        raise CutOffError(text)
    if stop_reason not in ("stop", "toolUse"):
        reason = reply.get("errorMessage") or f"the reply ended as {stop_reason}"
        status = reason[:3]  # an API's error starts with its HTTP status
        raise client.reported_failure(
            finished,
            reason,
            transient=is_transient_status(int(status))
            if status.isdecimal()
            else reason == "Connection error.",
            refused=reply.get("rawStopReason") in ("content_filter", "refusal"),
        )
    if stop_reason == "toolUse" or not text:
        raise client.no_message(finished)
    return text
