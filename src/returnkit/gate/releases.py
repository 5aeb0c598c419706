"""`gate --since`: whether the map's version and the changelog cover the changes since a git ref."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from returnkit.diff.git import snapshot
from returnkit.diff.replay import Replay
from returnkit.diff.run import diff_registries
from returnkit.diff.semver import bump_between, covers, needed_bump
from returnkit.gate.markdown import block_tokens
from returnkit.output.changes import listed
from returnkit.output.replay import breaks_in_brief
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import upward
from returnkit.results import DiffResult, SchemaChange
from returnkit.text import quote

_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history)(?:\.(?:md|rst|txt))?")
_HEADING = re.compile(r"^#+ .*|^.+(?=\n(?:=+|-+|~+) *$)", re.MULTILINE)
_LINK_TARGET = re.compile(r"\]\([^()]*\)|\]\[[^][]*\]|\w{1,9}://\S*")
_DATE = re.compile(r"\b\d{4}[-./]\d\d[-./]\d\d\b|\b\d\d[./]\d\d[./]\d{4}\b")
_ANY_VERSION = re.compile(r"\d\.\d+\.\d")
# Before a version, these words make a heading a sentence about something else.
_OF_A_SENTENCE = re.compile(
    r"(?i)(?<![\w-])(?:to|from|since|with|after|before|than|until|(?:upgrad|updat|requir|migrat|us)(?:e[ds]?|ing)"
    r"|(?:bump|drop|support|pin|add|fix)(?:[pn]?ed|e?s|[pn]?ing)?)(?![\w-])"
)
_MOST_CHANGES_NAMED = 10


def check_release(
    catalog: Catalog, ref: str, replay: Replay | None = None
) -> tuple[list[Problem], DiffResult | None]:
    """The problems and the changes since a git ref. Raises `UnusableError` if the registry cannot be read there."""
    with snapshot(ref, catalog.path) as earlier:
        old = earlier.catalog(catalog.path)
        if old is None:
            message = (
                f"there was no map here at {quote(ref)} in the repository {quote(earlier.top, 300)}, "
                "so there is nothing to compare the version with"
            ) + (", and nothing was replayed" if replay else "")
            return [catalog.map.document.problem("version", message, ("version",), level="warning")], None
        diff = diff_registries(old, catalog, replay)
    problems = [*diff.problems, *version_problems(catalog, old.map.version, diff, f"at {quote(ref)}")]
    problems += _replay_problems(catalog, old.map.version, diff)
    if catalog.map.version != old.map.version:
        problems += _changelog_problems(catalog, earlier.top)
    return problems, diff


def version_problems(catalog: Catalog, before: str, diff: DiffResult, where: str) -> Iterator[Problem]:
    """An error if the map's version does not cover the changes since the version `before`, which is `where`."""
    version, is_initial = catalog.map.version, catalog.map.is_in_initial_development
    uncovered = [
        change
        for change in listed(diff)
        if not covers(before, version, needed_bump(before, change.bump, initial_development=is_initial))
    ]
    if bump_between(before, version) is None:
        message = f"the version went down, from {before} {where} to {version}"
    elif uncovered:
        bump = needed_bump(before, diff.bump, initial_development=is_initial)
        lines = [
            f"the version is {version}, but the changes since {before} {where} need a {bump} bump, "
            f"to {diff.next_version}",
            *map(_change_line, uncovered[:_MOST_CHANGES_NAMED]),
            f"returnkit diff{' --replay' if diff.replay else ''} shows them all, with documents that break",
        ]
        if bump != needed_bump(before, diff.bump, initial_development=True):
            lines.append(
                "to let a break below 1.0.0 be a minor bump, add initial-development: true to the map"
            )
        message = "\n".join(lines)
    else:
        return
    yield catalog.map.document.problem("version", message, ("version",))


def _replay_problems(catalog: Catalog, before: str, diff: DiffResult) -> Iterator[Problem]:
    """An error if real returns break in a release that does not announce a break."""
    version = catalog.map.version
    bump = needed_bump(before, "major", initial_development=catalog.map.is_in_initial_development)
    if diff.replay and diff.replay.newly_invalid and not covers(before, version, bump):
        lines = [
            *breaks_in_brief(diff, _MOST_CHANGES_NAMED),
            f"release this as {diff.next_version}, or keep accepting those returns",
        ]
        yield catalog.map.document.problem("replay", "\n".join(lines), ("version",))


def _change_line(change: SchemaChange) -> str:
    bump = change.bump if change.proven else f"{change.bump}, unproven"
    return f"- {bump}: {change.summary}"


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
    for heading in _headings(path, text):
        words = _LINK_TARGET.sub("]", heading)
        if found := mention.search(words):
            lead_in = _DATE.sub("", words[: found.start()])
            if not _ANY_VERSION.search(lead_in) and not _OF_A_SENTENCE.search(lead_in):
                return True
    return False


def _headings(path: str, text: str) -> list[str]:
    # reStructuredText underlines a heading with what Markdown takes for a fence.
    if not path.lower().endswith(".md") and "```" not in text:
        return _HEADING.findall(text)
    pairs = pairwise(block_tokens(text))
    return [inline.content.rpartition("\n")[2] for token, inline in pairs if token.type == "heading_open"]
