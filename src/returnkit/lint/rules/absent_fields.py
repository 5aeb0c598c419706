"""An `if` that tests a field with `properties` alone, and so also matches when the field is not there."""

from collections.abc import Iterator

from returnkit.lint.ajv.vocabulary import active_keywords
from returnkit.lint.context import Places, reachable, refusal, required_names, single
from returnkit.lint.findings import Finding, finding
from returnkit.schema.keywords import SAME_VALUE
from returnkit.schema.node import Node
from returnkit.text import field_name, quote, series
from returnkit.values import Steps

_BRANCHES = ("allOf", "anyOf", "oneOf")


def matches_when_absent(node: Node, places: Places) -> Iterator[Finding]:
    condition = single(node, "if")
    if condition is None or not ("then" in node.keywords or "else" in node.keywords):
        return
    visited = {condition}
    # Each subschema that tests an object, with the path to it and the fields on that path that may be absent.
    pending: list[tuple[Node, Steps, list[Steps]]] = [(condition, (), [])]
    for holder, path, optional in pending:
        # A name in any `required` here, even under `not`, shows that the writer has thought about absence.
        parts = reachable([holder], SAME_VALUE, places.schema)
        mentioned = {name for part in parts for name in required_names(part)}
        for test in _tested_fields(holder, places):
            if test.file is not node.file or test in visited or not _is_test_of_value(test, places):
                continue
            visited.add(test)
            inner = (*path, test.steps[-1])
            absent = optional if inner[-1] in mentioned else [*optional, inner]
            if any(_is_test_of_value(field, places) for field in _tested_fields(test, places)):
                pending.append((test, inner, absent))
            elif absent and not _default_matches(test, places):
                yield _finding(test, absent)


def _tested_fields(node: Node, places: Places) -> list[Node]:
    parts = reachable([node], _BRANCHES, places.schema)
    return [field for part in parts for field in part.under("properties").values()]


def _is_test_of_value(field: Node, places: Places) -> bool:
    """Not so for a stub that accepts anything, nor for one that accepts nothing, which tests for absence."""
    is_absence = not places.types_allowed_by(field) or field.keywords.get("not") in ({}, True)
    return not is_absence and bool(set(active_keywords(field.keywords)) - {"$comment"})


def _default_matches(test: Node, places: Places) -> bool:
    """Whether an absent field stands for a value that the condition lists."""
    defaults = [fact.value["default"] for fact in places.at(test).facts if "default" in fact.keywords]
    return bool(test.listed_values) and any(not refusal(value, [test], places) for value in defaults)


def _finding(test: Node, absent: list[Steps]) -> Finding:
    fault = f"this if also matches when {series(map(field_name, absent), 'or')} is absent"
    return finding(test, "if-matches-absent", fault, f"add {series(map(_addition, absent))}", at_key=True)


def _addition(path: Steps) -> str:
    holder = f"its {field_name(path[:-1])}" if len(path) > 1 else "the if"
    return f"{quote(path[-1])} to required in {holder}"
