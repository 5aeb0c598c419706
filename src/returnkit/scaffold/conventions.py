"""How a registry names its schema files and uses its envelope, so that a new schema can do likewise."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from returnkit.problems import UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import schema_name
from returnkit.schema import uris
from returnkit.schema.keywords import Draft
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import View

_HANDOVER = ("handover",)
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")


class Use(NamedTuple):
    """A `$ref` by which a role schema always applies the envelope."""

    mount: tuple[str, ...]
    holder: Node
    target: Node


@dataclass(frozen=True, slots=True)
class Conventions:
    file: str
    """The new file, as the map writes it."""
    id: str | None
    draft: Draft
    envelope: Node | None = None
    reference: str | None = None
    mount: tuple[str, ...] = _HANDOVER
    """Where in a return the envelope applies."""
    inner: tuple[str, ...] = ()
    """The path from there to the object with the status, for an envelope that describes the whole return."""


def conventions_for(catalog: Catalog, envelope: Schema | None, name: str) -> Conventions:
    model = _model_schema(catalog, envelope)
    if model is None:
        return Conventions(f"{name}.schema.json", f"{name}.schema.json", "2020-12")
    file = _file_like(catalog.map.entries[model.name].file.replace("\\", "/"), model.name, name)
    own_id = _id_like(model, name, posixpath.basename(file))
    # Lint refuses an older draft, so one is followed only if the map turns that rule off.
    draft = model.root.file.draft if "metaschema" in catalog.map.ignored_rules else "2020-12"
    if envelope is None:
        return Conventions(file, own_id, draft)
    use = None if model is envelope else next(uses_of(envelope, model), None)
    target = use.target if use else envelope.root
    fields = envelope.view(target).fields
    inner = _HANDOVER if "handover" in fields and "status" not in fields else ()
    usual_mount = () if inner else _HANDOVER
    mount = use.mount if use else usual_mount
    return Conventions(file, own_id, draft, target, _reference(envelope, use, model), mount, inner)


def uses_of(envelope: Schema, schema: Schema) -> Iterator[Use]:
    """Where `schema` applies the envelope, likeliest first: in `handover`, at the root, then in any other field."""
    root = schema.root_view
    places: dict[tuple[str, ...], View] = {_HANDOVER: schema.view(), (): root}
    places |= {(key,): view for key, view in root.fields.items()}
    file = envelope.root.file
    for mount, view in places.items():
        for node in view.nodes:
            target = schema.target(node)
            if target is None or target.file is not file or node.file is file:
                continue
            if target == envelope.root or "status" in envelope.view(target).fields:
                yield Use(mount, node, target)


def readable_schemas(catalog: Catalog) -> list[Schema]:
    """The listed schemas that can be read. The gate reports the others."""
    schemas = []
    for name in catalog.map.schemas:
        with suppress(UnusableError):
            schemas.append(catalog.schema(name))
    return schemas


def _model_schema(catalog: Catalog, envelope: Schema | None) -> Schema | None:
    """The schema to imitate: the last one listed that uses the envelope, in the folder with the most."""
    schemas = readable_schemas(catalog)
    users = [schema for schema in schemas if envelope and any(uses_of(envelope, schema))]
    folders = {schema: os.path.dirname(schema.root.file.path or "") for schema in reversed(users or schemas)}
    sizes = Counter(folders.values())
    return max(folders, key=lambda schema: sizes[folders[schema]], default=envelope)


def _file_like(file: str, old: str, new: str) -> str:
    """`file`, the path of the schema `old`, adapted to the schema `new`."""
    *folders, base = file.split("/")
    stem = schema_name(base)
    if old not in folders or stem == old:
        base = new + (base[len(stem) :] or ".schema.json")
    return "/".join([*(new if folder == old else folder for folder in folders), base])


def _id_like(model: Schema, name: str, file_name: str) -> str | None:
    """An `$id` in the form of the model's, or None if that has none."""
    declared = model.root.keywords.get("$id")
    if not isinstance(declared, str):
        return None
    address = uris.split_fragment(declared)[0]
    for old in (model.name, schema_name(model.root.file.path or "")):
        # The last whole segment of that name, which is never the host.
        pattern = rf"(.*[:/]|)(?<!://){re.escape(uris.encode(old))}((?:[./:].*)?)"
        if parts := re.fullmatch(pattern, uris.encode(address)):
            return parts[1] + uris.encode(name) + parts[2]
    return re.sub(r"[^/:]*$", "", address) + uris.encode(file_name)


def _reference(envelope: Schema, use: Use | None, model: Schema) -> str:
    """The `$ref` to the envelope, from a file beside the model."""
    declared = envelope.root.keywords.get("$id")
    address = uris.split_fragment(declared)[0] if isinstance(declared, str) else ""
    fragment = uris.split_fragment(use.holder.value["$ref"])[1] if use else ""
    if not _ABSOLUTE.match(address):
        if use and use.holder.file is model.root.file:
            return str(use.holder.value["$ref"])
        path = os.path.relpath(envelope.root.file.path or "", os.path.dirname(model.root.file.path or ""))
        is_beside = os.sep not in path
        address = address if address and is_beside else uris.encode_literal(path.replace(os.sep, "/"))
    return f"{address}#{fragment}" if fragment else address
