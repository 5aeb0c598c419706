"""What to call a rule, in a report and as the name of its case."""

from returnkit.gate.coverage.mutations import Mutation
from returnkit.phrases import bare, field_name
from returnkit.pointers import value_at
from returnkit.reasoning.routes import Route
from returnkit.validation.describing import requirement

_CLOSING = ("additionalProperties", "unevaluatedProperties", "items", "additionalItems", "unevaluatedItems")
_SETTINGS = {"if": "in a condition", "not": "under not", "then": "conditional", "else": "conditional"}
_OF_KEYWORD = {
    "uniqueItems": "has no item twice",
    "then": "follows a condition",
    "else": "follows a failed condition",
    "anyOf": "fits one of its forms",
    "oneOf": "fits exactly one of its forms",
    "not": "avoids a forbidden form",
    "contains": "has a matching item",
    "minContains": "has enough matching items",
    "maxContains": "has few enough matching items",
}


def rule_name(mutation: Mutation, route: Route | None) -> str:
    """`route` is None for a subschema that nothing uses."""
    setting = next((_SETTINGS[step] for step in reversed(mutation.node.steps) if step in _SETTINGS), None)
    statement = _statement(mutation, route)
    return f"{statement} ({setting})" if setting and route and route.wants else statement


def _subject(route: Route | None) -> str:
    if route is None:
        return "an unused subschema"
    name = field_name(route.steps)
    return f"each key of {name}" if route.is_about_keys else name


def _statement(mutation: Mutation, route: Route | None) -> str:
    steps = route.steps if route else ()
    subject, keyword = _subject(route), mutation.keyword
    rule = value_at(mutation.node.value, mutation.steps)
    if not mutation.steps:
        is_closing = steps and mutation.node.steps[-1] in _CLOSING
        return f"{field_name(steps[:-1])} is closed" if is_closing else f"{subject} is forbidden"
    if keyword == "required":
        return f"{field_name((*steps, rule))} is required"
    if keyword.startswith("depend"):
        return f"{field_name((*steps, mutation.steps[1]))} needs {bare(rule)}"
    if keyword == "enum":
        return f"{subject} may be {bare(rule)}" if mutation.steps[1:] else f"{subject} is limited to its list"
    if keyword == "pattern":
        return f"{subject} must match its pattern"
    if keyword == "const":
        return f"{subject} must be {bare(rule)}"
    if keyword == "format":
        return f"{subject} must be a valid {bare(rule)}"
    if asked := requirement(keyword, rule):
        return f"{subject} must {asked.partition(' (')[0]}"
    return f"{subject} " + _OF_KEYWORD.get(keyword, f"follows its {keyword}")
