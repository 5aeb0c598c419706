"""Gemini CLI as a backend: `gemini -o json`, resumed for each correction."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from returnkit.asking.backends import client
from returnkit.asking.backends.base import Send
from returnkit.asking.backends.client import ClientBackend, Event
from returnkit.asking.errors import is_transient_status
from returnkit.asking.processes import Finished
from returnkit.asking.turns import report_usage

_START_OF_OBJECT = re.compile(r"^\{", re.MULTILINE)


class GeminiCLI(ClientBackend):
    """Gemini CLI, run headless. `command` may add flags of your own, as in "gemini -m gemini-2.5-flash"."""

    def __init__(
        self, command: str | Sequence[str] = "gemini", *, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(command, cwd)

    def start(self, schema: dict[str, Any] | None) -> Send:
        session: str | None = None

        async def send(message: str) -> str:
            nonlocal session
            # Plain text would also hold what the model said before its tool calls.
            arguments = ["-o", "json", *(["--resume", session] if session else [])]
            finished = await self._program.run(message, client.MAX_OUTPUT, arguments)
            result = _result_in(finished.stdout.decode(errors="replace"))
            if not result and finished.status:
                result = _result_in(finished.stderr_text)  # after a stack trace
            _report_usage(result)
            _check_success(finished, result)
            session = client.resumed(finished, session, result["session_id"])
            if not result.get("response"):
                raise client.no_message(finished)
            return str(result["response"])

        return send


def _result_in(output: str) -> Event:
    """Return the client's last result, which spans lines and may lie among other output. Empty if there is none."""
    for start in reversed(list(_START_OF_OBJECT.finditer(output))):
        with suppress(ValueError, RecursionError):
            result: Event = json.JSONDecoder().raw_decode(output, start.start())[0]
            if result.keys() & {"session_id", "error"}:
                return result
    return {}


def _report_usage(result: Event) -> None:
    for model in result.get("stats", {}).get("models", {}).values():
        tokens = model["tokens"]
        report_usage(
            input_tokens=tokens["prompt"], output_tokens=tokens["candidates"] + tokens.get("thoughts", 0)
        )


def _check_success(finished: Finished, result: Event) -> None:
    # It exits 0 with an `error` after a blocked or empty reply, and with `warnings` after a loop or a hook's stop.
    if error := result.get("error"):
        transient = is_transient_status(error.get("code"))
        raise client.reported_failure(finished, error.get("message"), transient=transient)
    if finished.status or "session_id" not in result:
        raise client.not_from("Gemini CLI", finished)
    if warnings := result.get("warnings"):
        raise client.reported_failure(finished, "; ".join(warnings))
