"""Semantic versions, as the map gives them."""

from typing import NamedTuple

from returnkit.evolution.changes import Bump


class VersionKey(NamedTuple):
    """Sorts by precedence: a pre-release comes before its release, and build data does not count."""

    major: int
    minor: int
    patch: int
    is_release: bool
    labels: list[tuple[bool, int, str]]


def version_key(version: str) -> VersionKey:
    release, _, pre_release = version.partition("+")[0].partition("-")
    major, minor, patch = map(int, release.split("."))
    return VersionKey(major, minor, patch, not pre_release, list(map(_label_key, pre_release.split("."))))


def bump_between(old: str, new: str) -> Bump | None:
    """How far the version was raised. None if it was lowered."""
    before, after = version_key(old), version_key(new)
    if after <= before:
        return "none" if after == before else None
    if after.major != before.major:
        return "major"
    if after.minor != before.minor:
        return "minor"
    if after.patch:
        return "patch"
    # Between pre-releases, or on to their release, it promises what that release does.
    return "minor" if after.minor else "major"


def raised(version: str, bump: Bump) -> str:
    major, minor, patch, *_ = version_key(version)
    return {
        "major": f"{major + 1}.0.0",
        "minor": f"{major}.{minor + 1}.0",
        "patch": f"{major}.{minor}.{patch + 1}",
    }.get(bump, version)


def _label_key(label: str) -> tuple[bool, int, str]:
    """Numbers go by their value, and before any word."""
    return (False, int(label), label) if label.isdigit() else (True, 0, label)
