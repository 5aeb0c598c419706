"""Stubs: entries in `properties` that only repeat what is said elsewhere about a required field."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from returnkit.lint.context import Contexts, required_names
from returnkit.lint.findings import Finding, finding
from returnkit.schema import json_types
from returnkit.schema.node import Node
from returnkit.text import near_miss, quote

Stub = dict[str, str | list[str]] | bool

_REQUIRING = ("properties", "allOf", "anyOf", "oneOf")


class RequiredField(NamedTuple):
    then: Node
    """The `then`, or a definition that it refers to."""
    holder: Node
    """The subschema in it whose `required` lists the name."""
    name: str
    stubs: list[Node]


def stub_for(node: Node, name: str, contexts: Contexts) -> Stub:
    types = contexts.field(contexts.at(node), name).types
    return {"type": json_types.as_keyword(types)} if types and types != json_types.ANY else True


def name_meant(node: Node, name: str, contexts: Contexts) -> str | None:
    """The declared field that a required name, declared nowhere, is probably a misspelling of."""
    declared = contexts.at(node).field_names
    if name in declared:
        return None
    required = required_names(node)
    return near_miss(name, [other for other in declared if other not in required])


def lacks_stub(node: Node, name: str, code: str, message: str, contexts: Contexts) -> Finding:
    advice = (
        f"add {quote(name)}: {json.dumps(stub_for(node, name, contexts))} to properties beside this required"
    )
    if meant := name_meant(node, name, contexts):
        advice = f"did you mean {quote(meant)}? If not, {advice}"
    return finding(node, code, message, advice, "required", required_names(node)[name])._replace(field=name)


def required_by_then(node: Node, contexts: Contexts) -> Iterator[RequiredField]:
    """Each field that the `then` of `node` requires, within the same file."""
    then = node.rule_child("then")
    if then is None or "if" not in node.keywords:
        return
    for start in contexts.schema.view(then).nodes:
        if start.file is then.file and (start == then or start in contexts.referrers):
            yield from _required_below(start, contexts)


def _required_below(then: Node, contexts: Contexts) -> Iterator[RequiredField]:
    for part in contexts.schema.reachable([then], _REQUIRING, references=False):
        if not isinstance(part.keywords.get("properties", {}), dict):
            continue  # the metaschema check reports it
        for name in required_names(part):
            declared = (holder.under("properties") for holder in _stub_holders(part, then, contexts))
            yield RequiredField(then, part, name, [fields[name] for fields in declared if name in fields])


def _stub_holders(part: Node, then: Node, contexts: Contexts) -> tuple[Node, ...]:
    """The subschemas of `then` that may hold the stub for a field that `part` requires."""
    enclosing = [part]
    while part != then and contexts.keyword_holding(part) != "properties":
        part, _ = contexts.parents[part]
        enclosing.append(part)
    return contexts.schema.view(*enclosing).nodes
