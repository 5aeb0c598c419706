"""Keywords, subschemas and conditions in plain words."""

from collections.abc import Sequence
from typing import Any

from returnkit.schema.node import Node
from returnkit.text import bare, count, listing, printable, quote, series

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean (true or false)",
    "null": "null",
}
_COMPARISONS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
    "multipleOf": "a multiple of",
}
SIZE_UNITS = {"Length": "character", "Items": "item", "Properties": "field"}
_FORMAT_EXAMPLES = {
    "date": "2031-04-09",
    "time": "10:15:00Z",
    "date-time": "2031-04-09T10:15:00Z",
    "duration": "PT4M30S",
    "email": "name@example.com",
    "uri": "https://example.com/page",
}
_MOST_BRANCHES = 8
_LONGEST_TEXT = 200


def requirement(keyword: str, constraint: Any) -> str | None:
    """What one keyword asks of a value, as it follows "must". None unless the keyword is that simple."""
    if keyword == "type":
        return "be " + _types(constraint)
    if keyword in ("enum", "const"):
        return "be " + _one_of(constraint)
    if keyword in _COMPARISONS:
        return f"be {_COMPARISONS[keyword]} {quote(constraint)}"
    if keyword.startswith(("min", "max")) and keyword[3:] in SIZE_UNITS:
        size = count(constraint, SIZE_UNITS[keyword[3:]])
        return f"have {'at least' if keyword.startswith('min') else 'at most'} {size}"
    if keyword == "pattern":
        return f"match the pattern {shortened(constraint)}"
    if keyword == "format":
        example = _FORMAT_EXAMPLES.get(constraint)
        return f"be a valid {bare(constraint)}" + (f", such as {example}" if example else "")
    return None


def shortened(text: str) -> str:
    """A schema's own text, such as a pattern, fit to show without quotes."""
    ending = "…" if len(text) > _LONGEST_TEXT else ""
    return printable(text[:_LONGEST_TEXT]) + ending


def as_fact(asked: str) -> str:
    """Turn "be a string" into "is a string"."""
    verb, _, rest = asked.partition(" ")
    return {"be": "is ", "have": "has ", "match": "matches "}[verb] + rest


def _one_of(choices: Sequence[Any]) -> str:
    return quote(choices[0]) if len(choices) == 1 else "one of " + listing(choices)


def _types(types: str | list[str]) -> str:
    names = [types] if isinstance(types, str) else types
    return series((_TYPES[name] for name in names), "or")


def constraints(nodes: Sequence[Node], *keywords: str) -> list[Any]:
    return [node.value[keyword] for node in nodes for keyword in keywords if keyword in node.keywords]


def children(nodes: Sequence[Node], keyword: str) -> list[Node]:
    return [node.child(keyword) for node in nodes if keyword in node.keywords]
