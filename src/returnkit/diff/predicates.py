"""Terms compiled into functions, for testing many documents. Whole subschemas are left to the validator."""

from functools import partial
from typing import cast

from returnkit.diff.terms import ANYTHING, NOTHING, Kind, Predicate, Term, kind_of, negation
from returnkit.diff.translation import TermTranslator

KIND_OF_TYPE = {kind: kind_of(kind()) for kind in (str, int, bool, type(None), dict, list)}
"""A shortcut for `kind_of`. The kind of a float depends on its value."""


class Predicates(dict[tuple[Term, Kind | None], Predicate]):
    """For a term and a kind, a function that agrees with `TermFactory.holds` on the values of that kind.

    The kind None stands for any value. A known kind is faster, since most parts of a term are about one kind.
    """

    def __init__(self, translator: TermTranslator) -> None:
        super().__init__()
        self._translator, self._terms = translator, translator.terms

    def __missing__(self, key: tuple[Term, Kind | None]) -> Predicate:
        term, kind = key
        self[key] = self._translator.verdict(term) or (
            self._compile(term, kind)
            if kind
            else lambda value: self[term, KIND_OF_TYPE.get(type(value)) or kind_of(value)](value)
        )
        return self[key]

    def _compile(self, term: Term, kind: Kind) -> Predicate:
        within = self._terms.within
        if (own := within(term, kind)) in (ANYTHING, NOTHING):
            return lambda _: own is ANYTHING
        match term.op, term.args:
            case "all" | "any", parts:
                tests = [self[part, kind] for part in parts if within(part, kind) not in (ANYTHING, NOTHING)]
                while len(tests) > 1:  # in halves, so that a long union does not nest deeply
                    tests = [*tests[2:], _joined(term.op, *tests[:2])]
                return tests[0]
            case "several", parts:
                tests = [self[part, kind] for part in parts]
                return lambda value: sum(test(value) for test in tests) > 1
            case "not", (inner,) if inner.op in ("all", "any") and not self._translator.verdict(inner):
                opposite = self._terms.any_of if inner.op == "all" else self._terms.all_of
                return self[opposite(*map(negation, inner.args)), kind]
            case "not", (inner,):
                test = self[inner, kind]
                return lambda value: not test(value)
            case "keyword", (*_, accepts):
                return cast(Predicate, accepts)
            case "enum", (scalars,) if kind == "string":
                return set(scalars.values()).__contains__
            case "field", (name, inner) if inner is NOTHING:
                return lambda value: name not in value
            case "field", (name, inner):
                test = self[inner, None]
                return lambda value: name not in value or test(value[name])
            case "fields", (keys, inner):
                is_key, test = self[keys, "string"], self[inner, None]
                return lambda value: all(test(value[key]) for key in filter(is_key, value))
        return partial(self._terms.holds, term)


def _joined(op: str, first: Predicate, second: Predicate) -> Predicate:
    if op == "all":
        return lambda value: first(value) and second(value)
    return lambda value: first(value) or second(value)
