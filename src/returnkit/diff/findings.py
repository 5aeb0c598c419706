"""Checking differences with the prover: where each one shows, whether it is major, and a witness for it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from returnkit.diff.alignment import Alignment
from returnkit.diff.differences import DECLARATIONS, Difference
from returnkit.diff.evidence import NEW, OLD, SIDES, SchemaVersion
from returnkit.diff.pairs import Pair, PairRoute
from returnkit.diff.policy import Policy
from returnkit.diff.prover import GaveUpError
from returnkit.diff.terms import ANYTHING, NOTHING, Term, negation
from returnkit.generate.search import shrink
from returnkit.values import ABSENT, Steps

_MOST_ATTEMPTS = 4
_MOST_PARTS_CHECKED = 20


class Witness(NamedTuple):
    document: Any
    side: int
    """The version that accepts it."""


@dataclass(frozen=True, slots=True)
class DiffFinding:
    """A difference at one of the places where it shows."""

    difference: Difference
    route: PairRoute
    is_major: bool
    labels: tuple[Any, ...] = ()
    """The values or types, from the difference's `parts`, that have a witness at this place."""
    witness: Witness | None = None
    """Only the first finding of a difference has one."""
    is_proven: bool = True
    is_repeat: bool = False

    @property
    def path(self) -> Steps:
        name = self.difference.name
        return self.route.path if name is None else (*self.route.path, name)


class Investigator:
    """Puts the differences of one comparison to the prover."""

    def __init__(
        self, versions: tuple[SchemaVersion, SchemaVersion], alignment: Alignment, policy: Policy
    ) -> None:
        self._versions, self._policy = versions, policy
        self._terms, self._prover = alignment.terms, alignment.prover
        self.differing = [
            dict.fromkeys(
                root for root in alignment.roots if not self._prover.is_empty(self.only_in(root, side))
            )
            for side in SIDES
        ]
        """For each version, the roots at which it may accept a value that the other rejects."""
        self._echoes: list[tuple[Difference, DiffFinding | None]] = []
        """The echoes that were not reported, each with the finding that already describes its edit."""
        self._shown: set[tuple[Hashable, Steps]] = set()

    def only_in(self, pair: Pair, side: int) -> Term:
        """The values that the version on `side` accepts and the other rejects."""
        return self._terms.all_of(pair.terms[side], negation(pair.terms[1 - side]))

    def findings(self, difference: Difference) -> list[DiffFinding]:
        """Where a difference shows, or may show. Empty if it provably makes no change of its own."""
        if difference.is_echo:
            self._echoes.append((difference, None))
            return []
        if difference.topic in DECLARATIONS:
            findings = self._of_declaration(difference)
            self._echoes += ((other, next(iter(findings), None)) for other in difference.otherwise)
            return findings
        if not (findings := self._of_rule(difference)):
            return [finding for other in difference.otherwise for finding in self.findings(other)]
        pending = list(difference.otherwise)
        for other in pending:
            pending += other.otherwise
        self._echoes += ((other, findings[0]) for other in pending if other.topic not in DECLARATIONS)
        return findings

    def echo(self, side: int) -> DiffFinding | None:
        """The first unreported echo that has a witness which the version on `side` accepts."""
        for echo, source in self._echoes:
            if echo.side == side and (finding := self._first_finding(echo)):
                # An echo is major only for readers: the change that causes it has said whether writers are hurt.
                is_major = finding.is_major and side == NEW
                is_repeat = source is not None and (source.is_major or not is_major)
                return replace(finding, is_major=is_major, is_repeat=is_repeat)
        return None

    def witness(self, root: Pair, term: Term, side: int) -> Any:
        """A small witness for `term` that both validators confirm; `ABSENT` if there is none. Raises `GaveUpError`."""
        accepting, rejecting = self._versions[side], self._versions[1 - side]
        if (found := self._prover.example(term)) is ABSENT:
            return ABSENT
        refused: list[Any] = []
        while found is not ABSENT and len(refused) < _MOST_ATTEMPTS:
            document = shrink(found, partial(self._terms.holds, term))
            is_valid = accepting.verdict(document, root.definition)
            if is_valid and rejecting.verdict(document, root.definition) is False:
                return document
            refused.append(document)
            term = self._terms.all_of(term, negation(self._terms.among(refused)))
            found = self._prover.example(term)
        raise GaveUpError

    def _routes(self, difference: Difference) -> list[PairRoute]:
        return [route for route in difference.pair.routes if route.root in self.differing[difference.side]]

    def _test(self, difference: Difference) -> Term:
        parts = [test for _, test in difference.parts]
        return self._terms.any_of(*parts) if parts else difference.test

    def _of_rule(self, difference: Difference) -> list[DiffFinding]:
        routes = self._routes(difference)
        local = self._terms.all_of(self.only_in(difference.pair, difference.side), self._test(difference))
        findings: list[DiffFinding] = []
        for route in routes if routes and not self._prover.is_empty(local) else ():
            limit = self._policy.without_new_fields(route.root) if difference.side == OLD else ANYTHING
            is_shown = any(finding.is_proven for finding in findings)
            if finding := self._finding(difference, route, local, limit, needs_witness=not is_shown):
                findings.append(finding)
        return [finding for finding in findings if finding.is_proven] or findings

    def _of_declaration(self, difference: Difference) -> list[DiffFinding]:
        """A change to what is declared, with the witness of the first of its echoes that has one."""
        is_major = difference.topic in ("removed", "renamed")
        findings = [DiffFinding(difference, route, is_major) for route in difference.pair.routes]
        statement = difference.key, findings[0].path
        if statement in self._shown and not difference.needs_witness:
            return (
                findings  # another branch of the union gave the witness, and they are merged into one change
            )
        if shown := next(filter(None, map(self._first_finding, difference.otherwise)), None):
            self._shown.add(statement)
            return [
                replace(own, witness=shown.witness) if own.route is shown.route else own for own in findings
            ]
        return [] if difference.needs_witness else findings

    def _first_finding(self, echo: Difference) -> DiffFinding | None:
        """An echo at the first place where it has a witness."""
        pair, side = echo.pair, echo.side
        for route in self._routes(echo):
            # The rule that shuts a field out may stand above the pair, in the subschema that holds its union.
            is_in_branch = echo.topic == "allowed" and route.links and route.links[-1].step is None
            known = pair.terms[side] if is_in_branch else self.only_in(pair, side)
            finding = self._finding(echo, route, self._terms.all_of(known, self._test(echo)), ANYTHING)
            if finding and finding.is_proven:
                return finding
        return None

    def _finding(
        self,
        difference: Difference,
        route: PairRoute,
        local: Term,
        limit: Term,
        *,
        needs_witness: bool = True,
    ) -> DiffFinding | None:
        """The finding for a difference on one route, or None if provably no witness takes that route.

        A witness must meet `local` at the end of the route, and `limit` as a whole document.
        """
        terms, side, guarantee = self._terms, difference.side, difference.guarantee

        def question(more: Term) -> Term:
            return terms.all_of(self._along(route, terms.all_of(local, more), side), limit)

        def find(more: Term) -> Any:
            term = question(more)
            return self.witness(route.root, term, side) if needs_witness else self._prover.example(term)

        labels = tuple(label for label, _ in difference.parts)
        try:
            breaking = ANYTHING if side == OLD else negation(guarantee)
            is_major = (found := find(breaking)) is not ABSENT
            if not is_major and breaking is not ANYTHING:
                found = find(ANYTHING)
        except GaveUpError:
            return DiffFinding(difference, route, is_major=True, labels=labels, is_proven=False)
        if found is ABSENT:
            return None
        if 1 < len(labels) <= _MOST_PARTS_CHECKED:
            labels = tuple(
                label for label, test in difference.parts if not self._prover.is_empty(question(test))
            )
        return DiffFinding(
            difference, route, is_major, labels, Witness(found, side) if needs_witness else None
        )

    def _along(self, route: PairRoute, term: Term, side: int) -> Term:
        """The documents that only one version accepts because of a value at the end of `route` that meets `term`."""
        for link in reversed(route.links if term is not NOTHING else ()):
            inner = self._terms.all_of(term, self._terms.of_kinds(*link.target.kinds))
            term = self._terms.all_of(link.enclose(inner, side), self.only_in(link.source, side))
        return term
