"""The files that make up a version: the map, its schemas and all that they refer to."""

import ntpath
import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from returnkit.phrases import quote
from returnkit.problems import Problem, UnreadableError, UnusableError, in_file_order
from returnkit.reading.files import display_name, read_bytes
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME
from returnkit.registry.schema_file import SchemaFile
from returnkit.validation.contract import Contract

_PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml", ".xht", ".svg", ".xml")


@dataclass(frozen=True, slots=True)
class Sources:
    files: dict[str, bytes]
    """By their paths from the map's folder. The map is always `registry.yaml`."""
    home: str
    """Where the map's folder lies in a version's folder."""

    def place(self, path: str) -> str:
        """Where one of `files` lies in a version's folder."""
        return posixpath.normpath(posixpath.join(self.home, path))


def read_sources(catalog: Catalog) -> Sources:
    """Raises `UnusableError` unless every schema can judge documents, and can be copied."""
    if problems := _unusable(catalog.usable()):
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
    """For "../common/a.json" to lead to the same file, the copy needs that many of the folders above the map."""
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
    for name, entry in catalog.map.entries.items():
        if not _holds(copied_map, name, catalog.schema(name).digest):
            message = (
                f"{quote(name)} is not the same schema in a copy of the registry\n"
                "move the files that it needs into the map's folder, and do not edit them during a publish"
            )
            raise UnusableError([catalog.map.document.problem("unportable", message, entry.steps)])


def _holds(map_path: str, name: str, digest: str) -> bool:
    try:
        schema = Catalog(map_path).schema(name)
    except UnusableError:
        return False
    return not schema.problems and schema.digest == digest


def _unusable(catalog: Catalog) -> list[Problem]:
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
