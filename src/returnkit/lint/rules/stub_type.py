"""A stub in a `then` must agree with the type of the real field."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.lint.stubs import required_by_then
from returnkit.schema import json_types
from returnkit.schema.json_types import as_member, in_words
from returnkit.schema.node import Node
from returnkit.text import field_name


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    for required in required_by_then(node, contexts):
        then = required.then
        for stub in required.stubs:
            if stub.file is then.file and stub.steps[: len(then.steps)] == then.steps:
                yield from _disagreement(stub, contexts)


def _disagreement(stub: Node, contexts: Contexts) -> Iterator[Finding]:
    if "$ref" in stub.keywords and "type" not in stub.keywords:
        keyword, stated = "$ref", contexts.types_allowed_by(stub)
    else:
        keyword, stated = "type", json_types.declared(stub.keywords) or frozenset()
    real = contexts.apart_from(stub).types
    if stated and real and not stated & real:
        name = field_name(contexts.path(stub))
        message = f"this stub says that {name} is {in_words(stated)}, but the field is {in_words(real)}"
        yield finding(stub, "stub-type", message, f"write {as_member(real)}", keyword)
