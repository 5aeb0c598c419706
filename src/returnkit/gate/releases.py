"""`gate --since`: whether the map's version and the changelog keep up with the changes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from returnkit.evolution.changes import BUMPS, Diff
from returnkit.evolution.git import snapshot
from returnkit.evolution.registries import compare_registries
from returnkit.evolution.versions import bump_between, raised
from returnkit.gate.samples import samples_of
from returnkit.phrases import quote
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.files import display_name, read_bytes
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import upward

_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history)(?:\.(?:md|rst|txt))?")
_HEADING = re.compile(r"^#+ .*|^.+(?=\n(?:=+|-+|~+) *$)", re.MULTILINE)
_MOST_CHANGES_NAMED = 10


def release_problems(catalog: Catalog, ref: str) -> list[Problem]:
    """Raises `UnusableError` if the registry at `ref` cannot be had."""
    with snapshot(ref, catalog.path) as then:
        old = then.catalog(catalog.path)
        if old is None:
            message = (
                f"there was no map here at {quote(ref)}, so there is nothing to compare the version with"
            )
            return [catalog.map.document.problem("version", message, ("version",), level="warning")]
        diff = compare_registries(old, catalog, samples_of(catalog))
    problems = [*diff.warnings, *_version_problems(catalog, old.map.version, diff, ref)]
    if catalog.map.version != old.map.version:
        problems += _changelog_problems(catalog, then.top)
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
            *(
                f"- {c.bump}{', unproven' * (not c.is_proven)}: {c.located_message}"
                for c in uncovered[:_MOST_CHANGES_NAMED]
            ),
            "returnkit diff shows them all, with documents that break",
        ]
        message = "\n".join(lines)
    else:
        return
    yield catalog.map.document.problem("version", message, ("version",))


def _changelog_problems(catalog: Catalog, top: str) -> Iterator[Problem]:
    version = catalog.map.version
    folders = (
        folder
        for folder in upward(os.path.realpath(os.path.dirname(catalog.path)))
        if len(folder) >= len(top)
    )
    paths = [
        os.path.join(folder, name)
        for folder in folders
        for name in sorted(os.listdir(folder))
        if _CHANGELOG.fullmatch(name)
    ]
    mention = re.compile(rf"(?<![\d.]){re.escape(version)}(?![\w+]|[.-]\w)")
    for path in paths:
        with suppress(UnreadableError):
            if any(map(mention.search, _HEADING.findall(decode(read_bytes(path, path), path).text))):
                return
    where = (
        f"{quote(display_name(paths[0]), 300)} has no heading"
        if paths
        else "there is no CHANGELOG.md with a heading"
    )
    message = f"the changelog has no entry: {where} for version {version}\nreturnkit diff --format markdown writes one"
    yield catalog.map.document.problem("changelog", message, ("version",))
