"""Terms compiled into functions, for testing many documents. Whole subschemas are left to the validator."""

from functools import partial
from typing import Any, cast

from returnkit.diff.terms import ANYTHING, NOTHING, Predicate, Term, kind_of
from returnkit.diff.translation import TermTranslator

_KIND_OF_TYPE = {kind: kind_of(kind()) for kind in (str, int, bool, type(None), dict, list)}


class Predicates(dict[Term, Predicate]):
    """For each term, a function that agrees with `TermFactory.holds` and is several times faster."""

    def __init__(self, translator: TermTranslator) -> None:
        super().__init__({ANYTHING: lambda _: True, NOTHING: lambda _: False})
        self._translator = translator

    def __missing__(self, term: Term) -> Predicate:
        self[term] = self._translator.verdict(term) or self._compile(term)
        return self[term]

    def _compile(self, term: Term) -> Predicate:
        holds = partial(self._translator.terms.holds, term)
        match term.op, term.args:
            case "not", (inner,):
                test = self[inner]
                return lambda value: not test(value)
            case "all" | "any", parts:
                return partial(_joined, term.op == "any", [self[part] for part in parts])
            case "several", parts:
                tests = [self[part] for part in parts]
                return lambda value: sum(own(value) for own in tests) > 1
            case "type", (kinds,):
                return lambda value: (_KIND_OF_TYPE.get(type(value)) or kind_of(value)) in kinds
            case "keyword", ("pattern", _, matches):
                return lambda value: not isinstance(value, str) or matches(value)
            case "keyword", (*_, accepts):
                return cast(Predicate, accepts)
            case "enum", (scalars,):
                texts = {own for own in scalars.values() if isinstance(own, str)}
                return lambda value: value in texts if isinstance(value, str) else holds(value)
            case "field", (name, inner):
                test = self[inner]
                return lambda value: not isinstance(value, dict) or name not in value or test(value[name])
            case "fields", (keys, inner):
                is_key, test = self[keys], self[inner]
                return lambda value: (
                    not isinstance(value, dict) or all(test(value[key]) for key in filter(is_key, value))
                )
        return holds


def _joined(deciding: bool, tests: list[Predicate], value: Any) -> bool:
    """`any` if `deciding` is true, and else `all`, without the cost of a generator."""
    for test in tests:
        if test(value) is deciding:
            return deciding
    return not deciding
