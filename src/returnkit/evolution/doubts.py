"""A clause without a proof, and where to look for a document that breaks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from returnkit.evolution.places import Place
from returnkit.evolution.terms import Term, all_of

Known = list[Term]
"""Clauses that hold of a value."""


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

    def inside(self, step: str, enclose: Callable[[Term], Term], only: str | None = None) -> "Doubt":
        conditions = tuple(((step, *place), condition) for place, condition in self.conditions)
        return replace(
            self,
            only=(only, *self.only) if only else self.only,
            place=(step, *self.place),
            conditions=conditions,
            leads=lambda: map(enclose, self.leads()),
        )

    def given(self, assumption: Term, *, is_condition: bool = False) -> "Doubt":
        conditions = (((), assumption),) * is_condition + self.conditions
        return replace(
            self, conditions=conditions, leads=lambda: (all_of(assumption, lead) for lead in self.leads())
        )
