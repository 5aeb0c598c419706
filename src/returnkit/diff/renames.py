"""Guesses which removed field was renamed to which added one, from their names, rules and descriptions."""

from collections import Counter
from difflib import SequenceMatcher

from returnkit.diff.evidence import NEW, OLD
from returnkit.diff.pairs import Pair
from returnkit.diff.translation import TermTranslator
from returnkit.text import letters_of

_SIMILAR_NAMES = 0.7


def renamed_fields(translator: TermTranslator, pair: Pair) -> list[tuple[str, str]]:
    """The old and the new name of each field that was probably renamed."""
    shapes = [
        {name: (translator.view(view.member(name)), name in view.required) for name in names}
        for view, names in zip(pair.views, pair.own_fields, strict=True)
    ]
    counts = Counter(shape for own in shapes for shape in own.values())
    scored = [
        (
            _likeness(translator, pair, old, new, is_only_match=before == after and counts[before] == 2),
            old,
            new,
        )
        for old, before in shapes[OLD].items()
        for new, after in shapes[NEW].items()
    ]
    found: dict[str, str] = {}
    for score, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if score and old not in found and new not in found.values():
            found[old] = new
    return list(found.items())


def _likeness(
    translator: TermTranslator, pair: Pair, old_name: str, new_name: str, *, is_only_match: bool
) -> float:
    """A score for how likely it is that one field became the other. Zero if there is too little to go on.

    `is_only_match` says that these two have the same rules, and no other removed or added field has them.
    """
    before, after = pair.views[OLD].member(old_name), pair.views[NEW].member(new_name)
    old, new = letters_of(old_name), letters_of(new_name)
    if old == new:
        return 3
    if translator.view(before) is not translator.view(after):
        return 0
    descriptions = [text for view in (before, after) if (text := view.first("description"))]
    is_described_alike = len(descriptions) == 2 and descriptions[OLD] == descriptions[NEW]
    similarity = SequenceMatcher(None, old, new).ratio()
    if is_described_alike or similarity >= _SIMILAR_NAMES or (is_only_match and len(descriptions) < 2):
        return 1 + similarity + is_described_alike
    return 0
