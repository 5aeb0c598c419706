"""A new role: what `add` is asked for, the checks on that request, and the role's schema."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog, looks_like_path
from returnkit.registry.locating import builtin_map
from returnkit.scaffold.conventions import Conventions
from returnkit.schema.keywords import METASCHEMAS
from returnkit.schema.python_types import TypeReference
from returnkit.schema.schema import Schema
from returnkit.text import quote, series
from returnkit.values import Steps

_NAME = re.compile(r"\w(?:[\w.-]{0,98}\w)?")
_KEYWORD_ORDER = ("description", "$ref", "allOf", "type", "required", "additionalProperties", "properties")


@dataclass(frozen=True, slots=True)
class Request:
    name: str
    roles: tuple[str, ...]
    statuses: tuple[str, ...]
    prefixes: tuple[str, ...]
    """Empty for the default."""
    python_type: str | None = None
    """The `module:Type` to generate the schema from."""


def check_request(request: Request, catalog: Catalog) -> None:
    """Raise `UnusableError` for a bad argument or the built-in registry."""
    if catalog.is_builtin or _is_installed(catalog.path):
        message = (
            "the built-in registry belongs to the package, so nothing can be added to it\n"
            "start your own with returnkit init, or name it with --registry"
        )
        raise UnusableError([Problem(code="builtin-registry", file="returnkit add", message=message)])
    if errors := [
        Problem(code="usage", file=where, message=message) for where, message in _usage_errors(request)
    ]:
        raise UnusableError(errors)


def check_is_free(request: Request, catalog: Catalog) -> None:
    """Raise `UnusableError` for a name or a prefix that is in use."""
    if problems := list(_clashes(request, catalog)):
        raise UnusableError(problems)


def _is_installed(path: str) -> bool:
    # In a checkout, the built-in registry is the project's own schemas folder, which may be added to.
    builtin = os.path.realpath(builtin_map())
    return os.path.realpath(path) == builtin and builtin.split(os.sep)[-3] == "builtin"


def _usage_errors(request: Request) -> Iterator[tuple[str, str]]:
    """Yield each bad argument with its message."""
    name = quote(request.name)
    if not _NAME.fullmatch(request.name):
        rule = 'use up to 100 letters, digits and "_", with "-" or "." between them'
        yield "NAME", f"{name} cannot name a schema; {rule}"
        return
    if looks_like_path(request.name) or request.name.lower().endswith(".schema"):
        yield "NAME", f"{name} reads as a file's name; leave out the ending"
    if request.python_type is not None:
        if not TypeReference(request.python_type).is_well_formed:
            yield "--from", f"{quote(request.python_type)} is not of the form module:Type"
        if request.statuses:
            yield "--status", "with --from, the type gives the statuses; leave this out"
    flags = {"--role": request.roles, "--status": request.statuses, "--prefix": request.prefixes}
    for flag, values in flags.items():
        for value in dict.fromkeys(values):
            if not value.strip():
                yield flag, "a value is empty" + ("; write them as a,b,c" if flag == "--status" else "")
            elif not value.isprintable():
                yield flag, f"{quote(value)} holds a character that cannot be printed"
            elif values.count(value) > 1:
                yield flag, f"{quote(value)} is given more than once"
            elif flag != "--status" and "," in value:
                yield flag, f"{quote(value)} holds a comma; for several, repeat {flag}"


def _clashes(request: Request, catalog: Catalog) -> Iterator[Problem]:
    def clash(message: str, steps: Steps, *, at_key: bool = False) -> Problem:
        return catalog.map.document.problem("exists", message, steps, at_key=at_key)

    for entry in catalog.map.entries.values():
        if request.python_type and entry.name == request.name and entry is not catalog.map.envelope:
            continue  # it is refreshed
        # Names that differ only in case would share their files on macOS and Windows.
        if entry.name.casefold() == request.name.casefold():
            message = f"there is already a schema named {quote(entry.name)}; choose another name"
            yield clash(message, entry.steps[:2], at_key=True)
            continue
        for index, prefix in enumerate(entry.prefixes):
            if prefix in request.prefixes:
                message = f"the prefix {quote(prefix)} already belongs to {quote(entry.name)}"
                yield clash(f"{message}; choose another with --prefix", (*entry.steps[:2], "prefixes", index))


def role_schema(request: Request, conventions: Conventions, envelope: Schema | None) -> dict[str, Any]:
    """The new role's schema, with the fields and the envelope that the other schemas have."""
    root: dict[str, Any] = {"type": "object"}
    if conventions.reference is not None:
        reference = {"$ref": conventions.reference}
        # Before 2019-09, keywords beside a $ref are ignored.
        is_old = conventions.draft.startswith("draft")
        _object_at(root, conventions.mount).update({"allOf": [reference]} if is_old else reference)
    for path, field in _fields(request, conventions):
        holder, name = _object_at(root, path[:-1]), str(path[-1])
        if name not in holder.setdefault("properties", {}):
            holder["properties"][name] = field
            if not _envelope_requires(path, conventions, envelope):
                holder.setdefault("required", []).append(name)
    if conventions.is_closed:
        root["additionalProperties"] = False
    heading = {
        "title": f"{request.name} return",
        "description": f"What an agent returns for one {request.name} task.",
    }
    return {**_identifiers(conventions), **heading, **_in_order(root)}


def _identifiers(conventions: Conventions) -> dict[str, str]:
    draft = conventions.draft
    keywords = {"$schema": METASCHEMAS[draft] + ("#" if draft.startswith("draft") else "")}
    if conventions.id is not None:
        keywords["id" if draft == "draft-04" else "$id"] = conventions.id
    return keywords


def _fields(request: Request, conventions: Conventions) -> Iterator[tuple[Steps, Any]]:
    """Each field of the new schema, by its path. There is always at least one."""
    if conventions.role and conventions.has_fixed_role:
        is_constant = len(request.prefixes) == 1 and conventions.draft != "draft-04"
        values = {"const": request.prefixes[0]} if is_constant else {"enum": list(request.prefixes)}
        yield (
            conventions.role,
            {"description": "The kind of return that this is.", "type": "string", **values},
        )
    elif conventions.role:
        description = f"The dispatch's label, which starts with {series(request.prefixes, 'or')}."
        yield conventions.role, {"description": description, "type": "string"}
    if request.statuses:
        field = {"description": "How the work ended.", "type": "string", "enum": list(request.statuses)}
        yield status_path(conventions), field
    yield from (((name,), field) for name, field in conventions.shared.items())
    if not (conventions.role or request.statuses or conventions.shared):
        yield ("summary",), {"description": "What was done, in a sentence or two.", "type": "string"}


def status_path(conventions: Conventions) -> Steps:
    """Where the new schema's statuses go, also if the other schemas have none."""
    return conventions.status or ("status",)


def _envelope_requires(path: Steps, conventions: Conventions, envelope: Schema | None) -> bool:
    """Whether the envelope decides if the field is required. For the role, it does if it declares one."""
    depth = len(conventions.mount)
    if envelope is None or conventions.envelope is None or path[:depth] != conventions.mount:
        return False
    view = envelope.view(conventions.envelope).at(path[depth:-1])
    return path[-1] in (view.fields if path == conventions.role else view.required)


def _object_at(root: dict[str, Any], path: Steps) -> dict[str, Any]:
    """The subschema of a nested object, which is added as a required field if it is new."""
    for name in path:
        if name not in root.setdefault("properties", {}):
            root.setdefault("required", []).append(name)
            description = "The envelope that the orchestrator branches on."
            root["properties"][name] = {"description": description, "type": "object"}
        root = root["properties"][name]
    return root


def _in_order(schema: Any) -> Any:
    """With the keywords of each object in the order that people write them."""
    if not isinstance(schema, dict) or "properties" not in schema:
        return schema
    ordered = {key: schema[key] for key in _KEYWORD_ORDER if key in schema} | schema
    return ordered | {"properties": {name: _in_order(field) for name, field in schema["properties"].items()}}


def schema_text(schema: dict[str, Any]) -> str:
    """The schema as indented JSON, with each list on one line, as people write `required` and `enum`."""
    return _json(schema, "") + "\n"


def _json(value: Any, indent: str) -> str:
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    fields = (f"{inner}{_json(key, inner)}: {_json(member, inner)}" for key, member in value.items())
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
