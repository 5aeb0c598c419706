"""Whether the map and the schema files agree."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from returnkit.phrases import quote
from returnkit.problems import Level, Problem, UnreadableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.folder import SCHEMA_SUFFIXES
from returnkit.registry.keywords import DEFINITIONS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node

_SIGNS_OF_A_SCHEMA = frozenset({"$id", "$ref", "$defs", "properties", "required", "allOf", "anyOf", "oneOf"})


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
    accounted_for = {*listed, *reached, *excluded, *fixture_paths}
    for path in catalog.folder.data_files():
        if path not in accounted_for and is_schema_file(catalog, path):
            message = (
                "this schema is not in the map, and no listed schema refers to it\n"
                f"list it under schemas, or under excluded with a reason, in {quote(catalog.name)}"
            )
            yield Problem(code="unlisted-schema", file=display_name(path), line=1, column=1, message=message)
    yield from _shared_ids(schemas)


def is_schema_file(catalog: Catalog, path: str) -> bool:
    if path.lower().endswith(SCHEMA_SUFFIXES):
        return True
    with suppress(UnreadableError):
        keywords = catalog.folder.open(path).root.keywords
        return "json-schema.org" in str(keywords.get("$schema")) or bool(keywords.keys() & _SIGNS_OF_A_SCHEMA)
    return False


def envelope_problems(envelope: Schema, schemas: Collection[Schema]) -> Iterator[Problem]:
    # An envelope file whose root says nothing keeps the envelope among its definitions.
    has_own_rules = bool(envelope.root.keywords.keys() & {"properties", "required", "allOf", "$ref"})
    wanted = {envelope.root} if has_own_rules else set(envelope.root.walk())
    for schema in schemas:
        if not schema.problems and wanted.isdisjoint(_in_use(schema)):
            reference = os.path.relpath(
                envelope.root.file.path or "", os.path.dirname(schema.root.file.path or "")
            )
            message = (
                f"{quote(schema.name)} does not use the envelope\n"
                f'give its handover property "$ref": {quote(reference.replace(os.sep, "/"))}'
            )
            place = ("properties", "handover") if "handover" in schema.root.under("properties") else ()
            yield schema.root.problem("envelope", message, *place, at_key=True)


def _in_use(schema: Schema) -> set[Node]:
    """The subschemas that validation can reach. A definition that nothing refers to is not among them."""
    found, pending = set(), [schema.root]
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += (child for keyword, child in node.subschemas() if keyword not in DEFINITIONS)
            pending += filter(None, (schema.target(node, keyword) for keyword in REFERENCES))
    return found


def _shared_ids(schemas: Collection[Schema]) -> Iterator[Problem]:
    owners: dict[str, Node] = {}
    for file in dict.fromkeys(file for schema in schemas for file in schema.files):
        for uri, node in file.resources.items():
            if (owner := owners.setdefault(uri, node)) != node:
                claimant, other = (node, owner) if "$id" in node.keywords else (owner, node)
                shared = quote(claimant.keywords.get("$id", uri))
                message = f"the $id {shared} also names {quote(other.file.name)}; give each its own"
                yield claimant.problem("duplicate-id", message, "$id")


def _at_exclusion(catalog: Catalog, file: str, complaint: str, level: Level = "error") -> Problem:
    message = f"{quote(file)} {complaint}"
    return catalog.map.document.problem("exclusion", message, ("excluded", file), level=level, at_key=True)
