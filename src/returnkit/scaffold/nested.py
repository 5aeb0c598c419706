"""Searches a project for the schemas and the maps below its root."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from returnkit.problems import UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.report import read_data_file
from returnkit.registry.locating import MAP_NAME
from returnkit.schema.folder import DATA_SUFFIXES, SCHEMA_SUFFIXES

_DEEPEST = 5
_MOST_FOLDERS_FOR_A_MAP = 2000
_BYTES_SEARCHED = 2**16
# Folders of other people's files, of build output, and of test data. Hidden ones such as .claude are searched.
_SKIPPED = re.compile(
    r"\.(git|hg|svn|tox|nox|next|yarn|idea|vscode|terraform|local|cargo|npm|.*cache)|node_modules|site-packages"
    r"|bower_components|Pods|_*(vendor(ed)?|third.?party|3rd.?party|extern(al)?|deps)|build|dist|target"
    r"|_*(tests?|testdata|fixtures|pycache)_*"
)
_MARKS_OF_A_SKIPPED_FOLDER = ("pyvenv.cfg", "conda-meta", ".git")
_OF_RETURNS = re.compile(r"(?i)schemas|contracts|agent|claude|return|report|out.?put")
_OF_SETTINGS = re.compile(r"(?i)config|settings|options|manifest")


def nested_schemas(root: str) -> dict[str, list[str]]:
    """The schema files in each topmost folder below `root` that has some, and has no map."""
    found: dict[str, list[str]] = {}
    for path in _not_ignored(root, list(_schema_files(root))):
        top = next((folder for folder in found if path.startswith(folder + os.sep)), os.path.dirname(path))
        found.setdefault(top, []).append(os.path.relpath(path, top))
    return found


def may_describe_returns(root: str, folder: str, files: list[str]) -> bool:
    """Whether a folder's schemas are likely to be for agents. Many projects have one for their settings."""
    paths = (os.path.relpath(os.path.join(folder, file), root) for file in files)
    others = [path for path in paths if not _OF_SETTINGS.search(path)]
    return len(others) > 1 or any(map(_OF_RETURNS.search, others))


def nested_map(root: str) -> str | None:
    """The first map below `root`. The search is cut short in a large tree, such as a home folder."""
    for folder, names in islice(_folders(root), _MOST_FOLDERS_FOR_A_MAP):
        path = os.path.join(folder, MAP_NAME)
        with suppress(UnreadableError):
            if MAP_NAME in names and b"\nschemas:" in read_bytes(path, path, _BYTES_SEARCHED):
                return path
    return None


def _schema_files(root: str) -> Iterator[str]:
    for folder, names in _folders(root):
        if MAP_NAME not in names:
            paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
            yield from filter(_is_plainly_a_schema, paths)


def _folders(root: str) -> Iterator[tuple[str, list[str]]]:
    """The project's own folders below `root`, with the names of their files. None is below a map."""
    for folder, subfolders, names in os.walk(root):
        is_skipped = folder != root and any(
            mark in (*names, *subfolders) for mark in _MARKS_OF_A_SKIPPED_FOLDER
        )
        is_last = is_skipped or MAP_NAME in names or folder.count(os.sep) - root.count(os.sep) >= _DEEPEST
        subfolders[:] = [] if is_last else sorted(name for name in subfolders if not _SKIPPED.fullmatch(name))
        if folder != root and not is_skipped:
            yield folder, names


def _not_ignored(root: str, paths: list[str]) -> list[str]:
    """The paths that git does not ignore: all of them, without git or outside a repository."""
    command, given = ["git", "check-ignore", "-z", "--stdin"], b"\0".join(map(os.fsencode, paths))
    try:
        output = subprocess.run(command, cwd=root, input=given, capture_output=True).stdout
    except OSError:
        return paths
    ignored = set(os.fsdecode(output).split("\0"))
    return [path for path in paths if path not in ignored]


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
