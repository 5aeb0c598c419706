"""Installs the hook in one of a project's settings files, or removes it."""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from returnkit.hook.command import Program, Root, hook_command
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.locating import upward
from returnkit.storage import write_atomically

if TYPE_CHECKING:
    from returnkit.hook.hosts import Host

_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Installation:
    """The hook in one settings file of a project. `scope` is a key of the host's `SETTINGS_FILES`.

    Failures raise `UnusableError`, and leave the file unchanged.
    """

    def __init__(self, host: "Host", project: str, scope: str) -> None:
        require_folder(project)
        self._host = host
        self._project = project
        self.path = os.path.join(project, host.SETTINGS_FILES[scope])

    def command(self, flags: Sequence[str], shell: str) -> str:
        """Return the shell command that runs the hook with these flags."""
        root = Root(self._host.PROJECT_VARIABLE, self._host.SETTINGS_FILES["shared"])
        return hook_command(shell, self._program(), root, flags)

    def flag_value(self, path: str) -> str:
        """Return a path as the hook's flags give it: from the project if possible, so that it works in any clone."""
        relative = self._relative(path)
        if relative is None:
            return os.path.abspath(path)
        return f"./{relative}" if relative.startswith("-") else relative  # or it would be read as a flag

    def install(self, command: str, shell: str, tool: str | None = None) -> bool:
        """Make the file run `command`, and return whether it changed. `tool` names the host's subagent tool."""
        with _writing(self.path):
            return self._host.setup(self.path, tool).install(command, shell)

    def uninstall(self) -> bool:
        """Remove the hook, and return whether the file had it."""
        with _writing(self.path):
            return self._host.setup(self.path).uninstall()

    def other_files_with_hook(self) -> Iterator[str]:
        """Yield the project's other settings files that run the hook. Unreadable ones are skipped."""
        for name in self._host.SETTINGS_FILES.values():
            path = os.path.join(self._project, name)
            with suppress(UnusableError):
                if path != self.path and self._host.setup(path).handlers():
                    yield path

    def keep_out_of_git(self, path: str) -> str | None:
        """Make this clone ignore a file of the project, if it does not yet. Return a sentence on what was done."""
        relative, name = self._relative(path), display_name(path)
        located = relative and self._git("rev-parse", "--git-path", "info/exclude", "--show-prefix")
        if not relative or not located or self._git("check-ignore", "--", relative):
            return None
        if self._git("ls-files", "--", f":(literal){relative}"):
            return f'Note that git tracks {name}. Run "git rm --cached" on it to keep it to this machine.'
        exclude, prefix = located.split("\n")[:2]
        exclude = os.path.join(self._project, exclude)
        pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", f"/{prefix}{relative}")
        with _writing(exclude):
            os.makedirs(os.path.dirname(exclude), exist_ok=True)
            old = b""
            with suppress(FileNotFoundError), open(exclude, "rb") as stream:
                old = stream.read()
            separator = b"\n" if old and not old.endswith(b"\n") else b""
            write_atomically(exclude, old + separator + os.fsencode(pattern) + b"\n")
        return f"Added {name} to {display_name(exclude)}, so that git ignores it."

    def _git(self, *arguments: str) -> str | None:
        """Return what git prints in the project. None if it fails or is not installed."""
        environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        with suppress(OSError):
            done = subprocess.run(
                ["git", *arguments], cwd=self._project, env=environment, capture_output=True
            )
            return None if done.returncode else os.fsdecode(done.stdout)
        return None

    def _program(self) -> Program:
        """Return this returnkit by its path, since the host's PATH may not include it."""
        name = "returnkit.exe" if os.name == "nt" else "returnkit"
        scripts = [sys.argv[0], os.path.join(sysconfig.get_path("scripts"), name)]
        script = next(
            (path for path in scripts if os.path.basename(path) == name and os.path.isfile(path)), None
        )
        path = os.path.abspath(script or sys.executable)
        if (relative := self._relative(path)) is None:
            return Program(path, is_in_project=False, is_python=script is None)
        tops = (folder for folder in upward(self._project) if os.path.exists(os.path.join(folder, ".git")))
        below_top = os.path.relpath(self._project, next(tops, self._project)).replace(os.sep, "/")
        return Program(relative, True, script is None, "" if below_top == os.curdir else f"{below_top}/")

    def _relative(self, path: str) -> str | None:
        """Return `path` relative to the project. None if it is outside."""
        root, path = os.path.join(os.path.abspath(self._project), ""), os.path.abspath(path)
        return path.removeprefix(root).replace(os.sep, "/") if path.startswith(root) else None


def require_folder(project: str) -> None:
    if not os.path.isdir(project):
        raise UnusableError([Problem(code="missing", file=project, message="there is no such folder")])


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"this cannot be written: {error.strerror}"
        raise UnusableError([Problem(code="io", file=display_name(path), message=message)]) from None
