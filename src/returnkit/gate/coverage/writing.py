"""Adding cases to the end of a schema's file of cases. Nothing that is there is touched."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

from returnkit.gate.cases import VALID, has_no_cases
from returnkit.gate.coverage.generating import NewCase
from returnkit.gate.spelling import flow, is_plain
from returnkit.phrases import in_full
from returnkit.pointers import to_pointer
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.decoding import decode, encoding_of
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.yaml_text import read_yaml
from returnkit.reasoning.edits import ABSENT, identity
from returnkit.storage import write_atomically

_HEADING = "# Each case edits a fixture, and says what is expected. `returnkit coverage --write` adds more.\n"
# A name starts its line, so it may hold the commas and brackets that a value between braces may not.
_PLAIN_NAME = re.compile(r"[A-Za-z][\w/$.,\[\]()-]*(?: [\w/$.,\[\]()-]+)*", re.ASCII)
_LONGEST_NAME = 150


def append_cases(path: str, cases: Sequence[NewCase]) -> None:
    """Raises `UnusableError`, with the file unchanged, unless it would read back as the old cases and the new."""
    name = display_name(path)
    try:
        content = read_bytes(path, name) if os.path.lexists(path) else _HEADING.encode()
        old = _entries(content, name)
        new: dict[str, Any] = {}
        for case in cases:
            new[_free_name(case.name, taken=old | new)] = _fields(case)
        content = _appended(content, new)
        if identity(_entries(content, name)) == identity(old | new):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_atomically(path, content)
            return
        cause = "that would change the last case; end the file with a comment line"
    except UnreadableError:
        cause = "it is not a plain mapping with each case's name at the start of a line"
    except OSError as error:
        cause = error.strerror or str(error)
    message = f"cases cannot be added to this file: {cause}"
    raise UnusableError([Problem(code="io", file=name, message=message)])


def _free_name(wanted: str, taken: Collection[str]) -> str:
    stem = wanted[:_LONGEST_NAME]
    if stem not in taken:
        return stem
    numbered = (f"{stem}, {number}" for number in count(2))
    return next(name for name in numbered if name not in taken)


def _appended(content: bytes, entries: dict[str, Any]) -> bytes:
    """`content` with `entries` at its end, in its own encoding and line endings."""
    encoding = encoding_of(content)
    text = content.decode(encoding).lstrip("\ufeff")
    added = "" if not text or text.endswith(("\n", "\r")) else "\n"
    for name, fields in entries.items():
        key = name if is_plain(name, _PLAIN_NAME) else in_full(name)
        added += f"{key}:\n  {flow(fields)}\n"
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return content + added.encode(encoding)


def _entries(content: bytes, name: str) -> dict[str, Any]:
    source = decode(content, name)
    return {} if has_no_cases(source.text) else dict(read_yaml(source.block()).value)


def _fields(case: NewCase) -> dict[str, Any]:
    removed = [to_pointer(steps) for steps, value in case.edits if value is ABSENT]
    fields = {
        "base": case.base,
        "remove": _one_or_all(removed),
        "set": {to_pointer(steps) or "/": value for steps, value in case.edits if value is not ABSENT},
        "expect": _one_or_all(case.sample.stated) or VALID,
    }
    return {key: value for key, value in fields.items() if value}


def _one_or_all(texts: Sequence[str]) -> str | list[str]:
    return texts[0] if len(texts) == 1 else list(texts)
