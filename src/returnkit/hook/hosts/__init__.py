"""The agent clients that the hook runs in. To add one, write a module that fills `Host`, and list it in `HOSTS`.

A host's module is imported on every event, and most events need no work. It must therefore import only `os`,
`json`, `re` and `hook.state_folder` at the top, and anything else inside the function that needs it.
"""

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Protocol

    from returnkit.hook.events import Origin
    from returnkit.hook.lifecycle import Lifecycle

    Payload = dict[str, Any]
    """One event as the host sent it. Any field may be missing or have the wrong type."""
    Answer = dict[str, Any] | None
    """The JSON to print for the host, or None to print nothing."""

    class Host(Protocol):
        """What a host's module defines. It translates events and settings; `Lifecycle` makes every decision."""

        @property
        def TITLE(self) -> str:  # noqa: N802
            """The client's name in messages."""

        @property
        def SETTINGS_FILES(self) -> Mapping[str, str]:  # noqa: N802
            """The files that can hold the hook, relative to the project, by scope: "shared", and perhaps "local"."""

        @property
        def PROJECT_IN_SHELL(self) -> str | None:  # noqa: N802
            """Shell text for the project's folder in a hook command. None if the host provides none."""

        def project_folder(self, payload: Payload) -> str:
            """Return the folder that relative paths in the hook's flags start from."""

        def is_idle(self, payload: Payload) -> bool:
            """Return True if the event certainly needs no work. This must import nothing."""

        def origin(self, payload: Payload) -> Origin | None:
            """Return where the event happened, or None if the payload is not an event of this host."""

        def answer(self, payload: Payload, lifecycle: Lifecycle) -> Answer:
            """Call the `lifecycle` methods that the event stands for, and return their notes in the host's form."""

        def answer_error(self, payload: Payload, lifecycle: Lifecycle, error: str) -> Answer:
            """Return the answer to an event that could not be handled. This must not raise."""

        def warn_user(self, message: str) -> Answer:
            """Return an answer that shows `message` to the person, whatever the event. This must import nothing."""

        def install(self, path: str, command: str) -> bool:
            """Make a settings file run the shell command `command`. Return whether the file changed."""

        def uninstall(self, path: str) -> bool:
            """Remove what `install` added. Return whether the file changed."""

        def is_installed(self, path: str) -> bool:
            """Return whether a settings file runs the hook."""


def _claude_code() -> "Host":
    from returnkit.hook.hosts import claude_code

    return claude_code


HOSTS: "Mapping[str, Callable[[], Host]]" = {
    "claude-code": _claude_code,
}
"""Each host's name, and a function that imports its module, so that an event loads only its own host."""

DEFAULT_HOST = "claude-code"
