"""Schemas that cannot be exported, because draft 2020-12 would give them other verdicts."""

from typing import NoReturn

from returnkit.phrases import quote
from returnkit.problems import UnusableError
from returnkit.registry.keywords import draft_named
from returnkit.registry.schema_file import Node


def check_dialect(node: Node) -> None:
    """Refuse a `$schema` under which the keywords may not mean what their file's draft says."""
    declared = node.keywords.get("$schema")
    if isinstance(declared, str) and draft_named(declared) != node.file.draft:
        what = "another draft than its file's" if draft_named(declared) else "a custom metaschema"
        refuse(node, "$schema", f"{quote(declared)} is {what}, and an export has only one $schema")


def check_content_keyword(node: Node, keyword: str) -> None:
    """Refuse a `contentEncoding` or a `contentMediaType` that draft-07 validators check."""
    value = node.value[keyword]
    is_checked = value == "application/json" or value.startswith(("base16", "base32", "base64"))
    if is_checked and node.file.draft == "draft-07":
        refuse(node, keyword, f"{keyword} is a rule in draft-07, but only a remark in draft 2020-12")


def refuse(node: Node, keyword: str, reason: str) -> NoReturn:
    message = f"this schema cannot be exported: {reason}"
    raise UnusableError([node.problem("export", message, keyword, at_key=True)])
