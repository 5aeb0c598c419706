"""Conditions on results, and a bounded search for results that meet them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from returnkit.values import ABSENT, Steps
from returnkit.workflow.check.outline import Claim, Outline

_MOST_STEPS = 3_000


@dataclass(frozen=True, eq=False)
class Result:
    """What one call of `agent` returns."""

    outline: Outline
    may_be_none: bool = False
    is_prose: bool = False
    is_member: bool = False
    """Whether it is a member of an `Enum`, which is taken to be the same as its value."""

    def allows(self, claims: Sequence[Claim]) -> bool:
        if self.may_be_none and all(claim.holds(ABSENT) for claim in claims):
            return True
        return self.outline.allows(claims)


class Place(NamedTuple):
    """A result, or a value inside it."""

    result: Result
    steps: Steps = ()

    @property
    def about(self) -> "About":
        return frozenset({self})

    def at(self, *steps: str | int) -> "Place":
        return Place(self.result, (*self.steps, *steps))


About = frozenset[Place | None]
"""The places that a value or a condition may depend on. None stands for all of them."""
NOTHING: About = frozenset()
EVERYTHING: About = frozenset({None})


@dataclass(frozen=True)
class Fact:
    """A test of one place. `Claim` has the tests."""

    place: Place
    test: str
    operand: Any = None

    @property
    def about(self) -> About:
        return self.place.about


@dataclass(frozen=True)
class Opaque:
    """A condition that is not understood. Those with equal keys have the same outcome."""

    about: About = NOTHING
    key: Hashable = field(default_factory=object)


@dataclass(frozen=True)
class Not:
    operand: "Fact | Opaque | All"

    @property
    def about(self) -> About:
        return self.operand.about


class All:
    def __init__(self, parts: Sequence["Condition"]) -> None:
        self.parts = parts
        self.about: About = NOTHING.union(*(part.about for part in parts))


Condition = Fact | Opaque | Not | All
TRUE: Condition = All(())


def negate(condition: Condition) -> Condition:
    return condition.operand if isinstance(condition, Not) else Not(condition)


FALSE = negate(TRUE)


def constant(outcome: object) -> Condition:
    return TRUE if outcome else FALSE


def all_of(*conditions: Condition) -> Condition:
    parts = dict.fromkeys(condition for condition in conditions if condition != TRUE)
    if FALSE in parts or any(negate(part) in parts for part in parts):
        return FALSE
    return All(tuple(parts)) if len(parts) > 1 else next(iter(parts), TRUE)


def any_of(*conditions: Condition) -> Condition:
    return negate(all_of(*map(negate, conditions)))


def choose(test: Condition, then: Condition, otherwise: Condition) -> Condition:
    return then if then == otherwise else any_of(all_of(test, then), all_of(negate(test), otherwise))


def can_happen(goal: Condition, given: Sequence[Condition], may_prove: Callable[[Place], bool]) -> bool:
    """Whether valid results were found for which `goal` and all that is `given` are true.

    The search passes through no opaque condition on a place that `may_prove` the opposite, and it gives up after
    a fixed number of steps. So True is certain, and False is not.
    """
    search = _Search(goal, may_prove)
    return search.finds([goal]) and search.finds([goal, *reversed(given)])


class _Search:
    """Tries the alternatives of each `or` in turn, depth first."""

    def __init__(self, goal: Condition, may_prove: Callable[[Place], bool]) -> None:
        self._results = {place.result for place in goal.about if place}
        self._may_prove = may_prove
        self._steps = 0

    def finds(self, goals: list[Condition]) -> bool:
        most = _MOST_STEPS + 10 * len(goals)
        stack: list[tuple[list[Condition], set[Condition], list[All]]] = [(goals, set(), [])]
        while stack and self._steps < most:
            new, assumed, choices = stack.pop()
            assumed, choices = set(assumed), list(choices)
            if not self._assume(new, assumed, choices):
                continue
            options = {choice: _open_options(choice, assumed) for choice in choices}
            undecided = {choice: left for choice, left in options.items() if left is not None}
            if not undecided:
                return True
            self._steps += len(undecided) // 10
            first = min(undecided, key=lambda choice: (len(undecided[choice]) > 1, self._is_aside(choice)))
            stack += (([option], assumed, list(undecided)) for option in reversed(undecided[first]))
        return False

    def _is_aside(self, choice: All) -> bool:
        return not any(place and place.result in self._results for place in choice.about)

    def _assume(self, new: Iterable[Condition], assumed: set[Condition], choices: list[All]) -> bool:
        """Add to what is assumed and to the choices that are left. Returns whether that can all be true."""
        pending, changed = list(new), set()
        for condition in pending:
            self._steps += 1
            if condition in assumed:
                continue
            if negate(condition) in assumed:
                return False
            assumed.add(condition)
            match condition:
                case All():
                    pending += condition.parts
                case Not(All() as choice):
                    choices.append(choice)
                case Fact(place) | Not(Fact(place)):
                    changed.add(place.result)
                case _ if any(place is None or self._may_prove(place) for place in condition.about):
                    return False
        claims = _claims(assumed) if changed else {}
        return all(result.allows(claims[result]) for result in changed)


def _open_options(choice: All, assumed: set[Condition]) -> list[Condition] | None:
    """The ways that are left to make a conjunction false. None if it is false already."""
    options = [negate(part) for part in choice.parts if part not in assumed]
    return options if assumed.isdisjoint(options) else None


def _claims(assumed: set[Condition]) -> dict[Result, list[Claim]]:
    claims = defaultdict(list)
    for condition in assumed:
        fact = condition.operand if isinstance(condition, Not) else condition
        if isinstance(fact, Fact):
            claims[fact.place.result].append(
                Claim(fact.place.steps, fact.test, fact.operand, fact is condition)
            )
    return claims
