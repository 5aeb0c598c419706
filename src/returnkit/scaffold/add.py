"""Adds a role's schema, fixtures and map entry, and undoes it all if that gives the gate a new error.

The schema is written like its neighbours, or generated from a Python type.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from returnkit.diff.semver import raised
from returnkit.gate.run import run_gate
from returnkit.lint.findings import problem_key
from returnkit.problems import Problem, UnreadableError, UnusableError, has_errors
from returnkit.reading.files import read_bytes
from returnkit.reading.report import syntax_of
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import KINDS, folder_beside, own_folder, own_folder_name
from returnkit.registry.locating import MAP_NAME, USUAL_FOLDER
from returnkit.scaffold.adopt import COVERAGE_SECTION
from returnkit.scaffold.changes import Changes, all_or_nothing, check_absent, refusal
from returnkit.scaffold.conventions import Conventions, conventions_for
from returnkit.scaffold.fixtures import RoleFixtures
from returnkit.scaffold.from_type import type_edits, type_fixtures, untouched_fixtures, write_type
from returnkit.scaffold.map_editing import additions, edit_map
from returnkit.scaffold.role import Request, check_is_free, check_request, role_schema, schema_text
from returnkit.scaffold.survey import survey
from returnkit.schema.schema import Schema
from returnkit.text import did_you_mean, field_name, quote
from returnkit.validation.contract import Contract
from returnkit.values import Edit
from returnkit.yaml_writer import as_yaml

_LACK_OF_FIXTURES = ("missing-fixture", "no-fixtures")

_BARE_MAP = f"""\
# The map of this registry. A schema is known only if it is listed here.
format: 1
version: 0.0.0
{COVERAGE_SECTION}

schemas:
"""


@dataclass(frozen=True, slots=True)
class Addition:
    catalog: Catalog
    """The registry as it was before."""
    action: Literal["started", "added", "refreshed", "unchanged"]
    files: list[str]
    """The schema, then the fixtures."""
    version: str
    new_problems: list[Problem]
    """The gate's new problems. If any is an error, an addition was undone. A refresh is kept."""
    old_problems: list[Problem]
    """The problems that the gate already had."""
    notes: list[str]

    @property
    def was_undone(self) -> bool:
        # A type for which no fixture could be generated is kept, so that one can be written by hand.
        blocking = [problem for problem in self.new_problems if problem.code not in _LACK_OF_FIXTURES]
        return self.action in ("started", "added") and has_errors(blocking)


def add_role(map_path: str | None, request: Request) -> Addition:
    """With no map, a request for a Python type starts a registry in `schemas`. Raises `UnusableError`."""
    is_first = map_path is None and request.python_type is not None
    try:
        with all_or_nothing() as changes:
            catalog = Catalog(_start_map(changes) if is_first else map_path)
            check_request(request, catalog)
            addition = _add(catalog.usable(), request, changes)
            if addition.was_undone:
                changes.undo()
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None
    return replace(addition, action="started") if is_first else addition


def _start_map(changes: Changes) -> str:
    home = os.path.abspath(os.curdir if os.path.basename(os.getcwd()) == USUAL_FOLDER else USUAL_FOLDER)
    if survey(home):
        raise refusal("exists", home, "this folder holds schemas, but no map\nrun returnkit init first")
    path = os.path.join(home, MAP_NAME)
    changes.create(path, _BARE_MAP)
    return path


def _add(catalog: Catalog, request: Request, changes: Changes) -> Addition:
    envelope = _usable_envelope(catalog)
    conventions = conventions_for(catalog, envelope, request.name)
    if request.python_type is None and conventions.role and not request.prefixes:
        request = replace(request, prefixes=(request.name + ("" if conventions.has_fixed_role else "-"),))
    check_is_free(request, catalog)
    if request.name in catalog.map.schemas:
        return _refresh(catalog, request, changes)
    schema_path = catalog.path_of(conventions.file)
    fixture_paths = _fixture_paths(catalog, request.name, schema_path)
    check_absent(schema_path, *fixture_paths)

    version = raised(catalog.map.version, "minor")
    edits = [Edit(("version",), version)]
    old_map, before = read_bytes(catalog.path, catalog.name), run_gate(catalog).problems
    if request.python_type is None:
        texts, label = _write_role(catalog, request, conventions, envelope, changes)
        prefixes = {"prefixes": list(request.prefixes)} if request.prefixes else {}
        edits.append(Edit(("schemas", request.name), {"file": conventions.file, **prefixes}))
        extended = _update_map(catalog, old_map, [*edits, *_role_edits(catalog, request)], changes)
    else:
        schema, _ = write_type(catalog, request, schema_path, conventions.id, changes)
        edits += type_edits(catalog, request, schema, conventions.file)
        extended = _update_map(catalog, old_map, [*edits, *_role_edits(catalog, request)], changes)
        texts, label = type_fixtures(extended, request.name)
    fixtures = dict(zip(fixture_paths, texts, strict=False))
    for path, text in fixtures.items():
        changes.create(path, text)
    problems = _new_and_old(run_gate(extended).problems, before)
    notes = list(_notes(catalog, extended, request, label))
    return Addition(catalog, "added", [schema_path, *fixtures], version, *problems, notes)


def _refresh(catalog: Catalog, request: Request, changes: Changes) -> Addition:
    """Write a listed schema again from its type, with those of its first fixtures that nobody has edited."""
    name, file = request.name, catalog.map.schemas[request.name].file
    schema_path = catalog.path_of(file)
    old_map, before = read_bytes(catalog.path, catalog.name), run_gate(catalog).problems
    fixture_paths = _fixture_paths(catalog, name, schema_path)
    untouched = untouched_fixtures(catalog, name, fixture_paths)
    schema, has_changed = write_type(catalog, request, schema_path, None, changes)
    edits = [*type_edits(catalog, request, schema, file), *_role_edits(catalog, request)]
    extended = _update_map(catalog, old_map, edits, changes)
    files = [schema_path]
    for path, text in zip(fixture_paths, type_fixtures(extended, name)[0], strict=False):
        if path in untouched and untouched[path].splitlines() != text.encode().splitlines():
            changes.replace(path, untouched[path], text.encode())
            files.append(path)
    problems = _new_and_old(run_gate(extended).problems, before)
    notes = list(_notes(catalog, extended, request, None))
    return Addition(
        catalog, "refreshed" if has_changed else "unchanged", files, catalog.map.version, *problems, notes
    )


def _update_map(catalog: Catalog, old_map: bytes, edits: Sequence[Edit], changes: Changes) -> Catalog:
    if edits:
        changes.replace(catalog.path, old_map, edit_map(old_map, catalog.name, edits))
    return Catalog(catalog.path).usable()


def _write_role(
    catalog: Catalog, request: Request, conventions: Conventions, envelope: Schema | None, changes: Changes
) -> tuple[list[str], object]:
    """Write a schema like its neighbours. Return the text of its fixtures, and the valid one's label."""
    if conventions.status and not request.statuses:
        message = f"this is required; list the values of {field_name(conventions.status)}, as in a,b,c"
        raise UnusableError([Problem(code="usage", file="--status", message=message)])
    path = catalog.path_of(conventions.file)
    serialize = as_yaml if syntax_of(path) == "yaml" else schema_text
    changes.create(path, serialize(role_schema(request, conventions, envelope)))
    schema = Schema(request.name, catalog.folder.open(path), catalog.folder)
    fixtures = RoleFixtures(catalog, request, conventions, schema)
    return [fixtures.valid(), fixtures.invalid()], fixtures.label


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


def _role_edits(catalog: Catalog, request: Request) -> Iterator[Edit]:
    for role in request.roles:
        yield from additions(("roles", role), catalog.map.roles.get(role, ()), [request.name])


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
    prefixes = extended.map.schemas[request.name].prefixes
    for prefix in prefixes:
        if (owner := catalog.name_for(prefix)) not in (None, request.name):
            yield f"labels that start with {quote(prefix)} no longer pick {quote(owner)}"
    if request.name in catalog.map.schemas:
        return
    if not isinstance(label, str) or not prefixes:
        yield 'nothing in these returns picks the schema; add "files" in the map, or pass --schema to validate'
    elif extended.name_for(label) != request.name:
        yield f"the valid fixture's label {quote(label)} does not pick this schema; see what the envelope allows"
