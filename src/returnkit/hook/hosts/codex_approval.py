"""Reads whether the person has approved a project and its hooks in Codex. Nothing here grants an approval."""

import json
import os
from collections.abc import Iterator, Sequence
from hashlib import sha256

from returnkit.hook.command import Handler
from returnkit.hook.definitions import read_toml
from returnkit.hook.doctor import Finding
from returnkit.hook.hosts.payloads import mapping, text
from returnkit.registry.locating import upward
from returnkit.text import series

_APPROVE = "start codex in the project, trust it, and approve the hooks when it asks; only you can do that"


def approval_findings(
    project: str, hooks_file: str, handlers: Sequence[Handler], config_file: str
) -> Iterator[Finding]:
    try:
        with open(config_file, encoding="utf-8") as stream:
            config = read_toml(stream.read())
    except FileNotFoundError:  # Codex saves approvals there, so there are none
        config = {}
    except (OSError, ValueError):
        cause = f"{config_file} cannot be read, so it is unknown whether the hooks are approved"
        yield Finding("warning", f"{cause}; Codex silently skips them until they are", _APPROVE)
        return
    if mapping(config, "features").get("hooks") is False:
        yield Finding("error", f"{config_file} turns the feature hooks off", "remove that setting")
    folders = (folder for start in (project, os.path.realpath(project)) for folder in upward(start))
    levels = (text(mapping(config, "projects", folder), "trust_level") for folder in folders)
    if next(filter(None, levels), None) != "trusted":
        yield Finding("error", "Codex does not trust this project, so it skips its hooks", _APPROVE)
    states = mapping(config, "hooks", "state")
    if events := [handler.event for handler in handlers if not _is_approved(handler, hooks_file, states)]:
        cause = (
            f"the hook is not approved, or has changed since, so Codex silently skips it at {series(events)}"
        )
        yield Finding("error", cause, _APPROVE)


def _is_approved(handler: Handler, hooks_file: str, states: dict[str, object]) -> bool:
    keys = (approval_key(handler, path) for path in (hooks_file, os.path.realpath(hooks_file)))
    found = (mapping(states, key) for key in keys)
    hashes = {text(state, "trusted_hash") for state in found if state.get("enabled") is not False} - {""}
    expected = approval_hash(handler)
    return expected in hashes if expected else bool(hashes)


def approval_key(handler: Handler, hooks_file: str) -> str:
    """Return the key under `hooks.state` where Codex saves a handler's approval."""
    return f"{hooks_file}:{_event_name(handler)}:{handler.position}"


def approval_hash(handler: Handler) -> str | None:
    """Return the hash that Codex saves for a handler. None if it has a field whose hashing is not known."""
    fields = dict(handler.fields or {})
    if fields.keys() != {"type", "command", "timeout"}:
        return None
    entry = {"event_name": _event_name(handler), "hooks": [fields | {"async": False}]}
    matcher = {"matcher": handler.matcher} if handler.matcher else {}
    content = json.dumps(entry | matcher, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(content.encode()).hexdigest()}"


def _event_name(handler: Handler) -> str:
    return "".join(f"_{char.lower()}" if char.isupper() else char for char in handler.event).lstrip("_")
