"""A rule that one version has and the other lacks, in plain words."""

from collections.abc import Iterator
from typing import Any

from returnkit.evolution.changes import Direction
from returnkit.evolution.doubts import Doubt
from returnkit.evolution.places import ANY_FIELD, Place, place_name
from returnkit.evolution.terms import Term
from returnkit.phrases import listing, series
from returnkit.reasoning.edits import identity
from returnkit.validation.describing import requirement

# For each keyword: what is said when it narrows, and when it widens.
_WORDS = {
    "required": ("is now required", "is no longer required"),
    "false": ("is no longer allowed", "is now allowed"),
    "uniqueItems": ("may no longer repeat an item", "may now repeat an item"),
    "contains": (
        "has a stricter rule on the items that it must contain",
        "has a looser rule on the items that it must contain",
    ),
    "propertyNames": ("has a stricter rule on its keys", "has a looser rule on its keys"),
    "not": ("rules out more than it did", "rules out less than it did"),
    "anyOf": ("no longer allows one of its forms", "allows a new form"),
    "oneOf": ("no longer allows one of its forms, or two of them now overlap", "allows a new form"),
    "unevaluatedProperties": ("allows fewer fields, or stricter ones", "allows more fields, or looser ones"),
    "unevaluatedItems": ("allows fewer items, or stricter ones", "allows more items, or looser ones"),
    "opaque": ("has a reference that cannot be compared", "had a reference that cannot be compared"),
}


def tell(doubt: Doubt, direction: Direction) -> str:
    facts = [fact for place, condition in doubt.conditions for fact in _facts(condition, place)]
    when = f" when {series(facts)}" if facts else " under a condition" * bool(doubt.conditions)
    now, comma, before = _statement(doubt, direction == "narrows").partition(", where it had to ")
    return now + "".join(f" {words}" for words in doubt.only) + when + comma + before


def _statement(doubt: Doubt, narrows: bool) -> str:
    kind, name = doubt.clause.kind, place_name(doubt.subject)
    constraint = doubt.clause.get(kind)
    if kind == "false" and doubt.place[-1:] == (ANY_FIELD,):
        return f"{place_name(doubt.place[:-1])} {'no longer' if narrows else 'now'} allows other fields"
    if kind == "not" and (ban := _ban(doubt, constraint, narrows)):
        return f"{name} {ban}"
    if kind in _WORDS:
        return f"{name} {_WORDS[kind][not narrows]}"
    if kind == "enum":
        if outside := _listed_outside(doubt, constraint):
            return f"{name} {'no longer allows' if narrows else 'now also allows'} {listing(outside)}"
        return f"{name} is {'now' if narrows else 'no longer'} limited to {listing(constraint) or 'no value'}"
    asked = requirement(kind, constraint) or f"meet its {kind}"
    other = next((requirement(kind, clause.get(kind)) for clause in doubt.known if clause.kind == kind), None)
    if other is None:
        return f"{name} must now {asked}" if narrows else f"{name} need no longer {asked}"
    return (
        f"{name} must now {asked}, where it had to {other}"
        if narrows
        else f"{name} may now {other}, where it had to {asked}"
    )


def _ban(doubt: Doubt, banned: Term, narrows: bool) -> str | None:
    """The words for a `not` that lists values or fields."""
    clauses = [clause for clause in banned.clauses if clause.kind != "type"]
    if clauses and all(clause.kind == "required" for clause in clauses):
        names = series(listing(clause.get("required")) for clause in clauses)
        return f"may {'no longer' if narrows else 'now'} have {names}" + " together" * (len(clauses) > 1)
    if [clause.kind for clause in clauses] != ["enum"]:
        return None
    others = (inner for clause in doubt.known if clause.kind == "not" for inner in clause.get("not").clauses)
    also_banned = {identity(value) for clause in others for value in clause.get("enum")}
    values = [value for value in clauses[0].get("enum") if identity(value) not in also_banned]
    return f"{'no longer allows' if narrows else 'now also allows'} {listing(values)}" if values else None


def _listed_outside(doubt: Doubt, allowed: list[Any]) -> list[Any]:
    lists = [clause.get("enum") for clause in doubt.known if clause.kind == "enum"]
    inside = set(map(identity, allowed))
    return [value for value in min(lists, key=len, default=[]) if identity(value) not in inside]


def _facts(condition: Term, place: Place) -> Iterator[str]:
    described = {
        name
        for clause in condition.clauses
        if clause.kind == "properties"
        for name in clause.get("properties")
    }
    for clause in condition.clauses:
        constraint = clause.get(clause.kind)
        if clause.kind == "enum":
            values = [listing([value]) for value in constraint] or ["nothing"]
            yield f"{place_name(place)} is {series(values, 'or')}"
        elif clause.kind == "required" and constraint[0] not in described:
            yield f"{place_name((*place, *constraint))} is present"
        elif clause.kind == "properties" and len(place) < 8:
            for name, inner in constraint.items():
                facts = list(_facts(inner, (*place, name))) or [
                    f"{place_name((*place, name))} meets a condition"
                ]
                is_required = any(name in other.get("required") for other in condition.clauses)
                yield from facts if is_required else [*facts[:-1], f"{facts[-1]} or absent"]
        elif clause.kind == "not" and (inner := list(_facts(constraint, place))):
            yield f"it is not so that {series(inner)}"
