"""Keywords that Ajv accepts, but on which its verdict differs from returnkit's."""

from collections.abc import Iterator
from decimal import Decimal

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.schema import json_types
from returnkit.schema.node import Node
from returnkit.text import quote

_FORMAT_LIMITS = ("formatMinimum", "formatMaximum", "formatExclusiveMinimum", "formatExclusiveMaximum")
_MULTIPLES_TRIED = 1000


def check(node: Node, _contexts: Contexts) -> Iterator[Finding]:
    step = node.rules.get("multipleOf")
    if isinstance(step, float) and step > 0 and (multiple := _multiple_that_ajv_rejects(step)):
        message = (
            f"Ajv rejects {quote(multiple)} as a multiple of {quote(step)}, since it divides in floating point; "
            "returnkit accepts it"
        )
        advice = "count in whole units, such as cents, or give Ajv the option multipleOfPrecision"
        yield finding(node, "ajv-differs", message, advice, "multipleOf")
    types = json_types.declared(node.rules)
    may_be_null = None in (node.listed_values or [None])
    if node.keywords.get("nullable") is True and types and "null" not in types and may_be_null:
        message = "Ajv accepts null here, and returnkit rejects it: nullable is not a JSON Schema keyword"
        advice = f"replace it with {json_types.as_member(types | {'null'})}"
        yield finding(node, "ajv-differs", message, advice, "nullable", at_key=True)
    for keyword in filter(node.keywords.__contains__, _FORMAT_LIMITS):
        message = f"only Ajv enforces {keyword}; returnkit accepts a value past this limit"
        yield finding(
            node, "ajv-differs", message, "use a pattern instead, or remove it", keyword, at_key=True
        )


def _multiple_that_ajv_rejects(step: float) -> float | None:
    multiples = (float(Decimal(repr(step)) * times) for times in range(1, _MULTIPLES_TRIED))
    return next((value for value in multiples if not (value / step).is_integer()), None)
