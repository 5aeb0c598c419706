"""Reads the JSON Lines transcripts that hosts keep. Their formats are internal, so any part may be missing."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from returnkit.hook.hosts.payloads import text

Record = dict[str, Any]


def records(path: str, is_wanted: Callable[[bytes], bool] = bool) -> Iterator[Record]:
    """Yield a transcript's records. `is_wanted` sees each line first, because parsing them all is slow."""
    if not os.path.isfile(path):
        return
    with suppress(OSError), open(path, "rb") as stream:
        for line in filter(is_wanted, stream):
            if record := parsed(line):
                yield record


def parsed(content: bytes | str) -> Record:
    """Return the JSON object in a text, or an empty one."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(content), dict):
            return value
    return {}


def read_object(path: str) -> Record:
    """Return the JSON object in a file, or an empty one."""
    with suppress(OSError, ValueError), open(path, "rb") as stream:
        return parsed(stream.read())
    return {}


def time_of(record: Record) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text(record, "timestamp").replace("Z", "+00:00")).timestamp()
    return None


def transcripts_beside(path: str, since: float | None) -> Iterator[str]:
    """Yield the other transcripts in the same folder that have changed since a time."""
    with suppress(OSError, ValueError), os.scandir(os.path.dirname(path)) as entries:
        for entry in entries:
            is_other = entry.name.endswith(".jsonl") and entry.name != os.path.basename(path)
            if is_other and entry.stat().st_mtime >= (since or 0):
                yield entry.path
