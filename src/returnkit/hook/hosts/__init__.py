"""The agent clients that the hook runs in. To add one, write a module that fills `Host`, and list it in `HOSTS`.

A host's module is imported on every event, and most events need no work. It must therefore import only `os`,
`json`, `re`, `hosts.payloads` and `hook.state_folder` at the top, and anything else inside the function that needs it.
"""

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import Any, Protocol

    from returnkit.hook.command import Handler
    from returnkit.hook.doctor import Finding
    from returnkit.hook.events import Origin
    from returnkit.hook.hosts.payloads import Rehearsal
    from returnkit.hook.lifecycle import Lifecycle

    Payload = dict[str, Any]
    """One event as the host sent it. Any field may be missing or have the wrong type."""
    Answer = dict[str, Any] | None
    """The JSON to print for the host, or None to print nothing."""

    class Setup(Protocol):
        """A file that can make a host run the hook. It need not exist yet."""

        def install(self, command: str, shell: str) -> bool:
            """Make the file run `command` at each event. Return whether it changed."""

        def uninstall(self) -> bool:
            """Remove what `install` added. Return whether the file changed."""

        def handlers(self) -> list[Handler]:
            """Return the file's commands that run the hook."""

    class Host(Protocol):
        """What a host's module defines. It translates events and settings; `Lifecycle` makes every decision."""

        @property
        def TITLE(self) -> str:  # noqa: N802
            """The client's name in messages."""

        @property
        def SETTINGS_FILES(self) -> Mapping[str, str]:  # noqa: N802
            """The files that can hold the hook, relative to the project, by scope: "shared", and perhaps "local"."""

        @property
        def PROJECT_VARIABLE(self) -> str | None:  # noqa: N802
            """The environment variable that names the project's folder for a hook, if there is one."""

        @property
        def EVENTS(self) -> Mapping[str, str]:  # noqa: N802
            """The events that the hook needs, each with its matcher or ""."""

        @property
        def BUILT_IN_AGENTS(self) -> Sequence[str]:  # noqa: N802
            """The usual agent types that have no definition file."""

        @property
        def WHERE_TO_START(self) -> str:  # noqa: N802
            """A sentence on the folders from which the client reads the project's settings."""

        @property
        def NEXT_STEP(self) -> str:  # noqa: N802
            """What the person must do after `hook install`, or ""."""

        def project_folder(self, payload: Payload) -> str:
            """Return the folder that relative paths in the hook's flags start from."""

        def agent_folders(self, project: str, folder: str) -> list[str]:
            """Return the folders of agent definitions, as seen from a working folder. An earlier one wins."""

        def is_idle(self, payload: Payload) -> bool:
            """Return True if the event certainly needs no work. This must import nothing."""

        def origin(self, payload: Payload) -> Origin | None:
            """Return where the event happened, or None if the payload is not an event of this host."""

        def answer(self, payload: Payload, lifecycle: Lifecycle) -> Answer:
            """Call the `lifecycle` methods that the event stands for, and return their notes in the host's form."""

        def answer_error(self, payload: Payload, lifecycle: Lifecycle, error: str) -> Answer:
            """Return the answer to an event that could not be handled. This must not raise."""

        def setup(self, path: str, tool: str | None = None) -> Setup:
            """Return one of `SETTINGS_FILES`. `tool` names the subagent tool, on a host where that varies."""

        def diagnose(self, project: str) -> Iterator[Finding]:
            """Yield what would keep the client from running an installed hook, such as a missing approval."""

        def rehearse(self, made_up: Rehearsal) -> Iterator[Payload]:
            """Yield the events that the client would send for a dispatch, up to the end of the session."""


def _claude_code() -> "Host":
    from returnkit.hook.hosts import claude_code

    return claude_code


def _codex() -> "Host":
    from returnkit.hook.hosts import codex

    return codex


def _gemini() -> "Host":
    from returnkit.hook.hosts import gemini

    return gemini


def _pi() -> "Host":
    from returnkit.hook.hosts import pi

    return pi


HOSTS: "Mapping[str, Callable[[], Host]]" = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "pi": _pi,
}
"""Each host's name, and a function that imports its module, so that an event loads only its own host."""

DEFAULT_HOST = "claude-code"
