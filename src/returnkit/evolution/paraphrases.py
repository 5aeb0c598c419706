"""Terms in plain words, as far as they are simple enough."""

from collections.abc import Iterator, Sequence

from returnkit.evolution.places import Place, place_name
from returnkit.evolution.terms import Term, rules_of
from returnkit.phrases import bare, listing, series
from returnkit.validation.describing import as_fact, requirement

_DEEPEST = 8


def demand(clause: Term) -> str | None:
    """What one clause asks of a value, as it follows "must"."""
    if clause.kind == "required":
        return f"have {listing(clause.rule)}"
    if clause.kind == "format":  # the example that helps a writer would only be in the way here
        return f"be a valid {bare(clause.rule)}"
    if clause.kind == "enum" and not clause.rule:
        return None
    return requirement(clause.kind, clause.rule)


def whole_demand(term: Term) -> str | None:
    """All that a term asks, as it follows "must". None unless all of it can be said."""
    demands = _demands(term)
    return series(demands) if demands else None


def whole_fact(term: Term) -> str | None:
    """Like `whole_demand`, as it follows "that"."""
    demands = _demands(term)
    return series(map(as_fact, demands)) if demands else None


def alternatives(branches: Sequence[Term]) -> str | None:
    """Like `whole_demand`, for a value that must meet any of `branches`."""
    forms = list(map(_demands, branches))
    if not all(forms):
        return None
    if any(len(demands) > 1 for demands in forms):
        return ", or ".join(map(series, forms))
    first, *others = dict.fromkeys(demands[0] for demands in forms)
    verb = first.split()[0] + " "
    if all(other.startswith(verb) for other in others):
        others = [other.removeprefix(verb) for other in others]
    return series([first, *others], "or")


def as_facts(condition: Term, place: Place) -> Iterator[str]:
    """What holds of the value at `place`, if it meets the condition."""
    described = {name for fields in rules_of(condition.clauses, "properties") for name in fields}
    required = {name for names in rules_of(condition.clauses, "required") for name in names}
    for clause in condition.clauses:
        if clause.kind == "enum":
            values = list(map(bare, clause.rule)) or ["nothing"]
            yield f"{place_name(place)} is {series(values, 'or')}"
        elif clause.kind == "required":
            if clause.rule[0] not in described:
                yield f"{place_name((*place, *clause.rule))} is present"
        elif clause.kind == "properties" and len(place) < _DEEPEST:
            for name, inner in clause.rule.items():
                yield from _field_facts(inner, (*place, name), is_required=name in required)
        elif clause.kind == "not" and (denied := list(as_facts(clause.rule, place))):
            yield f"it is not so that {series(denied)}"
        elif clause.kind != "type" and (asked := demand(clause)):
            yield f"{place_name(place)} {as_fact(asked)}"


def _field_facts(condition: Term, place: Place, *, is_required: bool) -> list[str]:
    facts = list(as_facts(condition, place))
    if not facts:  # a type is worth telling only where it is all that is asked
        facts = [f"{place_name(place)} {whole_fact(condition) or 'meets a condition'}"]
    if not is_required:
        facts[-1] += " or is absent"
    return facts


def _demands(term: Term) -> list[str]:
    demands = [asked for clause in term.clauses if (asked := demand(clause))]
    return demands if len(demands) == len(term.clauses) else []
