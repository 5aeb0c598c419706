"""Adding cases to the end of a schema's file of cases. Nothing that is there is touched."""

import json
import os
import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from returnkit.gate.cases import VALID, has_no_cases
from returnkit.gate.coverage.generating import NewCase
from returnkit.phrases import in_full
from returnkit.pointers import to_pointer
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.decoding import decode, encoding_of
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.yaml_text import read_yaml
from returnkit.reasoning.edits import ABSENT, identity
from returnkit.storage import write_atomically

_HEADING = "# Each case edits a fixture, and says what is expected. `returnkit coverage --write` adds more.\n"
_PLAIN = re.compile(r"[A-Za-z/][\w/$~.-]*(?: [\w/$~.-]+)*", re.ASCII)
_PLAIN_KEY = re.compile(r"[A-Za-z][\w/$.,\[\]()-]*(?: [\w/$.,\[\]()-]+)*", re.ASCII)
_NOT_TEXT_SOMEWHERE = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_LONGEST_NAME = 150


def append_cases(path: str, cases: Sequence[NewCase]) -> None:
    name = display_name(path)
    try:
        content = read_bytes(path, name) if os.path.lexists(path) else _HEADING.encode()
        old = _entries(content, name)
        new: dict[str, Any] = {}
        for case in cases:
            numbered = (
                case.name[:_LONGEST_NAME] + (f", {number}" if number > 1 else "") for number in count(1)
            )
            new[next(key for key in numbered if key not in old and key not in new)] = _fields(case)
        encoding = encoding_of(content)
        text = content.decode(encoding)
        added = "" if text.lstrip("\ufeff")[-1:] in ("", "\n", "\r") else "\n"
        added += "".join(f"{_scalar(key, _PLAIN_KEY)}:\n  {_flow(fields)}\n" for key, fields in new.items())
        content += (added.replace("\n", "\r\n") if "\r\n" in text else added).encode(encoding)
        if identity(_entries(content, name)) == identity(old | new):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            return write_atomically(path, content)
        cause = "that would change the last case; end the file with a comment line"
    except UnreadableError:
        cause = "it is not a plain mapping with each case's name at the start of a line"
    except OSError as error:
        cause = error.strerror or str(error)
    raise UnusableError(
        [Problem(code="io", file=name, message=f"cases cannot be added to this file: {cause}")]
    )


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


def _flow(value: Any) -> str:
    """One line that YAML 1.1 and 1.2 read alike, which no library's writer promises."""
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{_scalar(key, _PLAIN)}: {_flow(member)}" for key, member in value.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return (
        _scalar(value, _PLAIN)
        if isinstance(value, str)
        else re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))
    )


def _scalar(text: str, plain: re.Pattern[str]) -> str:
    is_plain = plain.fullmatch(text) and text.lower() not in _NOT_TEXT_SOMEWHERE
    return text if is_plain else in_full(text)
