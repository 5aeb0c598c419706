"""A fault becomes a problem: what was found, what is wanted, and why."""

from collections.abc import Iterator, Sequence
from typing import Any

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.schema.keywords import ASSERTIONS, SAME_VALUE, type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import all_values, bare, count, field_name, in_full, printable, quote, series
from returnkit.validation.faults import CHOICES, Condition, Fault
from returnkit.validation.hints import describe_forms, hints
from returnkit.values import ABSENT, Steps, canonical, distinct, get
from returnkit.wording.describe import describe, one_of
from returnkit.wording.rules import SIZE_UNITS, TYPE_NOUNS, Phrase, phrase_for

_MOST_OPTIONS = 8
_MOST_DEMANDS_IN_AN_OPTION = 4


def to_problem(schema: Schema, document: Document, fault: Fault, code: str | None = None) -> Problem:
    message = "\n".join([statement(schema, fault), *hints(schema, document, fault)])
    is_nested = isinstance(fault.value, dict | list) and fault.keyword not in ("type", *CHOICES)
    at_key = fault.at_key or fault.is_forbidden or is_nested
    problem = document.problem(code or fault.keyword, message, fault.steps, at_key=at_key)
    if fault.is_missing:
        return problem._replace(_missing=fault.constraint)
    is_about_the_value = not (fault.at_key or fault.is_forbidden or fault.options)
    return problem._replace(_found=(fault.steps, fault.value)) if is_about_the_value else problem


def statement(schema: Schema, fault: Fault, root: str = "the document") -> str:
    """What is wrong, without the hints that depend on how it was written. `root` names the whole value."""
    return "\n".join([_headline(schema, fault, root), *_details(schema, fault)])


def _headline(schema: Schema, fault: Fault, root: str) -> str:
    why = _because(schema, fault.rule.because)
    name = field_name(fault.steps, root)
    if fault.is_missing:
        return f"{field_name(fault.subject)} is missing; it is required{why}"
    if fault.is_forbidden:
        return f"{name} is not allowed{why}" + _room_in_list(fault)
    if fault.options:
        return f"{name} needs one of these{why}:"
    finding = f"the key {name} is not allowed" if fault.at_key else f"{name} {_finding(fault)}"
    if fault.keyword == "enum" and not why:
        allowed = all_values(distinct(fault.constraint)) or "no value here"
        return f"{finding}; {printable(schema.name)} allows {allowed}"
    return f"{finding}; it must {_demand(schema, fault)}{why}"


def _details(schema: Schema, fault: Fault) -> list[str]:
    options = filter(None, fault.options[:_MOST_OPTIONS])
    lines = list(
        dict.fromkeys(_option(schema, option) + _implied_tag(schema, fault, option) for option in options)
    )
    if len(fault.options) > _MOST_OPTIONS:
        lines.append(f"- or one of {count(len(fault.options) - _MOST_OPTIONS, 'more form')}")
    for other in fault.absorbed:
        if other.keyword in CHOICES and len(other.rule.because) > len(fault.rule.because):
            lines.append(f"here it must {_demand(schema, other)}{_because(schema, other.rule.because)}")
    return lines


def _option(schema: Schema, faults: list[Fault]) -> str:
    steps = [_instruction(schema, fault) for fault in faults[:_MOST_DEMANDS_IN_AN_OPTION]]
    return "- " + series([*steps, "more"] if len(faults) > len(steps) else steps)


def _implied_tag(schema: Schema, whole: Fault, option: list[Fault]) -> str:
    """What an option means, where the tag is left out and may be. Otherwise the writer would choose blindly."""
    tag = whole.union.discriminator if whole.union else None
    if not tag or get(whole.value, tag) is not ABSENT:
        return ""
    path = (*whole.steps, *tag)
    nodes = [branch.node for branch in option[0].rule.branches if branch.steps == whole.steps]
    values = schema.view(*nodes).listed_fields.get(tag)
    if not values or any(fault.subject == path for fault in option):
        return ""
    return f", if {field_name(path)} is {one_of(values, full=True)}"


def _finding(fault: Fault) -> str:
    value, keyword = fault.value, fault.keyword
    if keyword[3:] in SIZE_UNITS:
        return f"has {count(len(value), SIZE_UNITS[keyword[3:]])}" if value else "is empty"
    if keyword == "uniqueItems":
        return _repeated_item(value)
    if keyword.endswith(("contains", "Contains")):
        return "has too many matching items" if keyword == "maxContains" else "has too few matching items"
    if fault.is_ambiguous:
        return f"fits {len(fault.constraint)} forms at once"
    if value in ([], {}):
        return "is an empty list" if isinstance(value, list) else "is an empty object"
    return f"is {_found(value)}"


def _demand(schema: Schema, fault: Fault) -> Phrase:
    """What the value has to do."""
    keyword, constraint = fault.keyword, fault.constraint
    if keyword in CHOICES and (values := distinct(constraint)):
        return Phrase("be", in_full(values[0]) if len(values) == 1 else f"one of {all_values(values)}")
    if keyword in ASSERTIONS and (phrase := phrase_for(keyword, constraint)):
        return phrase.with_example()
    if keyword.endswith(("contains", "Contains")):
        bound = "at most" if keyword == "maxContains" else "at least"
        item = describe(schema.view(fault.rule.node.child("contains")))
        verb = "is" if constraint == 1 else "are each"
        return Phrase("have", f"{bound} {count(constraint, 'item')} that {verb} {item}")
    if keyword == "not":
        return Phrase("not be", describe(schema.view(constraint)))
    if fault.union:
        branches = [schema.view(node) for node in constraint] if fault.is_ambiguous else fault.union.forms
        forms = describe_forms(branches) or "left out"
        return Phrase("be", f"only one of them: {forms}" if fault.is_ambiguous else forms)
    return Phrase("match", quote(constraint))


def _instruction(schema: Schema, fault: Fault) -> str:
    if fault.is_forbidden or fault.at_key:
        return f"remove {field_name(fault.steps)}"
    if not fault.is_missing:
        demand = _demand(schema, fault)
        return f"make {field_name(fault.steps)} {demand.rest if demand.verb == 'be' else demand}"
    field = schema.view(fault.rule.node).member(fault.constraint)
    shape = f" ({describe(field)})" if any(node.keywords for node in field.nodes) else ""
    return f"add {field_name(fault.subject)}{shape}"


def _found(value: Any) -> str:
    """A value as it follows "is"."""
    if isinstance(value, dict | list):
        return TYPE_NOUNS[type_of(value)] if value else "empty"
    return quote(value)


def _room_in_list(fault: Fault) -> str:
    is_item = fault.keyword in ("items", "additionalItems", "unevaluatedItems")
    return "; the list has no room for this item" if is_item else ""


def _repeated_item(items: list[Any]) -> str:
    seen: dict[str, int] = {}
    for index, item in enumerate(items):
        if (first := seen.setdefault(canonical(item), index)) != index:
            return f"has {quote(item)} at both [{first}] and [{index}]"
    return "has two equal items"


def _because(schema: Schema, conditions: Sequence[Condition]) -> str:
    """The facts about the document that made a rule apply, from " because" on. Empty if it always does."""
    facts: list[str] = []
    for conditional, value, steps, held in conditions:
        if isinstance(test := conditional.test, str):
            facts.append(f"{field_name((*steps, test))} is present")
        elif seen := list(_facts(schema, test, value, steps)):
            facts += seen
        else:
            outcome = "holds" if held else "does not hold"
            facts.append(f"the condition on line {test.line} of {bare(test.file.name)} {outcome}")
    return f" because {series(facts)}" if facts else ""


def _facts(schema: Schema, test: Node, value: Any, steps: Steps, trail: Sequence[Node] = ()) -> Iterator[str]:
    """What the document holds at each place that `test` looks at."""
    if test in trail:
        return
    keywords = test.rules
    if isinstance(value, dict):
        yield from _facts_of_fields(schema, test, value, steps)
    elif isinstance(value, list) and keywords.keys() & {"minItems", "maxItems"}:
        yield f"{field_name(steps)} has {count(len(value), 'item')}"
    elif isinstance(value, list) and "contains" in keywords:
        yield f"{field_name(steps)} is {quote(value)}"
    elif not ASSERTIONS.isdisjoint(keywords):
        yield f"{field_name(steps)} is {_found(value)}"
    inner_tests = [node for keyword, node in test.subschemas() if keyword in SAME_VALUE]
    for inner in filter(None, [schema.target(test), *inner_tests]):
        yield from _facts(schema, inner, value, steps, (*trail, test))


def _facts_of_fields(schema: Schema, test: Node, value: dict[str, Any], steps: Steps) -> Iterator[str]:
    required = test.keywords.get("required", ())
    tested = {name: node for name, node in test.under("properties").items() if node.keywords}
    for name in dict.fromkeys([*required, *tested]):
        place = (*steps, name)
        if name not in value:
            yield f"{field_name(place)} is absent"
            continue
        facts = list(_facts(schema, tested[name], value[name], place)) if name in tested else []
        if facts:
            yield from facts
        elif name in required:
            yield f"{field_name(place)} is present"
