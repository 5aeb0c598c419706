"""What one session remembers between hook events, each of which is a process of its own.

Every agent has a folder of small JSON files. Renaming is atomic, so of the processes that race for one,
exactly one gets it, with no lock to go stale.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from returnkit.hook.state_folder import AGENT_PREFIX, candidates, file_name, open_lot
from returnkit.storage import write_atomically

_KEPT_FOR_SECONDS = 3 * 24 * 3600


class Parking:
    """Any method may raise `OSError`."""

    def __init__(self, session: str, project: str) -> None:
        self._session = file_name(session)
        self._project = project

    def expect(self, agent: str) -> str:
        """Note that a return is owed."""
        folder = self._agent_folder(agent)
        os.makedirs(folder, 0o700, exist_ok=True)
        return folder

    def put(self, agent: str, slot: str, value: Any) -> None:
        path = os.path.join(self.expect(agent), slot)
        write_atomically(path, json.dumps(value).encode(), 0o600, is_durable=False)

    def get(self, agent: str, slot: str) -> Any:
        return _load(os.path.join(self._agent_folder(agent), slot))

    def drop(self, agent: str, slot: str) -> Any:
        """Remove one slot, and return what it held. None if another process was first."""
        claimed = self._claim(os.path.join(self._agent_folder(agent), slot))
        if claimed is None:
            return None
        value = _load(claimed)
        os.unlink(claimed)
        return value

    def collect(self, agent: str) -> dict[str, Any] | None:
        """Remove all that is kept for an agent, and return it by slot. None if no return is owed."""
        claimed = self._claim(self._agent_folder(agent))
        if claimed is None:
            return None
        slots = {slot: _load(os.path.join(claimed, slot)) for slot in os.listdir(claimed)}
        _remove(claimed)
        return slots

    def every(self, slot: str) -> Iterator[Any]:
        folders = (name for name in sorted(os.listdir(self._folder)) if name.startswith(AGENT_PREFIX))
        return filter(None, (_load(os.path.join(self._folder, name, slot)) for name in folders))

    def is_first(self, occasion: str) -> bool:
        """True only once in a session for each `occasion`."""
        try:
            os.mkdir(os.path.join(self._folder, "once-" + file_name(occasion)), 0o700)
        except FileExistsError:
            return False
        return True

    def clear(self) -> None:
        for lot in candidates(self._project):
            if not os.path.islink(lot):
                _remove(os.path.join(lot, self._session))

    @cached_property
    def _folder(self) -> str:
        lot = open_lot(self._project)
        folder = os.path.join(lot, self._session)
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
            _sweep(lot)
        return folder

    def _agent_folder(self, agent: str) -> str:
        return os.path.join(self._folder, AGENT_PREFIX + file_name(agent))

    def _claim(self, path: str) -> str | None:
        claimed = os.path.join(self._folder, f"claimed-{os.urandom(8).hex()}")
        try:
            os.rename(path, claimed)
        except FileNotFoundError:
            return None
        return claimed


def _load(path: str) -> Any:
    try:
        with open(path, "rb") as stream:
            return json.load(stream)
    except (FileNotFoundError, ValueError):
        return None


def _sweep(lot: str) -> None:
    """Remove what sessions that never ended cleanly have left."""
    for name in os.listdir(lot):
        folder = os.path.join(lot, name)
        with suppress(OSError):
            if os.stat(folder).st_mtime < time.time() - _KEPT_FOR_SECONDS:
                _remove(folder)


def _remove(folder: str) -> None:
    import shutil  # it is slow to import, and a review removes nothing

    shutil.rmtree(folder, ignore_errors=True)
