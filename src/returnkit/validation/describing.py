"""Keywords, subschemas and conditions in plain words."""

from collections.abc import Iterator, Sequence
from typing import Any

from returnkit.phrases import bare, count, field_name, listing, printable, quote, series
from returnkit.pointers import Steps
from returnkit.registry.keywords import SAME_VALUE
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation.faults import Condition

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
_LONGEST_PATTERN = 200


def requirement(keyword: str, constraint: Any) -> str | None:
    """What one keyword asks of a value, as it follows "must". None unless the keyword is that simple."""
    if keyword == "type":
        return "be " + _types(constraint)
    if keyword in ("enum", "const"):
        return "be " + (quote(constraint[0]) if len(constraint) == 1 else "one of " + listing(constraint))
    if keyword in _COMPARISONS:
        return f"be {_COMPARISONS[keyword]} {quote(constraint)}"
    if keyword.startswith(("min", "max")) and keyword[3:] in SIZE_UNITS:
        size = count(constraint, SIZE_UNITS[keyword[3:]])
        return f"have {'at least' if keyword.startswith('min') else 'at most'} {size}"
    if keyword == "pattern":
        return (
            "match the pattern "
            + printable(constraint[:_LONGEST_PATTERN])
            + "…" * (len(constraint) > _LONGEST_PATTERN)
        )
    if keyword == "format":
        example = _FORMAT_EXAMPLES.get(constraint)
        return f"be a valid {bare(constraint)}" + (f", such as {example}" if example else "")
    return None


def describe(schema: Schema, *nodes: Node) -> str:
    """What subschemas accept, as a short noun phrase. It tells the main points, not every rule."""
    keywords = {k: v for node in reversed(schema.always_applied(*nodes)) for k, v in node.keywords.items()}
    if choices := allowed_values(schema, *nodes):
        return quote(choices[0]) if len(choices) == 1 else "one of " + listing(choices)
    traits = [as_fact(asked) for k, v in keywords.items() if k != "type" and (asked := requirement(k, v))]
    if fields := _telling_fields(schema, nodes, keywords):
        traits.append("has " + series(fields))
    branches = [branch for key in ("anyOf", "oneOf") for branch in nodes[0].under(key).values()]
    if branches and not traits:
        return ", or ".join(dict.fromkeys(describe(schema, branch) for branch in branches[:_MOST_BRANCHES]))
    if "type" in keywords:
        noun = _types(keywords["type"])
    elif traits:
        noun = "an object" if fields else "a value"
    else:
        label = keywords.get("title") or keywords.get("description")
        return (
            quote(label)
            if label
            else f"what line {nodes[0].file.document.line(nodes[0].steps)} of the schema describes"
        )
    return f"{noun} that {series(traits)}" if traits else noun


def allowed_values(schema: Schema, *nodes: Node) -> list[Any]:
    """The shortest `enum` or `const` among `nodes`. Empty if they have none."""
    lists = [
        [node.value["const"]] if "const" in node.value else node.value["enum"]
        for node in schema.always_applied(*nodes)
        if node.keywords.keys() & {"const", "enum"}
    ]
    return min(lists, key=len, default=[])


def because(schema: Schema, conditions: Sequence[Condition]) -> str:
    """The facts about the document that made a rule apply, from " because" on. Empty if it always does."""
    facts: list[str] = []
    for test, value, steps, held in conditions:
        if isinstance(test, str):
            facts.append(f"{field_name((*steps, test))} is present")
        else:
            line = test.file.document.line(test.steps)
            fallback = f"the condition on line {line} of {bare(test.file.name)} {'holds' if held else 'does not hold'}"
            facts += list(_facts(schema, test, value, steps, frozenset())) or [fallback]
    return f" because {series(facts)}" if facts else ""


def found(value: Any) -> str:
    """A value as it follows "is"."""
    if isinstance(value, dict | list):
        return _TYPES["object" if isinstance(value, dict) else "array"] if value else "empty"
    return quote(value)


def _types(types: str | list[str]) -> str:
    return series(map(_TYPES.__getitem__, [types] if isinstance(types, str) else types), "or")


def as_fact(asked: str) -> str:
    """Turn "be a string" into "is a string"."""
    verb, _, rest = asked.partition(" ")
    return {"be": "is ", "have": "has ", "match": "matches "}[verb] + rest


def _telling_fields(schema: Schema, nodes: Sequence[Node], keywords: dict[str, Any]) -> list[str]:
    fields = {name: bare(name) for name in keywords.get("required", ())}
    for name, described in schema.fields(*nodes).items():
        if len(choices := allowed_values(schema, *described)) == 1:
            fields[name] = f"{bare(name)} set to {quote(choices[0])}"
    return list(fields.values())


def _facts(schema: Schema, test: Node, value: Any, steps: Steps, seen: frozenset[Node]) -> Iterator[str]:
    """What the document holds at each place that `test` looks at."""
    if test in seen:
        return
    keywords = test.keywords
    if isinstance(value, dict):
        tested = {name: node for name, node in test.under("properties").items() if node.keywords}
        for name in dict.fromkeys([*keywords.get("required", ()), *tested]):
            inner = (*steps, name)
            if name not in value:
                yield f"{field_name(inner)} is absent"
            elif name in tested and (
                facts := list(_facts(schema, tested[name], value[name], inner, frozenset()))
            ):
                yield from facts
            elif name in keywords.get("required", ()):
                yield f"{field_name(inner)} is present"
    elif keywords.keys() & {"minItems", "maxItems"} and isinstance(value, list):
        yield f"{field_name(steps)} has {count(len(value), 'item')}"
    elif "contains" in keywords and isinstance(value, list):
        yield f"{field_name(steps)} is {quote(value)}"
    elif "const" in keywords or any(requirement(*pair) for pair in keywords.items()):
        yield f"{field_name(steps)} is {found(value)}"
    for inner_test in (
        schema.target(test),
        *(node for keyword, node in test.subschemas() if keyword in SAME_VALUE),
    ):
        if inner_test:
            yield from _facts(schema, inner_test, value, steps, seen | {test})
