"""The map, `registry.yaml`: what it says, and all that is wrong with it."""

import os
import re
from collections.abc import Iterable

from returnkit import lazy_re
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.records import FrozenRecord, Record, fresh
from returnkit.registry.map_fields import MapFields
from returnkit.registry.pipeline import (
    AuditChecks,
    DispatchContract,
    read_audit_checks,
    read_dispatch_contract,
)
from returnkit.text import quote
from returnkit.values import Steps

FORMAT = 1

_OPTIONAL_KEYS = ("envelope", "fixtures", "roles", "excluded", "lint", "dispatch", "audit")
_NUMBER = "(?:0|[1-9][0-9]*)"
_VERSION = lazy_re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?")
_NAME = lazy_re.compile(r"\w[\w.-]*")
_SCHEMA_SUFFIX = lazy_re.compile(r"(?:\.schema)?\.(?:json|ya?ml)$", re.IGNORECASE)


class Entry(FrozenRecord):
    name: str
    file: str
    """As the map gives it, relative to the map's folder."""
    steps: Steps
    """Where the map gives the file."""
    prefixes: tuple[str, ...] = ()
    max_bytes: int | None = None


class RegistryMap(Record):
    """The sound parts of a map. What is not sound is left out, and told in `problems`."""

    document: Document
    version: str = ""
    envelope: Entry | None = None
    fixtures: str | None = None
    schemas: dict[str, Entry] = fresh(dict)
    roles: dict[str, tuple[str, ...]] = fresh(dict)
    excluded: dict[str, str] = fresh(dict)
    ignored_rules: tuple[str, ...] = ()
    dispatch: DispatchContract | None = None
    audit: AuditChecks = fresh(AuditChecks)
    names: list[str] = fresh(list)
    """Every schema name that the map gives, also where its entry is unsound."""
    problems: list[Problem] = fresh(list)

    @property
    def entries(self) -> dict[str, Entry]:
        """Every schema that has a name: the envelope, then the role schemas."""
        return ({self.envelope.name: self.envelope} if self.envelope else {}) | self.schemas


def schema_name(path: str) -> str:
    """`probe` for `schemas/probe.schema.json`."""
    return _SCHEMA_SUFFIX.sub("", os.path.basename(path))


def read_map(document: Document) -> RegistryMap:
    fields = MapFields(document)
    result = RegistryMap(document, problems=fields.problems)
    _check_format(fields)
    fields.mapping((), _OPTIONAL_KEYS, required=("format", "version", "schemas"))
    result.version = fields.text(("version",), "a version such as 1.0.0", _VERSION)
    if file := fields.text(("envelope",), "the path of a schema file"):
        result.envelope = Entry(schema_name(file), file, ("envelope",))
    result.fixtures = fields.text(("fixtures",), "the path of a folder") or None
    names = list(fields.mapping(("schemas",)))
    result.names = list(dict.fromkeys([*result.entries, *names]))
    result.schemas = {name: entry for name in names if (entry := _entry(fields, name, result.envelope))}
    _check_prefixes_are_distinct(fields, result.schemas.values())
    for role in fields.mapping(("roles",)):
        result.roles[role] = fields.names(("roles", role), "schemas", names)
    for file in fields.mapping(("excluded",)):
        result.excluded[file] = fields.text(("excluded", file), "the reason for leaving the file out")
    fields.mapping(("lint",), ("ignore",))
    result.ignored_rules = fields.texts(("lint", "ignore"), "a rule code")
    result.dispatch = read_dispatch_contract(fields, names, list(result.roles))
    result.audit = read_audit_checks(fields)
    return result


def _check_format(fields: MapFields) -> None:
    if not fields.has(("format",)):
        return
    given = fields.document.value["format"]
    if type(given) is not int or given < FORMAT:
        fields.wrong(("format",), str(FORMAT))
    elif given > FORMAT:
        message = f"this map is in format {given}; upgrade returnkit to read it"
        raise UnreadableError(fields.document.problem("map", message, ("format",)))


def _entry(fields: MapFields, name: str, envelope: Entry | None) -> Entry | None:
    steps = ("schemas", name)
    if not _NAME.fullmatch(name):
        message = f'{quote(name)} cannot name a schema; use letters, digits, "-", "_" and "."'
        fields.fault(steps, message, at_key=True)
    fields.mapping(steps, ("prefixes", "max-bytes"), required=("file",))
    file = fields.text((*steps, "file"), "the path of a schema file")
    prefixes = fields.texts((*steps, "prefixes"), "the start of a handover.role")
    max_bytes = fields.positive((*steps, "max-bytes"), "bytes")
    if not file:
        return None
    if envelope and name == envelope.name and os.path.normpath(file) != os.path.normpath(envelope.file):
        fields.fault(steps, f"{quote(name)} is already the name of the envelope", at_key=True)
    return Entry(name, file, (*steps, "file"), prefixes, max_bytes)


def _check_prefixes_are_distinct(fields: MapFields, entries: Iterable[Entry]) -> None:
    owners: dict[str, str] = {}
    for entry in entries:
        for prefix in entry.prefixes:
            if (owner := owners.setdefault(prefix, entry.name)) != entry.name:
                message = f"the prefix {quote(prefix)} already belongs to {quote(owner)}"
                fields.fault(("schemas", entry.name, "prefixes"), message)
