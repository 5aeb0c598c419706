"""Builds the hook's command line, and installs it in a host's settings or removes it."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at

if TYPE_CHECKING:
    from returnkit.hook.hosts import Host


class Installation:
    """The hook in one settings file of a project. `scope` is a key of the host's `SETTINGS_FILES`.

    Failures raise `UnusableError`, and leave the file unchanged.
    """

    def __init__(self, host: "Host", project: str, scope: str) -> None:
        if not os.path.isdir(project):
            raise UnusableError([Problem(code="missing", file=project, message="there is no such folder")])
        self._host = host
        self._project = project
        self.path = os.path.join(project, host.SETTINGS_FILES[scope])

    def command(self, registry: str | None, log: str | None, *, correct_once: bool) -> str:
        """Return the shell command that runs the hook with these flags. The registry must be usable."""
        words = [self._program(), "hook"]
        if registry is not None:
            Catalog(map_at(registry)).usable()
        for flag, path in (("--registry", registry), ("--log", log)):
            if path is not None:
                words += [flag, shlex.quote(self._relative(path) or os.path.abspath(path))]
        if correct_once:
            words.append("--correct-once")
        # Some exit codes make a host drop the return, and the hook cannot control its own if it fails to start.
        return " ".join([*words, "|| true"])

    def install(self, command: str) -> bool:
        """Make the file run `command`, and return whether it changed."""
        with self._writing():
            return self._host.install(self.path, command)

    def uninstall(self) -> bool:
        """Remove the hook, and return whether the file had it."""
        with self._writing():
            return self._host.uninstall(self.path)

    def other_files_with_hook(self) -> Iterator[str]:
        """Yield the project's other settings files that run the hook. Unreadable ones are skipped."""
        for name in self._host.SETTINGS_FILES.values():
            path = os.path.join(self._project, name)
            with suppress(UnusableError):
                if path != self.path and self._host.is_installed(path):
                    yield path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"this cannot be written: {error.strerror}"
            raise UnusableError([Problem(code="io", file=display_name(self.path), message=message)]) from None

    def _program(self) -> str:
        """Return shell text that runs this returnkit by its path, since the host's PATH may not include it."""
        name = "returnkit.exe" if os.name == "nt" else "returnkit"
        scripts = [sys.argv[0], os.path.join(sysconfig.get_path("scripts"), name)]
        script = next(
            (path for path in scripts if os.path.basename(path) == name and os.path.isfile(path)), None
        )
        path = os.path.abspath(script or sys.executable)
        if self._host.PROJECT_IN_SHELL and (relative := self._relative(path)):
            program = f"{self._host.PROJECT_IN_SHELL}/{shlex.quote(relative.removeprefix('./'))}"
        else:
            program = shlex.quote(path)
        return program if script else f"{program} -m returnkit"

    def _relative(self, path: str) -> str | None:
        """Return `path` relative to the project, so that it works in other clones. None if it is outside."""
        root, path = os.path.join(os.path.abspath(self._project), ""), os.path.abspath(path)
        if not path.startswith(root):
            return None
        relative = path.removeprefix(root).replace(os.sep, "/")
        return f"./{relative}" if relative.startswith("-") else relative  # or it would be read as a flag
