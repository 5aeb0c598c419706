"""What the hosts' modules share. An idle event imports this, so it imports nothing but `os`."""

import os

TYPE_CHECKING = False  # importing typing would slow every idle event
if TYPE_CHECKING:
    from typing import Any

    from returnkit.hook.hosts import Answer


class Rehearsal:
    """A made-up dispatch for `hook doctor`. `scratch` is a folder for the files that the host would keep."""

    def __init__(
        self, session: str, project: str, scratch: str, label: str, prompt: str, message: str
    ) -> None:
        self.common = {"session_id": session, "cwd": project}
        self.scratch = scratch
        self.label = label
        self.prompt = prompt
        self.message = message

    def event(self, name: str, **fields: "Any") -> "dict[str, Any]":
        return {**self.common, "hook_event_name": name, **fields}


def text(fields: object, name: str) -> str:
    """Return a string field of a JSON object, or "" if there is no such string."""
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def mapping(fields: object, *names: str) -> "dict[str, Any]":
    """Return the object at a path of fields, or an empty one."""
    for name in names:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def objects(fields: object, name: str) -> "list[dict[str, Any]]":
    """Return the objects in a list field."""
    value = mapping(fields).get(name)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def content_text(fields: object) -> str:
    """Return the text of a message whose `content` is a string or a list of blocks."""
    blocks = (text(block, "text") for block in objects(fields, "content"))
    return text(fields, "content") or "\n".join(filter(None, blocks))


def context(event: str, notes: list[str], limit: int | None = None, encoding: str = "utf-8") -> "Answer":
    """Return the answer that adds `notes` to the model's context, within `limit` bytes of that encoding."""
    if not notes:
        return None
    return {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": joined(notes, limit, encoding)}
    }


def joined(notes: list[str], limit: int | None = None, encoding: str = "utf-8") -> str:
    """Join notes. If they are too long together, each is cut to an equal share."""
    whole = "\n\n".join(notes)
    if limit is None or len(whole.encode(encoding, "replace")) <= limit:
        return whole
    return "\n\n".join(_truncated(note, limit // len(notes) - 4, encoding) for note in notes)


def warning(message: str) -> "Answer":
    """Return the answer that shows a message to the person. Every host takes this form."""
    return {"systemMessage": message}


def nearest(start: str, name: str) -> str | None:
    """Return the nearest folder at or above `start` that has the file or folder `name`."""
    folder, below = os.path.abspath(start), None
    while folder != below:
        if os.path.exists(os.path.join(folder, name)):
            return folder
        folder, below = os.path.dirname(folder), folder
    return None


def user_folder(variable: str, default: str) -> str:
    """Return the folder of a host's settings for this user."""
    return os.path.expanduser(os.environ.get(variable) or default)


def _truncated(note: str, room: int, encoding: str) -> str:
    encoded = note.encode(encoding, "replace")
    if len(encoded) <= room:
        return note
    ending = "\n(cut short; run returnkit validate for the rest)"
    kept = encoded[: max(room - len(ending.encode(encoding)), 0)].decode(encoding, "ignore")
    return (kept.rpartition("\n")[0] or kept) + ending
