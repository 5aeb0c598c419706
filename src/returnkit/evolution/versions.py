"""Semantic versions, as the map gives them."""

from returnkit.evolution.changes import BUMPS, Bump


def version_key(version: str) -> tuple[tuple[int, ...], bool, list[tuple[bool, int, str]]]:
    """Sorts by precedence: a pre-release comes before its release, and build data does not count."""
    release, _, pre_release = version.partition("+")[0].partition("-")
    labels = [
        (not label.isdigit(), int(label) if label.isdigit() else 0, label) for label in pre_release.split(".")
    ]
    return tuple(map(int, release.split("."))), not pre_release, labels


def bump_between(old: str, new: str) -> Bump | None:
    """How far the version was raised. None if it was lowered."""
    before, after = version_key(old), version_key(new)
    if after <= before:
        return "none" if after == before else None
    if (
        before[0] == after[0]
    ):  # between pre-releases, or on to their release: it promises what that release does
        return "patch" if after[0][2] else "minor" if after[0][1] else "major"
    return BUMPS[3 - next(index for index in range(3) if before[0][index] != after[0][index])]


def raised(version: str, bump: Bump) -> str:
    major, minor, patch = version_key(version)[0]
    return {
        "major": f"{major + 1}.0.0",
        "minor": f"{major}.{minor + 1}.0",
        "patch": f"{major}.{minor}.{patch + 1}",
    }.get(bump, version)
