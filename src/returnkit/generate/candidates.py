"""Values worth trying at one place: those that its subschemas name, those at their bounds, and one of each type."""

import math
from collections.abc import Container, Iterator
from decimal import Decimal
from string import ascii_lowercase
from typing import Any

from returnkit.generate.strings import strings_for
from returnkit.schema.view import View
from returnkit.values import distinct

_OF_FORMAT = {
    "date": "2031-04-09",
    "time": "10:15:00Z",
    "date-time": "2031-04-09T10:15:00Z",
    "duration": "PT1M",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "json-pointer": "/a",
    "relative-json-pointer": "0",
    **dict.fromkeys(("email", "idn-email"), "name@example.com"),
    **dict.fromkeys(("hostname", "idn-hostname"), "example.com"),
    **dict.fromkeys(("uri", "iri", "uri-reference", "iri-reference", "uri-template"), "https://example.com/"),
}
_OF_EACH_TYPE: list[Any] = ["x", 1, True, None, [], {}]
_SECOND_CHOICES: list[Any] = [0, -1, 1.5, False, "", "y", 2, "X", "!", "not valid \\ {("]
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LARGEST_SIZE = 100_000


def candidates(view: View) -> list[Any]:
    """Each value once, the likeliest to be valid first. Lists and objects are left empty."""
    strings = sorted(["x", *_strings(view)], key=lambda text: len(text) or _LARGEST_SIZE)
    values = [*_named(view), *strings, 1, *_numbers(view), *_OF_EACH_TYPE, *_SECOND_CHOICES]
    return distinct(values)


def candidate_strings(view: View) -> list[str]:
    return [value for value in candidates(view.with_branches()) if isinstance(value, str)]


def new_keys(view: View, taken: Container[str]) -> list[str]:
    """Names that could be added to an object: the declared ones first."""
    key_patterns = [pattern for patterns in view.all("patternProperties") for pattern in patterns]
    names = [
        *view.fields,
        *(name for pattern in key_patterns for name in strings_for(pattern)),
        "extra",
        *candidate_strings(view.schema.view(*view.children("propertyNames"))),
        *(f"extra{letter}" for letter in ascii_lowercase),
    ]
    return [name for name in dict.fromkeys(names) if name not in taken]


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
    lengths, patterns = sizes(view, "Length"), view.all("pattern")
    for pattern in patterns:
        for length in (None, *lengths):
            yield from strings_for(pattern, length)
    for name in view.all("format"):
        if name in _OF_FORMAT:
            yield from _near_format(_OF_FORMAT[name], patterns, lengths)
    for length in lengths:
        yield from (char * length for char in "x!1")


def _near_format(example: str, patterns: list[str], lengths: list[int]) -> Iterator[str]:
    """An example of a format, and attempts to make it meet a pattern or a length as well."""
    yield from (example, example.replace("https", "http"))
    for pattern in patterns:
        for match in strings_for(pattern)[:1]:
            yield from (
                match + "example.com",
                match + " \\",
                example + match,
                example[:5] + match.lstrip("@"),
            )
    for length in lengths:
        ending = example[max(len(example) - length, 0) :]
        yield from (example.rjust(length, "a"), example.ljust(length, "a"), ending)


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
