"""What `extract`, `lint`, `gate`, `coverage` and `diff` return: frozen values that hold only plain data.

The commands print the same values. `Result`, which validation returns, is in `problems`, so that validating
does not import `dataclasses`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from returnkit.problems import Problem, has_errors
from returnkit.text import count

OnProgress = Callable[[int, int, str], None]
"""Called during long work with how many units are done, how many there are, and a label for them."""


@dataclass(frozen=True, kw_only=True, repr=False)
class _Base:
    problems: tuple[Problem, ...] = ()

    _IN_REPR: ClassVar[tuple[str, ...]] = ()

    @property
    def ok(self) -> bool:
        """Whether no problem is an error."""
        return not has_errors(self.problems)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        values = ((name, getattr(self, name)) for name in ("ok", *self._IN_REPR))
        shown = ", ".join(f"{name}={value!r}" for name, value in values if value is not None)
        return f"<{type(self).__name__}: {shown}, {count(len(self.problems), 'problem')}>"


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckResult(_Base):
    """The result of a check that has a strict mode."""

    strict: bool = False

    @property
    def ok(self) -> bool:
        """Whether no problem is an error or, in strict mode, there is no problem at all."""
        return not (self.problems if self.strict else has_errors(self.problems))


@dataclass(frozen=True, kw_only=True, repr=False)
class ExtractResult(_Base):
    """The document in a report. `ok` means that one was read, not that it is valid."""

    source: str
    document: Any = None
    """None also if there is no document; `ok` is then false, and `problems` says why."""
    omitted: int = 0
    """How many more warnings were found than `problems` lists."""

    _IN_REPR = ("source",)


@dataclass(frozen=True, kw_only=True, repr=False)
class LintResult(CheckResult):
    """What lint found. After a fix, `problems` holds only what is left."""

    files: tuple[str, ...] = ()
    """The schema files that were linted."""
    fixed: int = 0
    """How many findings were fixed."""
    complete: bool = True
    """False if a file could not be read, or a fix could not be written."""

    _IN_REPR = ("fixed",)


@dataclass(frozen=True, kw_only=True)
class MatrixRow:
    """One fixture against every schema. An unusable schema neither accepts nor rejects it."""

    fixture: str
    schema: str
    """The schema that the fixture belongs to."""
    kind: str
    """Whether that schema must accept it ("valid") or reject it ("invalid")."""
    accepted_by: tuple[str, ...]
    rejected_by: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class GateResult(CheckResult):
    """What the gate found, and how many schemas, fixture files and cases it checked."""

    schemas: int = 0
    fixtures: int = 0
    cases: int = 0
    tested: int | None = None
    """How many rules the fixtures test. None unless coverage was measured."""
    total: int | None = None
    """How many rules there are. None unless coverage was measured."""
    matrix: tuple[MatrixRow, ...] = ()
    """Empty unless it was asked for."""
    files: tuple[str, ...] = ()
    """The map, the usable schemas, their fixtures, and the files of examples."""
    examples: int = 0
    """How many worked examples were checked, in the files under the map's `examples`."""
    diff: "DiffResult | None" = None
    """The changes since the git ref. None unless they were compared."""

    _IN_REPR = ("schemas", "fixtures", "cases", "tested", "total")

    @property
    def percentage(self) -> float | None:
        """The share of the rules that are tested, rounded down. None unless coverage was measured."""
        return None if self.tested is None or self.total is None else percentage_of(self.tested, self.total)


@dataclass(frozen=True, kw_only=True)
class SchemaCoverage:
    """How many rules of one schema, or of one shared file, are tested, and how many are redundant."""

    name: str
    tested: int
    total: int
    redundant: int

    @property
    def percentage(self) -> float:
        """The share of the rules that are tested, rounded down."""
        return percentage_of(self.tested, self.total)


@dataclass(frozen=True, kw_only=True, repr=False)
class CoverageResult(CheckResult):
    """How many rules the fixtures test. Each untested rule is a warning, and each failing fixture an error."""

    tested: int
    total: int
    schemas: tuple[SchemaCoverage, ...]
    redundant: tuple[Problem, ...]
    """The rules that change no verdict. They do not count towards `total`."""
    written_to: tuple[tuple[str, int], ...] = ()
    """Each file that gained cases, with how many."""
    created: tuple[str, ...] = ()
    """Each valid fixture that was generated, because its schema had none."""
    pruned_from: tuple[tuple[str, int], ...] = ()
    """Each file that lost generated cases which no longer applied, with how many."""
    stale: int = 0
    """How many generated cases and fixtures no longer apply, and would be removed by `prune`."""

    _IN_REPR = ("tested", "total", "written")

    @property
    def written(self) -> int:
        """How many cases were added."""
        return sum(number for _, number in self.written_to)

    @property
    def percentage(self) -> float:
        """The share of the rules that are tested, rounded down."""
        return percentage_of(self.tested, self.total)


@dataclass(frozen=True, kw_only=True)
class SchemaChange:
    """One difference between two versions of a schema or a registry."""

    message: str
    summary: str
    """The message, followed by the affected schemas unless it names them itself."""
    bump: Literal["none", "patch", "minor", "major"]
    hurts: tuple[Literal["writers", "readers"], ...]
    schemas: tuple[str, ...]
    proven: bool
    """False if neither a witness nor a proof was found. The change then counts as breaking."""
    direction: Literal["narrows", "widens"] | None
    """Whether `witness` was valid and is now invalid ("narrows"), or the reverse. None if there is no witness."""
    witness: Any
    """A document for the first of `schemas` that shows the change."""
    definition: str | None = None
    """In a file that holds only definitions, the one that `witness` is a value for."""
    repeats: bool = False
    """True if it only shows the other direction of another change, such as a rename. Text leaves it out."""
    subject: str = ""
    """The field's name that the message starts with. Empty if it starts otherwise."""

    def __str__(self) -> str:
        return f"{self.bump}: {self.summary}"


@dataclass(frozen=True, kw_only=True)
class ReplayCause:
    """One reason why some real returns become invalid, or become valid."""

    change: int | None
    """An index into the diff's `changes`. None if no listed change explains them."""
    message: str
    """The change's message, or else the problem of the first example."""
    count: int
    examples: tuple[Problem, ...]
    """What is wrong in the first few returns, under the version that rejects them."""


@dataclass(frozen=True, kw_only=True)
class ReplayResult:
    """What the changes do to real returns. A return is in one of the counts, but may have several causes."""

    newly_invalid: int = 0
    newly_valid: int = 0
    still_valid: int = 0
    still_invalid: int = 0
    unreadable: int = 0
    unmatched: int = 0
    """How many returns no schema applies to, on either side."""
    without_text: int = 0
    """How many lines of hook logs hold no return. They are not part of `total`."""
    breaks: tuple[ReplayCause, ...] = ()
    """Why returns are newly invalid, the commonest cause first."""
    fixes: tuple[ReplayCause, ...] = ()
    """Why returns are newly valid, the commonest cause first."""
    skipped: tuple[Problem, ...] = ()
    """The problem of the first unreadable return, and of the first unmatched one."""

    @property
    def replayed(self) -> int:
        """How many returns were validated."""
        return self.newly_invalid + self.newly_valid + self.still_valid + self.still_invalid

    @property
    def total(self) -> int:
        """How many returns were found, including the unreadable and the unmatched."""
        return self.replayed + self.unreadable + self.unmatched


@dataclass(frozen=True, kw_only=True, repr=False)
class DiffResult(_Base):
    """The changes between two versions. A change is not an error, so test `breaking` or `bump`, not `ok`."""

    changes: tuple[SchemaChange, ...]
    bump: Literal["none", "patch", "minor", "major"]
    """The version bump that the changes need."""
    narrows: bool | None
    """Whether some document was valid and is now invalid. None if that is unproven."""
    widens: bool | None
    """Whether some document was invalid and is now valid. None if that is unproven."""
    next_version: str | None
    """The version that the newer registry should have. None for schema files, which have no version."""
    replay: ReplayResult | None = None
    """None unless real returns were replayed. A change that breaks one is major."""

    _IN_REPR = ("bump",)

    @property
    def breaking(self) -> bool:
        """Whether the changes need a major bump."""
        return self.bump == "major"


def percentage_of(tested: int, total: int) -> float:
    """Rounded down to a tenth, so that 100 means every rule."""
    return tested * 1000 // total / 10 if total else 100.0
