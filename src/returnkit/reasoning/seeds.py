"""Values worth trying at one place: those that its subschemas name, those at their bounds, and one of each type."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from returnkit.reasoning.edits import identity
from returnkit.reasoning.strings import strings_for
from returnkit.registry.schema_file import Node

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
_OF_EACH_TYPE: list[Any] = [
    "x",
    1,
    True,
    None,
    [],
    {},
    0,
    -1,
    1.5,
    False,
    "",
    "y",
    2,
    "X",
    "!",
    "not valid \\ {(",
]
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
LARGEST_SIZE = 100_000


def seeds(nodes: Sequence[Node]) -> list[Any]:
    """Each value once, the likeliest to be valid first. Lists and objects are left empty."""
    strings = sorted(["x", *_strings(nodes)], key=lambda text: len(text) or LARGEST_SIZE)
    values = [*_named(nodes), *strings, 1, *_numbers(nodes), *_OF_EACH_TYPE]
    return list({identity(value): value for value in values}.values())


def constraints(nodes: Sequence[Node], *keywords: str) -> list[Any]:
    return [node.value[keyword] for node in nodes for keyword in keywords if keyword in node.keywords]


def sizes(nodes: Sequence[Node], unit: str) -> list[int]:
    """The sizes at and just past the bounds on `unit`, which is Length, Items, Properties or Contains."""
    at = [int(bound) for bound in constraints(nodes, f"min{unit}", f"max{unit}")]
    past = [
        *(int(n) - 1 for n in constraints(nodes, f"min{unit}")),
        *(int(n) + 1 for n in constraints(nodes, f"max{unit}")),
    ]
    return [size for size in dict.fromkeys([*at, *past]) if 0 <= size <= LARGEST_SIZE]


def _named(nodes: Sequence[Node]) -> Iterator[Any]:
    yield from constraints(nodes, "const")
    for values in constraints(nodes, "enum", "examples"):
        yield from values


def _strings(nodes: Sequence[Node]) -> Iterator[str]:
    lengths = sizes(nodes, "Length")
    for pattern in constraints(nodes, "pattern"):
        for length in (None, *lengths):
            yield from strings_for(pattern, length)
    for example in filter(None, map(_OF_FORMAT.get, constraints(nodes, "format"))):
        yield from (example, example.replace("https", "http"))
        for start in (text for pattern in constraints(nodes, "pattern") for text in strings_for(pattern)[:1]):
            yield from (
                start + "example.com",
                start + " \\",
                example + start,
                example[:5] + start.lstrip("@"),
            )
        for length in lengths:
            yield from (
                example.rjust(length, "a"),
                example.ljust(length, "a"),
                example[max(len(example) - length, 0) :],
            )
    for length in lengths:
        yield from (char * length for char in "x!1")


def _numbers(nodes: Sequence[Node]) -> Iterator[float]:
    bounds = [Decimal(str(bound)) for bound in constraints(nodes, *_BOUNDS)]
    steps = [Decimal(str(step)) for step in constraints(nodes, "multipleOf")]
    found = [bound + offset for offset in (0, 1, -1, Decimal("0.5"), Decimal("-0.5")) for bound in bounds]
    found += (sum(bounds, Decimal(0)) / len(bounds) for _ in bounds[:1])
    for step in steps:
        multiples = [
            (math.ceil(bound / step) + offset) * step for bound in bounds or [step] for offset in (0, 1, -1)
        ]
        found += [*multiples, *(multiple + step / 2 for multiple in multiples)]
    return (int(number) if number == int(number) else float(number) for number in found)
