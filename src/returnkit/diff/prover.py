"""Deciding whether any value meets a term.

One schema is within another if no value meets the first and fails the second.

The prover builds a value from the simple rules of a term, finds a choice (a union or a conditional) that this value
fails, and tries each of its options. If every option ends in a conflict, that is a proof that there is no value.
Choices that the value meets anyway cost nothing, and a conflict jumps back over the choices that played no part in it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

from returnkit.diff.members import ConflictError, ListBuilder, ObjectBuilder
from returnkit.diff.scalars import find_scalar
from returnkit.diff.terms import ANYTHING, KINDS, NOTHING, Kind, Term, TermFactory, negation
from returnkit.schema.patterns import PatternLimitError
from returnkit.values import ABSENT

_STEPS_FOR_A_QUESTION = 2_000_000
_STEPS_AFTER_GIVING_UP = 100_000
_FULL_ATTEMPTS = 3
"""After giving up this many times, the prover spends fewer steps on each question."""
_MOST_GUESSES = 12
_WIDE = 8
_DEEPEST = 650
"""The deepest search, in Python frames. A member takes about `_FRAMES_FOR_A_MEMBER` of them, and a choice one."""
_FRAMES_FOR_A_MEMBER = 7

_Reasons = int
"""A set of choices, with one bit for each level of the search."""
_Disjunction = tuple[Term, Iterable[Term], _Reasons]
"""A term, the options of which one must hold, and the reasons why."""


class GaveUpError(Exception):
    """The prover found neither a value nor a proof that there is none."""


class Prover:
    """Call `example` or `is_empty`. Inside the search, an atom is a term that holds no choice, such as a bound.

    A guess is a value that fails its term. It is returned where the search can neither find a value nor rule one out.
    """

    def __init__(self, terms: TermFactory, examples: Sequence[str] = ()) -> None:
        """`examples` are strings to try where no string can be worked out for a pattern or a format."""
        self.terms = terms
        self._examples = examples
        self._answers: dict[tuple[Term, Kind], Any] = {}
        self._scalars: dict[tuple[Kind, frozenset[Term]], Any] = {}
        self._open: dict[tuple[Term, Kind], bool] = {}
        """The questions being worked on, and whether each has come up again inside itself."""
        self._provisional: list[tuple[Term, Kind]] = []
        self._steps_left = self._failures = self.depth = 0

    def example(self, term: Term, steps: int | None = None) -> Any:
        """A value that meets `term`, or `ABSENT` if provably none does. Raises `GaveUpError`."""
        self._steps_left = steps or (
            _STEPS_FOR_A_QUESTION if self._failures < _FULL_ATTEMPTS else _STEPS_AFTER_GIVING_UP
        )
        try:
            value = self.solve(term)
            is_settled = value is ABSENT or self.terms.holds(term, value)
        except (GaveUpError, PatternLimitError, RecursionError):
            self._failures += 1
            self._forget(0)
            self._open.clear()
            self.depth, is_settled = 0, False
        self._provisional.clear()
        if not is_settled:
            raise GaveUpError
        return value

    def is_empty(self, term: Term) -> bool:
        """Whether provably no value meets `term`."""
        try:
            return self.example(term) is ABSENT
        except GaveUpError:
            return False

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0 or self.depth > _DEEPEST:
            raise GaveUpError

    def solve(self, term: Term) -> Any:
        """Like `example`, for use within a search. If nothing was settled, it returns a guess that fails `term`."""
        self.spend(1)
        guess: Any = ABSENT
        # The kinds that the term has rules for make the more natural examples.
        for kind in sorted(KINDS, key=lambda kind: self.terms.within(term, kind) is ANYTHING):
            if (own := self.terms.within(term, kind)) is not NOTHING:
                value = self._answer(own, kind)
                if value is not ABSENT and self.terms.holds(own, value):
                    return value
                guess = value if guess is ABSENT else guess
        return guess

    def _answer(self, term: Term, kind: Kind) -> Any:
        """A value of this kind for `term`, a guess, or `ABSENT`. Answers are cached.

        If the same question comes up while it is being answered, the inner one gets `ABSENT`, since the smallest value
        cannot contain another. Answers that may rest on this are dropped if the question turns out to have a value.
        """
        question = term, kind
        if question in self._answers:
            return self._answers[question]
        if question in self._open:
            self._open[question] = True
            return ABSENT
        self._open[question], mark = False, len(self._provisional)
        self.depth += _FRAMES_FOR_A_MEMBER
        value, _ = _KindSearch(self, kind).assume(term, 0, 0)
        self.depth -= _FRAMES_FOR_A_MEMBER
        if self._open.pop(question) and value is not ABSENT:
            self._forget(mark)
        self._answers[question] = value
        if value is ABSENT or not self.terms.holds(term, value):
            self._provisional.append(question)
        return value

    def _forget(self, mark: int) -> None:
        for question in self._provisional[mark:]:
            del self._answers[question]
        del self._provisional[mark:]

    def build(self, kind: Kind, atoms: Sequence[Term]) -> Any:
        """A value for terms that hold no choice, or a guess. Raises `ConflictError`."""
        self.spend(len(atoms))
        if kind == "object":
            return ObjectBuilder(self.terms, self.solve, atoms).build()
        if kind == "array":
            return ListBuilder(self.terms, self.solve, atoms).build()
        key = kind, frozenset(atoms)
        if key not in self._scalars:
            self._scalars[key] = find_scalar(self.terms, kind, atoms, self._examples)
        if self._scalars[key] is ABSENT:
            raise ConflictError(list(atoms))
        return self._scalars[key]


class _KindSearch:
    """The search for one value of one kind."""

    def __init__(self, prover: Prover, kind: Kind) -> None:
        self._prover, self._terms, self._kind = prover, prover.terms, kind
        self._assumed: dict[Term, _Reasons] = {}
        self._atoms: list[Term] = []
        self._choices: list[Term] = []
        self._decided: set[Term] = set()
        self._guesses = 0

    def assume(self, term: Term, reasons: _Reasons, level: int) -> tuple[Any, _Reasons]:
        """A value or a guess for `term` and all that is assumed; or `ABSENT`, with the choices that rule it out."""
        sizes = len(self._assumed), len(self._atoms), len(self._choices)
        self._prover.depth += 1
        try:
            self._add(term, reasons)
            value = self._prover.build(self._kind, self._atoms)
            failed = self._failed_choice(value)
            if failed is None:
                self._guesses += 1
                return value, 0
            choice, options, blamed = failed
            bit, guess = 1 << level, ABSENT
            on_field = self._atoms_by_field()
            self._decided.add(choice)
            try:
                for option in options:
                    if clashing := self._clashing(option, on_field):
                        blamed |= self._reasons_for(clashing)
                        continue
                    value, against = self.assume(option, bit, level + 1)
                    if value is ABSENT and not against & bit:
                        return ABSENT, against
                    if value is ABSENT:
                        blamed |= against & ~bit
                    elif self._guesses > _MOST_GUESSES or self._meets_all(value):
                        return value, 0
                    elif guess is ABSENT:
                        guess = value
            finally:
                self._decided.discard(choice)
            return guess, blamed
        except ConflictError as conflict:
            return ABSENT, self._reasons_for(conflict.atoms, reasons)
        finally:
            self._prover.depth -= 1
            while len(self._assumed) > sizes[0]:
                self._assumed.popitem()
            del self._atoms[sizes[1] :], self._choices[sizes[2] :]

    def _atoms_by_field(self) -> dict[str, list[Term]]:
        found: dict[str, list[Term]] = {}
        for atom in self._atoms:
            if atom.op == "field":
                found.setdefault(atom.args[0], []).append(atom)
        return found

    def _clashing(self, option: Term, on_field: dict[str, list[Term]]) -> list[Term]:
        """The atoms that rule out an option on one field. This spares building a whole object for each field."""
        if option.op != "not" or option.args[0].op != "field":
            return []
        name, broken = option.args[0].args
        atoms = on_field.get(name, [])
        asked = self._terms.all_of(*(atom.args[1] for atom in atoms), negation(broken))
        return atoms if atoms and self._prover.solve(asked) is ABSENT else []

    def _reasons_for(self, terms: Iterable[Term], otherwise: _Reasons = 0) -> _Reasons:
        found = 0
        for term in terms:
            found |= self._assumed.get(term, otherwise)
        return found

    def _add(self, term: Term, reasons: _Reasons) -> None:
        """Record a term and its parts. Raises `ConflictError` if the opposite of one is assumed."""
        pending = [term]
        while pending:
            self._prover.spend(1)
            if (term := pending.pop()) in self._assumed:
                continue
            if term.opposite in self._assumed:
                raise ConflictError([term, negation(term)])
            self._assumed[term] = reasons
            rule = term.args[0] if term.op == "not" else term
            if term.op == "all":
                pending += reversed(term.args)
            elif term.op == "not" and rule.op == "any":
                pending += map(negation, reversed(rule.args))
            else:
                (self._choices if rule.op in ("all", "any", "several") else self._atoms).append(term)

    def _meets_all(self, value: Any) -> bool:
        return self._terms.holds(next(iter(self._assumed)), value)

    def _failed_choice(self, value: Any) -> _Disjunction | None:
        """The choice to settle next, if `value` fails any."""
        best = overlap = None
        self._prover.spend(len(self._choices))
        for assumed in self._choices:
            if assumed in self._decided or self._terms.evaluate(assumed, value):
                continue
            if assumed.op == "several":
                overlap = overlap or assumed
            elif (term := self._as_disjunction(assumed, value)) not in self._decided:
                options, reasons = self._options(term, assumed)
                if len(options) < 2:
                    return term, options, reasons
                # A negated schema goes first: its few options are what differs between the versions.
                rank = term.op == "any", len(options)
                if best is None or rank < best[0]:
                    best = rank, (term, options, reasons)
        if overlap:  # a pair of branches settles more than any other choice does
            return overlap, *self._pairs(overlap)
        if (
            best
            and best[0][1] > _WIDE
            and (split := next(filter(self._fails_wide_one_of, self._choices), None))
        ):
            return split, *self._options(split, split)
        return best and best[1]

    def _options(self, disjunction: Term, assumed: Term) -> tuple[list[Term], _Reasons]:
        """The options whose opposite is not assumed, and the reasons why one of these must hold."""
        parts = disjunction.args if disjunction.op == "any" else map(negation, disjunction.args[0].args)
        options, reasons = [], self._assumed[assumed]
        for option in parts:
            self._prover.spend(1)
            if option.opposite in self._assumed:
                reasons |= self._assumed[negation(option)]
            else:
                options.append(option)
        return options, reasons

    def _fails_wide_one_of(self, choice: Term) -> bool:
        """Whether a choice is the negation of a `oneOf` with many branches.

        Deciding it before another union's branches saves deciding it again under each of them.
        """
        if choice in self._decided or choice.op != "not" or choice.args[0].op != "all":
            return False
        overlaps = (negation(part) for part in choice.args[0].args if part.op == "not")
        return any(own.op == "several" and len(own.args) > _WIDE for own in overlaps)

    def _as_disjunction(self, choice: Term, value: Any) -> Term:
        """A failed choice as options to try. "At most one branch" becomes "not both" of two that `value` meets."""
        if choice.op != "not" or choice.args[0].op != "several":
            return choice
        met = [branch for branch in choice.args[0].args if self._terms.evaluate(branch, value)]
        return negation(self._terms.make("all", *met[:2]))

    def _pairs(self, overlap: Term) -> tuple[Iterator[Term], _Reasons]:
        """The pairs of branches that could both hold, and the reasons why no other pair can."""
        branches: tuple[Term, ...] = overlap.args
        limits = [own for own in self._choices if own.op == "not" and own.args[0].op == "several"]
        limit = max(limits, key=lambda own: len(set(own.args[0].args) & set(branches)), default=None)
        exclusive = set(limit.args[0].args) if limit else set()
        groups, tag_is_there = self._by_tag(branches)

        def pairs() -> Iterator[Term]:
            for group in groups:
                known = [branch for branch in group if branch in exclusive]
                others = [branch for branch in group if branch not in exclusive]
                repeated = [branch for branch in dict.fromkeys(known) if known.count(branch) > 1]
                yield from repeated
                yield from (self._terms.all_of(one, other) for one in others for other in known)
                yield from (self._terms.all_of(*pair) for pair in combinations(others, 2))

        return pairs(), self._reasons_for([overlap, *([limit] if limit else []), *tag_is_there])

    def _by_tag(self, branches: Sequence[Term]) -> tuple[list[list[Term]], list[Term]]:
        """The branches grouped by tag, so that only those in one group can overlap; and the terms this assumes."""
        parts = [branch.args if branch.op == "all" else (branch,) for branch in branches]
        for name in [part.args[0] for part in parts[0] if part.op == "field"]:
            is_there = self._terms.with_member(name)
            if is_there not in self._assumed and not all(is_there in own for own in parts):
                continue
            lists = [self._tag_values(name, own) for own in parts]
            if all(lists):
                groups: dict[str, list[Term]] = {}
                for branch, values in zip(branches, lists, strict=True):
                    for value in values:
                        groups.setdefault(value, []).append(branch)
                if len(groups) > 1 and sum(map(len, lists)) < 2 * len(groups):
                    return list(groups.values()), [is_there]
        return [list(branches)], []

    def _tag_values(self, name: str, parts: Sequence[Term]) -> list[str]:
        """The values that a branch limits a field to, as JSON. Empty if it does not."""
        for part in parts:
            if part.op == "field" and part.args[0] == name:
                by_kind = [self._terms.within(part.args[1], kind) for kind in KINDS]
                if all(own is NOTHING or own.op == "enum" for own in by_kind):
                    return [text for own in by_kind if own is not NOTHING for text in own.args[0]]
        return []
