"""What two versions of a schema declare, place by place, whatever that does to verdicts."""

from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from returnkit.evolution.places import ANY_FIELD, ANY_ITEM, Place, place_name
from returnkit.evolution.tags import pinned, tag_of
from returnkit.evolution.terms import ANYTHING, NOTHING, Term, with_field
from returnkit.phrases import listing
from returnkit.reasoning.edits import identity
from returnkit.registry.schema_file import Node
from returnkit.validation import patterns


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
        key = frozenset(old), frozenset(new)
        if not old or not new or key in self._walked:
            return self._walked.get(key, ANYTHING)
        restriction = self._walked[key] = Term({})
        self._compare_values(old, new, place)
        branches = _by_tag(old), _by_tag(new)
        old, new = ([part for term in terms for part in term.with_branches()] for terms in (old, new))
        before, after = _fields(old), _fields(new)
        self.removed += (
            Declared((*place, name), before[name][0].origin) for name in before if name not in after
        )
        self.added += (
            Declared((*place, name), after[name][0].origin) for name in after if name not in before
        )
        # In a map every key was in use already, so declaring one of them tightens it.
        ruled_out = {name: NOTHING for name in after if name not in before and not _is_in_map(old, name)}
        shared = {
            name: self._walk(before[name], after[name], (*place, name)) for name in after if name in before
        }
        others = self._walk(_of_other_fields(old), _of_other_fields(new), (*place, ANY_FIELD))
        items = self._walk(_of_items(old), _of_items(new), (*place, ANY_ITEM))
        undeclared = dict.fromkeys((*before, *after), ANYTHING)
        restriction.keywords["properties"] = undeclared | ruled_out | shared
        restriction.keywords |= {
            key: term
            for key, term in (("additionalProperties", others), ("items", items))
            if term is not ANYTHING
        }
        if by_branch := list(self._compare_branches(*branches, shared.keys(), place)):
            restriction.keywords["allOf"] = by_branch
        return restriction

    def _compare_branches(
        self, old: dict[Hashable, _Branch], new: dict[Hashable, _Branch], kept: Container[str], place: Place
    ) -> Iterator[Term]:
        """Finds the fields that came or went in one branch alone, and rules out those that came."""
        for key in (key for key in new if key in old):
            tag, value, parts = new[key]
            before, after = _fields(old[key].parts), _fields(parts)
            gone, came = (
                [name for name in own if name in kept and name not in other]
                for own, other in ((before, after), (after, before))
            )
            when = f" when {place_name((*place, tag))} is {listing([value])}"
            self.removed += (Declared((*place, name), before[name][0].origin, when) for name in gone)
            self.added += (Declared((*place, name), after[name][0].origin, when) for name in came)
            if ruled_out := {name: NOTHING for name in came if not _is_in_map(old[key].parts, name)}:
                yield Term(
                    {"if": with_field(tag, Term({"enum": [value]})), "then": Term({"properties": ruled_out})}
                )

    def _compare_values(self, old: Sequence[Term], new: Sequence[Term], place: Place) -> None:
        has_enum = any("enum" in part.keywords for term in old for part in term.with_branches())
        if has_enum and any(map(_is_listed, old)) and not any(map(_is_listed, new)):
            self.opened_enums.append(place)
        before, after = (_with_default(terms) for terms in (old, new))
        if before and after and identity(before.value["default"]) != identity(after.value["default"]):
            self.changed_defaults.append((place, after, before.value["default"]))


def _by_tag(terms: Sequence[Term]) -> dict[Hashable, _Branch]:
    found: dict[Hashable, _Branch] = {}
    everything = [part for term in terms for part in term.with_branches()]
    for union in (part.get(key) for part in everything for key in ("anyOf", "oneOf")):
        if (tag := tag_of(union)) is not None:
            inside = {part for branch in union for part in branch.with_branches()}
            outside = [part for part in everything if part not in inside]
            outside += terms[0].applied() if len(terms) == 1 else ()  # a branch may repeat what all share
            for branch in union:
                value = pinned(branch)[tag]
                entry = found.setdefault((tag, identity(value)), _Branch(tag, value, []))
                entry.parts.extend([*outside, *branch.with_branches()])
    return found


def _fields(parts: Sequence[Term]) -> dict[str, list[Term]]:
    """Each name in `properties` or `required`, with what describes it. A forbidden field is not declared."""
    fields: dict[str, list[Term]] = {}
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
    terms = (
        term
        for part in parts
        for term in (part.get("additionalProperties"), *dict(part.get("patternProperties")).values())
    )
    return [term for term in terms if term and term is not ANYTHING]


def _of_items(parts: Sequence[Term]) -> list[Term]:
    return [
        term
        for part in parts
        for term in (part.get("items"), part.get("contains"), *part.get("prefixItems"))
        if term
    ]


def _is_listed(term: Term) -> bool:
    """Whether a term allows only a few values."""
    parts = term.applied()
    stated = [part.get("type") for part in parts]
    types = {name for kind in stated for name in ([kind] if isinstance(kind, str) else kind)}
    is_range = types == {"integer"} and all(
        any(key in part.keywords for part in parts) for key in ("minimum", "maximum")
    )
    unions = (part.get(key) for part in parts for key in ("anyOf", "oneOf"))
    is_small = bool(types) and types <= {"null", "boolean"}
    return (
        is_range
        or is_small
        or any("enum" in p.keywords for p in parts)
        or any(u and all(map(_is_listed, u)) for u in unions)
    )


def _with_default(terms: Sequence[Term]) -> Node | None:
    origins = (part.origin for term in terms for part in term.applied())
    return next((origin for origin in origins if origin and "default" in origin.keywords), None)
