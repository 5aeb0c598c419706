"""The warnings that a YAML report gets, for a YAML schema file: its rule may not be the one that was meant."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding
from returnkit.schema.node import Node


def check(code: str, node: Node, contexts: Contexts) -> Iterator[Finding]:
    """Report the reader's warnings with `code` in all of the schema's files, once, at its root."""
    if node != contexts.schema.root:
        return
    for file in contexts.schema.files:
        if file.document.syntax == "yaml":
            yield from (Finding(found, file.root) for found in file.document.warnings() if found.code == code)
