"""Finds the folder for the hook's state: private to the user, and outside the work tree.

This is separate from `state` because idle events use it, and must import almost nothing.
"""

import os
import stat

AGENT_PREFIX = "agent-"
"""The prefix of each folder, inside a session's folder, that belongs to a return not yet delivered."""
REVIEWED = "reviewed"
"""The file in such a folder that says that the return has been reviewed."""
PENDING = "pending"
"""The file that holds a dispatch from its start until its return is delivered."""


def candidates(project: str) -> list[str]:
    """Return the folders to try, in order. Every event of a session must choose the same one."""
    named = [os.environ.get(name, "") for name in ("XDG_RUNTIME_DIR", "TMPDIR", "TEMP")]
    usual = ["/tmp", os.path.expanduser("~/.cache")]
    roots = [os.path.join(root, "") for root in named + usual if os.path.isabs(root)]
    outside = [root for root in roots if not root.startswith(os.path.join(project, ""))]
    return [os.path.join(root, f"returnkit-{_user()}") for root in outside or roots]


def open_root(project: str) -> str:
    """Return the first usable candidate, creating it if necessary. Raises `OSError` if none is usable."""
    failure: OSError = FileNotFoundError("there is no temporary folder")
    for folder in candidates(project):
        try:
            if not os.path.lexists(folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            if _is_private(folder) and os.access(folder, os.W_OK):
                return folder
            failure = PermissionError(None, "it is read-only, or not private to this user", folder)
        except OSError as error:
            failure = error
    raise failure


def has_slot(session: str, project: str, slot: str) -> bool:
    """Return whether any agent of a session has that slot filled. This creates nothing."""
    for root in candidates(project):
        folder = os.path.join(root, file_name(session))
        try:
            agents = [name for name in os.listdir(folder) if name.startswith(AGENT_PREFIX)]
        except OSError:
            continue
        if any(os.path.exists(os.path.join(folder, name, slot)) for name in agents):
            return True
    return False


def file_name(identifier: str) -> str:
    """Return an id from the host as one safe path component."""
    if 0 < len(identifier) <= 100 and identifier.isascii() and identifier.replace("-", "").isalnum():
        return identifier
    from hashlib import sha256

    return sha256(identifier.encode(errors="replace")).hexdigest()


def _user() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0


def _is_private(folder: str) -> bool:
    found = os.lstat(folder)
    is_ours_alone = found.st_uid == _user() and not found.st_mode & 0o077
    return stat.S_ISDIR(found.st_mode) and (is_ours_alone or os.name == "nt")
