"""The house rules: each `if` and `then` can be read alone, and agrees with the fields that it is about."""

from collections.abc import Iterator

from returnkit.lint.context import Places, is_only_about_objects, reachable, required_names, single
from returnkit.lint.findings import Finding, finding
from returnkit.lint.stubs import lacks_stub
from returnkit.schema import json_types
from returnkit.schema.json_types import as_member, in_words
from returnkit.schema.node import Node
from returnkit.text import field_name, quote

_DEMANDS = ("properties", "allOf", "anyOf", "oneOf")


def conditional_types(node: Node, places: Places) -> Iterator[Finding]:
    if "if" not in node.keywords or not ("then" in node.keywords or "else" in node.keywords):
        return
    for keyword in ("if", "then"):
        part = single(node, keyword)
        if part is None or any("type" in applied.keywords for applied in places.applied(part)):
            continue
        has_own_keywords = not json_types.KEYWORDS_OF_TYPE["object"].isdisjoint(part.keywords)
        if "object" in places.at(part).types and (has_own_keywords or is_only_about_objects(part)):
            fault = f"this {keyword} is about an object, but does not say so"
            yield finding(part, "conditional-type", fault, 'add "type": "object" to it', at_key=True)


def stubs_in_then(node: Node, places: Places) -> Iterator[Finding]:
    then = single(node, "then")
    if then is None or "if" not in node.keywords:
        return
    for start in places.applied(then):
        if start.file is then.file and (start == then or start in places.referrers):
            yield from _stubs_below(start, places)


def _stubs_below(then: Node, places: Places) -> Iterator[Finding]:
    for part in reachable([then], _DEMANDS):
        if not isinstance(part.keywords.get("properties", {}), dict):
            continue  # the metaschema check reports it
        for name in required_names(part):
            stubs = [
                holder.child("properties", name)
                for holder in _holders(part, then, places)
                if name in holder.under("properties")
            ]
            if not stubs:
                fault = f"this then requires {quote(name)}, but has no stub for it in properties"
                yield lacks_stub(part, name, "missing-stub", fault, places)
            for stub in stubs:
                if stub.file is then.file and stub.steps[: len(then.steps)] == then.steps:
                    yield from _disagreement(stub, places)


def _holders(part: Node, then: Node, places: Places) -> list[Node]:
    """The subschemas of `then` in which a stub for a field that `part` requires may stand."""
    enclosing = [part]
    while part != then and places.keyword_holding(part) != "properties":
        part, _ = places.parents[part]
        enclosing.append(part)
    return places.schema.always_applied(*enclosing)


def _disagreement(stub: Node, places: Places) -> Iterator[Finding]:
    if "$ref" in stub.keywords and "type" not in stub.keywords:
        keyword, stated = "$ref", places.types_allowed_by(stub)
    else:
        keyword, stated = "type", json_types.declared(stub.keywords) or frozenset()
    real = places.apart_from(stub).types
    if stated and real and not stated & real:
        name = field_name(places.path(stub))
        fault = f"this stub says that {name} is {in_words(stated)}, but the field is {in_words(real)}"
        yield finding(stub, "stub-type", fault, f"write {as_member(real)}", keyword)
