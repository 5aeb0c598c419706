"""A schema's file of cases: adding generated cases at its end, and removing them. No other line is ever changed."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

from returnkit.gate.cases import VALID, has_no_cases
from returnkit.gate.coverage.origin import GeneratedDigests, has_earlier_name
from returnkit.gate.coverage.search import NewCase
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode, encoding_of
from returnkit.reading.yaml.reader import read_yaml
from returnkit.storage import write_atomically
from returnkit.text import in_full
from returnkit.values import ABSENT, canonical, to_pointer
from returnkit.yaml_writer import flow, is_plain

_HEADING = "# Each case edits a fixture, and says what is expected. `returnkit coverage --write` adds more.\n"
# A name starts its line, so it may hold the commas and brackets that a value between braces may not.
_PLAIN_NAME = re.compile(r'[A-Za-z][\w/$.,\[\]()-]*(?: [\w/$.,\[\]()"-]+)*', re.ASCII)
_LONGEST_NAME = 150
_HAS_CASES = "cases"
"""Marks a record that covers the file of cases, and not only fixtures."""
_KEYS = ("base", "remove", "set", "expect")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NOT_PLAIN = "it is not a plain mapping with each case's name at the start of a line"


class CaseFile:
    """The file as it is now, which need not exist. Its methods raise `UnusableError` and leave it unchanged."""

    def __init__(self, path: str, schema: str) -> None:
        self.path = path
        self._name = display_name(path)
        with self._reporting("cases cannot be added to this file"):
            self._content = read_bytes(path, self._name) if os.path.lexists(path) else _HEADING.encode()
            self._encoding = encoding_of(self._content)
            self._entries = self._read(self._content)
        self._record = GeneratedDigests(os.path.dirname(path), schema)
        self._lines = _LINE.findall(self._content.decode(self._encoding))

    @cached_property
    def generated(self) -> dict[str, range]:
        """The cases that are just as they were generated, each with the indexes of its lines."""
        plain = dict(self._plain_cases())
        if _HAS_CASES in self._record:
            return {
                name: lines for name, lines in plain.items() if [name, self._entries[name]] in self._record
            }
        alike = {name: lines for name, lines in plain.items() if has_earlier_name(name, self._entries[name])}
        # In a file that a person started, one or two such cases are more likely theirs.
        is_ours = "".join(self._lines[:1]).strip().endswith(_HEADING.strip()) or len(alike) > 2
        return alike if is_ours else {}

    def _plain_cases(self) -> Iterator[tuple[str, range]]:
        """The cases that are laid out as generated ones are, with no comment above or below."""
        lines = [line.rstrip("\r\n").lstrip("\ufeff") for line in self._lines]
        starts = {line: index for index, line in enumerate(lines)}
        for name, fields in self._entries.items():
            if not isinstance(fields, dict) or list(fields) != [key for key in _KEYS if key in fields]:
                continue
            written = _as_lines(name, fields)
            if (start := starts.get(written[0])) is not None and lines[start : start + 2] == written:
                above, below = (
                    "".join(lines[max(start - 1, 0) : start]),
                    "".join(lines[start + 2 : start + 3]),
                )
                has_comment = (above.startswith("#") and above != _HEADING.strip()) or re.match(
                    r"\s+#", below
                )
                if not has_comment:
                    yield name, range(start, start + 2)

    def base_of(self, name: str) -> Any:
        return self._entries[name].get("base")

    def append(self, cases: Sequence[NewCase]) -> int:
        """Add the cases that the file lacks, and return how many. Another run may have added some meanwhile."""
        present = set(map(canonical, self._entries.values()))
        entries, lines = dict(self._entries), []
        for case in cases:
            if canonical(fields := _fields(case)) not in present:
                name = _free_name(case.name, taken=entries)
                entries[name] = fields
                lines += _as_lines(name, fields)
        if lines:
            ending = "\r\n" if any(line.endswith("\r\n") for line in self._lines) else "\n"
            last = "".join(self._lines[-1:]).lstrip("\ufeff")
            added = ("" if not last or last.endswith(("\n", "\r")) else ending) + "".join(
                own + ending for own in lines
            )
            with self._reporting("cases cannot be added to this file"):
                self._replace(self._content + added.encode(self._encoding), entries)
        return len(lines) // 2

    def remove(self, names: Collection[str]) -> None:
        """Remove some of the `generated` cases."""
        dropped = {index for name in names for index in self.generated[name]}
        kept = "".join(line for index, line in enumerate(self._lines) if index not in dropped)
        mark = "\ufeff" if 0 in dropped and self._lines[0].startswith("\ufeff") else ""
        entries = {name: fields for name, fields in self._entries.items() if name not in names}
        with self._reporting("cases cannot be removed from this file"):
            self._replace((mark + kept).encode(self._encoding), entries)

    def _replace(self, content: bytes, entries: dict[str, Any]) -> None:
        """Write `content`, if it reads back as `entries`."""
        if canonical(self._read(content)) != canonical(entries):
            raise OSError("that would change the last case; end the file with a comment line")
        generated = [
            [name, own]
            for name, own in entries.items()
            if name in self.generated or name not in self._entries
        ]
        removed = [[name, own] for name, own in self._entries.items() if name not in entries]
        self._record.update(
            [_HAS_CASES, *generated], removed
        )  # first: if the write fails, a spare digest is harmless
        write_atomically(self.path, content)

    def _read(self, content: bytes) -> dict[str, Any]:
        source = decode(content, self._name)
        value = {} if has_no_cases(source.text) else read_yaml(source.block()).value
        if not isinstance(value, dict):
            raise OSError(_NOT_PLAIN)
        return value

    @contextmanager
    def _reporting(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (UnreadableError, OSError) as error:
            cause = error.strerror or str(error) if isinstance(error, OSError) else _NOT_PLAIN
            raise UnusableError(
                [Problem(code="io", file=self._name, message=f"{failure}: {cause}")]
            ) from None


def _as_lines(name: str, fields: Any) -> list[str]:
    return [f"{name if is_plain(name, _PLAIN_NAME) else in_full(name)}:", f"  {flow(fields)}"]


def _free_name(wanted: str, taken: Collection[str]) -> str:
    stem = wanted[:_LONGEST_NAME]
    if stem not in taken:
        return stem
    numbered = (f"{stem}, {number}" for number in count(2))
    return next(name for name in numbered if name not in taken)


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
