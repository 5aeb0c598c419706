"""Values worth trying at one place: those that its subschemas name, those at their bounds, and one of each type."""

import math
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from string import ascii_lowercase
from typing import Any

from returnkit.generate.strings import more_strings_for
from returnkit.generate.texts import strings_near
from returnkit.schema.formats import FORMAT_EXAMPLES
from returnkit.schema.js_patterns import finds
from returnkit.schema.node import Node
from returnkit.schema.view import View
from returnkit.values import distinct

OF_EACH_TYPE: list[Any] = ["x", 1, True, None, [], {}]
_SECOND_CHOICES: list[Any] = [0, -1, 1.5, False, "", "y", 2, "X", "!", "not valid \\ {("]
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_OF_STRINGS = frozenset({"pattern", "format", "minLength", "maxLength"})
_LARGEST_SIZE = 100_000
_MOST_COMBINED = 3


@lru_cache(maxsize=512)
def candidates(view: View) -> list[Any]:
    """Each value once, the likeliest to be valid first. Lists and objects are left empty."""
    strings = sorted(["x", *_strings(view)], key=lambda text: len(text) or _LARGEST_SIZE)
    # Not every validator checks every format, so the shortest string that passes here may fail elsewhere.
    of_formats = filter(None, (FORMAT_EXAMPLES.get(str(node.keywords.get("format"))) for node in view.nodes))
    values = [*_named(view), *of_formats, *strings, 1, *_numbers(view), *OF_EACH_TYPE, *_SECOND_CHOICES]
    return distinct(values)


def candidate_strings(view: View) -> list[str]:
    return [value for value in candidates(view.with_branches()) if isinstance(value, str)]


def new_keys(view: View, taken: Container[str]) -> list[str]:
    """Names that could be added to an object: the declared ones first."""
    key_patterns = [pattern for patterns in view.all("patternProperties") for pattern in patterns]
    naming = view.key_view
    names = [
        *view.fields,
        *(name for pattern in key_patterns for name in keys_for(pattern)),
        "extra",
        *candidate_strings(naming),
        *(f"extra{letter}" for letter in ascii_lowercase),
    ]
    if wanted := max(sizes(view, "Properties"), default=0):
        for pattern in (*key_patterns, *naming.all("pattern"), "^extra"):
            names += islice(more_strings_for(pattern), wanted)
    return [name for name in dict.fromkeys(names) if name not in taken]


def keys_for(pattern: str) -> list[str]:
    """A few names that match a pattern, with the empty name last."""
    return sorted(
        (text for text in strings_near((pattern,), ()) if finds(pattern, text)), key=lambda text: not text
    )


def sizes(view: View, unit: str) -> list[int]:
    """The sizes at and just past the bounds on `unit`, which is Length, Items, Properties or Contains."""
    at = [int(bound) for bound in view.all(f"min{unit}", f"max{unit}")]
    below = [int(bound) - 1 for bound in view.all(f"min{unit}")]
    above = [int(bound) + 1 for bound in view.all(f"max{unit}")]
    return [size for size in dict.fromkeys(at + below + above) if 0 <= size <= _LARGEST_SIZE]


def _named(view: View) -> Iterator[Any]:
    yield from view.all("const")
    for values in view.all("enum", "examples"):
        yield from values


def _strings(view: View) -> Iterator[str]:
    """Strings for each subschema's rules, and for all of them together if they are few."""
    nodes = [node for node in view.nodes if not _OF_STRINGS.isdisjoint(node.rules)]
    for node in nodes:
        yield from _strings_near([node])
    if 1 < len(nodes) <= _MOST_COMBINED:
        yield from _strings_near(nodes)
    for length in sizes(view, "Length"):
        yield from (char * length for char in "x!1")


def _strings_near(nodes: Sequence[Node]) -> tuple[str, ...]:
    def given(keyword: str) -> tuple[Any, ...]:
        return tuple(node.rules[keyword] for node in nodes if keyword in node.rules)

    least = int(min(max(given("minLength"), default=0), _LARGEST_SIZE))
    most = min((int(bound) for bound in given("maxLength") if bound < _LARGEST_SIZE), default=None)
    return strings_near(given("pattern"), given("format"), least, most)


def _numbers(view: View) -> Iterator[float]:
    bounds = [Decimal(str(bound)) for bound in view.all(*_BOUNDS)]
    steps = [Decimal(str(step)) for step in view.all("multipleOf")]
    found = [bound + offset for offset in (0, 1, -1, Decimal("0.5"), Decimal("-0.5")) for bound in bounds]
    if bounds:
        found.append(sum(bounds, Decimal(0)) / len(bounds))
    for step in steps:
        factors = [math.ceil(bound / step) for bound in bounds] or [1]
        multiples = [(factor + offset) * step for factor in factors for offset in (0, 1, -1)]
        found += [*multiples, *(multiple + step / 2 for multiple in multiples)]
    return (int(number) if number == int(number) else float(number) for number in found)
