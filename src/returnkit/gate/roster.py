"""Whether the map and the schema files agree, and whether each role's schema uses the envelope."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from returnkit.problems import Level, Problem, UnreadableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode
from returnkit.registry.catalog import Catalog
from returnkit.schema.folder import SCHEMA_SUFFIXES, SchemaFolder
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import bare, quote

_SIGNS_OF_A_SCHEMA = frozenset({"$id", "$ref", "$defs", "properties", "required", "allOf", "anyOf", "oneOf"})
_OWN_RULES = frozenset({"properties", "required", "allOf"})


def roster_problems(
    catalog: Catalog, schemas: Collection[Schema], fixture_paths: Collection[str]
) -> Iterator[Problem]:
    listed = {catalog.path_of(entry.file) for entry in catalog.map.entries.values()}
    reached = {file.path for schema in schemas for file in schema.files}
    excluded = {catalog.path_of(file): file for file in catalog.map.excluded}
    for path, file in excluded.items():
        if path in listed:
            yield _at_exclusion(catalog, file, "is both listed and excluded; keep one")
        elif not os.path.exists(path):
            yield _at_exclusion(catalog, file, "is excluded, but there is no such file; remove this line")
        elif path in reached:
            yield _at_exclusion(catalog, file, "is excluded, but a $ref uses it; remove this line", "warning")
    known = [*listed, *reached, *excluded, *fixture_paths]
    accounted_for = {os.path.realpath(path) for path in known if path}
    for path in catalog.folder.data_files():
        if os.path.realpath(path) not in accounted_for and is_schema_file(catalog.folder, path):
            message = (
                "this schema is not in the map, and no listed schema refers to it\n"
                f"list it under schemas, or under excluded with a reason, in {quote(catalog.name)}"
            )
            yield Problem(code="unlisted-schema", file=display_name(path), line=1, column=1, message=message)
    yield from _shared_ids(schemas)


def is_schema_file(folder: SchemaFolder, path: str) -> bool:
    """Whether the map must account for this file."""
    if path.lower().endswith(SCHEMA_SUFFIXES):
        return True
    try:
        keywords = folder.open(path).root.keywords
    except UnreadableError:
        return _looks_like_a_schema(path)
    return "json-schema.org" in str(keywords.get("$schema")) or bool(keywords.keys() & _SIGNS_OF_A_SCHEMA)


def _looks_like_a_schema(path: str) -> bool:
    """Whether a file that cannot be parsed, and perhaps not even decoded, has `$schema` or `$id`."""
    try:
        content = read_bytes(path, path)
    except UnreadableError:
        return False
    with suppress(UnreadableError):
        content = decode(content, path).text.encode()
    return re.search(rb'\$(?:schema|id)"?:', content) is not None


def _shared_ids(schemas: Collection[Schema]) -> Iterator[Problem]:
    owners: dict[str, Node] = {}
    for file in dict.fromkeys(file for schema in schemas for file in schema.files):
        for uri, node in file.resources.items():
            if (owner := owners.setdefault(uri, node)) != node:
                claimant, other = (node, owner) if "$id" in node.keywords else (owner, node)
                shared = quote(claimant.keywords.get("$id", uri))
                message = f"the $id {shared} also names {quote(other.file.name)}; give each its own"
                yield claimant.problem("duplicate-id", message, "$id")


def _at_exclusion(catalog: Catalog, file: str, predicate: str, level: Level = "error") -> Problem:
    message = f"{quote(file)} {predicate}"
    return catalog.map.document.problem("exclusion", message, ("excluded", file), level=level, at_key=True)


def envelope_problems(envelope: Schema, schemas: Collection[Schema]) -> Iterator[Problem]:
    # An envelope file whose root has no rules of its own keeps the envelope among its definitions.
    root = envelope.root
    wanted = {root} if root.keywords.keys() & _OWN_RULES else set(root.walk())
    for schema in schemas:
        if not _always_reaches(schema, schema.root, wanted, frozenset()):
            holder = _envelope_field(schema)
            where = f"its {bare(holder)} property" if holder else "it"
            message = (
                f"{quote(schema.name)} does not use the envelope\n"
                f'give {where} "$ref": {quote(_reference_to(root, schema.root), 300)}, '
                "or give its entry in the map envelope: false"
            )
            place = ("properties", holder) if holder and holder in schema.root.under("properties") else ()
            yield schema.root.problem("envelope", message, *place, at_key=True)


def _envelope_field(schema: Schema) -> str | None:
    """The field that holds the status, such as `handover`. None if the status is at the top."""
    first, *rest = schema.paths.status
    return str(first) if rest else None


def _always_reaches(schema: Schema, node: Node, wanted: set[Node], seen: frozenset[Node]) -> bool:
    """Whether the envelope applies at `node` or at the field that holds it, whichever branch is taken."""
    if node in seen:
        return False
    view = schema.view(node)
    # A broken reference may have been meant for the envelope, and is reported as it is.
    if any(part in wanted or ("$ref" in part.keywords and not schema.target(part)) for part in view.nodes):
        return True
    seen |= {node}
    if any(_always_reaches(schema, holder, wanted, seen) for holder in _holders(schema, node)):
        return True
    return any(
        all(_always_reaches(schema, branch, wanted, seen) for branch in union.nodes) for union in view.unions
    )


def _holders(schema: Schema, node: Node) -> list[Node]:
    """The fields of `node` that may hold the envelope. A field's own fields are too deep for that."""
    if node.steps[-2:-1] == ("properties",):
        return []
    fields = schema.view(node).fields
    # A registry may hold its envelope under another name, but not beside the field that holds the status.
    holder = _envelope_field(schema)
    candidates = [fields[holder]] if holder and holder in fields else fields.values()
    return [part for field in candidates for part in field.nodes]


def _reference_to(envelope: Node, user: Node) -> str:
    declared = envelope.keywords.get("$id")
    if isinstance(declared, str):
        return declared
    path = os.path.relpath(envelope.file.path or "", os.path.dirname(user.file.path or ""))
    return path.replace(os.sep, "/")
