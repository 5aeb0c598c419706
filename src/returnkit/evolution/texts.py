"""Settling rules on strings by trial: they tell only so many kinds of string apart, so one of each is a proof."""

import re
from collections.abc import Iterable, Sequence

from returnkit.evolution import languages
from returnkit.evolution.terms import LOGIC, Term, clauses_of
from returnkit.validation import patterns

_UNTESTABLE = ("format", "opaque", "raw")
_COUNTED = re.compile(r"\^(\.|\\[dDwWsS]|\[(?:\\.|[^\]\\])+\])\{(\d+)(?:,(\d*))?\}\$")


def outside(known: Sequence[Term], clause: Term) -> tuple[str, ...] | None:
    """A string that meets `known` and breaks `clause`. Empty if there is none; None if unknown or patternless."""
    given = [other for other in known if _is_testable(other)]
    if not any("pattern" in part.keywords for part in _parts([*given, clause])):
        return None
    if (samples := one_of_each_kind([*given, clause])) is None:
        return None
    for text in samples:
        if not accepts([clause], text) and accepts(given, text):
            return (text,)
    return ()


def one_of_each_kind(
    terms: Sequence[Term], more_patterns: Iterable[str] = (), more_literals: Iterable[str] = ()
) -> tuple[str, ...] | None:
    """Strings such that any other is treated like one of them. None if there are too many kinds, or unknown ones."""
    if not all(map(_is_testable, terms)):
        return None
    parts = _parts(terms)
    lengths = [int(part.keywords.get(key, 0)) for part in parts for key in ("minLength", "maxLength")]
    literals = {value for part in parts for value in part.get("enum") if isinstance(value, str)}
    literals.update(more_literals)
    own_patterns = [part.get("pattern") for part in parts if "pattern" in part.keywords]
    shapes = set()
    for pattern in (*more_patterns, *own_patterns):
        if counted := _COUNTED.fullmatch(pattern):  # a class and a length, which need no large machine
            characters, least, most = counted.groups()
            lengths.append(int(most or least))
            shapes.add(f"^{characters}*$")
        else:
            shapes.add(pattern)
    return languages.representatives(frozenset(shapes), frozenset(literals), max(lengths, default=0))


def accepts(terms: Iterable[Term], text: str) -> bool:
    """Only for terms that `one_of_each_kind` could handle."""
    return all(_holds(clause, text) for clause in clauses_of(terms))


def _holds(clause: Term, text: str) -> bool:
    rule = clause.rule
    match clause.kind:
        case "false":
            return False
        case "type":
            return "string" in rule
        case "enum":
            return text in rule
        case "minLength":
            return bool(len(text) >= rule)
        case "maxLength":
            return bool(len(text) <= rule)
        case "pattern":
            return patterns.matches(rule, text)
        case "not":
            return not accepts([rule], text)
        case "if":
            return not accepts([rule], text) or accepts([clause.get("then")], text)
        case "anyOf":
            return any(accepts([branch], text) for branch in rule)
        case "oneOf":
            return sum(accepts([branch], text) for branch in rule) == 1
    return True  # the other keywords are about other types


def _parts(terms: Iterable[Term]) -> list[Term]:
    return [part for term in terms for part in term.applied(LOGIC)]


def _is_testable(term: Term) -> bool:
    return not any(key in part.keywords for part in _parts([term]) for key in _UNTESTABLE)
