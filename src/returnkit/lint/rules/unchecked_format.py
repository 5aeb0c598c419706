"""A format that `returnkit validate` does not check, so that any value passes it."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.schema.node import Node
from returnkit.text import near_miss, quote
from returnkit.validation.engine import checked_formats

CHECKED_INSTEAD = {"url": "uri", "iso-time": "time", "iso-date-time": "date-time"}
_NUMBER_FORMATS = ("int32", "int64", "float", "double")


def check(node: Node, _contexts: Contexts) -> Iterator[Finding]:
    name = node.keywords.get("format")
    checked = checked_formats(node.file.draft)
    if not isinstance(name, str) or name in checked:
        return
    if name in _NUMBER_FORMATS:
        advice = "state the range with minimum and maximum instead"
    elif meant := CHECKED_INSTEAD.get(name) or near_miss(name, checked):
        advice = f"use {quote(meant)}, or a pattern"
    else:
        advice = "use a pattern instead, or remove it"
    message = f"returnkit does not check the format {quote(name)}, so any value passes it"
    yield finding(node, "unchecked-format", message, advice, "format")
