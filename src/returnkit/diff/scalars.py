"""Finding a string, number, boolean or null that meets some simple rules and breaks others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import jsonschema_rs

from returnkit.diff.terms import Kind, Term, TermFactory, kind_of
from returnkit.generate import automata
from returnkit.generate.candidates import candidates
from returnkit.generate.texts import pattern_implies_format, stretched
from returnkit.schema.schema import literal_schema
from returnkit.values import ABSENT, canonical

_PLAINEST: dict[Kind, list[Any]] = {
    "null": [None],
    "boolean": [True, False],
    "string": ["x"],
    "integer": [1],
    "number": [1.5],
}
# Every string of the format matches the pattern. The reverse need not hold.
_FORMAT_OUTLINES = {
    "date": r"^\d{4}-\d\d-\d\d$",
    "date-time": r"^\d{4}-\d\d-\d\d[\s\S]\d\d:\d\d:\d\d[\s\S]",
    "time": r"^\d\d:\d\d:\d\d[\s\S]",
    "duration": r"^P[\s\S]",
    "email": r"[\s\S]@[\s\S]",
    "hostname": r"[\s\S]",
    "ipv4": r"^\d+\.\d+\.\d+\.\d+$",
    "ipv6": r":[\s\S]*:",
    "uri": r"^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$",
    "uri-reference": r"^[!-~]*$",
    "uuid": r"^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$",
}
# Most strings that match the pattern are of the format.
_FORMAT_SAMPLES = {
    "date": r"^(19|20)\d\d-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])$",
    "date-time": r"^(19|20)\d\d-0[1-9]-1\d[Tt][01]\d:[0-5]\d:[0-5]\d(\.\d+)?([Zz]|[+-]0\d:[03]0)$",
    "time": r"^[01]\d:[0-5]\d:[0-5]\d(\.\d+)?([Zz]|[+-]0\d:[03]0)$",
    "duration": r"^P(\d+W|\d+[YMD]|(\d+D)?T\d+[HMS])$",
    "email": r"^[\w!#$%&'*+/=?^`{|}~-]+(\.\w+)*@[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
    "hostname": r"^[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
    "ipv4": r"^(1?[1-9]?\d\.){3}1?[1-9]?\d$",
    "uri": r"^[A-Za-z][A-Za-z0-9+.-]*:(//[\w.-]+(:\d+)?(/[\w.~/@:+-]*)?|\w[\w.~/@:+-]*)(\?[\w=&]*)?(#[\w/]*)?$",
}
_WIDER_FORMATS = {
    "uri": ("uri-reference", "iri", "iri-reference"),
    "uri-reference": ("iri-reference",),
    "iri": ("iri-reference",),
}
_MOST_TRIED = 50


class _ScalarRules:
    """The atoms of one question, sorted by what they ask."""

    def __init__(self, atoms: Sequence[Term]) -> None:
        self.met = [atom.args[:2] for atom in atoms if atom.op == "keyword"]
        negated = [atom.args[0] for atom in atoms if atom.op == "not"]
        self.broken = [atom.args[:2] for atom in negated if atom.op == "keyword"]
        self.banned = [value for atom in negated if atom.op == "enum" for value in atom.args[0].values()]

    def values(self, keyword: str, *, met: bool = True) -> list[Any]:
        return [value for name, value in (self.met if met else self.broken) if name == keyword]

    @property
    def lengths(self) -> tuple[int, int | None]:
        least = [*self.values("minLength"), *(most + 1 for most in self.values("maxLength", met=False))]
        most = [*self.values("maxLength"), *(least - 1 for least in self.values("minLength", met=False))]
        return int(max(least, default=0)), int(min(most)) if most else None


def find_scalar(terms: TermFactory, kind: Kind, atoms: Sequence[Term], examples: Sequence[str]) -> Any:
    """A value that meets all `atoms`. `ABSENT` if provably none does, and otherwise a value that fails them."""

    rules = _ScalarRules(atoms)
    banned = set(map(canonical, rules.banned))
    others = [atom for atom in atoms if not (atom.op == "not" and atom.args[0].op == "enum")]

    def fits(value: Any) -> bool:
        is_possible = kind_of(value) == kind and canonical(value) not in banned
        return is_possible and all(terms.evaluate(atom, value) for atom in others)

    lists = [atom.args[0].values() for atom in atoms if atom.op == "enum"]
    if lists or kind in ("null", "boolean"):
        return next(filter(fits, min(lists, key=len) if lists else _PLAINEST[kind]), ABSENT)
    [plainest] = _PLAINEST[kind]
    if fits(plainest):
        return plainest
    for value in filter(fits, _candidates(kind, rules, examples)):
        return value
    if kind != "string":
        return ABSENT if _has_no_number(kind, rules) else plainest
    if _formats_clash(rules):
        return ABSENT
    with suppress(automata.SearchLimitError):
        if not (texts := _strings(rules, _FORMAT_OUTLINES)):
            return ABSENT
        if not any(map(fits, texts)):
            texts = _strings(rules, _FORMAT_SAMPLES)
        return next(filter(fits, texts), plainest)
    return plainest


def _candidates(kind: Kind, rules: _ScalarRules, examples: Sequence[str]) -> Iterator[Any]:
    written = [{keyword: value} for keyword, value in (*rules.met, *rules.broken)]
    found = candidates(literal_schema("rules", {"allOf": [True, *written]}, "rules").root_view)
    yield from found
    spare = range(1, len(rules.banned) + 2)
    if kind == "string":
        yield from examples
        texts = [text for text in found if isinstance(text, str)]
        yield from (longer for text in texts for longer in stretched(text, rules.lengths[0]))
        for text in texts[:3]:
            yield from (f"{text}{number}" for number in spare)
        return
    points = sorted({value for value in (*found, *rules.banned) if kind_of(value) in ("integer", "number")})
    with suppress(OverflowError):
        yield from ((low + high) / 2 for low, high in pairwise(points))
        for step in rules.values("multipleOf") or [1]:
            yield from (point + sign * step for point in points for sign in (1, -1))


def _formats_clash(rules: _ScalarRules) -> bool:
    """Whether a format that must be broken follows from a format or a pattern that must be met."""
    broken = rules.values("format", met=False)
    if any(wider in broken for name in rules.values("format") for wider in _WIDER_FORMATS.get(name, ())):
        return True
    return any(
        pattern_implies_format(pattern, name) for pattern in rules.values("pattern") for name in broken
    )


def _strings(rules: _ScalarRules, for_formats: dict[str, str]) -> list[str]:
    """A few strings for the rules that automata can express, with a pattern in place of each format.

    Other rules are left out, so if there is no string for these, there is none for all.
    """
    formats = [for_formats[name] for name in rules.values("format") if name in for_formats]
    wanted: dict[automata.Automaton, bool] = {}
    for must_match in (True, False):
        for pattern in [*rules.values("pattern", met=must_match), *(formats if must_match else ())]:
            if (own := automata.automaton(pattern)) and wanted.setdefault(own, must_match) != must_match:
                return []
    least, most = rules.lengths
    # Long lengths make the search large, so it is first tried without them.
    if (most is not None and least > most) or next(automata.strings(wanted), None) is None:
        return []
    # A banned string joins the search only once it has come up, since there may be very many.
    banned: list[str] = []
    while True:
        texts = automata.strings(wanted, least, most, banned)
        found = list(islice(texts, 1))
        if not found or found[0] not in rules.banned:
            break
        banned += found
    with suppress(automata.SearchLimitError):
        found += islice(texts, _MOST_TRIED)
    return found


def _has_no_number(kind: Kind, rules: _ScalarRules) -> bool:
    parts: list[Any] = [{"type": kind}, *({keyword: value} for keyword, value in rules.met)]
    parts += ({"not": {keyword: value}} for keyword, value in rules.broken)
    parts += [{"not": {"type": "integer"}}] if kind == "number" else []
    parts += [{"not": {"enum": rules.banned}}] if rules.banned else []
    with suppress(ValueError):
        nothing, asked = (jsonschema_rs.canonicalize(own, offline=True) for own in (False, {"allOf": parts}))
        return nothing.covers(asked).value == "yes"
    return False
