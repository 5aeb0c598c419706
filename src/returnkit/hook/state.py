"""The state that a session keeps between hook events, each of which runs in its own process.

Every agent has a folder with one small JSON file for each slot. A process claims a file by renaming it. That
is atomic, so exactly one process wins a race, and there is no lock to go stale.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from returnkit.hook.state_folder import AGENT_PREFIX, candidates, file_name, open_root
from returnkit.storage import write_atomically

_KEPT_FOR_SECONDS = 3 * 24 * 3600


class SessionState:
    """The stored values of one session, by agent and slot. Any method but `clear` may raise `OSError`."""

    def __init__(self, session: str, project: str) -> None:
        self._session = file_name(session)
        self._project = project

    def put(self, agent: str, slot: str, value: Any) -> None:
        _save(os.path.join(self._made_agent_folder(agent), slot), value)

    def mark(self, agent: str, slot: str, *, instead_of: str | None = None) -> None:
        """Make an empty slot, by renaming the slot `instead_of` if there is one. That works on a full disk."""
        folder = self._made_agent_folder(agent)
        if instead_of and os.path.exists(os.path.join(folder, instead_of)):
            os.replace(os.path.join(folder, instead_of), os.path.join(folder, slot))
        else:
            os.close(os.open(os.path.join(folder, slot), os.O_WRONLY | os.O_CREAT, 0o600))

    def keep(self, key: str, value: Any) -> None:
        """Store a value for the rest of the session."""
        _save(os.path.join(self._folder, "kept-" + file_name(key)), value)

    def kept(self, key: str) -> Any:
        return _load(os.path.join(self._folder, "kept-" + file_name(key)))

    def check_writable(self) -> None:
        """Raise `OSError` if a value could not be stored now."""
        path = os.path.join(self._folder, f"probe-{os.urandom(8).hex()}")
        _save(path, True)
        os.unlink(path)

    def get(self, agent: str, slot: str) -> Any:
        return _load(os.path.join(self._agent_folder(agent), slot))

    def pop(self, agent: str, slot: str) -> Any:
        """Remove one slot and return its value. None if it is empty, or another process claimed it first."""
        claimed = self._claim(os.path.join(self._agent_folder(agent), slot))
        if claimed is None:
            return None
        value = _load(claimed)
        os.unlink(claimed)
        return value

    def pop_all(self, agent: str) -> dict[str, Any] | None:
        """Remove all of an agent's slots and return their values. None if no return was expected."""
        claimed = self._claim(self._agent_folder(agent))
        if claimed is None:
            return None
        slots = {slot: _load(os.path.join(claimed, slot)) for slot in os.listdir(claimed)}
        _remove(claimed)
        return slots

    def every(self, slot: str) -> Iterator[Any]:
        """Yield one slot's value for each agent that has it."""
        folders = (name for name in sorted(os.listdir(self._folder)) if name.startswith(AGENT_PREFIX))
        return filter(None, (_load(os.path.join(self._folder, name, slot)) for name in folders))

    def is_first(self, key: str) -> bool:
        """Return True the first time that a session asks about `key`, and False after that."""
        try:
            os.mkdir(os.path.join(self._folder, "once-" + file_name(key)), 0o700)
        except FileExistsError:
            return False
        return True

    def clear(self) -> None:
        for root in candidates(self._project):
            if not os.path.islink(root):
                _remove(os.path.join(root, self._session))

    @cached_property
    def _folder(self) -> str:
        root = open_root(self._project)
        folder = os.path.join(root, self._session)
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
            _remove_expired(root)
        return folder

    def _agent_folder(self, agent: str) -> str:
        return os.path.join(self._folder, AGENT_PREFIX + file_name(agent))

    def _made_agent_folder(self, agent: str) -> str:
        """Return an agent's folder. That it exists means that the agent's return is expected."""
        folder = self._agent_folder(agent)
        os.makedirs(folder, 0o700, exist_ok=True)
        return folder

    def _claim(self, path: str) -> str | None:
        claimed = os.path.join(self._folder, f"claimed-{os.urandom(8).hex()}")
        try:
            os.rename(path, claimed)
        except FileNotFoundError:
            return None
        return claimed


def _save(path: str, value: Any) -> None:
    write_atomically(path, json.dumps(value).encode(), 0o600, is_durable=False)


def _load(path: str) -> Any:
    try:
        with open(path, "rb") as stream:
            return json.load(stream)
    except (FileNotFoundError, ValueError):
        return None


def _remove_expired(root: str) -> None:
    """Remove the folders left by old sessions that did not end cleanly."""
    for name in os.listdir(root):
        folder = os.path.join(root, name)
        with suppress(OSError):
            if os.stat(folder).st_mtime < time.time() - _KEPT_FOR_SECONDS:
                _remove(folder)


def _remove(folder: str) -> None:
    import shutil  # it is slow to import, and a review removes nothing

    shutil.rmtree(folder, ignore_errors=True)
