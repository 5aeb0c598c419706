"""Proving that every value one schema accepts, another accepts too.

The second schema is split into clauses. Most are found unchanged in the first, or follow from its fields one by
one; only what is left goes to `deciding`. A clause without a proof is a `Unproven`, which says where to look for a
witness. So no doubts is a proof, and a doubt alone shows nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from returnkit.diff import solver, strings, tags
from returnkit.diff.members import applying, members_under, of_field, required_names
from returnkit.diff.terms import (
    ANYTHING,
    NAMING,
    NOTHING,
    TYPE_IT_IS_ABOUT,
    UNIONS,
    Known,
    Place,
    Term,
    all_of,
    clauses_of,
    negation,
    rules_of,
    same,
)

# Merged:
# Splitting what is known of a value into cases, so that a clause can be proved for each.


def branch_cases(known: Known, clause: Term) -> list[tuple[Term, Known]]:
    """The branches of one known union that bears on `clause`, each with all that is known in it."""
    union = next((other for other in solver.bearing_on(known, clause) if other.kind in UNIONS), None)
    if union is None:
        return []
    rest = [other for other in known if other is not union]
    cases = []
    for index, branch in enumerate(union.rule):
        rivals = union.rule[:index] + union.rule[index + 1 :] if union.kind == "oneOf" else []
        cases.append((branch, [*rest, *branch.clauses, *map(negation, rivals)]))
    return cases


def value_cases(known: Known, union: Term) -> list[Term]:
    """One case for each listed value of a required field that the union looks at."""
    required = required_names(known)
    looked_at = [name for clause in union.rule[0].clauses for name in clause.get("properties")]
    for name in (name for name in looked_at if name in required):
        values: list[object] = min(rules_of(clauses_of(of_field(known, name)), "enum"), key=len, default=[])
        if len(values) > 1:
            return [Term({"properties": {name: Term({"enum": [value]})}}) for value in values]
    return []


# Merged:
# A clause without a proof, and where to look for a document that breaks it.


@dataclass(frozen=True, slots=True)
class Unproven:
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

    def inside(self, step: str, enclose: Callable[[Term], Term], only: str | None = None) -> "Unproven":
        """The doubt about a member, as one about its holder."""
        return replace(
            self,
            only=(only, *self.only) if only else self.only,
            place=(step, *self.place),
            conditions=tuple(((step, *place), condition) for place, condition in self.conditions),
            leads=lambda: map(enclose, self.leads()),
        )

    def given(self, assumption: Term) -> "Unproven":
        """The doubt, for only those values that meet `assumption`."""
        return replace(self, leads=lambda: (all_of(assumption, lead) for lead in self.leads()))

    def when(self, condition: Term) -> "Unproven":
        """Like `given`, for an assumption that the message is to mention."""
        return replace(self.given(condition), conditions=(((), condition), *self.conditions))


def doubt_about(known: Known, clause: Term, nearest: Sequence[Unproven] = ()) -> Unproven:
    """`nearest` are doubts about parts of the clause, whose leads are worth following too."""

    def leads() -> Iterator[Term]:
        yield from solver.difference(known, clause)
        for doubt in nearest:
            yield from doubt.leads()
        opposite = clause.rule if clause.kind == "not" else negation(clause)
        yield all_of(TYPE_IT_IS_ABOUT.get(clause.kind, ANYTHING), opposite)

    return Unproven(clause, known, leads)


def doubt_about_overlap(known: Known, clause: Term, both: Term) -> Unproven:
    """A value may meet `both` of two branches of a `oneOf`."""
    return Unproven(clause, known, lambda: iter([both]), is_overlap=True)


_ON_MEMBERS = (*NAMING, "additionalProperties", "prefixItems", "items")
_ON_KEYS = ("patternProperties", "additionalProperties", "propertyNames")
_OBJECT = Term({"type": "object"})
_MOST_STEPS = 20_000


class Prover:
    def __init__(self) -> None:
        self._assumed: set[tuple[frozenset[Term], Term]] = set()
        self._steps = 0

    def doubts(self, given: Sequence[Term], wanted: Term) -> list[Unproven]:
        return self._doubts(clauses_of(given), wanted)

    def _doubts(self, known: Known, wanted: Term) -> list[Unproven]:
        if rules_of(known, "false"):
            return []
        doubts = []
        for clause in wanted.clauses:
            if not any(clause.kind == other.kind and same(clause, other) for other in known):
                doubts += self._clause(known, clause)
        return doubts

    def _clause(self, known: Known, clause: Term) -> list[Unproven]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return [doubt_about(known, clause)]
        if clause.kind == "if":
            return self._conditional(known, clause)
        if clause.kind in TYPE_IT_IS_ABOUT:
            known = [*known, TYPE_IT_IS_ABOUT[clause.kind]]
        doubts = self._by_structure(known, clause)
        if not doubts or self._follows_otherwise(known, clause):
            return []
        if clause.kind in UNIONS and (cases := value_cases(known, clause)):
            return [doubt for case in cases for doubt in self._union_for_value(known, clause, case)]
        return doubts

    def _by_structure(self, known: Known, clause: Term) -> list[Unproven]:
        if clause.kind in _ON_MEMBERS:
            return [
                doubt.inside(member.step, member.enclose, member.only)
                for member in members_under(known, clause)
                for doubt in self._member(member.given, member.wanted)
            ]
        if clause.kind in UNIONS:
            return self._union(known, clause)
        if clause.kind == "not" and self._rules_out(known, clause.rule):
            return []
        return [doubt_about(known, clause)]

    def _conditional(self, known: Known, clause: Term) -> list[Unproven]:
        condition = clause.rule
        assumed = self._with_consequences([*known, *condition.clauses])
        doubts = [doubt.when(condition) for doubt in self._doubts(assumed, clause.get("then"))]
        return [] if doubts and solver.follows(known, clause) else doubts

    def _member(self, given: Sequence[Term], wanted: Term) -> list[Unproven]:
        """A question met again further down is assumed settled: values are finite, so that is induction."""
        question = frozenset(given), wanted
        if question in self._assumed:
            return []
        self._assumed.add(question)
        try:
            return self.doubts(given, wanted)
        finally:
            self._assumed.remove(question)

    def _union(self, known: Known, clause: Term) -> list[Unproven]:
        cases = branch_cases(known, clause) or [(ANYTHING, known)]
        return [doubt.given(case) for case, assumed in cases for doubt in self._one_case(assumed, clause)]

    def _union_for_value(self, known: Known, clause: Term, case: Term) -> list[Unproven]:
        condition = all_of(case, Term({"required": list(case.rule)}))
        doubts = self._union(self._with_consequences([*known, case]), clause)
        return [doubt.when(condition) for doubt in doubts]

    def _one_case(self, known: Known, union: Term) -> list[Unproven]:
        """Some branch must hold, and of a `oneOf`, no two."""
        possible = [branch for branch in union.rule if not self._contradicts(known, branch)]
        attempts = {branch: self._doubts(known, branch) for branch in possible}
        if all(attempts.values()) and not solver.follows(known, union) and not self._is_impossible(known):
            return self._blame(known, union, attempts)
        if union.kind == "anyOf":
            return []
        pairs = (all_of(*pair) for pair in combinations(possible, 2))
        overlaps = [both for both in pairs if not self._contradicts(known, both)]
        return [doubt_about_overlap(known, union, both) for both in overlaps]

    def _blame(self, known: Known, union: Term, attempts: dict[Term, list[Unproven]]) -> list[Unproven]:
        """The doubts of the branch that the value is meant for, or else one about the whole union."""
        if picked := tags.picked_branch(union.rule, all_of(*known)):
            branch, condition = picked
            if doubts := attempts.get(branch) or self._doubts(known, branch):
                return [doubt.when(condition) for doubt in doubts]
        shortest_first = sorted(attempts.values(), key=len)
        if len(shortest_first) == 1:
            return shortest_first[0]
        return [doubt_about(known, union, [doubt for doubts in shortest_first[:2] for doubt in doubts])]

    def _rules_out(self, known: Known, banned: Term) -> bool:
        if self._contradicts(known, banned):
            return True
        return any(not self.doubts([banned], ban) for ban in rules_of(known, "not"))

    def _follows_otherwise(self, known: Known, clause: Term) -> bool:
        return (
            solver.follows(known, clause)
            or self._is_impossible(known)
            or (clause.kind not in UNIONS and self._follows_in_each_branch(known, clause))
            or (clause.kind in _ON_KEYS and self._follows_for_each_key(known, clause))
        )

    def _follows_in_each_branch(self, known: Known, clause: Term) -> bool:
        cases = [assumed for _, assumed in branch_cases(known, clause)]
        return bool(cases) and not any(self._doubts(self._with_consequences(case), clause) for case in cases)

    def _follows_for_each_key(self, known: Known, clause: Term) -> bool:
        """Whether a rule on fields or their names follows for one name of each kind."""
        allowed, wanted = rules_of(known, "propertyNames"), rules_of([clause], "propertyNames")
        key_patterns = [key for other in (*known, clause) for key in other.get("patternProperties")]
        declared = [name for other in (*known, clause) for name in other.get("properties")]
        if not (allowed or key_patterns):
            return False
        names = strings.one_of_each_kind([*allowed, *wanted], key_patterns, declared)
        if names is None:
            return False
        questions = []
        for name in names:
            if strings.accepts(allowed, name):
                demands = applying(clause, name) if strings.accepts(wanted, name) else [NOTHING]
                questions += [(tuple(of_field(known, name)), demand) for demand in demands]
        return not any(self._member(*question) for question in dict.fromkeys(questions))

    def _contradicts(self, known: Known, term: Term) -> bool:
        return self._is_impossible([*known, *term.clauses])

    def _is_impossible(self, known: Known, depth: int = 3) -> bool:
        """Whether provably no value meets all of `known`."""
        shallow = [clause for clause in known if clause.kind not in ("properties", "if")]
        if rules_of(known, "false") or solver.follows(shallow, NOTHING):
            return True
        if depth and self._needs_impossible_field(known, depth - 1):
            return True
        positive = [clause for clause in known if clause.kind != "not"]
        return any(not self._doubts(positive, ban) for ban in rules_of(known, "not"))

    def _needs_impossible_field(self, known: Known, depth: int) -> bool:
        required = required_names(known)
        on_type = [clause for clause in known if clause.kind in ("type", "enum")]
        if not required or not solver.follows(on_type, _OBJECT):  # only an object needs its fields
            return False
        fields = (of_field(known, name) for name in required)
        return any(self._is_impossible(clauses_of(terms), depth) for terms in fields if terms)

    def _with_consequences(self, known: Known) -> Known:
        """`known`, with the outcome of each conditional whose condition follows from the rest."""
        plain = [clause for clause in known if clause.kind != "if"]
        met = [clause for clause in known if clause.kind == "if" and not self._doubts(plain, clause.rule)]
        others = [clause for clause in known if clause not in met]
        return others + clauses_of(clause.get("then") for clause in met)
