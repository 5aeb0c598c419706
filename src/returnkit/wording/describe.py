"""Keywords, subschemas and conditions in plain words."""

from collections.abc import Sequence
from typing import Any

from returnkit.schema.keywords import type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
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


def describe(schema: Schema, *nodes: Node) -> str:
    """What subschemas accept, as a short noun phrase. It tells the main points, not every rule."""
    if choices := allowed_values(schema, *nodes):
        return _one_of(choices)
    keywords: dict[str, Any] = {}
    for node in reversed(schema.always_applied(*nodes)):  # the nearest has the last word
        keywords |= node.keywords
    asked = (
        requirement(keyword, constraint) for keyword, constraint in keywords.items() if keyword != "type"
    )
    traits = [as_fact(demand) for demand in asked if demand]
    if fields := _telling_fields(schema, nodes, keywords):
        traits.append("has " + series(fields))
    if not traits:
        return _describe_without_traits(schema, nodes[0], keywords)
    untyped = "an object" if fields else "a value"
    noun = _types(keywords["type"]) if "type" in keywords else untyped
    return f"{noun} that {series(traits)}"


def allowed_values(schema: Schema, *nodes: Node) -> list[Any]:
    """The shortest `enum` or `const` among `nodes`. Empty if they have none."""
    lists = (node.listed_values for node in schema.always_applied(*nodes))
    return min((values for values in lists if values is not None), key=len, default=[])


def found(value: Any) -> str:
    """A value as it follows "is"."""
    if isinstance(value, dict | list):
        return _TYPES[type_of(value)] if value else "empty"
    return quote(value)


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


def line_of(node: Node) -> int:
    return node.file.document.line(node.steps)


def _describe_without_traits(schema: Schema, node: Node, keywords: dict[str, Any]) -> str:
    if branches := [*node.under("anyOf").values(), *node.under("oneOf").values()]:
        return ", or ".join(dict.fromkeys(describe(schema, branch) for branch in branches[:_MOST_BRANCHES]))
    if "type" in keywords:
        return _types(keywords["type"])
    if label := keywords.get("title") or keywords.get("description"):
        return quote(label)
    return f"what line {line_of(node)} of the schema describes"


def _telling_fields(schema: Schema, nodes: Sequence[Node], keywords: dict[str, Any]) -> list[str]:
    fields = {name: bare(name) for name in keywords.get("required", ())}
    for name, described in schema.fields(*nodes).items():
        if len(choices := allowed_values(schema, *described)) == 1:
            fields[name] = f"{bare(name)} set to {quote(choices[0])}"
    return list(fields.values())
