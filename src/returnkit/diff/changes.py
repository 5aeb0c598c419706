"""The result of a comparison, and the semantic versions that its bump applies to."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from returnkit.problems import Problem
from returnkit.values import ABSENT

Bump = Literal["none", "patch", "minor", "major"]
Direction = Literal["narrows", "widens"]
Consumer = Literal["writers", "readers"]

BUMPS: tuple[Bump, ...] = ("none", "patch", "minor", "major")


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    message: str
    """One sentence in plain words, without its full stop. Users' text in it is escaped for a terminal."""
    bump: Bump
    hurts: tuple[Consumer, ...] = ()
    schemas: tuple[str, ...] = ()
    """Every schema that it shows in. Empty for a change to the map's roles."""
    direction: Direction | None = None
    """What `witness` shows: valid before and invalid now, or the reverse."""
    witness: Any = ABSENT
    """A document for the first of `schemas`, confirmed by both validators."""
    definition: str | None = None
    """In a file that holds only definitions, the one that `witness` is a value for."""
    is_proven: bool = True
    is_repeat: bool = False
    """Whether it only gives a witness for the other direction of another change, such as a rename."""
    cause: Hashable = field(default=None, compare=False)
    """Equal for the changes that one edit of a shared file brings about in several schemas."""

    @property
    def located_message(self) -> str:
        """The message, with the schemas that it shows in unless it names them itself."""
        is_named = self.cause is None or not self.schemas
        return self.message if is_named else f"{self.message} (in {', '.join(self.schemas)})"


@dataclass(frozen=True, slots=True)
class Diff:
    changes: list[Change]
    narrows: bool | None = False
    """Whether some document was valid and is not any more. None where that is unproven."""
    widens: bool | None = False
    warnings: list[Problem] = field(default_factory=list)

    @property
    def bump(self) -> Bump:
        return max((change.bump for change in self.changes), key=BUMPS.index, default="none")


def by_cause(changes: Iterable[Change]) -> list[list[Change]]:
    """The changes that one edit brought about, in one list for each edit."""
    groups: dict[Hashable, list[Change]] = {}
    for change in changes:
        groups.setdefault((change.cause, change.bump, change.is_proven, change.is_repeat), []).append(change)
    return list(groups.values())


def any_of(answers: Iterable[bool | None]) -> bool | None:
    """Three-valued `any`: True if an answer is true, else None if one is unproven, else False."""
    answers = list(answers)
    if any(answers):
        return True
    return None if None in answers else False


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
