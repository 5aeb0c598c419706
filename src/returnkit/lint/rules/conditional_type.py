"""An `if` or a `then` that is about an object must say so, so that it can be read alone."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts, is_only_about_objects
from returnkit.lint.findings import Finding, finding
from returnkit.schema import json_types
from returnkit.schema.node import Node


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    if "if" not in node.keywords or not ("then" in node.keywords or "else" in node.keywords):
        return
    schema = contexts.schema
    for keyword in ("if", "then"):
        part = node.rule_child(keyword)
        # A malformed type counts too, since the metaschema check reports it.
        if part is None or any("type" in applied.keywords for applied in schema.view(part).nodes):
            continue
        has_own_keywords = not json_types.KEYWORDS_OF_TYPE["object"].isdisjoint(part.keywords)
        is_about_objects = has_own_keywords or is_only_about_objects(part, schema, references=False)
        if is_about_objects and "object" in contexts.at(part).types:
            message = f"this {keyword} is about an object, but does not say so"
            yield finding(part, "conditional-type", message, 'add "type": "object" to it', at_key=True)
