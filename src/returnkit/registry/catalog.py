"""A map together with the schemas that it lists."""

import os

from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.report import syntax_of
from returnkit.reading.source import decode
from returnkit.reading.yaml.reader import read_yaml
from returnkit.registry.locating import builtin_map, find_map
from returnkit.registry.map import Entry, RegistryMap, longest_prefix_owners, path_ends_with, schema_name
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.python_types import TypeReference, import_schema
from returnkit.schema.schema import HANDOVER, Fields, Schema
from returnkit.text import did_you_mean, listing, quote


class Catalog:
    """Reads the map at once, and each schema on first use. A `map_path` of None is the built-in map."""

    def __init__(self, map_path: str | None) -> None:
        self.is_builtin = map_path is None
        self.path = os.path.abspath(builtin_map() if map_path is None else map_path)
        self.name = name = display_name(self.path)
        try:
            self.map = RegistryMap(read_yaml(decode(read_bytes(self.path, name), name).block()))
        except UnreadableError as error:
            problem = error.problem
            if problem.code == "missing":
                problem = Problem(code="missing", file=name, message="there is no registry map here")
            raise UnusableError([problem]) from None
        listed = [self.path_of(entry.file) for entry in self.map.entries.values()]
        excluded = {self.path_of(file) for file in self.map.excluded}
        self.folder = SchemaFolder(os.path.dirname(self.path), listed, excluded)
        self._schemas: dict[str, Schema] = {}
        self._patterns = [
            (pattern, entry.name) for entry in self.map.schemas.values() for pattern in entry.files
        ]

    def usable(self) -> "Catalog":
        """Return this catalog, or raise `UnusableError` if its map has errors. Only the gate skips this."""
        if self.map.problems:
            raise UnusableError(self.map.problems)
        return self

    @property
    def description(self) -> str:
        where = "the built-in registry" if self.is_builtin else f"the registry {self.name}"
        return f"{where} (version {self.map.version})" if self.map.version else where

    def path_of(self, file: str) -> str:
        """A path as the map writes it, made absolute. Backslashes work on every system."""
        folder, file = os.path.dirname(self.path), file.replace("\\", "/")
        # From a linked folder, ".." leads to the parent of its target.
        is_outside = file.startswith("..") and os.path.islink(folder)
        return os.path.normpath(os.path.join(os.path.realpath(folder) if is_outside else folder, file))

    def schema(self, name: str) -> Schema:
        if name not in self._schemas:
            self._schemas[name] = self._open(self._entry(name))
        return self._schemas[name]

    def name_for(self, label: str) -> str | None:
        """The schema whose prefix is the longest that starts `label`."""
        prefixes = {name: entry.prefixes for name, entry in self.map.schemas.items()}
        return max(longest_prefix_owners(label, prefixes), default=None)

    def names_for_path(self, path: str) -> list[str]:
        """The schemas whose `files` fit a report's path. As with prefixes, the longest pattern wins."""
        if not self._patterns or path.startswith("<"):  # such as <stdin>, which is no path
            return []
        fitting = [
            (len(pattern.replace("*", "")), name)
            for pattern, name in self._patterns
            if path_ends_with(path, pattern)
        ]
        longest = max((length for length, _ in fitting), default=0)
        return list(dict.fromkeys(name for length, name in fitting if length == longest))

    def schema_at(self, path: str) -> Schema | None:
        """The schema in a file that the map lists or that is in its folder, else None."""
        path = os.path.abspath(path)
        for entry in self.map.entries.values():
            if self.path_of(entry.file) == path:
                return self.schema(entry.name)
        is_inside = path.startswith(os.path.join(self.folder.path, ""))
        return _unlisted(self.folder, path, self.map.fields) if is_inside else None

    def schema_of_type(self, reference: TypeReference) -> Schema:
        """Import a Python type as a schema. Raises `UnusableError`."""
        folder = SchemaFolder("")
        try:
            file = folder.literal(import_schema(reference), str(reference))
        except UnreadableError as error:
            raise UnusableError([error.problem]) from None
        return Schema(reference.attribute, file, folder, paths=self.map.fields)

    def _entry(self, name: str) -> Entry:
        entries = self.map.entries
        if name in entries:
            return entries[name]
        message = f"there is no schema named {quote(name)}; this registry has {listing(list(entries))}"
        # The space keeps "probe.json" from equalling "probe", which would then not be suggested.
        message += did_you_mean(schema_name(name) + " ", entries)
        raise UnusableError([Problem(code="unknown-schema", file=self.name, message=message)])

    def _open(self, entry: Entry) -> Schema:
        try:
            file = self.folder.open(self.path_of(entry.file))
        except UnreadableError as error:
            problem = self._absent_file(entry) if error.problem.code == "missing" else error.problem
            raise UnusableError([problem]) from None
        return Schema(entry.name, file, self.folder, entry.max_bytes, self.map.fields)

    def _absent_file(self, entry: Entry) -> Problem:
        hint = did_you_mean(entry.file, map(self.folder.relative, self.folder.data_files()))
        message = f"there is no file {quote(entry.file)} beside the map{hint}"
        return self.map.document.problem("missing", message, entry.steps)


def catalog_for(registry: str | None, schema: str | None) -> Catalog:
    """The catalog at `registry`, or else the nearest, for validating against `schema`."""
    try:
        return Catalog(find_map(registry)).usable()
    except UnusableError:
        if registry is None and (isinstance(schema, TypeReference) or looks_like_path(schema or "")):
            return Catalog(None)  # a schema file or a type needs no map, so a broken one nearby is ignored
        raise


def looks_like_path(schema: str) -> bool:
    return syntax_of(schema) is not None or "/" in schema or os.sep in schema


def lone_schema(path: str, folder: SchemaFolder | None = None) -> Schema:
    """A schema file outside any map. Its references resolve in its own folder, or by a relative path."""
    return _unlisted(folder or SchemaFolder(os.path.dirname(path), is_open=True), path)


def _unlisted(folder: SchemaFolder, path: str, fields: Fields = HANDOVER) -> Schema:
    try:
        return Schema(schema_name(path), folder.open(path), folder, paths=fields)
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None
