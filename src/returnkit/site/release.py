"""One version of a site: its source files, its folder and index record, and how two copies differ."""

import ntpath
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePath
from typing import Any

from returnkit.diff.changes import Diff
from returnkit.export.bundle import bundle
from returnkit.problems import Problem, UnreadableError, UnusableError, in_file_order
from returnkit.reading.files import display_name, read_bytes
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME
from returnkit.schema.node import SchemaFile
from returnkit.site.index import PAGE, Record, digest_of, json_bytes, value_digest
from returnkit.site.pages import version_pages
from returnkit.text import quote, unused_name
from returnkit.validation.contract import Contract

_PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml", ".xht", ".svg", ".xml")
_LONGEST_STEM = 200  # bytes; most file systems end at 255


@dataclass(frozen=True, slots=True)
class Sources:
    """The map, its schemas and every file that they refer to."""

    files: dict[str, bytes]
    """By their paths from the map's folder. The map is always `registry.yaml`."""
    home: str
    """Where the map's folder is in a version's folder."""

    def place(self, path: str) -> str:
        """Where one of `files` is in a version's folder."""
        return posixpath.normpath(posixpath.join(self.home, path))


def read_sources(catalog: Catalog) -> Sources:
    """Read the map and its schema files. Raises `UnusableError` if a schema is broken or not portable."""
    if problems := _schema_problems(catalog.usable()):
        raise UnusableError(in_file_order(problems))
    needed = schema_files(catalog)
    if pages := [file for name, file in needed.items() if name.lower().endswith(_PAGE_SUFFIXES)]:
        message = "a host would serve this schema as a web page\nend its name in .json or .yaml"
        raise UnusableError(Problem(code="unportable", file=file.name, message=message) for file in pages)
    paths = {name: catalog.path_of(name) for name in needed} | {MAP_NAME: catalog.path}
    try:
        files = {name: read_bytes(path, display_name(path)) for name, path in sorted(paths.items())}
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None
    return Sources(files, _home(catalog, files))


def _home(catalog: Catalog, names: Iterable[str]) -> str:
    """The map's folder in the copy, nested deeply enough for a path like "../common/a.json" to resolve."""
    depth = max(name.split("/").count("..") for name in names)
    above = PurePath(catalog.folder.path).parts[1:][-depth:] if depth else ()
    padding = ["_"] * (depth - len(above))
    return posixpath.join("schemas", *above, *padding)


def schema_files(catalog: Catalog) -> dict[str, SchemaFile]:
    """Every file that a listed schema needs, by its path from the map's folder."""
    return {
        catalog.folder.relative(file.path): file
        for name in catalog.map.entries
        for file in catalog.schema(name).files
        if file.path
    }


def check_copy(catalog: Catalog, copied_map: str) -> None:
    """Raises `UnusableError` unless each schema in the copy is the one in `catalog`."""
    copy = cache(partial(Catalog, copied_map))
    for name, entry in catalog.map.entries.items():
        if not _has_schema(copy, name, catalog.schema(name).digest):
            message = (
                f"{quote(name)} is not the same schema in a copy of the registry\n"
                "move the files that it needs into the map's folder, and do not edit them during a publish"
            )
            raise UnusableError([catalog.map.document.problem("unportable", message, entry.steps)])


def _has_schema(catalog: Callable[[], Catalog], name: str, digest: str) -> bool:
    try:
        schema = catalog().schema(name)
    except UnusableError:
        return False
    return not schema.problems and schema.digest == digest


def _schema_problems(catalog: Catalog) -> list[Problem]:
    problems = []
    for name, entry in catalog.map.entries.items():
        if os.path.isabs(entry.file) or ntpath.isabs(entry.file):
            message = f"{quote(entry.file)} would lead nowhere on a site\ngive the path from the map's folder"
            problems.append(catalog.map.document.problem("unportable", message, entry.steps))
            continue
        try:
            Contract(catalog.schema(name))
        except UnusableError as error:
            problems += error.problems
    return problems


def differences(published: Catalog, catalog: Catalog) -> Iterator[str]:
    """Describe each difference between a published registry and the current one.

    As for a schema's digest, layout, comments and order do not count. Nor do the map's own settings.
    """
    old, new = _content(published), _content(catalog)
    for part in old | new:
        if part not in new:
            yield f"{part} was removed"
        elif part not in old:
            yield f"{part} is new"
        elif value_digest(old[part]) != value_digest(new[part]):
            yield f"{part} has changed"


def _content(catalog: Catalog) -> dict[str, Any]:
    content: dict[str, Any] = {
        f"the file {quote(path)}": file.root.value for path, file in schema_files(catalog).items()
    }
    for name, entry in catalog.map.schemas.items():
        path = catalog.folder.relative(catalog.path_of(entry.file))
        content[f"the map's entry for {quote(name)}"] = [
            path,
            sorted(set(entry.prefixes)),
            sorted(set(entry.files)),
            entry.max_bytes,
        ]
    for key, dotted in catalog.map.dotted_fields.items():
        content[f"the {key} field"] = dotted
    for role, names in catalog.map.roles.items():
        content[f"the agent role {quote(role)}"] = sorted(set(names))
    if envelope := catalog.map.envelope:
        content["the map's envelope"] = catalog.folder.relative(catalog.path_of(envelope.file))
    return content


@dataclass(frozen=True, slots=True)
class Release:
    record: Record
    files: dict[str, bytes]
    """By their paths from the site's folder."""
    warnings: list[Problem]


def build_release(catalog: Catalog, sources: Sources, previous: str | None, diff: Diff | None) -> Release:
    version = catalog.map.version
    files = {f"{version}/{sources.place(path)}": content for path, content in sources.files.items()}
    schemas = {}
    for name, stem in _file_stems(catalog.map.entries).items():
        entry, schema = catalog.map.entries[name], catalog.schema(name)
        bundle_file = f"{version}/bundles/{stem}.schema.json"
        files[bundle_file] = json_bytes(bundle(schema))
        schemas[name] = {
            "file": f"{version}/{sources.place(catalog.folder.relative(catalog.path_of(entry.file)))}",
            "bundle": bundle_file,
            "page": f"{version}/pages/{stem}.html",
            "digest": schema.digest,
            "prefixes": list(entry.prefixes),
            "files": list(entry.files),
            "statuses": schema.statuses,
            "max-bytes": entry.max_bytes,
        }
    record: Record = {
        "version": version,
        "previous": previous,
        "bump": diff.bump if diff else None,
        "page": f"{version}/{PAGE}",
        "map": f"{version}/{sources.place(MAP_NAME)}",
        "envelope": catalog.map.envelope.name if catalog.map.envelope else None,
        "fields": catalog.map.dotted_fields,
        "roles": {role: list(names) for role, names in catalog.map.roles.items()},
        "schemas": schemas,
    }
    changes = [change for change in diff.changes if not change.is_repeat] if diff else []
    pages, warnings = version_pages(catalog, record, changes)
    files |= pages
    record["files"] = {file: digest_of(files[file]) for file in sorted(files)}
    return Release(record, files, warnings)


def _file_stems(names: Iterable[str]) -> dict[str, str]:
    """A plain file name for each schema, distinct also on a host that ignores case."""
    taken: set[str] = set()
    return {name: unused_name(_safe_stem(name), taken) for name in names}


def _safe_stem(name: str) -> str:
    shortened = re.sub(r"[^\w.-]+", "-", name).encode()[:_LONGEST_STEM].decode(errors="ignore")
    return shortened.lstrip(".-") or "schema"
