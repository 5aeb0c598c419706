"""Adds the hook to a JSON settings file and removes it, for hosts that use Claude Code's layout.

The layout is `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER, ...]}, ...]}}`.
"""

import json
import os
import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from returnkit import lazy_re
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.json_text import read_json
from returnkit.reading.source import decode, encoding_of
from returnkit.storage import write_atomically
from returnkit.text import field_name
from returnkit.values import Steps

_PROGRAM = lazy_re.compile(r"(?:^|[/\\])returnkit(?:\.exe)?$")


class SettingsFile:
    """A settings file, which need not exist yet. Raises `UnusableError` if it has another layout."""

    def __init__(self, path: str) -> None:
        self._path, name = path, display_name(path)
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

    def install(self, command: str, matchers: Mapping[str, str | None], timeout: int) -> bool:
        """Make `command` the only returnkit handler of each event, and return whether the file changed.

        `matchers` gives the events, each with its matcher or None. `timeout` is in the host's own unit.
        """
        hooks = self._settings.setdefault("hooks", {})
        for event, matcher in matchers.items():
            groups = hooks.setdefault(event, [])
            ours = list(filter(_is_ours, _handlers(groups)))
            if ours:  # keep its place, and any matcher or time-out that the user has set
                ours[0]["command"] = command
                ours[0].pop("args", None)
                _remove(groups, ours[1:])
            elif not any(map(_runs_the_hook, _handlers(groups))):
                handler = {"type": "command", "command": command, "timeout": timeout}
                groups.append({"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]})
        return self._save()

    def uninstall(self) -> bool:
        """Remove the handlers that only run the hook, and return whether there were any."""
        hooks = self._settings.get("hooks", {})
        for event, groups in list(hooks.items()):
            if ours := list(filter(_is_ours, _handlers(groups))):
                _remove(groups, ours)
                if not groups:
                    del hooks[event]
                if not hooks:
                    del self._settings["hooks"]
        return self._save()

    def is_installed(self) -> bool:
        hooks = self._settings.get("hooks", {})
        return any(_runs_the_hook(handler) for groups in hooks.values() for handler in _handlers(groups))

    def _save(self) -> bool:
        """Write the settings if they changed, in the file's own encoding, line endings and indentation."""
        if json.dumps(self._settings) == self._as_read:
            return False
        encoding = encoding_of(self._content)
        text = _format_like(self._content.decode(encoding), self._settings)
        os.makedirs(os.path.dirname(os.path.abspath(self._path)), exist_ok=True)
        write_atomically(self._path, text.encode(encoding))
        return True


def _handlers(groups: list[Any]) -> list[Any]:
    return [handler for group in groups for handler in group.get("hooks", ())]


def _words(handler: Any) -> list[str]:
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [handler["command"], *map(str, handler["args"])]
    try:
        return shlex.split(handler["command"])
    except ValueError:
        return []


def _runs_the_hook(handler: Any) -> bool:
    words = _words(handler)
    return any(_PROGRAM.search(word) and following == "hook" for word, following in pairwise(words))


def _is_ours(handler: Any) -> bool:
    """Return whether a handler runs the hook and nothing else. Any other is the user's, and is never changed."""
    if not _runs_the_hook(handler):
        return False
    is_for_a_shell = "args" not in handler
    unquoted = re.sub(r"'[^']*'| \|\| true$", "", handler["command"])
    if is_for_a_shell and re.search(r"[;&|<>`]", unquoted):
        return False
    words = _words(handler)
    return words[1 : words.index("hook")] in ([], ["-m", "returnkit"])


def _remove(groups: list[Any], handlers: list[Any]) -> None:
    unwanted = set(map(id, handlers))
    for group in list(groups):
        if any(id(handler) in unwanted for handler in group.get("hooks", ())):
            group["hooks"] = [handler for handler in group["hooks"] if id(handler) not in unwanted]
            groups[:] = [other for other in groups if other is not group or group["hooks"]]


def _format_like(old: str, settings: dict[str, Any]) -> str:
    indent = re.search(r"^[ \t]+(?=\")", old, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    if old.startswith("\ufeff"):
        text = "\ufeff" + text
    if old.endswith("\n") or not old.strip():
        text += "\n"
    return text.replace("\n", "\r\n") if "\r\n" in old else text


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
