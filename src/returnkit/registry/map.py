"""The map, `registry.yaml`. Its schema checks the shape; this module reads the values and checks the names."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from returnkit import lazy_re
from returnkit.problems import Problem, UnreadableError, in_file_order
from returnkit.reading.document import Document
from returnkit.registry.map_schema import check_shape
from returnkit.registry.pipeline import read_audit_checks, read_dispatch_contract
from returnkit.schema.schema import HANDOVER, Fields
from returnkit.text import did_you_mean, quote
from returnkit.values import Steps, field_or_none

FORMAT = 1

_SCHEMA_SUFFIX = lazy_re.compile(r"(?:\.schema)?\.(?:json|ya?ml)$", re.IGNORECASE)


class Entry(NamedTuple):
    """A schema that the map names."""

    name: str
    file: str
    """As the map gives it, relative to the map's folder."""
    steps: Steps
    """Where the map gives the file."""
    prefixes: tuple[str, ...] = ()
    max_bytes: int | None = None
    files: tuple[str, ...] = ()
    """Patterns for the ends of the paths of its reports."""
    needs_envelope: bool = True
    targets: tuple[str, ...] = ()
    """The strict forms that the gate checks."""


class Allowed(NamedTuple):
    """`lint.allow`: what the schemas use on purpose, although Ajv's strict mode refuses it."""

    drafts: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()


class AgentContract(NamedTuple):
    """What an agent type must return even if its brief cites no schema."""

    schema: str | None = None
    """None if the dispatch or the return picks among the schemas of the agent's role."""
    report: str | None = None
    """A pattern for the path of its report, from its working folder."""


class RegistryMap:
    """The valid parts of a map. The rest is left out and reported in `problems`, so the gate can go on.

    Raises `UnreadableError` for a map in a later format.
    """

    def __init__(self, document: Document) -> None:
        _check_format(document)
        self.document = document
        self._value, problems = check_shape(document)

        self.version: str = self._get("version") or ""
        self.is_in_initial_development = self._get("initial-development") is True
        self.examples = self._texts("examples")
        self.fixtures: str | None = self._get("fixtures")
        file = self._get("envelope")
        self.envelope = Entry(schema_name(file), file, ("envelope",)) if file else None
        given = {key: self._get("fields", key) for key in Fields._fields}
        self.fields = Fields(**{key: tuple(path.split(".")) for key, path in given.items() if path})
        listed = self._keys("schemas")
        self.schemas = {name: self._entry(name) for name in listed if self._get("schemas", name, "file")}
        self.names = list(dict.fromkeys([self.envelope.name, *listed] if self.envelope else listed))
        """Every schema name that the map gives, even if its entry is invalid."""
        self.roles = {
            role: tuple(name for name in self._texts("roles", role) if name in listed)
            for role in self._keys("roles")
        }
        self.contracts = {
            agent: AgentContract(*(self._get("contracts", agent, key) for key in AgentContract._fields))
            for agent in self._keys("contracts")
        }
        self.excluded: dict[str, str] = {
            key: self._get("excluded", key) or "" for key in self._keys("excluded")
        }
        self.ignored_rules = self._texts("lint", "ignore")
        self.allowed = Allowed(*(self._texts("lint", "allow", key) for key in Allowed._fields))
        self.covers_branches = self._get("coverage", "branches") is True

        self.problems = in_file_order(
            [*problems, *self._unknown_names(), *self._clashes(), *self._impossible_contracts()]
        )
        # The gate does not use these two, so they are read only from a map with no problems.
        self.dispatch = read_dispatch_contract(None if self.problems else self._get("dispatch"))
        self.audit = read_audit_checks(None if self.problems else self._get("audit"))

    @property
    def entries(self) -> dict[str, Entry]:
        """Every schema that has a name: the envelope, then the role schemas."""
        return ({self.envelope.name: self.envelope} if self.envelope else {}) | self.schemas

    @property
    def dotted_fields(self) -> dict[str, str]:
        """Where a return states its role and its status, as the map would write them."""
        return {key: dotted(path) for key, path in self.fields._asdict().items()}

    def _entry(self, name: str) -> Entry:
        path = ("schemas", name)
        return Entry(
            name=name,
            file=self._get(*path, "file"),
            steps=(*path, "file"),
            prefixes=self._texts(*path, "prefixes"),
            max_bytes=self._get(*path, "max-bytes"),
            files=self._texts(*path, "files"),
            needs_envelope=self._get(*path, "envelope") is not False,
            targets=self._texts(*path, "targets"),
        )

    def _get(self, *path: str) -> Any:
        """The value at `path`, or None if it is absent or invalid."""
        return field_or_none(self._value, path)

    def _keys(self, *path: str) -> Collection[str]:
        return self._get(*path) or {}

    def _texts(self, *path: str) -> tuple[str, ...]:
        return tuple(filter(None, self._get(*path) or ()))

    def _references(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """The path of each list of names, with the section whose keys they must be."""
        for role in self._keys("roles"):
            yield ("roles", role), "schemas"
        for work in self._keys("dispatch", "work"):
            yield ("dispatch", "work", work, "schemas"), "schemas"
            yield ("dispatch", "work", work, "crowded", "roles"), "roles"

    def _unknown_names(self) -> Iterator[Problem]:
        for path, section in self._references():
            known = self._keys(section)
            for index, name in enumerate(self._get(*path) or ()):
                if name is not None and name not in known:
                    message = f"{quote(name)} is not listed under {section}" + did_you_mean(name, known)
                    yield self.document.problem("map", message, (*path, index))

    def _impossible_contracts(self) -> Iterator[Problem]:
        """A problem for each contract whose schema is not listed, or is not one that the agent's role may return."""
        listed = self._keys("schemas")
        for agent, (name, _) in self.contracts.items():
            path = ("contracts", agent, "schema")
            if name is None:
                if agent in self.roles and not self._get("roles", agent):
                    message = f"{quote(agent)} cannot have a contract: under roles, it may return no schema"
                    yield self.document.problem("map", message, path[:2], at_key=True)
            elif name not in listed:
                message = f"{quote(name)} is not listed under schemas" + did_you_mean(name, listed)
                yield self.document.problem("map", message, path)
            elif name not in self.roles.get(agent, listed):
                message = f"{quote(name)} is not among the schemas of {quote(agent)} under roles"
                yield self.document.problem("map", message, path)

    def _clashes(self) -> Iterator[Problem]:
        """A problem for each name or prefix that two schemas share."""
        envelope = self.envelope
        twin = envelope and self.schemas.get(envelope.name)
        if envelope and twin and os.path.normpath(twin.file) != os.path.normpath(envelope.file):
            message = f"{quote(twin.name)} is already the name of the envelope"
            yield self.document.problem("map", message, ("schemas", twin.name), at_key=True)
        owners: dict[str, str] = {}
        for entry in self.schemas.values():
            for prefix in entry.prefixes:
                if (owner := owners.setdefault(prefix, entry.name)) != entry.name:
                    message = f"the prefix {quote(prefix)} already belongs to {quote(owner)}"
                    yield self.document.problem("map", message, ("schemas", entry.name, "prefixes"))


def dotted(path: Steps) -> str:
    return ".".join(map(str, path))


def map_fields(fields: Fields) -> dict[str, str]:
    """The map's `fields`: those that are not the default, as dotted paths."""
    paths = zip(Fields._fields, fields, HANDOVER, strict=True)
    return {key: dotted(path) for key, path, default in paths if path != default}


def schema_name(path: str) -> str:
    """`probe` for `schemas/probe.schema.json`."""
    return _SCHEMA_SUFFIX.sub("", os.path.basename(path))


def name_from_path(file: str) -> str:
    """Like `schema_name`, but `probe/schema.json` is named after its folder. `file` is as the map writes it."""
    stem, folder = schema_name(file), os.path.basename(os.path.dirname(file))
    return folder if stem in ("schema", "index") and folder else stem


def longest_prefix_owners(label: str, prefixes: Mapping[str, Iterable[str]]) -> list[str]:
    """The names in `prefixes` that have the longest prefix of `label`. A valid map allows no tie."""
    matches = [
        (len(prefix), name) for name, own in prefixes.items() for prefix in own if label.startswith(prefix)
    ]
    longest = max((length for length, _ in matches), default=0)
    return [name for length, name in matches if length == longest]


def path_ends_with(path: str, pattern: str) -> bool:
    """Whether a path's last parts fit a pattern such as `out/review-*.md`, where `**` is any number of folders."""
    from fnmatch import fnmatchcase

    parts = os.path.abspath(path).replace(os.sep, "/").split("/")
    ends = {len(parts)}
    for wanted in reversed(pattern.replace("\\", "/").removeprefix("./").split("/")):
        if wanted == "**":
            ends = set(range(max(ends, default=-1) + 1))
        else:
            ends = {end - 1 for end in ends if end and fnmatchcase(parts[end - 1], wanted)}
    return bool(ends)


def _check_format(document: Document) -> None:
    given = field_or_none(document.value, ("format",))
    if type(given) is int and given > FORMAT:
        message = f"this map is in format {given}; upgrade returnkit to read it"
        raise UnreadableError(document.problem("map", message, ("format",)))
