"""A `then` must have a stub for each field that it requires, so that it can be read alone."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding
from returnkit.lint.stubs import lacks_stub, required_by_then
from returnkit.schema.node import Node
from returnkit.text import quote


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    for required in required_by_then(node, contexts):
        if not required.stubs:
            message = f"this then requires {quote(required.name)}, but has no stub for it in properties"
            yield lacks_stub(required.holder, required.name, "missing-stub", message, contexts)
