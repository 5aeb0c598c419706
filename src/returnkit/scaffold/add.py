"""Adds a role's schema, fixtures and map entry, and undoes it all if that gives the gate a new error."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from returnkit.diff.changes import raised
from returnkit.gate.run import run_gate
from returnkit.lint.findings import problem_key
from returnkit.problems import Problem, UnreadableError, UnusableError, has_errors
from returnkit.reading.files import read_bytes
from returnkit.reading.report import syntax_of
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import KINDS, folder_beside, own_folder, own_folder_name
from returnkit.scaffold.changes import all_or_nothing, check_absent
from returnkit.scaffold.conventions import conventions_for
from returnkit.scaffold.fixtures import RoleFixtures
from returnkit.scaffold.map_editing import edit_map
from returnkit.scaffold.role import Request, check_request, role_schema, schema_text
from returnkit.schema.schema import Schema
from returnkit.text import did_you_mean, quote
from returnkit.validation.contract import Contract
from returnkit.values import Edit
from returnkit.yaml_writer import as_yaml


@dataclass(frozen=True, slots=True)
class Addition:
    files: list[str]
    """The schema, then the fixtures."""
    version: str
    new_problems: list[Problem]
    """The gate's new problems. If any is an error, the addition was undone."""
    old_problems: list[Problem]
    """The problems that the gate already had."""
    notes: list[str]


def add_role(catalog: Catalog, request: Request) -> Addition:
    check_request(request, catalog)
    try:
        return _add(catalog, request)
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None


def _add(catalog: Catalog, request: Request) -> Addition:
    envelope = _usable_envelope(catalog)
    conventions = conventions_for(catalog, envelope, request.name)
    schema_path = catalog.path_of(conventions.file)
    valid_path, invalid_path = _fixture_paths(catalog, request.name, schema_path)
    check_absent(schema_path, valid_path, invalid_path)

    version = raised(catalog.map.version, "minor")
    old_map = read_bytes(catalog.path, catalog.name)
    new_map = edit_map(old_map, catalog.name, _map_edits(catalog, request, conventions.file, version))
    before = run_gate(catalog).problems
    with all_or_nothing() as changes:
        serialize = as_yaml if syntax_of(schema_path) == "yaml" else schema_text
        changes.create(schema_path, serialize(role_schema(request, conventions, envelope)))
        schema = Schema(request.name, catalog.folder.open(schema_path), catalog.folder)
        fixtures = RoleFixtures(catalog, request, conventions, schema)
        changes.create(valid_path, fixtures.valid())
        changes.create(invalid_path, fixtures.invalid())
        changes.replace(catalog.path, old_map, new_map)
        extended = Catalog(catalog.path)
        new_problems, old_problems = _new_and_old(run_gate(extended).problems, before)
        if has_errors(new_problems):
            changes.undo()
        notes = list(_notes(catalog, extended, request, fixtures.label))
        return Addition([schema_path, valid_path, invalid_path], version, new_problems, old_problems, notes)


def _usable_envelope(catalog: Catalog) -> Schema | None:
    """The envelope, if the map names one. Raises `UnusableError` if it is broken."""
    if catalog.map.envelope is None:
        return None
    return Contract(catalog.schema(catalog.map.envelope.name)).schema


def _fixture_paths(catalog: Catalog, name: str, schema_path: str) -> list[str]:
    folder = _fixtures_folder(catalog, name, schema_path)
    stem = "" if os.path.basename(folder) == own_folder_name(name) else f"{name}-"
    return [os.path.join(folder, f"{stem}{kind}.yaml") for kind in KINDS]


def _fixtures_folder(catalog: Catalog, name: str, schema_path: str) -> str:
    """Where the other schemas keep theirs: each beside itself, each in a subfolder, or all together."""
    others = list(catalog.map.schemas)
    if catalog.map.fixtures is None or _all_exist([own_folder(catalog, other) for other in others]):
        return folder_beside(schema_path, name)
    shared = catalog.path_of(catalog.map.fixtures)
    if others and not os.path.isdir(shared):
        message = (
            f"there is no folder {quote(catalog.map.fixtures)}, seen from the map; fix the path or create it"
        )
        raise UnusableError([catalog.map.document.problem("no-fixtures", message, ("fixtures",))])
    if _all_exist([os.path.join(shared, own_folder_name(other)) for other in others]):
        return os.path.join(shared, own_folder_name(name))
    return shared


def _all_exist(folders: Sequence[str]) -> bool:
    return bool(folders) and all(map(os.path.isdir, folders))


def _map_edits(catalog: Catalog, request: Request, file: str, version: str) -> Iterator[Edit]:
    yield Edit(("version",), version)
    yield Edit(("schemas", request.name), {"file": file, "prefixes": list(request.prefixes)})
    for role in request.roles:
        if role in catalog.map.roles:
            yield Edit(("roles", role, len(catalog.map.roles[role])), request.name)
        else:
            yield Edit(("roles", role), [request.name])


def _new_and_old(after: list[Problem], before: list[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Split `after` into new and old problems, ignoring lines and hints, which an addition changes."""
    known = Counter(map(problem_key, before))
    # With no fixtures folder at all, the gate does not report each missing fixture.
    was_hidden = any(problem.code == "no-fixtures" for problem in before)
    new_problems: list[Problem] = []
    old_problems: list[Problem] = []
    for problem in after:
        site = problem_key(problem)
        if known[site] > 0 or (was_hidden and problem.code == "missing-fixture"):
            old_problems.append(problem)
        else:
            new_problems.append(problem)
        known[site] -= 1
    return new_problems, old_problems


def _notes(catalog: Catalog, extended: Catalog, request: Request, label: object) -> Iterator[str]:
    for role in request.roles:
        if role not in catalog.map.roles:
            yield f"the role {quote(role)} is new" + did_you_mean(role, catalog.map.roles).replace("\n", "; ")
    for prefix in request.prefixes:
        if owner := catalog.name_for(prefix):
            yield f"labels that start with {quote(prefix)} no longer pick {quote(owner)}"
    if not isinstance(label, str):
        yield "these returns have no handover.role, so validate needs --schema for them"
    elif extended.name_for(label) != request.name:
        yield f"the valid fixture's label {quote(label)} does not pick this schema; see what the envelope allows"
