"""From a value to its fields and items, and back: what clauses say of a member, and a value that has one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from returnkit.diff import strings
from returnkit.diff.terms import ANYTHING, Known, Term, rules_of, with_field
from returnkit.generate.strings import strings_for
from returnkit.schema import patterns
from returnkit.text import printable
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM

_SPARE_NAMES = ("extra", "x", "X_1", "0", "-")


class Member(NamedTuple):
    """A field or an item that a clause applies to, or a group of them that are all alike."""

    given: list[Term]
    wanted: Term
    step: str
    enclose: Callable[[Term], Term]
    """Describes a value that has such a member."""
    only: str | None = None
    """Which items or keys are meant, in words."""


def members_under(known: Known, clause: Term) -> Iterator[Member]:
    """For a clause on fields or items: it follows from `known` if it does for each of these."""
    if clause.kind == "properties":
        return (_field(known, name, wanted) for name, wanted in clause.rule.items())
    if clause.kind in ("items", "prefixItems"):
        return _items(known, clause)
    return _other_fields(known, clause)


def applying(clause: Term, name: str) -> list[Term]:
    """What one clause says about the field `name`."""
    if clause.kind == "properties":
        return [term for key, term in clause.rule.items() if key == name]
    if clause.kind not in ("patternProperties", "additionalProperties"):
        return []
    matching = [term for key, term in clause.get("patternProperties").items() if patterns.matches(key, name)]
    if clause.kind == "patternProperties":
        return matching
    return [] if matching or name in clause.get("properties") else [clause.rule]


def of_field(known: Known, name: str) -> list[Term]:
    return [term for clause in known for term in applying(clause, name)]


def required_names(known: Known) -> list[str]:
    return list(dict.fromkeys(name for names in rules_of(known, "required") for name in names))


def _field(known: Known, name: str, wanted: Term) -> Member:
    return Member(of_field(known, name), wanted, name, partial(with_field, name))


def _other_fields(known: Known, clause: Term) -> Iterator[Member]:
    if clause.kind == "additionalProperties":
        wanted = clause.rule
    else:
        [wanted] = clause.rule.values()
    declared = dict.fromkeys(name for other in known for name in other.get("properties"))
    yield from (_field(known, name, wanted) for name in declared if applying(clause, name))
    for pattern, given in _undeclared_groups(known, clause):
        names = _SPARE_NAMES if pattern is None else strings_for(pattern)
        fitting = (name for name in names if name not in declared and applying(clause, name))
        only = pattern and f"for keys that match {printable(pattern)}"
        yield Member(given, wanted, ANY_FIELD, partial(with_field, next(fitting, _SPARE_NAMES[0])), only)


def _undeclared_groups(known: Known, clause: Term) -> Iterator[tuple[str | None, list[Term]]]:
    """Each group of undeclared names that the clause may apply to: its pattern if any, and what is known of it."""
    by_pattern = [pair for rule in rules_of(known, "patternProperties") for pair in rule.items()]
    own = None
    if clause.kind == "patternProperties":
        [own] = clause.rule
        if wider := [term for key, term in by_pattern if strings.only_in(own, key) == ()]:
            yield own, wider
            return
    rest = next((other for other in known if other.kind == "additionalProperties"), ANYTHING)
    yield own, [] if rest is ANYTHING else [rest.rule]
    for pattern in rest.get("patternProperties"):
        if not _spares(clause, pattern):
            yield pattern, [term for key, term in by_pattern if key == pattern]


def _spares(clause: Term, pattern: str) -> bool:
    """Whether the clause provably applies to no name that `pattern` matches."""
    keys = clause.get("patternProperties")
    if clause.kind == "additionalProperties":
        return any(strings.only_in(pattern, key) == () for key in keys)
    return all(strings.are_disjoint(pattern, key) for key in keys)


def _items(known: Known, clause: Term) -> Iterator[Member]:
    prefix = _prefix_length(clause)
    longest_prefix = max(map(_prefix_length, [clause, *known]))
    if clause.kind == "prefixItems":
        indexes, wanted = range(prefix - 1, prefix), clause.rule[-1]
    else:  # past the longest prefix, all items are alike
        indexes, wanted = range(prefix, longest_prefix + 1), clause.rule
    for index in indexes:
        if all(index < most for most in rules_of(known, "maxItems")):
            only = _position(index, longest_prefix)
            yield Member(_of_item(known, index), wanted, ANY_ITEM, partial(_with_item, index), only)


def _of_item(known: Known, index: int) -> list[Term]:
    own = [prefix[-1] for prefix in rules_of(known, "prefixItems") if len(prefix) == index + 1]
    return own + [other.rule for other in known if other.kind == "items" and index >= _prefix_length(other)]


def _prefix_length(clause: Term) -> int:
    return len(clause.get("prefixItems"))


def _position(index: int, prefix_length: int) -> str | None:
    """An item's place in words, if the list is a tuple."""
    if not prefix_length:
        return None
    return f"at index {index}" if index < prefix_length else f"from index {index} on"


def _with_item(index: int, item: Term) -> Term:
    return Term({"type": "array", "minItems": index + 1, "prefixItems": [*[ANYTHING] * index, item]})
