"""What a value may be, as a noun phrase such as "an integer from 1 to 8, or null"."""

from collections.abc import Iterable, Sequence

from returnkit.schema import json_types
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.view import View
from returnkit.text import bare, quote, series
from returnkit.wording.rules import TYPE_NOUNS, Phrase, phrase_for

_MOST_BRANCHES = 8
_TRAITS = ASSERTIONS - {"type", "enum", "const"}


def describe(view: View) -> str:
    """The main points of what a view accepts, for a message. It does not give every rule."""
    if view.values:
        return one_of(view.values)
    fields = _telling_fields(view)
    if kind := describe_kind(view, of_objects=[Phrase("have", series(fields))] if fields else []):
        is_only_a_type = not fields and not view.all(*_TRAITS)
        if not (is_only_a_type and view.unions):
            return kind
    if view.unions:
        return alternatives(map(describe, view.unions[0].branches[:_MOST_BRANCHES]))
    if label := view.first("title") or view.first("description"):
        return quote(label)
    return f"what line {view.starts[0].line} of the schema describes" if view.starts else "any value"


def describe_kind(
    view: View, *, full: bool = False, of_objects: Sequence[Phrase] = (), of_lists: Sequence[Phrase] = ()
) -> str:
    """Each declared type with the simple rules that apply to it. Empty if there are neither types nor rules.

    `of_objects` and `of_lists` are the caller's own traits for those types. `full` is as in `phrase_for`.
    """
    extras = {"object": of_objects, "array": of_lists}
    if view.declared_types:
        return alternatives(_one_type(view, name, extras.get(name, ()), full) for name in view.declared_types)
    traits = [*_traits(view, _TRAITS, full), *of_objects, *of_lists]
    return _qualified("an object" if of_objects else "a value", traits) if traits else ""


def one_of(values: Sequence[object], *, full: bool = False) -> str:
    phrase = phrase_for("enum", values, full=full)
    return phrase.rest if phrase else ""


def alternatives(descriptions: Iterable[str]) -> str:
    """Join with "or". Commas set apart those that are longer than a noun."""
    forms = list(dict.fromkeys(descriptions))
    return series(forms, "or") if all(form.count(" ") < 2 for form in forms) else ", or ".join(forms)


def _one_type(view: View, name: str, extras: Sequence[Phrase], full: bool) -> str:
    noun = TYPE_NOUNS[name]
    keywords = {keyword for keyword in _TRAITS if name in json_types.APPLIES_TO[keyword]}
    if "minimum" in keywords and (least := view.all("minimum")) and (most := view.all("maximum")):
        noun += f" from {quote(max(least))} to {quote(min(most))}"
        keywords -= {"minimum", "maximum"}
    return _qualified(noun, [*_traits(view, keywords, full), *extras])


def _traits(view: View, keywords: frozenset[str] | set[str], full: bool) -> list[Phrase]:
    rules = (rule for node in view.nodes for rule in node.rules.items() if rule[0] in keywords)
    return [phrase.with_example() for rule in rules if (phrase := phrase_for(*rule, full=full))]


def _qualified(noun: str, traits: Sequence[Phrase]) -> str:
    return f"{noun} that {series(trait.fact for trait in traits)}" if traits else noun


def _telling_fields(view: View) -> list[str]:
    """The required fields and those with a constant, by which one branch of a union differs from another."""
    fields = {name: bare(name) for name in view.required}
    for name, field in view.fields.items():
        if field.values and len(field.values) == 1:
            fields[name] = f"{bare(name)} set to {quote(field.values[0])}"
    return list(fields.values())
