"""A clause without a proof, and where to look for a document that breaks it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from returnkit.evolution import deciding
from returnkit.evolution.places import Place
from returnkit.evolution.terms import ANYTHING, TYPE_IT_IS_ABOUT, Known, Term, all_of, negation


@dataclass(frozen=True, slots=True)
class Doubt:
    clause: Term
    known: Known
    """What was known of the value that `clause` is about."""
    leads: Callable[[], Iterator[Term]]
    """Descriptions of values, at the place where the proof began, that may break the clause."""
    place: Place = ()
    conditions: tuple[tuple[Place, Term], ...] = ()
    only: tuple[str, ...] = ()
    """Which items or keys are meant, in words, where `place` stands for all of them."""
    is_overlap: bool = False
    """For a `oneOf`: the value may fit two branches, rather than none."""

    @property
    def subject(self) -> Place:
        """`place`, or for `required`, the field itself."""
        return (*self.place, *self.clause.rule) if self.clause.kind == "required" else self.place

    def inside(self, step: str, enclose: Callable[[Term], Term], only: str | None = None) -> "Doubt":
        """The doubt about a member, as one about its holder."""
        return replace(
            self,
            only=(only, *self.only) if only else self.only,
            place=(step, *self.place),
            conditions=tuple(((step, *place), condition) for place, condition in self.conditions),
            leads=lambda: map(enclose, self.leads()),
        )

    def given(self, assumption: Term) -> "Doubt":
        """The doubt, for only those values that meet `assumption`."""
        return replace(self, leads=lambda: (all_of(assumption, lead) for lead in self.leads()))

    def when(self, condition: Term) -> "Doubt":
        """Like `given`, for an assumption that the message is to mention."""
        return replace(self.given(condition), conditions=(((), condition), *self.conditions))


def doubt_about(known: Known, clause: Term, nearest: Sequence[Doubt] = ()) -> Doubt:
    """`nearest` are doubts about parts of the clause, whose leads are worth following too."""

    def leads() -> Iterator[Term]:
        yield from deciding.difference(known, clause)
        for doubt in nearest:
            yield from doubt.leads()
        opposite = clause.rule if clause.kind == "not" else negation(clause)
        yield all_of(TYPE_IT_IS_ABOUT.get(clause.kind, ANYTHING), opposite)

    return Doubt(clause, known, leads)


def doubt_about_overlap(known: Known, clause: Term, both: Term) -> Doubt:
    """A value may meet `both` of two branches of a `oneOf`."""
    return Doubt(clause, known, lambda: iter([both]), is_overlap=True)
