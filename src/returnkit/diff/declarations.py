"""What two versions of a schema declare, place by place, whatever that does to verdicts."""

from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from returnkit.diff.tags import has_tag, pinned, tag_of
from returnkit.diff.terms import ANYTHING, NOTHING, UNIONS, Place, Term
from returnkit.schema import patterns
from returnkit.schema.node import Node
from returnkit.values import canonical
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM, path_name
from returnkit.wording.rules import phrase_for

_Fields = dict[str, list[Term]]


class Declared(NamedTuple):
    place: Place
    origin: Node | None
    when: str = ""
    """The branch of a tagged union, in words, where other branches have the field in both versions."""


class _Branch(NamedTuple):
    tag: str
    value: Any
    parts: list[Term]
    """The branch, and all that lies outside its union."""


class Declarations:
    def __init__(self, old: Term, new: Term) -> None:
        self.added: list[Declared] = []
        self.removed: list[Declared] = []
        self.opened_enums: list[Place] = []
        """Where a list of values gave way to free text or any number."""
        self.changed_defaults: list[tuple[Place, Node, Any]] = []
        """Each with the subschema that has the new default, and the old one."""
        self._walked: dict[tuple[frozenset[Term], frozenset[Term]], Term] = {}
        self.without_new_fields = self._walk([old], [new], ())
        """Rules out each field that only the new version declares."""

    def _walk(self, old: Sequence[Term], new: Sequence[Term], place: Place) -> Term:
        """Record what differs at `place` and below. The result rules out the fields that are new there."""
        key = frozenset(old), frozenset(new)
        if not old or not new or key in self._walked:
            return self._walked.get(key, ANYTHING)
        limit = self._walked[key] = Term({})
        self._compare_values(old, new, place)
        old_parts, new_parts = _parts(old), _parts(new)
        before, after = _fields(old_parts), _fields(new_parts)
        kept = [name for name in after if name in before]
        ruled_out = self._compare_fields(old_parts, before, after, place)
        inner = {name: self._walk(before[name], after[name], (*place, name)) for name in kept}
        limit.keywords["properties"] = dict.fromkeys((*before, *after), ANYTHING) | ruled_out | inner
        others = self._walk(_of_other_fields(old_parts), _of_other_fields(new_parts), (*place, ANY_FIELD))
        if others is not ANYTHING:
            limit.keywords["additionalProperties"] = others
        items = self._walk(_of_items(old_parts), _of_items(new_parts), (*place, ANY_ITEM))
        if items is not ANYTHING:
            limit.keywords["items"] = items
        if by_branch := list(self._compare_branches(old, new, place, kept)):
            limit.keywords["allOf"] = by_branch
        return limit

    def _compare_fields(
        self, old_parts: list[Term], before: _Fields, after: _Fields, place: Place, when: str = ""
    ) -> dict[str, Term]:
        """Record the fields that went and came, and rule out those that came."""
        gone = [name for name in before if name not in after]
        came = [name for name in after if name not in before]
        self.removed += (Declared((*place, name), before[name][0].origin, when) for name in gone)
        self.added += (Declared((*place, name), after[name][0].origin, when) for name in came)
        # In a map every key was in use already, so declaring one of them tightens it.
        return {name: NOTHING for name in came if not _is_in_map(old_parts, name)}

    def _compare_branches(
        self, old: Sequence[Term], new: Sequence[Term], place: Place, kept: Container[str]
    ) -> Iterator[Term]:
        """The same for each branch of a tagged union, among the fields that the union as a whole has kept."""

        def kept_fields(parts: list[Term]) -> _Fields:
            return {name: terms for name, terms in _fields(parts).items() if name in kept}

        old_branches = _by_tag(old)
        for key, (tag, value, new_parts) in _by_tag(new).items():
            if key not in old_branches:
                continue
            old_parts = old_branches[key].parts
            before, after = kept_fields(old_parts), kept_fields(new_parts)
            is_value = (phrase := phrase_for("const", value)) and phrase.fact
            when = f" when {path_name((*place, tag))} {is_value}"
            if ruled_out := self._compare_fields(old_parts, before, after, place, when):
                yield Term({"if": has_tag(tag, value), "then": Term({"properties": ruled_out})})

    def _compare_values(self, old: Sequence[Term], new: Sequence[Term], place: Place) -> None:
        has_enum = any("enum" in part.keywords for part in _parts(old))
        if has_enum and any(map(_is_listed, old)) and not any(map(_is_listed, new)):
            self.opened_enums.append(place)
        before, after = _with_default(old), _with_default(new)
        if before and after and canonical(before.value["default"]) != canonical(after.value["default"]):
            self.changed_defaults.append((place, after, before.value["default"]))


def _parts(terms: Sequence[Term]) -> list[Term]:
    return [part for term in terms for part in term.with_branches()]


def _unions(parts: Sequence[Term]) -> list[list[Term]]:
    return [part.get(key) for part in parts for key in UNIONS if part.get(key)]


def _by_tag(terms: Sequence[Term]) -> dict[Hashable, _Branch]:
    found: dict[Hashable, _Branch] = {}
    everything = _parts(terms)
    for union in _unions(everything):
        if (tag := tag_of(union)) is not None:
            inside = set(_parts(union))
            outside = [part for part in everything if part not in inside]
            if len(terms) == 1:  # a branch may repeat what all share
                outside += terms[0].applied()
            for branch in union:
                value = pinned(branch)[tag]
                entry = found.setdefault((tag, canonical(value)), _Branch(tag, value, []))
                entry.parts.extend([*outside, *branch.with_branches()])
    return found


def _fields(parts: Sequence[Term]) -> _Fields:
    """Each name in `properties` or `required`, with what describes it. A forbidden field is not declared."""
    fields: _Fields = {}
    for part in parts:
        for name, term in dict(part.get("properties")).items():
            if "false" not in term.keywords and term is not ANYTHING:
                fields.setdefault(name, []).append(term)
    for part in parts:
        for name in part.get("required"):
            fields.setdefault(name, [Term({}, part.origin)])
    return fields


def _is_in_map(parts: Sequence[Term], name: str) -> bool:
    is_patterned = any(patterns.matches(key, name) for part in parts for key in part.get("patternProperties"))
    rests = (part.get(key) for part in parts for key in ("additionalProperties", "unevaluatedProperties"))
    return is_patterned or any(rest and rest.keywords for rest in rests)


def _of_other_fields(parts: Sequence[Term]) -> list[Term]:
    terms: list[Term] = []
    for part in parts:
        terms += (part.get("additionalProperties"), *dict(part.get("patternProperties")).values())
    return [term for term in terms if term and term is not ANYTHING]


def _of_items(parts: Sequence[Term]) -> list[Term]:
    terms: list[Term] = []
    for part in parts:
        terms += (part.get("items"), part.get("contains"), *part.get("prefixItems"))
    return [term for term in terms if term]


def _is_listed(term: Term) -> bool:
    """Whether a term allows only a few values."""
    parts = term.applied()
    keywords = {keyword for part in parts for keyword in part.keywords}
    stated = [part.get("type") for part in parts]
    types = {name for names in stated for name in ([names] if isinstance(names, str) else names)}
    is_range = types == {"integer"} and {"minimum", "maximum"} <= keywords
    is_small = bool(types) and types <= {"null", "boolean"}
    if is_range or is_small or "enum" in keywords:
        return True
    return any(all(map(_is_listed, union)) for union in _unions(parts))


def _with_default(terms: Sequence[Term]) -> Node | None:
    origins = (part.origin for term in terms for part in term.applied())
    return next((origin for origin in origins if origin and "default" in origin.keywords), None)
