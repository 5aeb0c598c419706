"""Writes the shell command that runs the hook, and recognises it in a host's settings.

The command looks for its program where it was installed, then at the same place in the main checkout if the
project is a linked worktree, then on PATH. Whatever happens, it exits 0, because other exit codes make some
hosts drop a return. If the program cannot run, it prints a message for the person.
"""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

SHELLS = ("sh", "powershell")

_WARNING = (
    "The returnkit hook cannot run, so returns go unchecked. Install it, then run: returnkit hook doctor"
)
_CANNOT_RUN = json.dumps({"systemMessage": _WARNING})
_COMMON_FOLDER = "rev-parse --path-format=absolute --git-common-dir"
_POWERSHELL_QUOTES = "'\u2018\u2019\u201a\u201b"
_TOKEN = r"""(?:'[^']*'|"[^"`]*"|\\.|[^\s;&|<>`'"\\])+|[;&|<>`]+|\S"""
_PROGRAM = r"(?:^|[/\\$])returnkit(?:\.exe)?$"
_WRITTEN_BY_INSTALL = (
    r"""returnkit(?:_root)?=.*; "\$returnkit"(?: -m returnkit)? hook(?P<flags>.*?) \|\| echo '\{[^']*\}'""",
    r"\$returnkit(?:_root)? = .*; try \{ & \$returnkit(?: -m returnkit)? hook(?P<flags>.*?)"
    r"; if \(\$LASTEXITCODE\) \{ throw \} \} catch \{ '\{[^']*\}' \}; exit 0",
)


class Program(NamedTuple):
    """The returnkit to run."""

    path: str
    """Relative to the project if `is_in_project`, and otherwise absolute."""
    is_in_project: bool
    is_python: bool
    """Whether it is an interpreter, for an installation that has no script."""
    project_in_repository: str = ""
    """The project's path from the top of its git repository: empty, or ending in a slash."""


class Root(NamedTuple):
    """How a command finds the project: in an environment variable, or else as the nearest folder with a file."""

    variable: str | None
    file: str


class Handler(NamedTuple):
    """A command that a host runs at an event."""

    event: str
    command: str
    matcher: str = ""
    args: Sequence[str] | None = None
    """If given, `command` is a program that is run with these, and with no shell."""
    position: str = ""
    """The index of its group in the settings, and its index in that group, as `0:0`."""
    fields: Mapping[str, object] | None = None
    """All that the settings say about it."""

    @property
    def shell(self) -> str:
        return "powershell" if self.command.startswith(("$returnkit", "& ")) else "sh"

    @property
    def flags(self) -> list[str] | None:
        """The words that follow `returnkit hook`. None if the command does not run the hook."""
        span = self._flags_span()
        return self._words()[span] if span else None

    @property
    def is_current(self) -> bool:
        """Whether `hook install` writes such a command today."""
        found = (re.fullmatch(pattern, self.command, re.DOTALL) for pattern in _WRITTEN_BY_INSTALL)
        match = next(filter(None, found), None)
        return match is not None and "" not in map(self._unquoted, re.findall(_TOKEN, match["flags"]))

    @property
    def is_ours(self) -> bool:
        """Whether it runs the hook and nothing else. Any other command is the user's, and is never changed."""
        if self.flags is None or self.is_current:
            return self.is_current
        words = self._replace(command=self.command.removesuffix(" || true"))._words()
        return "" not in words and words[1 : words.index("hook")] in ([], ["-m", "returnkit"])

    def with_log(self, path: str) -> "Handler":
        """Return this handler with its log, if it keeps one, sent to `path`. In every release, the last --log wins."""
        span = self._flags_span()
        if span is None or not any(flag.startswith("--log") for flag in self._words()[span]):
            return self
        if self.args is not None:
            return self._replace(args=[*self.args, "--log", path])
        end = list(re.finditer(_TOKEN, self.command, re.DOTALL))[span.stop - 1].end()
        quoted = _literal(path) if self.shell == "powershell" else shlex.quote(path)
        return self._replace(command=f"{self.command[:end]} --log {quoted}{self.command[end:]}")

    def _flags_span(self) -> slice | None:
        """Return where the hook's flags are among `_words`."""
        words = self._words()
        for index, (word, following) in enumerate(pairwise(words)):
            if following == "hook" and re.search(_PROGRAM, word):
                return slice(index + 2, [*words, ""].index("", index + 2))
        return None

    def _words(self) -> list[str]:
        """Return the command's words without their quotes, with "" for each shell operator."""
        if self.args is not None:
            return [self.command, *self.args]
        return [self._unquoted(token) for token in re.findall(_TOKEN, self.command, re.DOTALL)]

    def _unquoted(self, token: str) -> str:
        if token[0] in ";&|<>`":
            return ""
        if self.shell == "powershell" and token.startswith("'"):
            return re.sub(rf"([{_POWERSHELL_QUOTES}])\1", r"\1", token[1:-1])
        with suppress(ValueError):  # a quote that never closes
            return "".join(shlex.split(token))
        return ""


def hook_command(shell: str, program: Program, root: Root, flags: Sequence[str]) -> str:
    words = [*(["-m", "returnkit"] if program.is_python else []), "hook", *flags]
    return (_for_powershell if shell == "powershell" else _for_sh)(program, root, words)


def shell_arguments(shell: str, command: str) -> list[str]:
    """Return the arguments that run a command as a host does."""
    if shell == "powershell":
        from shutil import which

        return [
            "pwsh" if which("pwsh") else "powershell",
            "-NoProfile",
            "-NonInteractive",
            "-Command",
            command,
        ]
    return ["sh", "-c", command]


def _for_sh(program: Program, root: Root, words: Sequence[str]) -> str:
    path, otherwise = shlex.quote(program.path), '[ -x "$returnkit" ] || returnkit='
    steps = [f"returnkit={path}"]
    if program.is_in_project:
        upward = (
            f'$PWD; until [ -e "$returnkit_root/{root.file}" ] || [ -z "$returnkit_root" ]; '
            "do returnkit_root=${returnkit_root%/*}; done"
        )
        in_main_checkout = shlex.quote(f"/../{program.project_in_repository}{program.path}")
        steps = [
            f"returnkit_root={f'${root.variable}' if root.variable else upward}",
            f"returnkit=$returnkit_root/{path}",
            f'{otherwise}$(git -C "$returnkit_root" {_COMMON_FOLDER} 2>/dev/null){in_main_checkout}',
        ]
    if not program.is_python:
        steps.append(f"{otherwise}returnkit")
    return "; ".join([*steps, f"""\"$returnkit" {shlex.join(words)} || echo '{_CANNOT_RUN}'"""])


def _for_powershell(program: Program, root: Root, words: Sequence[str]) -> str:
    if_absent = "if (-not (Test-Path -LiteralPath $returnkit))"
    steps = [f"$returnkit = {_literal(program.path)}"]
    if program.is_in_project:
        upward = (
            f"$PWD.Path; while ($returnkit_root -and -not (Test-Path -LiteralPath ($returnkit_root + '/{root.file}')))"
            " { $returnkit_root = [IO.Path]::GetDirectoryName($returnkit_root) }"
        )
        in_main_checkout = _literal(f"/../{program.project_in_repository}{program.path}")
        common = f"[string](git -C $returnkit_root {_COMMON_FOLDER} 2>$null)"
        steps = [
            f"$returnkit_root = {f'[string]$env:{root.variable}' if root.variable else upward}",
            f"$returnkit = $returnkit_root + {_literal('/' + program.path)}",
            f"{if_absent} {{ try {{ $returnkit = {common} + {in_main_checkout} }} catch {{ }} }}",
        ]
    if not program.is_python:
        steps.append(f"{if_absent} {{ $returnkit = 'returnkit' }}")
    call = " ".join(word if re.fullmatch(r"-{0,2}[a-z][a-z-]*", word) else _literal(word) for word in words)
    run = f"try {{ & $returnkit {call}; if ($LASTEXITCODE) {{ throw }} }} catch {{ '{_CANNOT_RUN}' }}"
    return "; ".join([*steps, run, "exit 0"])


def _literal(text: str) -> str:
    """Quote text for PowerShell, where curly quotes end a string too."""
    return "'" + re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", text) + "'"
