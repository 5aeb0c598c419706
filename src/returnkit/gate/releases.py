"""`gate --since`: whether the map's version and the changelog cover the changes since a git ref."""

import os
import re
from collections.abc import Iterator

from returnkit.diff.changes import BUMPS, Change, Diff, bump_between, raised
from returnkit.diff.git import snapshot
from returnkit.diff.registries import compare_registries
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import samples_of
from returnkit.registry.locating import upward
from returnkit.text import quote

_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history)(?:\.(?:md|rst|txt))?")
_HEADING = re.compile(r"^#+ .*|^.+(?=\n(?:=+|-+|~+) *$)", re.MULTILINE)
_MOST_CHANGES_NAMED = 10


def release_problems(catalog: Catalog, ref: str) -> list[Problem]:
    """Compare the registry with the one at a git ref. Raises `UnusableError` if it cannot be read there."""
    with snapshot(ref, catalog.path) as earlier:
        old = earlier.catalog(catalog.path)
        if old is None:
            message = (
                f"there was no map here at {quote(ref)}, so there is nothing to compare the version with"
            )
            return [catalog.map.document.problem("version", message, ("version",), level="warning")]
        diff = compare_registries(old, catalog, samples_of(catalog))
    problems = [*diff.warnings, *_version_problems(catalog, old.map.version, diff, ref)]
    if catalog.map.version != old.map.version:
        problems += _changelog_problems(catalog, earlier.top)
    return problems


def _version_problems(catalog: Catalog, before: str, diff: Diff, ref: str) -> Iterator[Problem]:
    version = catalog.map.version
    given = bump_between(before, version)
    if given is None:
        message = f"the version went down, from {before} at {quote(ref)} to {version}"
    elif BUMPS.index(given) < BUMPS.index(diff.bump):
        uncovered = [change for change in diff.changes if BUMPS.index(change.bump) > BUMPS.index(given)]
        lines = [
            f"the version is {version}, but the changes since {before} at {quote(ref)} need a {diff.bump} bump, "
            f"to {raised(before, diff.bump)}",
            *map(_change_line, uncovered[:_MOST_CHANGES_NAMED]),
            "returnkit diff shows them all, with documents that break",
        ]
        message = "\n".join(lines)
    else:
        return
    yield catalog.map.document.problem("version", message, ("version",))


def _change_line(change: Change) -> str:
    bump = change.bump if change.is_proven else f"{change.bump}, unproven"
    return f"- {bump}: {change.located_message}"


def _changelog_problems(catalog: Catalog, top: str) -> Iterator[Problem]:
    version = catalog.map.version
    paths = list(_changelogs(catalog, top))
    if any(_has_entry(path, version) for path in paths):
        return
    if paths:
        lack = f"{quote(display_name(paths[0]), 300)} has no heading"
    else:
        lack = "there is no CHANGELOG.md with a heading"
    message = f"the changelog has no entry: {lack} for version {version}\nreturnkit diff --format markdown writes one"
    yield catalog.map.document.problem("changelog", message, ("version",))


def _changelogs(catalog: Catalog, top: str) -> Iterator[str]:
    """The changelog files from the map's folder up to `top`, the nearest first."""
    for folder in upward(os.path.realpath(os.path.dirname(catalog.path))):
        if len(folder) < len(top):
            break
        for name in filter(_CHANGELOG.fullmatch, sorted(os.listdir(folder))):
            yield os.path.join(folder, name)


def _has_entry(path: str, version: str) -> bool:
    try:
        text = decode(read_bytes(path, path), path).text
    except UnreadableError:
        return False
    mention = re.compile(rf"(?<![\d.]){re.escape(version)}(?![\w+]|[.-]\w)")
    return any(map(mention.search, _HEADING.findall(text)))
