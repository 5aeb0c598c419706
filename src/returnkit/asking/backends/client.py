"""What the backends for coding agents share: each runs a client for a turn, and resumes it for the next."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from returnkit.asking.backends.base import TOKENS
from returnkit.asking.errors import BackendError, NoMessageError
from returnkit.asking.processes import Finished, Program
from returnkit.text import quote

Event = dict[str, Any]

MAX_OUTPUT = 256 * 2**20  # the events hold all that the agent's tools read and wrote


class ClientBackend:
    meters = TOKENS

    def __init__(self, command: str | Sequence[str], cwd: str | os.PathLike[str] | None) -> None:
        self._program = Program(command, cwd)
        self.identity = f"{type(self).__name__} {self._program.identity}"

    def holds(self, schema: dict[str, Any]) -> bool:
        return False


def events_of(finished: Finished) -> list[Event]:
    """Return the JSON objects that a client printed, one on each line."""
    events = []
    for line in finished.stdout.splitlines():
        with suppress(ValueError, RecursionError):  # a wrapper script may print lines of its own
            if isinstance(event := json.loads(line), dict):
                events.append(event)
    return events


def not_from(client: str, finished: Finished) -> BackendError:
    """Return the error for a run that ended without the client's usual result."""
    return finished.failure(None if finished.status else f"did not print a result as {client} does")


def reported_failure(
    finished: Finished, reason: object, *, transient: bool = False, refused: bool = False
) -> BackendError:
    """Return the error for a run whose events say why it failed, whatever its exit code."""
    message = (
        f"{quote(finished.program)} {'was refused an answer' if refused else 'failed'}: {quote(reason, 500)}"
    )
    return BackendError(
        message, transient=transient, refused=refused, exit_code=finished.status, stderr=finished.stderr_text
    )


def no_message(finished: Finished) -> NoMessageError:
    return NoMessageError(
        f"{quote(finished.program)} ended without a final message; a hook may have blocked the prompt",
        exit_code=finished.status,
        stderr=finished.stderr_text,
    )


def resumed(finished: Finished, earlier: str | None, current: str) -> str:
    """Return the id of the conversation. Raises if the client began a new one, which never saw the task."""
    if earlier not in (None, current):
        raise reported_failure(finished, f"it began a new conversation instead of resuming {earlier}")
    return current
