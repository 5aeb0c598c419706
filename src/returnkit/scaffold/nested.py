"""Searches a project for folders of schemas that have no map yet."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from returnkit.problems import UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.report import read_data_file
from returnkit.registry.locating import MAP_NAME
from returnkit.schema.folder import DATA_SUFFIXES, SCHEMA_SUFFIXES

_DEEPEST = 5
_BYTES_SEARCHED = 2**16
# Folders of other people's files, of build output, and of test data. Hidden ones such as .claude are searched.
_SKIPPED = re.compile(
    r"\.(git|hg|svn|tox|nox|next|yarn|idea|vscode|terraform|local|cargo|npm|.*cache)|node_modules|site-packages"
    r"|vendor|third.party|build|dist|target|_*(tests?|testdata|fixtures|pycache)_*"
)
_MARKS_OF_A_SKIPPED_FOLDER = (MAP_NAME, "pyvenv.cfg", "conda-meta", ".git")


def nested_schemas(root: str) -> dict[str, list[str]]:
    """The schema files in each topmost folder below `root` that has some."""
    found: dict[str, list[str]] = {}
    for path in _schema_files(root):
        top = next((folder for folder in found if path.startswith(folder + os.sep)), os.path.dirname(path))
        found.setdefault(top, []).append(os.path.relpath(path, top))
    return found


def _schema_files(root: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        is_skipped = folder != root and any(
            mark in (*names, *subfolders) for mark in _MARKS_OF_A_SKIPPED_FOLDER
        )
        is_last = is_skipped or folder.count(os.sep) - root.count(os.sep) >= _DEEPEST
        subfolders[:] = [] if is_last else sorted(name for name in subfolders if not _SKIPPED.fullmatch(name))
        if folder != root and not is_skipped:
            paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
            yield from filter(_is_plainly_a_schema, paths)


def _is_plainly_a_schema(path: str) -> bool:
    """Stricter than the gate's test, since most data files in a project are something else."""
    if path.lower().endswith(SCHEMA_SUFFIXES):
        return True
    with suppress(UnreadableError):
        if path.lower().endswith(DATA_SUFFIXES) and b"properties" in read_bytes(path, path, _BYTES_SEARCHED):
            value = read_data_file(path, path).value
            return isinstance(value, dict) and (
                "json-schema.org" in str(value.get("$schema"))
                or "$defs" in value
                or (value.get("type") == "object" and "properties" in value)
            )
    return False
