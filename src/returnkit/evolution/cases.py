"""Splitting what is known of a value into cases, so that a clause can be proved for each."""

from returnkit.evolution import deciding
from returnkit.evolution.members import of_field, required_names
from returnkit.evolution.terms import UNIONS, Known, Term, clauses_of, negation, rules_of


def branch_cases(known: Known, clause: Term) -> list[tuple[Term, Known]]:
    """The branches of one known union that bears on `clause`, each with all that is known in it."""
    union = next((other for other in deciding.bearing_on(known, clause) if other.kind in UNIONS), None)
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
