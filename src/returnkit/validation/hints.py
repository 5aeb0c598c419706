"""The lines under a message that say what the writer probably meant.

A model follows a hint to the letter, so none may lead to a wrong document that validates. Where the meaning is
not clear, a hint gives every possibility, or there is none.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from typing import Any

from returnkit import lazy_re
from returnkit.reading.document import Document
from returnkit.schema.keywords import is_number, type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import View, find_discriminator
from returnkit.text import all_values, count, field_name, in_full, near_miss, quote, series
from returnkit.validation.faults import CHOICES, Fault
from returnkit.values import ABSENT, Steps, distinct, get, intersection, value_at
from returnkit.wording.describe import alternatives, describe, one_of
from returnkit.wording.rules import phrase_for, shortened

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
_MOST_FORMS = 8
_DEEPEST_UNION = 8
_ONE_ITEM = lazy_re.compile(r"[^\s,;|]+")
_NO_ITEMS = frozenset(
    {"none", "null", "nil", "nothing", "empty", "no", "n/a", "na", "-", "false", "0", "unknown", "tbd", "?"}
)
_LIMITS_ON_A_FACT = (*CHOICES, "maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxItems")


def hints(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    yield from _for_keyword(schema, document, fault)
    yield from _other_forms(fault)
    yield from _other_branches(fault)
    yield from _other_conditions(document, fault)


def describe_forms(forms: Sequence[View]) -> str:
    """The branches of a union as alternatives. Where they only list values, every one is given."""
    listed = distinct(value for form in forms for value in form.possible_values or ())
    others = [form for form in forms if not form.values and not form.is_impossible]
    tag = find_discriminator(others)
    words = [describe(form, tag) for form in others[:_MOST_FORMS]]
    if len(others) > _MOST_FORMS:
        words.append(f"one of {count(len(others) - _MOST_FORMS, 'more form')}")
    if listed:
        position = next(index for index, form in enumerate(forms) if form.values)
        words.insert(position, f"one of {all_values(listed)}" if len(listed) > 1 else in_full(listed[0]))
    return alternatives(words) if words else ""


def _for_keyword(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    if fault.is_missing:
        return _for_missing_field(schema, document, fault)
    if fault.is_forbidden:
        return _for_unknown_key(schema, document, fault)
    if fault.keyword in CHOICES:
        return _for_wrong_choice(document, fault)
    if fault.keyword == "type":
        wanted = [fault.constraint] if isinstance(fault.constraint, str) else fault.constraint
        return _for_wrong_type(document, fault, wanted, schema.view(*fault.siblings))
    if fault.union:
        return _for_union(schema, document, fault)
    if fault.keyword == "pattern":
        return _for_mismatch(fault)
    return iter(())


def _for_missing_field(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    name, steps = fault.constraint, fault.steps
    if (key := fault.misspelt_as) is not None:
        yield f"found {quote(key)}{document.on_line((*steps, key))}: did you mean {quote(name)}?"
    elif stray := _misplaced(schema, document, fault):
        where = f"inside {field_name(steps)}" if steps else "at the top level"
        yield f"found {field_name(stray)}{document.on_line(stray)}: it belongs {where}"
    else:
        yield from _what_the_field_holds(schema, document, fault)


def _what_the_field_holds(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    name = fault.constraint
    if values := _allowed_values(schema.root_view, fault.subject, _settled_subschemas(fault)):
        yield f"{quote(name)} may be {all_values(values)}"
        is_narrowed = values != _allowed_values(schema.root_view, fault.subject, {})
        if is_narrowed and (tested := _tested_fields(document, fault)):
            yield f"if another value is right, change {tested} instead"
        return
    # Where the branches of a union describe the field differently, no one description is right.
    fields = (schema.view(*twin.siblings).member(name) for twin in fault.absorbed or [fault])
    descriptions = {
        field.first("description") for field in (schema.view(*fault.siblings).member(name), *fields)
    }
    if len(descriptions := descriptions - {None, ""}) == 1:
        yield f"{quote(name)}: {shortened(' '.join(descriptions.pop().split()))}"


def _settled_subschemas(fault: Fault) -> dict[int, list[Node]]:
    """The outcomes and branches that made a missing field required, by their depth in the document.

    Those that the field itself would decide are left out, since they would steer its value.
    """
    settled: dict[int, list[Node]] = {}
    for conditional, _, steps, held in fault.rule.because:
        outcome = conditional.then if held else conditional.otherwise
        if outcome and fault.subject[len(steps) :] not in conditional.tested:
            settled.setdefault(len(steps), []).append(outcome)
    for union, node, steps in fault.rule.branches:
        if fault.subject[len(steps) :] != union.discriminator:
            settled.setdefault(len(steps), []).append(node)
    return settled


def _allowed_values(
    view: View, path: Steps, settled: dict[int, list[Node]], depth: int = 0, unions: int = _DEEPEST_UNION
) -> list[Any] | None:
    """Every value that may stand at `path` below the view, in whichever branch. None if they are not listed."""
    view = view.plus(*settled.get(depth, ()))
    if view.matches_nothing or (
        path and ("array" if isinstance(path[0], int) else "object") not in view.types
    ):
        return []
    if path:
        lists = [_allowed_values(view.member(path[0]), path[1:], settled, depth + 1, unions)]
    else:
        lists = [[None] if view.types == {"null"} else view.possible_values]
    for union in view.unions if unions else ():
        if set(union.nodes).isdisjoint(view.nodes):
            each = [_allowed_values(branch, path, {}, depth, unions - 1) for branch in union.branches]
            if None not in each:
                lists.append(distinct(value for values in each for value in values or ()))
    known = [values for values in lists if values is not None]
    return reduce(intersection, known) if known else None


def _other_forms(fault: Fault) -> Iterator[str]:
    """For a plain value that was held to the one branch of its type: what the other branches allow."""
    if isinstance(fault.value, dict | list) or fault.at_key or fault.is_forbidden:
        return
    unions = [branch.union for branch in fault.rule.branches if branch.steps == fault.steps]
    others = [form for union in unions[:1] for form in union.forms if type_of(fault.value) not in form.types]
    if fault.keyword not in CHOICES:  # a writer who is offered null may drop the value rather than fix it
        others = [form for form in others if form.types != {"null"}]
    if others:
        yield f"it may also be {describe_forms(others)}"


def _other_branches(fault: Fault) -> Iterator[str]:
    """For a field or a value that the tag rules out: the tags that allow it, since the tag may be the mistake."""
    if fault.at_key or not (fault.is_forbidden or fault.keyword in CHOICES):
        return
    for union, _, steps in fault.rule.branches:
        tag, path = union.discriminator, fault.steps[len(steps) :]
        if not tag or not path or path == tag:
            continue
        allowing = (form for form in union.forms if _declares(form.at(path), fault))
        if values := [value for form in allowing for value in form.listed_fields.get(tag, ())]:
            name = field_name((*steps, *tag))
            yield f"it is allowed if {name} is {one_of(values)}; change {name} only if that is what you mean"


def _declares(field: View, fault: Fault) -> bool:
    """Whether a field's schema provides for the value at fault."""
    if field.values is not None:
        return bool(intersection(field.values, [fault.value]))
    return fault.is_forbidden and bool(field.nodes) and not field.matches_nothing


def _other_conditions(document: Document, fault: Fault) -> Iterator[str]:
    """For a value that only a condition rules out. To change a true value to fit would be to falsify it."""
    if fault.keyword not in _LIMITS_ON_A_FACT or fault.at_key:
        return
    if tested := _tested_fields(document, fault):
        yield f"if this value is right, change {tested} instead"


def _tested_fields(document: Document, fault: Fault) -> str:
    """The other fields of the document that made a fault's rule apply, joined by "or"."""
    paths = ((*one.steps, *path) for one in fault.rule.because for path in one.conditional.tested)
    others = (path for path in paths if path[: len(fault.subject)] != fault.subject)
    names = [field_name(path) for path in others if get(document.value, path) is not ABSENT]
    return series(names, "or") if names else ""


def _for_union(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    misspelt = {part.misspelt_as: part for part in chain(*fault.options) if part.misspelt_as is not None}
    for part in misspelt.values():
        yield from _for_missing_field(schema, document, part)
    if fault.is_ambiguous or not fault.union:
        return
    forms = fault.union.forms
    not_null = [form for form in forms if form.types != {"null"}]
    if len(not_null) == 1 and type_of(fault.value) not in not_null[0].types and not not_null[0].values:
        yield from _for_wrong_type(document, fault, not_null[0].declared_types or (), not_null[0])
    elif not isinstance(fault.value, str):
        return
    elif hint := _for_quoted_value(
        fault.value, [name for form in forms for name in form.declared_types or ()]
    ):
        yield hint
    elif meant := near_miss(fault.value, _texts([value for form in forms for value in form.values or ()])):
        yield f"did you mean {quote(meant)}?"


def _texts(values: Sequence[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _for_quoted_value(text: str, types: Sequence[str]) -> str | None:
    """The hint for a string that spells out a value of a wanted type."""
    for name, brackets, noun in (("array", "[]", "a list"), ("object", "{}", "an object")):
        if name in types and text.strip()[:1] + text.strip()[-1:] == brackets:
            return f"this is {noun} written inside a string; write it without the quotes around it"
    is_literal = any(name in types and literal.fullmatch(text) for name, literal in _LITERALS.items())
    return _REMOVE_QUOTES if is_literal else None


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
    """Whether the object at `place` declares its fields, and this is none of them. In a map, any name may occur."""
    view = schema.root_view.with_branches()
    for step in place:
        view = view.member(step).with_branches()
    is_map = any(isinstance(rest, dict) for rest in view.all("additionalProperties", "patternProperties"))
    return bool(view.fields) and name not in view.fields and not is_map


def _for_unknown_key(schema: Schema, document: Document, fault: Fault) -> Iterator[str]:
    if fault.keyword not in ("additionalProperties", "unevaluatedProperties"):
        return
    twins = [fault, *(other for other in fault.absorbed if other.rule.branches != fault.rule.branches)]
    holders = [schema.view(*twin.siblings) for twin in twins]
    known = distinct(
        name for view in holders for name, field in view.fields.items() if not field.is_forbidden
    )
    present = value_at(document.value, fault.steps[:-1])
    if meant := near_miss(str(fault.steps[-1]), [name for name in known if name not in present]):
        yield f"did you mean {quote(meant)}?"
        return
    for view in holders[:1]:
        absent = (name for name in view.required if name not in present)
        homes = [name for name in absent if fault.steps[-1] in view.member(name).with_branches().fields]
        if len(homes) == 1:
            yield f"it belongs inside {field_name((*fault.steps[:-1], homes[0]))}"
            return
    if known:
        yield f"the fields here are {all_values(known)}"
    if patterns := [key for view in holders for keys in view.all("patternProperties") for key in keys]:
        matching = series((str(phrase_for("pattern", pattern)) for pattern in patterns), "or")
        yield f"{'any other' if known else 'a'} key must {matching}"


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


def _for_wrong_type(document: Document, fault: Fault, wanted: Sequence[str], view: View) -> Iterator[str]:
    value, is_yaml = fault.value, document.syntax == "yaml"
    if value is None:
        if is_yaml and not document.written(fault.steps):
            yield _for_blank_value(document, fault.steps)
    elif isinstance(value, str) and (hint := _for_quoted_value(value, wanted)):
        yield hint
    elif "boolean" in wanted and isinstance(value, str) and value.lower() in _BOOLEAN_WORDS:
        yield f"{quote(value)} is text, not a boolean; write {quote(_BOOLEAN_WORDS[value.lower()])}"
    elif "string" in wanted and is_number(value):
        yield _ADD_QUOTES  # not for a boolean, which would pass as a text that says nothing
    elif "string" in wanted and is_yaml and isinstance(value, dict) and len(value) == 1:
        yield 'YAML reads ": " as a key and a value; if this is one text, put it in quotes'
    elif "array" in wanted and fault.steps:
        yield from _for_no_list(view, value, is_yaml)


def _for_no_list(view: View, value: Any, is_yaml: bool) -> Iterator[str]:
    item = view.member(0)
    if isinstance(value, dict):  # it may be a map of the items, or a wrapper around the list
        is_one_item = (
            bool(value) and value.keys() >= set(item.required) and not value.keys().isdisjoint(item.fields)
        )
    else:
        is_one_item = bool(_ONE_ITEM.fullmatch(str(value))) and str(value).lower() not in _NO_ITEMS
    if is_one_item and type_of(value) in item.types and max(view.all("minItems"), default=0) < 2:
        yield "even a single item goes in a list: " + ('start it with "- "' if is_yaml else "put it in [ ]")
    else:
        none = "" if any(view.all("minItems")) else ", or [] if there are none"
        yield f"write a list with one entry for each item{none}"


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
