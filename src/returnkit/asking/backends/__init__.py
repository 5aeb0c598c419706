"""The backends that answer `ask`. To add one, write a module with a `Backend`, and add a row to `BACKENDS`."""

from collections.abc import Callable
from typing import NamedTuple

from returnkit.asking.backends.base import Backend
from returnkit.asking.backends.claude_code import ClaudeCode
from returnkit.asking.backends.codex import Codex
from returnkit.asking.backends.command import Command
from returnkit.asking.backends.gemini import GeminiCLI
from returnkit.asking.backends.person import person_at_terminal
from returnkit.asking.backends.pi import Pi


class BackendOption(NamedTuple):
    """How the command line offers a backend."""

    name: str
    """The flag `--NAME` selects it."""
    help: str
    create: Callable[..., Backend]
    """Called with the command to run if the backend has one, and otherwise with no argument."""
    takes_command: bool = False
    """Whether the flag's value is the command, as in `--NAME CMD`."""
    default_command: str | None = None
    """The client's usual command. If set, `--NAME-command CMD` replaces it."""
    reads_stdin: bool = False


BACKENDS = (
    BackendOption("claude", "Claude Code", ClaudeCode, default_command="claude"),
    BackendOption("codex", "Codex CLI", Codex, default_command="codex"),
    BackendOption("gemini", "Gemini CLI", GeminiCLI, default_command="gemini"),
    BackendOption("pi", "the Pi coding agent", Pi, default_command="pi"),
    BackendOption("command", "a program that reads the prompt; no shell runs", Command, takes_command=True),
    BackendOption("person", "you, one question at a time", person_at_terminal, reads_stdin=True),
)
