"""The schema files in a folder that has no map yet, and what each would be called."""

import os
import re
from collections import Counter
from dataclasses import dataclass

from returnkit.gate.fixtures import match_fixture
from returnkit.gate.roster import is_schema_file
from returnkit.problems import Problem, UnreadableError
from returnkit.registry.folder import SCHEMA_SUFFIXES, SchemaFolder
from returnkit.registry.map import schema_name
from returnkit.registry.schema import Schema
from returnkit.scaffolding.changes import refusal


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    path: str
    file: str
    """As the map writes it."""
    name: str
    schema: Schema | None
    fault: Problem | None = None
    """Why there is no schema."""

    def reaches(self, other: "Found") -> bool:
        return self.schema is not None and any(file.path == other.path for file in self.schema.files[1:])


def survey(home: str) -> list[Found]:
    folder = SchemaFolder(home)
    paths = [path for path in folder.data_files() if is_schema_file(folder, path)]
    stems = {schema_name(path) for path in paths}
    paths = [path for path in paths if not _is_fixture(path, stems)]
    found = []
    for path, name in _names(folder, paths).items():
        file = folder.relative(path)
        if not file.isprintable() or "\\" in file:
            raise refusal("map", path, "a map cannot hold this file's name; rename the file")
        try:
            found.append(Found(path, file, name, Schema(name, folder.open(path), folder)))
        except UnreadableError as error:
            found.append(Found(path, file, name, None, error.problem))
    return found


def _is_fixture(path: str, names: set[str]) -> bool:
    """A fixture may look like a schema, with a field called "required" or "properties"."""
    return not path.lower().endswith(SCHEMA_SUFFIXES) and match_fixture(path, names) is not None


def _names(folder: SchemaFolder, paths: list[str]) -> dict[str, str]:
    """Each file's own name; where files share one, those in subfolders have the subfolder's in front."""
    stems = {path: _stem(folder, path) for path in paths}
    uses = Counter(stems.values())
    names: dict[str, str] = {}
    for path, stem in stems.items():
        wanted = stem if uses[stem] == 1 else f"{os.path.dirname(folder.relative(path))}/{stem}"
        name = wanted = re.sub(r"[^\w.-]+", "-", wanted).strip("-.") or "schema"
        number = 1
        while name in names.values():
            number += 1
            name = f"{wanted}-{number}"
        names[path] = name
    return names


def _stem(folder: SchemaFolder, path: str) -> str:
    stem, parent = schema_name(path), os.path.basename(os.path.dirname(folder.relative(path)))
    return parent if stem in ("schema", "index") and parent else stem
