"""The lines under a message that say what the writer probably meant."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from returnkit import lazy_re
from returnkit.reading.document import Document
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import field_name, listing, near_miss, quote
from returnkit.validation.faults import CHOICES, Fault, declared_names
from returnkit.values import Steps, distinct, value_at
from returnkit.wording.rules import shortened

_CURLY_QUOTES = "\u201c\u201d\u2018\u2019"
_LITERALS = {
    "integer": lazy_re.compile(r"-?(0|[1-9][0-9]*)"),
    "number": lazy_re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?"),
    "boolean": lazy_re.compile("true|false"),
    "null": lazy_re.compile("null"),
}
_BOOLEAN_WORDS = {"yes": True, "on": True, "y": True, "no": False, "off": False, "n": False}
_ADD_QUOTES = "put it in quotes, so that it is read as text"
_REMOVE_QUOTES = "remove the quotes"
_MOST_FIELDS_SEARCHED = 200


def hints(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    if fault.is_missing:
        return _for_missing_field(schema, document, fault)
    if fault.is_forbidden:
        return _for_unknown_key(schema, document, fault)
    if fault.keyword in CHOICES:
        return _for_wrong_choice(document, fault)
    if fault.keyword == "type":
        return _for_wrong_type(document, fault)
    if fault.keyword in ("anyOf", "oneOf"):
        return _for_union(schema, document, fault)
    if fault.keyword == "pattern":
        return _for_mismatch(fault)
    return iter(())


def _for_missing_field(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    name, steps = fault.constraint, fault.steps
    if (key := fault.misspelt_as) is not None:
        yield f"found {quote(key)} on line {document.line((*steps, key))}: did you mean {quote(name)}?"
    elif stray := _misplaced(schema, document, fault):
        where = f"inside {field_name(steps)}" if steps else "at the top level"
        yield f"found {field_name(stray)} on line {document.line(stray)}: it belongs {where}"
    else:
        yield from _what_the_field_holds(schema, fault)


def _what_the_field_holds(schema: Schema, fault: Fault) -> Iterator[str]:
    name = fault.constraint
    field = schema.view(*fault.siblings).member(name)
    choices = field.values
    if choices is not None and len(choices) < 2 and fault.rule.within:
        choices = _allowed_by_any(schema, field.nodes)  # the tag of a union: each branch allows its own value
    if choices:
        yield f"{quote(name)} may be {listing(choices)}"
    elif description := field.first("description"):
        yield f"{quote(name)}: {shortened(' '.join(description.split()))}"


def _for_union(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    for part in chain(*fault.options):
        if part.misspelt_as is not None:
            yield from _for_missing_field(schema, document, part)
    if not isinstance(fault.value, str) or fault.is_ambiguous:
        return
    branches = schema.view(*fault.constraint)
    if _is_quoted_literal(fault.value, branches.all("type")):
        yield _REMOVE_QUOTES
    elif meant := near_miss(fault.value, _texts(_allowed_by_any(schema, branches.starts))):
        yield f"did you mean {quote(meant)}?"


def _allowed_by_any(schema: Schema, nodes: Sequence[Node]) -> list[Any]:
    return distinct(value for node in nodes for value in schema.view(node).values or ())


def _texts(values: Sequence[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _is_quoted_literal(text: str, types: Sequence[Any]) -> bool:
    return any(name in types and literal.fullmatch(text) for name, literal in _LITERALS.items())


def _misplaced(schema: Schema, document: Document, fault: Fault) -> Steps | None:
    """Where the missing field stands one level out or in, at a place that does not expect it."""
    name, steps = fault.constraint, fault.steps
    outer = [steps[:-1]] if steps else []
    inner = [(*steps, key) for key in islice(fault.value, _MOST_FIELDS_SEARCHED)]
    for place in [*outer, *inner]:
        holder = value_at(document.value, place)
        if isinstance(holder, dict) and name in holder and _is_unexpected(schema, place, name):
            return (*place, name)
    return None


def _is_unexpected(schema: Schema, place: Steps, name: str) -> bool:
    is_in_list = any(isinstance(step, int) for step in place)
    return not is_in_list and name not in schema.root_view.at(place).fields


def _for_unknown_key(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    if fault.keyword not in ("additionalProperties", "unevaluatedProperties"):
        return
    known = declared_names(schema.view(*fault.siblings))
    present = value_at(document.value, fault.steps[:-1])
    if meant := near_miss(str(fault.steps[-1]), [name for name in known if name not in present]):
        yield f"did you mean {quote(meant)}?"
    elif known:
        yield f"the fields here are {listing(known)}"


def _for_wrong_choice(document: Document, fault: Fault) -> Iterator[str]:
    value, texts = fault.value, _texts(fault.constraint)
    if not isinstance(value, str):
        if not isinstance(value, dict | list) and document.written(fault.steps) in texts:
            yield _ADD_QUOTES
    elif value.strip(_CURLY_QUOTES) in texts:
        yield "the curly quotes are part of the value; remove them"
    elif value in [quote(choice) for choice in fault.constraint if not isinstance(choice, str)]:
        yield _REMOVE_QUOTES
    elif len(fault.constraint) > 1 and (meant := near_miss(value, texts)):
        yield f"did you mean {quote(meant)}?"


def _for_wrong_type(document: Document, fault: Fault) -> Iterator[str]:
    value, is_yaml = fault.value, document.syntax == "yaml"
    wanted = [fault.constraint] if isinstance(fault.constraint, str) else fault.constraint
    if value is None:
        if is_yaml and not document.written(fault.steps):
            yield _for_blank_value(document, fault.steps)
    elif isinstance(value, str) and _is_quoted_literal(value, wanted):
        yield _REMOVE_QUOTES
    elif "boolean" in wanted and isinstance(value, str) and value.lower() in _BOOLEAN_WORDS:
        yield f"{quote(value)} is text, not a boolean; write {quote(_BOOLEAN_WORDS[value.lower()])}"
    elif "string" in wanted and not isinstance(value, dict | list):
        yield _ADD_QUOTES
    elif "string" in wanted and is_yaml and isinstance(value, dict) and len(value) == 1:
        yield 'YAML reads ": " as a key and a value; if this is one text, put it in quotes'
    elif "array" in wanted and fault.steps:
        yield "even a single item goes in a list: " + ('start it with "- "' if is_yaml else "put it in [ ]")


def _for_blank_value(document: Document, steps: Steps) -> str:
    end = document.spans(steps)[1].end
    next_line = document.block.text[end : end + 80].partition("\n")[2]
    if next_line.lstrip(" ").startswith("\u00a0"):
        return "the next line is indented with no-break spaces, which YAML takes for text; use plain ones"
    return "nothing is written here, which YAML reads as null"


def _for_mismatch(fault: Fault) -> Iterator[str]:
    examples = _texts(fault.rule.node.keywords.get("examples", ()))
    if fault.value != fault.value.strip():
        yield "the value starts or ends with a space or a line break"
    elif examples:
        yield "for example " + ", ".join(map(quote, examples[:3]))
