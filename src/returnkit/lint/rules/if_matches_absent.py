"""An `if` that tests a field with `properties` alone, and so also matches when the field is not there."""

from collections.abc import Iterator

from returnkit.lint.ajv.vocabulary import active_keywords
from returnkit.lint.context import Contexts, required_names
from returnkit.lint.findings import Finding, finding
from returnkit.lint.rejections import rejection
from returnkit.schema.keywords import SAME_VALUE
from returnkit.schema.node import Node
from returnkit.text import field_name, quote, series
from returnkit.values import Steps

_BRANCHES = ("allOf", "anyOf", "oneOf")


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    condition = node.rule_child("if")
    if condition is None or not ("then" in node.keywords or "else" in node.keywords):
        return
    visited = {condition}
    # Each subschema that tests an object, with the path to it and the fields on that path that may be absent.
    pending: list[tuple[Node, Steps, list[Steps]]] = [(condition, (), [])]
    for holder, path, optional in pending:
        # A name in any `required` here, even under `not`, shows that the writer has thought about absence.
        parts = contexts.schema.reachable([holder], SAME_VALUE)
        mentioned = {name for part in parts for name in required_names(part)}
        for test in _tested_fields(holder, contexts):
            if test.file is not node.file or test in visited or not _is_test_of_value(test, contexts):
                continue
            visited.add(test)
            inner = (*path, test.steps[-1])
            absent = optional if inner[-1] in mentioned else [*optional, inner]
            if any(_is_test_of_value(field, contexts) for field in _tested_fields(test, contexts)):
                pending.append((test, inner, absent))
            elif absent and not _default_matches(test, contexts):
                yield _finding(test, absent)


def _tested_fields(node: Node, contexts: Contexts) -> list[Node]:
    parts = contexts.schema.reachable([node], _BRANCHES)
    return [field for part in parts for field in part.under("properties").values()]


def _is_test_of_value(field: Node, contexts: Contexts) -> bool:
    """False for a subschema that accepts anything, and for one that accepts nothing and so tests absence."""
    is_absence = not contexts.types_allowed_by(field) or field.keywords.get("not") in ({}, True)
    return not is_absence and bool(set(active_keywords(field.keywords)) - {"$comment"})


def _default_matches(test: Node, contexts: Contexts) -> bool:
    """Whether the condition lists the field's default, in which case matching an absent field is intended."""
    defaults = [node.rules["default"] for node in contexts.at(test).nodes if "default" in node.rules]
    return bool(test.listed_values) and any(
        not rejection(value, [test], contexts.schema) for value in defaults
    )


def _finding(test: Node, absent: list[Steps]) -> Finding:
    message = f"this if also matches when {series(map(field_name, absent), 'or')} is absent"
    return finding(test, "if-matches-absent", message, f"add {series(map(_addition, absent))}", at_key=True)


def _addition(path: Steps) -> str:
    holder = f"its {field_name(path[:-1])}" if len(path) > 1 else "the if"
    return f"{quote(path[-1])} to required in {holder}"
