"""Adds the hook to a JSON settings file and removes it, for hosts that use Claude Code's layout.

The layout is `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER, ...]}, ...]}}`.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from returnkit.hook.command import Handler
from returnkit.hook.hosts.payloads import text
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.json_text import read_json
from returnkit.reading.source import decode, encoding_of
from returnkit.storage import write_atomically
from returnkit.text import field_name
from returnkit.values import Steps


class SettingsFile:
    """A settings file, which need not exist yet. Raises `UnusableError` if it has another layout.

    `events` gives each event's matcher or "", and `timeouts` its time-out in the host's own unit. `shell_key` is the
    field in which a handler names its shell, if the host has one.
    """

    def __init__(
        self, path: str, events: Mapping[str, str], timeouts: Mapping[str, int], shell_key: str | None = None
    ) -> None:
        self._path, name = path, display_name(path)
        self._events, self._timeouts, self._shell_key = events, timeouts, shell_key
        try:
            self._content = read_bytes(path, name) if os.path.lexists(path) else b""
            source = decode(self._content, name)
            document = read_json(source.block()) if source.text.strip() else None
        except UnreadableError as error:
            raise UnusableError([error.problem]) from None
        if document:
            _check_shape(document)
        self._settings: dict[str, Any] = document.value if document else {}
        self._as_read = json.dumps(self._settings)

    def install(self, command: str, shell: str) -> bool:
        """Make `command` the only returnkit handler of each event, and return whether the file changed."""
        hooks = self._settings.setdefault("hooks", {})
        for event, matcher in self._events.items():
            groups = hooks.setdefault(event, [])
            found = list(_hook_handlers(event, groups))
            ours = [fields for fields, handler in found if handler.is_ours]
            if not found:  # at the end, because Codex's approval of a hook is tied to its position
                ours = [{"type": "command", "command": command, "timeout": self._timeouts[event]}]
                groups.append({"matcher": matcher, "hooks": ours[:]} if matcher else {"hooks": ours[:]})
            if ours:  # keep its place, and any matcher or time-out that the user has set
                ours[0]["command"] = command
                ours[0].pop("args", None)
                if self._shell_key and shell == "powershell":
                    ours[0][self._shell_key] = shell
                elif self._shell_key and ours[0].get(self._shell_key) == "powershell":
                    del ours[0][self._shell_key]
                _remove(groups, ours[1:])
        return self._save()

    def uninstall(self) -> bool:
        """Remove the handlers that only run the hook, and return whether there were any."""
        hooks = self._settings.get("hooks", {})
        for event, groups in list(hooks.items()):
            if ours := [fields for fields, handler in _hook_handlers(event, groups) if handler.is_ours]:
                _remove(groups, ours)
                if not groups:
                    del hooks[event]
                if not hooks:
                    del self._settings["hooks"]
        return self._save()

    def handlers(self) -> list[Handler]:
        hooks = self._settings.get("hooks", {})
        return [handler for event, groups in hooks.items() for _, handler in _hook_handlers(event, groups)]

    def _save(self) -> bool:
        """Write the settings if they changed, in the file's own encoding, line endings and indentation."""
        if json.dumps(self._settings) == self._as_read:
            return False
        encoding = encoding_of(self._content)
        content = _format_like(self._content.decode(encoding), self._settings)
        os.makedirs(os.path.dirname(os.path.abspath(self._path)), exist_ok=True)
        write_atomically(self._path, content.encode(encoding))
        return True


def _hook_handlers(event: str, groups: list[Any]) -> Iterator[tuple[dict[str, Any], Handler]]:
    """Yield each of an event's handlers that runs the hook, as it is in the file and as it is understood."""
    for number, group in enumerate(groups):
        for index, fields in enumerate(group.get("hooks", ())):
            if command := text(fields, "command"):
                args = list(map(str, fields["args"])) if isinstance(fields.get("args"), list) else None
                handler = Handler(event, command, text(group, "matcher"), args, f"{number}:{index}", fields)
                if handler.flags is not None:
                    yield fields, handler


def _remove(groups: list[Any], handlers: list[Any]) -> None:
    unwanted = set(map(id, handlers))
    for group in list(groups):
        if any(id(handler) in unwanted for handler in group.get("hooks", ())):
            group["hooks"] = [handler for handler in group["hooks"] if id(handler) not in unwanted]
            groups[:] = [other for other in groups if other is not group or group["hooks"]]


def _format_like(old: str, settings: dict[str, Any]) -> str:
    indent = re.search(r"^[ \t]+(?=\")", old, re.MULTILINE)
    new = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    if old.startswith("\ufeff"):
        new = "\ufeff" + new
    if old.endswith("\n") or not old.strip():
        new += "\n"
    return new.replace("\n", "\r\n") if "\r\n" in old else new


def _check_shape(document: Document) -> None:
    def require(steps: Steps, value: Any, kind: type) -> Any:
        if not isinstance(value, kind):
            message = f"{field_name(steps)} must be {'an object' if kind is dict else 'a list'}; nothing was changed"
            raise UnusableError([document.problem("settings", message, steps)])
        return value

    settings = require((), document.value, dict)
    hooks = require(("hooks",), settings.get("hooks", {}), dict)
    for event, groups in hooks.items():
        require(("hooks", event), groups, list)
        for index, group in enumerate(groups):
            require(("hooks", event, index), group, dict)
            require(("hooks", event, index, "hooks"), group.get("hooks", []), list)
