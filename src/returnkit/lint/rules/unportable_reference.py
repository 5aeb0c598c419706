"""References that resolve here by path, but not for a consumer who loads the files by their `$id`s."""

from collections.abc import Iterator

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.schema import uris
from returnkit.schema.node import Node, SchemaFile
from returnkit.text import quote

# Deep enough that a "../" shows as a difference, and is not lost at the root.
_ANYWHERE = "file:///a/b/c/d/"


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    target = contexts.schema.target(node)
    if target is None or target.file is node.file or node.base != node.file.root.base:
        return
    own, wanted = _declared_id(node.file), _declared_id(target.file)
    if own is None or target.base != target.file.root.base:
        return
    address, fragment = uris.split_fragment(node.value["$ref"])
    sought = uris.join(uris.join(_ANYWHERE, own), address)
    is_found = sought == uris.join(_ANYWHERE, wanted) if wanted else sought.startswith("file:")
    if is_found:
        return
    name = quote(target.file.name)
    message = f"this reaches {name} only by its path; Ajv and others look a $ref up by $id"
    if wanted:
        advice = "write " + quote(f"{wanted}#{fragment}" if fragment else wanted, 300)
    else:
        advice = "give that file an $id beside this one's"
    yield finding(node, "unportable-reference", message, advice, "$ref")


def _declared_id(file: SchemaFile) -> str | None:
    """The root's `$id`, if it has one that took effect."""
    declared = file.root.keywords.get("$id")
    if not isinstance(declared, str):
        return None
    try:
        uris.join(_ANYWHERE, declared)
    except ValueError:
        return None
    return uris.split_fragment(declared)[0] or None
