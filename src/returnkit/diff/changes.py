"""The result of a comparison."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from returnkit.diff.semver import BUMPS, Bump
from returnkit.problems import Problem
from returnkit.values import ABSENT

if TYPE_CHECKING:
    from returnkit.diff.attribution import Attribution

Direction = Literal["narrows", "widens"]
Consumer = Literal["writers", "readers"]
MapKey = tuple[str | None, ...]
"""A part of a map, such as `("prefix", schema, text)`."""

DIRECTIONS: tuple[Direction, Direction] = ("narrows", "widens")
"""By the side that accepts the witness."""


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
    map_key: MapKey | None = None
    """For a change to the map, the part that changed."""
    subject: str = ""
    """The field's name that the message starts with, if it does."""
    open_question: Direction | None = None
    """Set if it only says that the prover could not decide this direction."""

    @property
    def edit(self) -> Hashable:
        """Equal for the changes that are listed as one for a registry."""
        return self.cause, self.bump, self.is_proven, self.is_repeat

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
    attributions: "dict[tuple[str, str], Attribution]" = field(default_factory=dict)
    """By a schema's old and new name. Empty unless asked for, since they keep the whole comparison in memory."""

    @property
    def bump(self) -> Bump:
        return max((change.bump for change in self.changes), key=BUMPS.index, default="none")


def by_cause(changes: Iterable[Change]) -> list[list[Change]]:
    """The changes that one edit brought about, in one list for each edit."""
    groups: dict[Hashable, list[Change]] = {}
    for change in changes:
        groups.setdefault(change.edit, []).append(change)
    return list(groups.values())


def any_of(answers: Iterable[bool | None]) -> bool | None:
    """Three-valued `any`: True if an answer is true, else None if one is unproven, else False."""
    answers = list(answers)
    if any(answers):
        return True
    return None if None in answers else False
