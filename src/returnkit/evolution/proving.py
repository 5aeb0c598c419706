"""Proving that every value one schema accepts, another accepts too.

The second schema is split into clauses. Most are found unchanged in the first, or follow from its fields one by
one; only what is left goes to `deciding`. A clause without a proof is a `Doubt`, which says where to look for a
witness. So no doubts is a proof, and a doubt alone shows nothing.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from returnkit.evolution import deciding, languages, texts
from returnkit.evolution.doubts import Doubt, Known
from returnkit.evolution.members import applying, as_field, as_item, of_field, of_item, position
from returnkit.evolution.places import ANY_FIELD, ANY_ITEM
from returnkit.evolution.terms import ANYTHING, NOTHING, Term, all_of, negation, same
from returnkit.phrases import printable
from returnkit.reasoning.strings import strings_for

_TYPE_IT_IS_ABOUT = {
    keyword: Term({"type": name})
    for name, keywords in {
        "object": "required properties patternProperties additionalProperties "
        "propertyNames minProperties maxProperties",
        "array": "items prefixItems contains minItems maxItems uniqueItems",
        "string": "minLength maxLength pattern format",
        "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
    }.items()
    for keyword in keywords.split()
}
_SPARE_NAMES = ("extra", "x", "X_1", "0", "-")
_MOST_STEPS = 20_000


class Prover:
    def __init__(self) -> None:
        self._assumed: set[tuple[frozenset[Term], Term]] = set()
        self._steps = 0

    def doubts(self, given: Sequence[Term], wanted: Term) -> list[Doubt]:
        return self._doubts([clause for term in given for clause in term.clauses], wanted)

    def _doubts(self, known: Known, wanted: Term) -> list[Doubt]:
        if any(clause.kind == "false" for clause in known):
            return []
        unmatched = (
            c for c in wanted.clauses if not any(c.kind == other.kind and same(c, other) for other in known)
        )
        return [doubt for clause in unmatched for doubt in self._clause(known, clause)]

    def _clause(self, known: Known, clause: Term) -> list[Doubt]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return [_doubt(known, clause)]
        if clause.kind == "if":
            condition = clause.get("if")
            assumed = self._with_consequences([*known, *condition.clauses])
            doubts = [
                doubt.given(condition, is_condition=True)
                for doubt in self._doubts(assumed, clause.get("then"))
            ]
            return [] if doubts and deciding.follows(known, clause) else doubts
        if clause.kind in _TYPE_IT_IS_ABOUT:  # any other value passes it
            known = [*known, _TYPE_IT_IS_ABOUT[clause.kind]]
        doubts = self._by_structure(known, clause)
        if doubts and (
            deciding.follows(known, clause)
            or self._is_impossible(known)
            or self._by_cases(known, clause)
            or self._by_keys(known, clause)
        ):
            return []
        if doubts and (values := _tag_values(known, clause)):
            return [
                doubt.given(
                    all_of(value, Term({"required": list(value.get("properties"))})), is_condition=True
                )
                for value in values
                for doubt in self._union(self._with_consequences([*known, value]), clause)
            ]
        return doubts

    def _by_structure(self, known: Known, clause: Term) -> list[Doubt]:
        kind = clause.kind
        inner = clause.get(kind)
        if kind == "properties":
            return [doubt for name, wanted in inner.items() for doubt in self._field(known, name, wanted)]
        if kind in ("additionalProperties", "patternProperties"):
            return self._other_fields(known, clause)
        if kind in ("items", "prefixItems"):
            return self._items(known, clause)
        if kind in ("anyOf", "oneOf"):
            return self._union(known, clause)
        if kind == "not":
            bans = (other.get("not") for other in known if other.kind == "not")
            if self._is_impossible([*known, *inner.clauses]) or any(
                not self.doubts([inner], ban) for ban in bans
            ):
                return []
        return [_doubt(known, clause)]

    def _member(self, given: Sequence[Term], wanted: Term) -> list[Doubt]:
        """A question met again further down is assumed settled: values are finite, so that is induction."""
        question = frozenset(given), wanted
        if question in self._assumed:
            return []
        self._assumed.add(question)
        try:
            return self.doubts(given, wanted)
        finally:
            self._assumed.remove(question)

    def _field(self, known: Known, name: str, wanted: Term) -> list[Doubt]:
        return [doubt.inside(name, as_field(name)) for doubt in self._member(of_field(known, name), wanted)]

    def _other_fields(self, known: Known, clause: Term) -> list[Doubt]:
        is_rest = clause.kind == "additionalProperties"
        own = list(clause.get("patternProperties"))
        wanted = clause.get("additionalProperties") if is_rest else clause.get("patternProperties")[own[0]]
        named = dict.fromkeys(name for other in known for name in other.get("properties"))
        doubts = [
            doubt for name in named if applying(clause, name) for doubt in self._field(known, name, wanted)
        ]
        by_pattern = [
            pair
            for other in known
            if other.kind == "patternProperties"
            for pair in other.get(other.kind).items()
        ]
        rest = next((other for other in known if other.kind == "additionalProperties"), None)
        # Each group of undeclared names that the clause may apply to: its pattern if any, and what is known of it.
        groups: list[tuple[str | None, list[Term]]]
        spare = None if is_rest else own[0]
        if not is_rest and (
            wider := [term for key, term in by_pattern if languages.only_in(own[0], key) == ()]
        ):
            groups = [(spare, wider)]
        else:
            groups = [(spare, [rest.get("additionalProperties")] if rest else [])]
            for key in rest.get("patternProperties") if rest else ():
                is_apart = (
                    any(languages.only_in(key, p) == () for p in own)
                    if is_rest
                    else languages.are_disjoint(key, own[0])
                )
                groups += [] if is_apart else [(key, [term for p, term in by_pattern if p == key])]
        for pattern, given in groups:
            names = _SPARE_NAMES if pattern is None else strings_for(pattern)
            only = pattern and f"for keys that match {printable(pattern)}"
            name = next(
                (name for name in names if name not in named and applying(clause, name)), _SPARE_NAMES[0]
            )
            doubts += (doubt.inside(ANY_FIELD, as_field(name), only) for doubt in self._member(given, wanted))
        return doubts

    def _items(self, known: Known, clause: Term) -> list[Doubt]:
        first = len(clause.get("prefixItems"))
        last = max([first, *(len(other.get("prefixItems")) for other in known)])
        if clause.kind == "prefixItems":
            indexes, wanted = [first - 1], clause.get("prefixItems")[-1]
        else:  # past the longest known prefix, all items are alike
            indexes, wanted = list(range(first, last + 1)), clause.get("items")
        most = min(
            (other.get("maxItems") for other in known if other.kind == "maxItems"), default=float("inf")
        )
        return [
            doubt.inside(ANY_ITEM, as_item(index), position(index, last))
            for index in indexes
            if index < most
            for doubt in self._member(of_item(known, index), wanted)
        ]

    def _union(self, known: Known, clause: Term) -> list[Doubt]:
        branches = clause.get(clause.kind)
        doubts: list[Doubt] = []
        for case, assumed in _cases(known, clause) or [(ANYTHING, known)]:
            possible = [branch for branch in branches if not self._is_impossible([*assumed, *branch.clauses])]
            attempts = [self._doubts(assumed, branch) for branch in possible]
            found: list[Doubt] = []
            if all(attempts) and not deciding.follows(assumed, clause) and not self._is_impossible(assumed):
                nearest = [doubt for attempt in sorted(attempts, key=len)[:2] for doubt in attempt]
                found = attempts[0] if len(attempts) == 1 else [_doubt(assumed, clause, nearest)]
            for pair in combinations(possible, 2) if clause.kind == "oneOf" and not found else ():
                both = all_of(*pair)
                if not self._is_impossible([*assumed, *both.clauses]):
                    found.append(Doubt(clause, assumed, partial(iter, [both])))
            doubts += (doubt.given(case) for doubt in found)
        return doubts

    def _by_cases(self, known: Known, clause: Term) -> bool:
        cases = _cases(known, clause) if clause.kind not in ("anyOf", "oneOf") else []
        return bool(cases) and not any(
            self._doubts(self._with_consequences(assumed), clause) for _, assumed in cases
        )

    def _by_keys(self, known: Known, clause: Term) -> bool:
        """A rule on fields or their names that follows for one name of each kind."""
        if clause.kind not in ("additionalProperties", "patternProperties", "propertyNames"):
            return False
        allowed, wanted = (
            [c.get("propertyNames") for c in side if c.kind == "propertyNames"] for side in (known, [clause])
        )
        key_patterns, named = (
            [key for c in (*known, clause) for key in c.get(keyword)]
            for keyword in ("patternProperties", "properties")
        )
        if not (allowed or key_patterns):
            return False
        names = texts.one_of_each_kind([*allowed, *wanted], key_patterns, named)
        questions = dict.fromkeys(
            (tuple(of_field(known, name)), term)
            for name in names or ()
            if texts.accepts(allowed, name)
            for term in (applying(clause, name) if texts.accepts(wanted, name) else [NOTHING])
        )
        return names is not None and not any(self._member(*question) for question in questions)

    def _is_impossible(self, known: Known, depth: int = 3) -> bool:
        """Whether provably no value meets all of `known`."""
        if any(clause.kind == "false" for clause in known):
            return True
        shallow = [clause for clause in known if clause.kind not in ("properties", "if")]
        if deciding.follows(shallow, NOTHING):
            return True
        required = dict.fromkeys(clause.get("required")[0] for clause in known if clause.kind == "required")
        if (
            depth
            and required
            and deciding.follows(
                [c for c in known if c.kind in ("type", "enum")], _TYPE_IT_IS_ABOUT["required"]
            )
        ):
            fields = (of_field(known, name) for name in required)
            if any(
                self._is_impossible([c for term in terms for c in term.clauses], depth - 1)
                for terms in fields
                if terms
            ):
                return True
        positive = [clause for clause in known if clause.kind != "not"]
        return any(not self._doubts(positive, ban.get("not")) for ban in known if ban.kind == "not")

    def _with_consequences(self, known: Known) -> Known:
        """`known`, with the outcome of each conditional whose condition follows from the rest."""
        plain = [clause for clause in known if clause.kind != "if"]
        met = [
            clause for clause in known if clause.kind == "if" and not self._doubts(plain, clause.get("if"))
        ]
        return [
            *(clause for clause in known if clause not in met),
            *(c for clause in met for c in clause.get("then").clauses),
        ]


def _doubt(known: Known, clause: Term, nearest: Sequence[Doubt] = ()) -> Doubt:
    def leads() -> Iterator[Term]:
        yield from deciding.difference(known, clause)
        yield from (lead for doubt in nearest for lead in doubt.leads())
        yield all_of(
            _TYPE_IT_IS_ABOUT.get(clause.kind, ANYTHING),
            clause.get("not") if clause.kind == "not" else negation(clause),
        )

    return Doubt(clause, known, leads)


def _cases(known: Known, clause: Term) -> list[tuple[Term, Known]]:
    """The branches of one known union that bears on `clause`, each with all that is known in it."""
    union = next(
        (other for other in deciding.bearing_on(known, clause) if other.kind in ("anyOf", "oneOf")), None
    )
    if union is None:
        return []
    rest, branches = [other for other in known if other is not union], union.get(union.kind)
    return [
        (
            branch,
            [
                *rest,
                *branch.clauses,
                *(negation(b) for i, b in enumerate(branches) if i != index and union.kind == "oneOf"),
            ],
        )
        for index, branch in enumerate(branches)
    ]


def _tag_values(known: Known, clause: Term) -> list[Term]:
    """For a union, one case for each listed value of a required field that it looks at."""
    required = {other.get("required")[0] for other in known if other.kind == "required"}
    first = clause.get(clause.kind)[0] if clause.kind in ("anyOf", "oneOf") else ANYTHING
    for name in (name for rule in first.clauses for name in rule.get("properties") if name in required):
        rules = (rule for term in of_field(known, name) for rule in term.clauses)
        values: list[object] = min((r.get("enum") for r in rules if r.kind == "enum"), key=len, default=[])
        if len(values) > 1:
            return [Term({"properties": {name: Term({"enum": [value]})}}) for value in values]
    return []
