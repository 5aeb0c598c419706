"""Writes and removes the extension that runs the hook in Pi. `pi_extension.js` is its template."""

import json
import os
from collections.abc import Iterable
from importlib.resources import files

from returnkit.hook.command import Handler, shell_arguments
from returnkit.hook.hosts.payloads import text
from returnkit.hook.hosts.transcripts import parsed
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode
from returnkit.storage import write_atomically

_MARK = '// Written by "returnkit hook install --host pi"'
_SETTINGS = "const SETTINGS = "


class Extension:
    """The extension's file, which need not exist yet. Raises `UnusableError` if it is someone else's."""

    def __init__(self, path: str, events: Iterable[str], tool: str) -> None:
        self._path, self._events, self._tool, name = path, events, tool, display_name(path)
        try:
            self._text = decode(read_bytes(path, name), name).text if os.path.lexists(path) else ""
        except UnreadableError as error:
            raise UnusableError([error.problem]) from None
        if self._text and not self._text.startswith(_MARK):
            message = "returnkit did not write this file, so it is left alone; rename it"
            raise UnusableError([Problem(code="settings", file=name, message=message)])
        self._settings = parsed(self._text.partition(_SETTINGS)[2].partition(";\n")[0])

    @property
    def installed_tool(self) -> str:
        return text(self._settings, "tool")

    def install(self, command: str, shell: str) -> bool:
        settings = {"tool": self._tool, "shell": shell_arguments(shell, command)[:-1], "command": command}
        template = files(__package__).joinpath("pi_extension.js").read_text(encoding="utf-8")
        new = template.replace(f"{_SETTINGS}{{}}", _SETTINGS + json.dumps(settings, indent=2))
        if new == self._text:
            return False
        os.makedirs(os.path.dirname(os.path.abspath(self._path)), exist_ok=True)
        write_atomically(self._path, new.encode())
        return True

    def uninstall(self) -> bool:
        if self._text:
            os.unlink(self._path)
        return bool(self._text)

    def handlers(self) -> list[Handler]:
        command = text(self._settings, "command")
        return [Handler(event, command) for event in self._events] if command else []
