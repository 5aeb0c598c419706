"""What is known at one point of a script: its variables, and the conditions that led there."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import takewhile
from typing import NamedTuple

from returnkit.workflow.check.logic import FALSE, NOTHING, TRUE, About, Condition, all_of, any_of, negate
from returnkit.workflow.check.names import Variable
from returnkit.workflow.check.symbols import Collection, Either, Symbol, Unknown, about_all, either


class State(NamedTuple):
    variables: Mapping[Variable, Symbol]
    known: tuple[Condition, ...] = ()

    @property
    def is_reachable(self) -> bool:
        return self.known[-1:] != (FALSE,)

    def given(self, condition: Condition) -> "State":
        is_new = self.is_reachable and condition != TRUE
        return State(self.variables, (*self.known, condition)) if is_new else self

    def without(self, scope: object) -> "State":
        return State(
            {one: value for one, value in self.variables.items() if one.scope is not scope}, self.known
        )

    def since(self, earlier: Sequence[Condition]) -> tuple[Condition, ...]:
        """The conditions after those that it shares with another state."""
        shared = takewhile(lambda pair: pair[0] is pair[1], zip(self.known, earlier, strict=False))
        return self.known[sum(1 for _ in shared) :]


class Exit(NamedTuple):
    """One way out of a branch, a loop or a function."""

    state: State
    value: Symbol


class Flow:
    def __init__(self) -> None:
        self.state = State({})
        self.tests: list[Condition] = []
        """The tests of the branches around this point."""
        self.caught: list[str] = []
        """The exceptions that the code around this point handles."""
        self.history: list[About] = []
        """What each condition so far was about."""
        self.loops = 0
        """How many loops are around this point."""
        self.round = 0
        """Goes up with each round of a loop, where the same call may give another value."""
        self._derived: dict[Hashable, Unknown] = {}
        self._owners: dict[Symbol, Symbol | None] = {}

    def bind(self, variable: Variable, symbol: Symbol) -> None:
        self.state = State({**self.state.variables, variable: symbol}, self.state.known)

    def assume(self, condition: Condition) -> None:
        self.history.append(condition.about)
        self.state = self.state.given(condition)

    def leave(self) -> State:
        """Return the state, and make what follows unreachable."""
        state, self.state = self.state, self.state.given(FALSE)
        return state

    def derive(self, key: Hashable, *operands: Symbol) -> Unknown:
        """The result of an operation that is not followed. It is the same each time for the same operands."""
        about = about_all(operands)
        derived = self._derived.setdefault((key, operands, about), Unknown(about))
        self._owners[derived] = operands[0] if operands else None
        return derived

    def taint(self, symbol: Symbol | None, about: About) -> None:
        """Note that a change has made a value, and each that it was taken from, depend on more places."""
        while isinstance(symbol, Unknown | Collection):
            symbol.about |= about
            symbol = self._owners.get(symbol)

    def branch(self, test: Condition, then: Callable[[], Symbol], otherwise: Callable[[], Symbol]) -> Symbol:
        """Follow both sides of a test, and join them."""
        start, exits = self.state, []
        self.tests.append(test)
        for condition, follow in ((test, then), (negate(test), otherwise)):
            self.state = start
            self.assume(condition)
            value = follow() if self.state.is_reachable else Unknown()
            exits.append(Exit(self.state, value))
        self.tests.pop()
        return self.join(exits)

    def split(self, symbol: Symbol, follow: Callable[[Symbol], Symbol]) -> Symbol:
        """Follow each value that a symbol may have."""
        if not isinstance(symbol, Either):
            return follow(symbol)
        then, otherwise = symbol.then, symbol.otherwise
        return self.branch(
            symbol.test, lambda: self.split(then, follow), lambda: self.split(otherwise, follow)
        )

    def join(self, exits: Sequence[Exit]) -> Symbol:
        """Go on from all of these exits, which must exclude each other, and return their value."""
        reachable = [one for one in exits if one.state.is_reachable]
        if not reachable:
            self.state = exits[-1].state
            return Unknown()
        self.state, value = reduce(_join, reversed(reachable))
        return value

    @contextmanager
    def catching(self, exceptions: Sequence[str]) -> Iterator[None]:
        before, self.caught = self.caught, [*self.caught, *exceptions]
        yield
        self.caught = before

    def about_since(self, mark: int) -> About:
        return NOTHING.union(*self.history[mark:])


def _join(last: Exit, first: Exit) -> Exit:
    own, other = first.state.since(last.state.known), last.state.since(first.state.known)
    shared = first.state.known[: len(first.state.known) - len(own)]
    test = own[0] if own and other and own[0] == negate(other[0]) else all_of(*own)
    variables, others = first.state.variables, last.state.variables
    if variables is not others:
        unbound = Unknown()
        variables = {
            name: one if one is two else either(test, one, two)
            for name in {**variables, **others}
            for one, two in [(variables.get(name, unbound), others.get(name, unbound))]
        }
    state = State(variables, shared).given(any_of(all_of(*own), all_of(*other)))
    return Exit(state, either(test, first.value, last.value))
