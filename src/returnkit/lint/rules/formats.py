"""Formats that look like checks, but that `returnkit validate` lets any value through."""

from collections.abc import Iterator

from returnkit.lint.findings import Finding, finding
from returnkit.schema.node import Node
from returnkit.text import near_miss, quote
from returnkit.validation.engine import checked_formats

_CHECKED_INSTEAD = {"url": "uri", "iso-time": "time", "iso-date-time": "date-time"}
_NUMBER_FORMATS = ("int32", "int64", "float", "double")


def unchecked_format(node: Node) -> Iterator[Finding]:
    name = node.keywords.get("format")
    checked = checked_formats(node.file.draft)
    if not isinstance(name, str) or name in checked:
        return
    if name in _NUMBER_FORMATS:
        mend = "state the range with minimum and maximum instead"
    elif meant := _CHECKED_INSTEAD.get(name) or near_miss(name, checked):
        mend = f"use {quote(meant)}, or a pattern"
    else:
        mend = "use a pattern instead, or remove it"
    fault = f"returnkit does not check the format {quote(name)}, so any value passes it"
    yield finding(node, "unchecked-format", fault, mend, "format")
