"""Finds the file that defines an agent type: Markdown with front matter, or TOML."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from returnkit.problems import UnreadableError
from returnkit.reading.files import read_bytes, walk
from returnkit.reading.source import decode


class Definition(NamedTuple):
    name: str
    path: str
    text: str


def find_definition(agent_type: str, folders: Iterable[str]) -> Definition | None:
    """Return the definition of an agent type from the first of `folders` that has one."""
    return next((found for found in definitions(folders) if found.name == agent_type), None)


def definitions(folders: Iterable[str]) -> Iterator[Definition]:
    """Yield every definition below `folders`. An unreadable one is skipped, as the host skips it."""
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        for path in walk(folder):
            if isinstance(path, str) and path.endswith((".md", ".toml")):
                with suppress(UnreadableError, ValueError):
                    yield _read(path)


def read_toml(text: str) -> dict[str, Any]:
    """Parse TOML, or raise `ValueError`."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    return dict(tomllib.loads(text))


def _read(path: str) -> Definition:
    stem, extension = os.path.splitext(os.path.basename(path))
    text = decode(read_bytes(path, path), path).text
    name, text = _from_toml(text) if extension == ".toml" else (_name_in_front_matter(text), text)
    return Definition(name or stem, path, text)


def _name_in_front_matter(text: str) -> str:
    # Hosts accept front matter that is not valid YAML, such as a description with a colon in it.
    front_matter = text.partition("\n---")[0] if text.startswith("---") else ""
    name = re.search(r"\nname:[ \t]*[\"']?([^\n\"'#]*)", front_matter)
    return name[1].strip() if name else ""


def _from_toml(text: str) -> tuple[str, str]:
    """Return the name, and the text of all the top-level strings."""
    strings = {key: value for key, value in read_toml(text).items() if isinstance(value, str)}
    return strings.get("name", ""), "\n\n".join(strings.values())
