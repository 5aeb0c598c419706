"""What a value may be, as a noun phrase such as "an integer from 1 to 8, or null"."""

from collections.abc import Iterable, Mapping, Sequence, Set

from returnkit.schema import json_types
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.view import View
from returnkit.text import bare, quote, series
from returnkit.values import Steps
from returnkit.wording.rules import SIZE_UNITS, TYPE_NOUNS, Phrase, phrase_for, size_range

_MOST_BRANCHES = 8
_LARGEST_SAFE_INTEGER = 2**53 - 1
NOT_WORTH_SAYING = (
    *((f"min{ending}", 0) for ending in SIZE_UNITS),
    # zod puts JavaScript's safe range on every integer, and names some of its patterns as if they were formats.
    ("minimum", -_LARGEST_SAFE_INTEGER),
    ("maximum", _LARGEST_SAFE_INTEGER),
    *(("format", name) for name in ("starts_with", "ends_with", "includes", "lowercase", "uppercase")),
)
_TRAITS = ASSERTIONS - {"type", "enum", "const"}


def describe(view: View, tag: Steps | None = None) -> str:
    """The main points of what a view accepts, for a message. It does not give every rule.

    For a branch of a union, `tag` is the field that picks it. All of that field's values are given.
    """
    if view.values:
        return one_of(view.values)
    fields = _distinctive_fields(view, tag)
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
    view: View,
    *,
    full: bool = False,
    of_objects: Sequence[Phrase] = (),
    types: Sequence[str] = (),
    nouns: Mapping[str, str] | None = None,
) -> str:
    """Each declared type with the simple rules that apply to it. Empty if there are neither types nor rules.

    `full` is as in `phrase_for`. The caller may add traits `of_objects`, give the `types` where it knows them
    better than the view does, and replace some `nouns`, as with "a list of strings".
    """
    names = types or view.declared_types
    if not names:
        traits = [*_traits(view, _TRAITS, full), *of_objects]
        return _qualified("an object" if of_objects else "a value", traits) if traits else ""
    kinds = []
    for name in names:
        keywords = {keyword for keyword in _TRAITS if name in json_types.APPLIES_TO[keyword]}
        if name != "string" and "string" in names:
            keywords.discard("format")
        noun = (nouns or {}).get(name, TYPE_NOUNS[name])
        if full and (keyword := _only_not_empty(view, keywords)):
            noun = f"a non-empty {noun.partition(' ')[2]}"
            keywords.remove(keyword)
        if "minimum" in keywords and (limits := _limits(view, "minimum", "maximum")):
            noun += f" from {quote(limits[0])} to {quote(limits[1])}"
            keywords -= {"minimum", "maximum"}
        kinds.append(
            _qualified(noun, [*_traits(view, keywords, full), *(of_objects if name == "object" else ())])
        )
    return alternatives(kinds)


def one_of(values: Sequence[object], *, full: bool = False) -> str:
    phrase = phrase_for("enum", values, full=full)
    return phrase.rest if phrase else ""


def alternatives(descriptions: Iterable[str]) -> str:
    """Join with "or". Commas set apart those that are longer than a noun."""
    forms = list(dict.fromkeys(descriptions))
    return series(forms, "or") if all(form.count(" ") < 2 for form in forms) else ", or ".join(forms)


def _only_not_empty(view: View, keywords: Set[str]) -> str | None:
    """The keyword for a size, if all that the view asks of that size is that it is not zero."""
    endings = (ending for ending in SIZE_UNITS if f"min{ending}" in keywords and not view.all(f"max{ending}"))
    return next((f"min{ending}" for ending in endings if max(view.all(f"min{ending}"), default=0) == 1), None)


def _limits(view: View, lower: str, upper: str) -> tuple[float, float] | None:
    """The tightest bounds from a pair of keywords. None unless there are both."""
    least, most = (
        [value for value in view.all(key) if (key, value) not in NOT_WORTH_SAYING] for key in (lower, upper)
    )
    return (max(least), min(most)) if least and most else None


def _traits(view: View, keywords: Set[str], full: bool) -> list[Phrase]:
    traits = []
    for ending, unit in SIZE_UNITS.items():
        if f"min{ending}" in keywords and (limits := _limits(view, f"min{ending}", f"max{ending}")):
            traits.append(size_range(*limits, unit))
            keywords = keywords - {f"min{ending}", f"max{ending}"}
    for node in view.nodes:
        for keyword, value in node.rules.items():
            is_wanted = keyword in keywords and (keyword, value) not in NOT_WORTH_SAYING
            if is_wanted and (phrase := phrase_for(keyword, value, full=full)):
                traits.append(phrase)
    if view.all("pattern", "minLength", "maxLength"):  # the example of a format might break these
        return traits
    return [phrase.with_example() for phrase in sorted(traits, key=lambda phrase: bool(phrase.example))]


def _qualified(noun: str, traits: Sequence[Phrase]) -> str:
    return f"{noun} that {series(trait.fact for trait in traits)}" if traits else noun


def _distinctive_fields(view: View, tag: Steps | None) -> list[str]:
    """The required fields and those with a constant, by which one branch of a union differs from another."""
    fields = {name: bare(name) for name in view.required}
    for name, field in view.fields.items():
        if field.values and (len(field.values) == 1 or (name,) == tag):
            fields[name] = f"{bare(name)} set to {series(map(quote, field.values), 'or')}"
    return list(fields.values())
