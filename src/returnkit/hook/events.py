"""Handles one hook event for any host, and turns a failure into a note."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from returnkit.hook.hosts.payloads import warning
from returnkit.hook.lifecycle import Lifecycle
from returnkit.hook.reviewer import Settings, could_not_check

if TYPE_CHECKING:
    from returnkit.hook.hosts import Answer, Host, Payload


class Origin:
    """Where an event happened: the session, the working folder, and the subagent ("" for the main conversation).

    `agent_folders` are where the host looks for agent definitions from there, in its order.
    """

    def __init__(self, session: str, folder: str, agent: str = "", agent_folders: Sequence[str] = ()) -> None:
        self.session = session
        self.folder = folder
        self.agent = agent
        self.agent_folders = agent_folders


def answer_event(
    host: "Host", payload: "Payload", settings: Settings, flag_error: str | None = None
) -> "Answer":
    """Return the answer to an event. `flag_error` says what is wrong with the hook's command line, if anything."""
    cause = flag_error and f"the hook's command line is wrong: {flag_error}"
    origin = host.origin(payload)
    if origin is None:
        return warning(could_not_check(cause or f"the hook's input is not a {host.TITLE} event"))
    lifecycle = Lifecycle(settings, origin)
    if cause:
        return host.answer_error(payload, lifecycle, could_not_check(cause))
    try:
        return host.answer(payload, lifecycle)
    except Exception as error:  # noqa: BLE001 - a hook must never break the run
        return host.answer_error(payload, lifecycle, could_not_check(error))
