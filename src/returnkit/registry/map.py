"""The map, `registry.yaml`: what it says, and all that is wrong with it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from returnkit.phrases import did_you_mean, field_name, listing, quote
from returnkit.pointers import Steps, value_at
from returnkit.problems import Problem
from returnkit.reading.document import Document

FORMAT = 1

_KEYS = ("format", "version", "envelope", "fixtures", "schemas", "roles", "excluded", "lint")
_NUMBER = "(?:0|[1-9][0-9]*)"
_VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?")
_NAME = re.compile(r"\w[\w.-]*")
_SCHEMA_SUFFIX = re.compile(r"(?:\.schema)?\.(?:json|ya?ml)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    file: str
    """As the map gives it, relative to the map's folder."""
    steps: Steps
    """Where the map gives the file."""
    prefixes: tuple[str, ...] = ()
    max_bytes: int | None = None


@dataclass
class RegistryMap:
    """The sound parts of a map. What is not sound is left out, and told in `problems`."""

    document: Document
    version: str = ""
    envelope: Entry | None = None
    fixtures: str | None = None
    schemas: dict[str, Entry] = field(default_factory=dict)
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    ignored_rules: tuple[str, ...] = ()
    names: list[str] = field(default_factory=list)
    """Every schema name that the map gives, also where its entry is unsound."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def entries(self) -> dict[str, Entry]:
        """Every schema that has a name: the envelope, then the role schemas."""
        return ({self.envelope.name: self.envelope} if self.envelope else {}) | self.schemas


def schema_name(path: str) -> str:
    """`probe` for `schemas/probe.schema.json`."""
    return _SCHEMA_SUFFIX.sub("", os.path.basename(path))


def read_map(document: Document) -> RegistryMap:
    return _MapReader(document).read()


class _MapReader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.map = RegistryMap(document)
        self.prefix_owners: dict[str, str] = {}

    def read(self) -> RegistryMap:
        result, top = self.map, self.document.value
        if isinstance(top, dict) and type(top.get("format")) is int and top["format"] > FORMAT:
            self.fault(("format",), f"this map is in format {top['format']}; upgrade returnkit to read it")
            return result
        top = self.mapping((), known=_KEYS, required=("format", "version", "schemas"))
        if "format" in top and (type(top["format"]) is not int or top["format"] != FORMAT):
            self.wrong(("format",), str(FORMAT))
        if "version" in top:
            result.version = self.text(("version",), "a version such as 1.0.0", _VERSION) or ""
        if "envelope" in top and (file := self.text(("envelope",), "the path of a schema file")):
            result.envelope = Entry(schema_name(file), file, ("envelope",))
        if "fixtures" in top:
            result.fixtures = self.text(("fixtures",), "the path of a folder")
        names = self.mapping(("schemas",))
        result.names = list({**result.entries, **names})
        result.schemas = {name: entry for name in names if (entry := self.entry(name))}
        result.roles = {role: self.role(role, list(names)) for role in self.mapping(("roles",))}
        for file in self.mapping(("excluded",)):
            result.excluded[file] = self.text(("excluded", file), "the reason for leaving the file out") or ""
        if "ignore" in self.mapping(("lint",), known=("ignore",)):
            result.ignored_rules = tuple(code for _, code in self.texts(("lint", "ignore"), "a rule code"))
        return result

    def entry(self, name: str) -> Entry | None:
        steps = ("schemas", name)
        if not _NAME.fullmatch(name):
            self.fault(
                steps,
                f'{quote(name)} cannot name a schema; use letters, digits, "-", "_" and "."',
                at_key=True,
            )
        fields = self.mapping(steps, known=("file", "prefixes", "max-bytes"), required=("file",))
        max_bytes = fields.get("max-bytes")
        if "max-bytes" in fields and (type(max_bytes) is not int or max_bytes < 1):
            self.wrong((*steps, "max-bytes"), "a whole number of bytes, 1 or more")
            max_bytes = None
        prefixes = self.prefixes(name) if "prefixes" in fields else ()
        file = self.text((*steps, "file"), "the path of a schema file") if "file" in fields else None
        envelope = self.map.envelope
        if (
            file
            and envelope
            and name == envelope.name
            and os.path.normpath(file) != os.path.normpath(envelope.file)
        ):
            self.fault(steps, f"{quote(name)} is already the name of the envelope", at_key=True)
        return Entry(name, file, (*steps, "file"), prefixes, max_bytes) if file else None

    def prefixes(self, name: str) -> tuple[str, ...]:
        listed = list(self.texts(("schemas", name, "prefixes"), "the start of a handover.role"))
        for steps, prefix in listed:
            if (owner := self.prefix_owners.setdefault(prefix, name)) != name:
                self.fault(steps, f"the prefix {quote(prefix)} already belongs to {quote(owner)}")
        return tuple(prefix for _, prefix in listed)

    def role(self, role: str, known: Sequence[str]) -> tuple[str, ...]:
        listed = list(self.texts(("roles", role), "the name of a schema"))
        for steps, name in listed:
            if name not in known:
                self.fault(steps, f"{quote(name)} is not listed under schemas" + did_you_mean(name, known))
        return tuple(name for _, name in listed if name in known)

    def mapping(
        self, steps: Steps, known: Sequence[str] = (), required: Sequence[str] = ()
    ) -> dict[str, Any]:
        """The mapping at `steps`. An optional section may be absent or left empty."""
        try:
            value = value_at(self.document.value, steps)
        except (KeyError, TypeError):
            return {}
        if not isinstance(value, dict):
            if value is not None or required:
                self.wrong(steps, f"a mapping with {listing(required)}" if required else "a mapping")
            return {}
        hints = {key: did_you_mean(key, known) for key in value if known and key not in known}
        for key, hint in hints.items():
            message = f"{field_name((*steps, key))} is not a key of the map"
            self.fault(
                (*steps, key), message + (hint or f"\nthe keys here are {listing(known)}"), at_key=True
            )
        for key in required:
            if key not in value and not any(quote(key) in hint for hint in hints.values()):
                self.fault(steps, f"{field_name((*steps, key))} is missing", at_key=True)
        return value

    def texts(self, steps: Steps, item: str) -> Iterator[tuple[Steps, str]]:
        value = value_at(self.document.value, steps)
        if not isinstance(value, list):
            self.wrong(steps, "a list, such as [a, b] or []")
            return
        for index in range(len(value)):
            if text := self.text((*steps, index), item):
                yield (*steps, index), text

    def text(self, steps: Steps, wanted: str, shape: re.Pattern[str] | None = None) -> str | None:
        value = value_at(self.document.value, steps)
        if (
            isinstance(value, str)
            and value.strip()
            and "\0" not in value
            and (not shape or shape.fullmatch(value))
        ):
            return value
        self.wrong(steps, wanted)
        return None

    def wrong(self, steps: Steps, wanted: str) -> None:
        value = value_at(self.document.value, steps)
        self.fault(
            steps, f"{field_name(steps)} is {'empty' if value is None else quote(value)}; it must be {wanted}"
        )

    def fault(self, steps: Steps, message: str, *, at_key: bool = False) -> None:
        self.map.problems.append(self.document.problem("map", message, steps, at_key=at_key))
