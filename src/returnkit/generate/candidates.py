"""Values worth trying at one place: those that its subschemas name, those at their bounds, and one of each type."""

import math
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from string import ascii_lowercase
from typing import Any

from returnkit.generate.strings import strings_for
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import children, with_branches
from returnkit.values import identity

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


def seeds(nodes: Sequence[Node]) -> list[Any]:
    """Each value once, the likeliest to be valid first. Lists and objects are left empty."""
    strings = sorted(["x", *_strings(nodes)], key=lambda text: len(text) or _LARGEST_SIZE)
    values = [*_named(nodes), *strings, 1, *_numbers(nodes), *_OF_EACH_TYPE, *_SECOND_CHOICES]
    return list({identity(value): value for value in values}.values())


def string_seeds(schema: Schema, nodes: Sequence[Node]) -> list[str]:
    return [seed for seed in seeds(with_branches(schema, nodes)) if isinstance(seed, str)]


def new_keys(schema: Schema, nodes: Sequence[Node], taken: Container[str]) -> list[str]:
    """Names that could be added to an object: the declared ones first."""
    applied = schema.always_applied(*nodes)
    key_patterns = [pattern for node in applied for pattern in node.under("patternProperties")]
    names = [
        *(name for node in applied for name in node.under("properties")),
        *(name for pattern in key_patterns for name in strings_for(pattern)),
        "extra",
        *string_seeds(schema, children(applied, "propertyNames")),
        *(f"extra{letter}" for letter in ascii_lowercase),
    ]
    return [name for name in dict.fromkeys(names) if name not in taken]


def constraints(nodes: Sequence[Node], *keywords: str) -> list[Any]:
    return [node.value[keyword] for node in nodes for keyword in keywords if keyword in node.keywords]


def sizes(nodes: Sequence[Node], unit: str) -> list[int]:
    """The sizes at and just past the bounds on `unit`, which is Length, Items, Properties or Contains."""
    at = [int(bound) for bound in constraints(nodes, f"min{unit}", f"max{unit}")]
    below = [int(bound) - 1 for bound in constraints(nodes, f"min{unit}")]
    above = [int(bound) + 1 for bound in constraints(nodes, f"max{unit}")]
    return [size for size in dict.fromkeys(at + below + above) if 0 <= size <= _LARGEST_SIZE]


def _named(nodes: Sequence[Node]) -> Iterator[Any]:
    yield from constraints(nodes, "const")
    for values in constraints(nodes, "enum", "examples"):
        yield from values


def _strings(nodes: Sequence[Node]) -> Iterator[str]:
    lengths, patterns = sizes(nodes, "Length"), constraints(nodes, "pattern")
    for pattern in patterns:
        for length in (None, *lengths):
            yield from strings_for(pattern, length)
    for name in constraints(nodes, "format"):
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


def _numbers(nodes: Sequence[Node]) -> Iterator[float]:
    bounds = [Decimal(str(bound)) for bound in constraints(nodes, *_BOUNDS)]
    steps = [Decimal(str(step)) for step in constraints(nodes, "multipleOf")]
    found = [bound + offset for offset in (0, 1, -1, Decimal("0.5"), Decimal("-0.5")) for bound in bounds]
    if bounds:
        found.append(sum(bounds, Decimal(0)) / len(bounds))
    for step in steps:
        factors = [math.ceil(bound / step) for bound in bounds] or [1]
        multiples = [(factor + offset) * step for factor in factors for offset in (0, 1, -1)]
        found += [*multiples, *(multiple + step / 2 for multiple in multiples)]
    return (int(number) if number == int(number) else float(number) for number in found)
