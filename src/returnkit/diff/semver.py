"""Semantic versions: their order, and the bump between two of them."""

from typing import Literal, NamedTuple

Bump = Literal["none", "patch", "minor", "major"]

BUMPS: tuple[Bump, ...] = ("none", "patch", "minor", "major")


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
    # Only the pre-release changed, so the bump is that of its release: minor for 1.2.0, and major for 2.0.0.
    return "minor" if after.minor else "major"


def raised(version: str, bump: Bump) -> str:
    major, minor, patch, *_ = version_key(version)
    return {
        "major": f"{major + 1}.0.0",
        "minor": f"{major}.{minor + 1}.0",
        "patch": f"{major}.{minor}.{patch + 1}",
    }.get(bump, version)


def needed_bump(version: str, bump: Bump, *, initial_development: bool) -> Bump:
    """The bump that changes to `version` need. SemVer lets a break below 1.0.0 be a minor one."""
    return "minor" if initial_development and bump == "major" and not version_key(version).major else bump


def covers(old: str, new: str, bump: Bump) -> bool:
    """Whether going from `old` to `new` is at least `bump`."""
    given = bump_between(old, new)
    return given is not None and BUMPS.index(given) >= BUMPS.index(bump)


def next_version(version: str, bump: Bump) -> str:
    """The lowest release that covers `bump`. After a pre-release, that may be its own release."""
    release = ".".join(map(str, version_key(version)[:3]))
    return release if bump != "none" and covers(version, release, bump) else raised(version, bump)


def _label_key(label: str) -> tuple[bool, int, str]:
    """The sort key of one part of a pre-release. Numbers sort by value, and before any word."""
    return (False, int(label), label) if label.isdigit() else (True, 0, label)
