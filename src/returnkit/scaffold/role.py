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
from returnkit.schema.schema import Schema
from returnkit.text import quote, series
from returnkit.values import Steps

_NAME = re.compile(r"\w(?:[\w.-]{0,98}\w)?")


@dataclass(frozen=True, slots=True)
class Request:
    name: str
    roles: tuple[str, ...]
    statuses: tuple[str, ...]
    prefixes: tuple[str, ...]


def check_request(request: Request, catalog: Catalog) -> None:
    """Raise `UnusableError` for a bad argument, a name or prefix in use, or the built-in registry."""
    if catalog.is_builtin or _is_installed(catalog.path):
        message = (
            "the built-in registry belongs to the package, so nothing can be added to it\n"
            "start your own with returnkit init, or name it with --registry"
        )
        raise UnusableError([Problem(code="builtin-registry", file="returnkit add", message=message)])
    errors = [Problem(code="usage", file=where, message=message) for where, message in _usage_errors(request)]
    if problems := errors or list(_clashes(request, catalog.usable())):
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
    """The new role's schema, which applies the envelope as the other schemas do."""
    is_before_2019 = conventions.draft.startswith("draft")
    body = _handover(request, conventions, envelope)
    for key in conventions.inner:
        body = _wrapped_in(key, body)
    if conventions.reference is not None:
        reference = {"$ref": conventions.reference}
        # In those drafts, keywords beside a $ref are ignored.
        body = ({"allOf": [reference]} if is_before_2019 else reference) | body
    for key in conventions.mount:
        body = _wrapped_in(key, body)
    heading = {"$schema": METASCHEMAS[conventions.draft] + ("#" if is_before_2019 else "")}
    if conventions.id is not None:
        heading["$id"] = conventions.id
    heading["title"] = f"{request.name} return"
    heading["description"] = f"What an agent returns for a {request.name} task."
    return heading | body


def schema_text(schema: dict[str, Any]) -> str:
    """The schema as indented JSON, with each list on one line, as people write `required` and `enum`."""
    return _json(schema, "") + "\n"


def _json(value: Any, indent: str) -> str:
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    fields = (f"{inner}{_json(key, inner)}: {_json(member, inner)}" for key, member in value.items())
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"


def _handover(request: Request, conventions: Conventions, envelope: Schema | None) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "role": {
            "description": f"The dispatch's label, which starts with {series(request.prefixes, 'or')}.",
            "type": "string",
        },
        "status": {"description": "How the work ended.", "type": "string", "enum": list(request.statuses)},
    }
    if envelope is None or conventions.envelope is None:
        return {"type": "object", "required": list(fields), "properties": fields}
    view = envelope.view(conventions.envelope).at(conventions.inner)
    if "role" not in view.fields:
        del fields["role"]
    if "status" in view.required:
        return {"type": "object", "properties": fields}
    return {"type": "object", "required": ["status"], "properties": fields}


def _wrapped_in(key: str, body: dict[str, Any]) -> dict[str, Any]:
    described = {"description": "The envelope that the orchestrator branches on.", **body}
    return {"type": "object", "required": [key], "properties": {key: described}}
