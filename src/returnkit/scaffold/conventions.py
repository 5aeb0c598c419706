"""How a registry names its files, shapes its returns and uses its envelope, so a new schema can do likewise."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from returnkit.problems import UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import schema_name
from returnkit.scaffold.fields import stated_roles, text_fields
from returnkit.schema import uris
from returnkit.schema.keywords import REFERENCES, Draft
from returnkit.schema.node import Node
from returnkit.schema.schema import HANDOVER, Fields, Schema
from returnkit.schema.view import View
from returnkit.values import Steps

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
    role: Steps | None = HANDOVER.role
    """Where a return states its role. None if the others state none, and likewise for the status."""
    status: Steps | None = HANDOVER.status
    has_fixed_role: bool = False
    """Whether each schema lists the values of its role field."""
    shared: Mapping[str, Any] = field(default_factory=dict)
    """The fields that all the others require and describe alike."""
    is_closed: bool = False
    """Whether all the others forbid undeclared fields."""
    envelope: Node | None = None
    reference: str | None = None
    mount: Steps = _HANDOVER
    """Where in a return the envelope applies."""


def conventions_for(catalog: Catalog, envelope: Schema | None, name: str) -> Conventions:
    schemas, declared = readable_schemas(catalog), catalog.map.fields
    model = _model_schema(schemas, envelope)
    if model is None:
        return Conventions(f"{name}.schema.json", f"{name}.schema.json", "2020-12", *declared)
    file = _file_like(catalog.map.entries[model.name].file.replace("\\", "/"), model.name, name)
    # Lint refuses an older draft, so one is followed only if the map lets it pass.
    draft = model.root.file.draft
    is_allowed = draft in catalog.map.allowed.drafts or "metaschema" in catalog.map.ignored_rules
    known = [text_fields(schema.root_view) for schema in schemas]
    # A path that the map gives counts even if no schema declares it yet.
    role, status = (
        path if path != default or any(path in fields for fields in known) else None
        for path, default in zip(declared, HANDOVER, strict=True)
    )
    basics = Conventions(
        file,
        _id_like(model, name, posixpath.basename(file)),
        draft if is_allowed else "2020-12",
        role,
        status,
        has_fixed_role=role is not None
        and any(stated_roles({one.name: one for one in schemas}, role).values()),
    )
    if envelope is None:
        is_closed = all(_is_closed(schema.root_view) for schema in schemas)
        return replace(basics, shared=_shared_fields(schemas), is_closed=is_closed)
    return _with_envelope(basics, envelope, model, declared)


def _with_envelope(basics: Conventions, envelope: Schema, model: Schema, declared: Fields) -> Conventions:
    use = None if model is envelope else next(uses_of(envelope, model), None)
    target = use.target if use else envelope.root
    view = envelope.view(target)
    # An envelope may describe the whole return, and so hold the object with the status.
    holder = declared.status[:-1]
    inner = holder if holder and holder[0] in view.fields and declared.status[-1] not in view.fields else ()
    usual_mount = () if inner else holder
    mount = use.mount if use else usual_mount
    role = (*mount, *inner, "role") if "role" in view.at(inner).fields else None
    role = role if declared.role == HANDOVER.role else declared.role
    # Where the envelope lists the roles, a constant of its own would contradict that.
    is_listed = role is not None and view.at(role[len(mount) :]).values is not None
    return replace(
        basics,
        role=role,
        has_fixed_role=basics.has_fixed_role and not is_listed,
        status=(*mount, *inner, "status") if declared.status == HANDOVER.status else declared.status,
        envelope=target,
        reference=_reference(envelope, use, model),
        mount=mount,
    )


def _is_closed(view: View) -> bool:
    def forbids_others(form: View) -> bool:
        return False in form.all("additionalProperties", "unevaluatedProperties")

    return forbids_others(view) or any(all(map(forbids_others, union.forms)) for union in view.unions)


def _shared_fields(schemas: list[Schema]) -> dict[str, Any]:
    """Fields that use a reference are left out, since it might not resolve from another file."""
    if len(schemas) < 2:
        return {}
    required = [
        {
            name: node
            for name, node in root.under("properties").items()
            if name in root.rules.get("required", ())
        }
        for root in (schema.root for schema in schemas)
    ]
    return {
        name: node.value
        for name, node in required[0].items()
        if all(name in other and other[name].value == node.value for other in required)
        and not any(part.keywords.keys() & {*REFERENCES, "$id"} for part in node.walk())
    }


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


def _model_schema(schemas: list[Schema], envelope: Schema | None) -> Schema | None:
    """The schema to imitate: the last one listed that uses the envelope, in the folder with the most."""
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
    declared = model.root.id
    if declared is None:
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
    address = uris.split_fragment(envelope.root.id or "")[0]
    fragment = uris.split_fragment(use.holder.value["$ref"])[1] if use else ""
    if not _ABSOLUTE.match(address):
        if use and use.holder.file is model.root.file:
            return str(use.holder.value["$ref"])
        path = os.path.relpath(envelope.root.file.path or "", os.path.dirname(model.root.file.path or ""))
        is_beside = os.sep not in path
        address = address if address and is_beside else uris.encode_literal(path.replace(os.sep, "/"))
    return f"{address}#{fragment}" if fragment else address
