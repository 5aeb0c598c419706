"""Whether each role schema uses the envelope."""

import os
from collections.abc import Collection, Iterator

from returnkit.phrases import quote
from returnkit.problems import Problem
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node

_OWN_RULES = frozenset({"properties", "required", "allOf"})


def envelope_problems(envelope: Schema, schemas: Collection[Schema]) -> Iterator[Problem]:
    # An envelope file whose root has no rules of its own keeps the envelope among its definitions.
    root = envelope.root
    wanted = {root} if root.keywords.keys() & _OWN_RULES else set(root.walk())
    for schema in schemas:
        if not _always_reaches(schema, schema.root, wanted, frozenset()):
            message = (
                f"{quote(schema.name)} does not use the envelope\n"
                f'give its handover property "$ref": {quote(_reference_to(root, schema.root), 300)}'
            )
            place = ("properties", "handover") if "handover" in schema.root.under("properties") else ()
            yield schema.root.problem("envelope", message, *place, at_key=True)


def _always_reaches(schema: Schema, node: Node, wanted: set[Node], seen: frozenset[Node]) -> bool:
    """Whether the envelope applies at `node` or at the field that holds it, whichever branch is taken."""
    if node in seen:
        return False
    applied = schema.always_applied(node)
    # A broken reference may have been meant for the envelope, and is reported as it is.
    if any(part in wanted or ("$ref" in part.keywords and not schema.target(part)) for part in applied):
        return True
    seen |= {node}
    if any(_always_reaches(schema, holder, wanted, seen) for holder in _holders(schema, node)):
        return True
    unions = [part.under(keyword).values() for part in applied for keyword in ("anyOf", "oneOf")]
    return any(
        branches and all(_always_reaches(schema, branch, wanted, seen) for branch in branches)
        for branches in unions
    )


def _holders(schema: Schema, node: Node) -> list[Node]:
    """The fields of `node` that may hold the envelope. A field's own fields are too deep for that."""
    if node.steps[-2:-1] == ("properties",):
        return []
    fields = schema.fields(node)
    # A registry may hold its envelope under another name, but not beside a handover of its own.
    return fields.get("handover") or [part for parts in fields.values() for part in parts]


def _reference_to(envelope: Node, user: Node) -> str:
    declared = envelope.keywords.get("$id")
    if isinstance(declared, str):
        return declared
    path = os.path.relpath(envelope.file.path or "", os.path.dirname(user.file.path or ""))
    return path.replace(os.sep, "/")
