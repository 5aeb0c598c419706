"""Writes a map for a folder that already holds schemas, inferring its fixtures folder, fields and prefixes."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from returnkit.reading.files import walk
from returnkit.registry.fixtures import (
    KINDS,
    Fixture,
    could_be_a_fixture,
    folder_beside,
    is_named_as_a_fixture,
    kinds_present,
    match_fixture,
    own_folder_name,
    valid_documents,
)
from returnkit.registry.locating import MAP_NAME
from returnkit.registry.map import longest_prefix_owners, map_fields, schema_name
from returnkit.scaffold.fields import infer_fields, stated_roles, text_fields
from returnkit.scaffold.lint_settings import LintSettings, lint_settings
from returnkit.scaffold.survey import Found, Sorting, sort_schemas
from returnkit.schema.schema import Fields
from returnkit.text import field_name, listing, printable, quote
from returnkit.values import Steps, field_or_none
from returnkit.yaml_writer import block_lines, flow, scalar

COVERAGE_SECTION = """
# Coverage also asks for a valid fixture or case for each branch of a union.
coverage:
  branches: true"""

_LIKELY_NEIGHBOUR = re.compile(r"(?i).*(fixture|example|sample).*|_*(tests?|spec|testdata)_*")
_SEPARATOR = re.compile(r"[-_:/. ]")


@dataclass(frozen=True, slots=True)
class FixtureSearch:
    folder: str | None
    """The folder for the map to name. None if there is none, or each schema has its own."""
    fixtures: list[Fixture]
    """Those that the gate will find."""
    other_folders: list[str]
    """Other folders that hold files named like fixtures."""


@dataclass(frozen=True, slots=True)
class Selection:
    """How a return picks its schema."""

    fields: Fields
    has_role: bool
    """Whether the returns have the role field at all."""
    prefixes: dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Adoption:
    sorting: Sorting
    search: FixtureSearch
    selection: Selection
    lint: LintSettings
    strays: list[str]
    """Other files in the fixtures folder, as the map writes them."""
    questions: list[str]
    """What the user must decide."""


def adopt(home: str, found: list[Found]) -> Adoption:
    search = _find_fixtures(home, {one.name: one.path for one in found})
    sorting = sort_schemas(found, {fixture.schema for fixture in search.fixtures})
    if sorting.envelope:
        _name_envelope(sorting, sorting.envelope)
    # Again, now that it is known which schemas the map lists, and under which names.
    search = _find_fixtures(home, {one.name: one.path for one in sorting.listed})
    selection = _selection(sorting.roles, search.fixtures)
    lint = lint_settings(one.schema for one in sorting.listed if one.schema)
    questions = [*sorting.questions, *_questions(home, sorting.listed, search, selection)]
    return Adoption(sorting, search, selection, lint, _strays(home, found, search), questions)


def _find_fixtures(home: str, schemas: Mapping[str, str]) -> FixtureSearch:
    """Search `home` and the folders beside it for fixtures. `schemas` maps names to files."""
    own: list[Fixture] = []
    loose: list[Fixture] = []
    for fixture in _fixtures_in(home, schemas):
        if os.path.dirname(fixture.path) == folder_beside(schemas[fixture.schema], fixture.schema):
            own.append(fixture)
        else:
            loose.append(fixture)
    candidates = _candidate_sets(loose, home)
    candidates += (list(_fixtures_in(neighbour, schemas)) for neighbour in _neighbours(home))
    ranked = sorted(filter(None, candidates), key=_score, reverse=True)
    if not ranked:
        return FixtureSearch(None if own else _empty_folder(home), own, [])
    folder, *others = map(_folder_of, ranked)
    fixtures = list(dict.fromkeys([*own, *_fixtures_in(folder, schemas)]))
    other_folders = [other for other in others if not other.startswith(folder + os.sep)]
    return FixtureSearch(folder, fixtures, other_folders)


def _candidate_sets(fixtures: list[Fixture], home: str) -> list[list[Fixture]]:
    """Group fixtures by subfolder, unless the subfolders complete each other, as valid/ and invalid/ do."""
    by_subfolder: dict[str, list[Fixture]] = {}
    for fixture in fixtures:
        subfolder = os.path.relpath(os.path.dirname(fixture.path), home).split(os.sep)[0]
        by_subfolder.setdefault(subfolder, []).append(fixture)
    sets = list(by_subfolder.values())
    do_overlap = sum(len(kinds_present(some)) for some in sets) > len(kinds_present(fixtures))
    return sets if do_overlap else [fixtures]


def _fixtures_in(folder: str, schemas: Mapping[str, str]) -> Iterator[Fixture]:
    for path in walk(folder):
        if isinstance(path, str) and path not in schemas.values() and (found := match_fixture(path, schemas)):
            yield found


def _neighbours(home: str) -> list[str]:
    parent = os.path.dirname(home)
    try:
        names = sorted(os.listdir(parent))
    except OSError:
        return []
    paths = (os.path.join(parent, name) for name in names if _LIKELY_NEIGHBOUR.fullmatch(name))
    return [path for path in paths if path != home and os.path.isdir(path)]


def _score(fixtures: list[Fixture]) -> tuple[int, bool]:
    return len(kinds_present(fixtures)), "fixture" in os.path.basename(_folder_of(fixtures)).lower()


def _folder_of(fixtures: list[Fixture]) -> str:
    folder = os.path.commonpath([os.path.dirname(fixture.path) for fixture in fixtures])
    # A subfolder for a single schema or kind is not the folder for all.
    if os.path.basename(folder) in KINDS:
        folder = os.path.dirname(folder)
    only = fixtures[0]
    is_narrow = os.path.basename(folder) in (only.schema, own_folder_name(only.schema))
    is_inside = "fixture" in os.path.basename(os.path.dirname(folder)).lower()
    return os.path.dirname(folder) if is_narrow and is_inside else folder


def _empty_folder(home: str) -> str | None:
    candidates = (os.path.join(parent, "fixtures") for parent in (home, os.path.dirname(home)))
    return next((folder for folder in candidates if os.path.isdir(folder) and not any(walk(folder))), None)


def _selection(roles: list[Found], fixtures: list[Fixture]) -> Selection:
    schemas = {one.name: one.schema for one in roles if one.schema}
    fields = infer_fields(schemas.values())
    labels = _labels((one.name for one in roles), fixtures, fields.role)
    prefixes = _infer_prefixes(labels, stated_roles(schemas, fields.role))
    is_declared = any(fields.role in text_fields(schema.root_view) for schema in schemas.values())
    return Selection(fields, is_declared or any(labels.values()), prefixes)


def _labels(names: Iterable[str], fixtures: Iterable[Fixture], path: Steps) -> dict[str, list[str]]:
    """For each schema, the values of the role field in its valid fixtures."""
    labels: dict[str, list[str]] = {name: [] for name in names}
    for name, value in valid_documents(fixtures):
        if name in labels and isinstance(label := field_or_none(value, path), str):
            labels[name].append(label)
    return labels


def _infer_prefixes(seen: Mapping[str, list[str]], stated: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Prefixes that match all of a schema's labels and none of another's. Those that it states come first."""
    labels = {name: stated.get(name) or own for name, own in seen.items()}
    prefixes = {name: stated.get(name) or _candidate_prefixes(name, own) for name, own in seen.items()}
    while wrong := _wrongly_picked(prefixes, labels):
        prefixes |= {name: [] for name in wrong}
    return prefixes


def _candidate_prefixes(name: str, labels: list[str]) -> list[str]:
    by_name = {label: _from_name(name, label) for label in labels}
    prefixes = list(dict.fromkeys(filter(None, by_name.values())))
    if rest := [label for label, prefix in by_name.items() if not prefix]:
        # One label alone does not show which part of it is fixed.
        starts = [rest[0][: separator.end()] for separator in _SEPARATOR.finditer(rest[0], 1)]
        common = [start for start in starts if all(label.startswith(start) for label in rest)]
        if len(rest) == 1 or not common:
            return []
        prefixes.append(common[-1])
    return [prefix for prefix in prefixes if not _is_covered(prefix, prefixes)]


def _is_covered(prefix: str, prefixes: list[str]) -> bool:
    return any(prefix.startswith(other) for other in prefixes if other != prefix)


def _from_name(name: str, label: str) -> str | None:
    """The longest start of the name, in whole words, that also starts the label."""
    if label == name:
        return name
    for end in reversed([separator.start() for separator in _SEPARATOR.finditer(name + "-", 1)]):
        if label.startswith(name[:end]) and _SEPARATOR.match(label, end):
            return label[: end + 1]
    return None


def _wrongly_picked(prefixes: Mapping[str, list[str]], labels: Mapping[str, list[str]]) -> set[str]:
    """The schemas that another schema's label would pick."""
    pairs = ((owner, label) for owner, own in labels.items() for label in own)
    return {
        name for owner, label in pairs for name in longest_prefix_owners(label, prefixes) if name != owner
    }


def _name_envelope(sorting: Sorting, envelope: Found) -> None:
    """The map names the envelope after its file, so a role with that name is renamed."""
    name = schema_name(envelope.path)
    sorting.envelope = replace(envelope, name=name)
    sorting.roles = [replace(one, name=f"{name}-role") if one.name == name else one for one in sorting.roles]


def _questions(home: str, listed: list[Found], search: FixtureSearch, selection: Selection) -> Iterator[str]:
    present = kinds_present(search.fixtures)
    for kind in KINDS:
        if present and (lacking := [one.name for one in listed if (one.name, kind) not in present]):
            yield f"no {kind} fixture was found for {listing(lacking)}; coverage --write generates what is missing"
    for folder in search.other_folders:
        yield f"{quote(_relative(folder, home), 300)} also holds fixtures, but a map names only one folder"
    if lacking := [name for name, some in selection.prefixes.items() if not some]:
        keys = '"files" or "prefixes"' if selection.has_role else '"files"'
        yield f"nothing in a report picks {listing(lacking)}; add {keys} in the map, or pass --schema to validate"


def _strays(home: str, found: list[Found], search: FixtureSearch) -> list[str]:
    """Files in the fixtures folder that are neither schemas nor named as fixtures. The gate would report each."""
    known = {
        os.path.join(home, MAP_NAME),
        *(one.path for one in found),
        *(one.path for one in search.fixtures),
    }
    paths = (path for path in (walk(search.folder) if search.folder else ()) if isinstance(path, str))
    others = (path for path in paths if path not in known and could_be_a_fixture(path))
    return [_relative(path, home) for path in others if not is_named_as_a_fixture(path)]


def map_text(home: str, adoption: Adoption) -> str:
    sections = (_heading(home, adoption), _entries(adoption), _settings(adoption))
    return "".join(line + "\n" for section in sections for line in section)


def _heading(home: str, adoption: Adoption) -> Iterator[str]:
    envelope, search = adoption.sorting.envelope, adoption.search
    yield "# The map of this registry. A schema is known only if it is listed here."
    yield "# `returnkit init` worked it out from the files, so review it."
    yield from (f"# To decide: {printable(question)}." for question in adoption.questions)
    yield "format: 1"
    yield "version: 1.0.0  # of the schemas; if they already have one, put it here"
    if envelope:
        yield f"envelope: {scalar(envelope.file)}  # every schema below must refer to it"
    if fields := map_fields(adoption.selection.fields):
        yield f"fields: {flow(fields)}  # where a return states these"
    if search.folder:
        yield f"fixtures: {scalar(_relative(search.folder, home))}"
    else:
        yield "# Each schema's fixtures are beside it, in <name>.fixtures."


def _entries(adoption: Adoption) -> Iterator[str]:
    sorting, selection = adoption.sorting, adoption.selection
    yield ""
    if selection.has_role:
        yield f"# A return's {field_name(selection.fields.role)} picks its schema, by the longest prefix."
    if not all(selection.prefixes.values()):
        yield '# To pick a schema by the path of a report, give it files, as in `files: ["review-*.md"]`.'
    entries: dict[str, dict[str, Any]] = {one.name: {"file": one.file} for one in sorting.roles}
    for name, prefixes in selection.prefixes.items() if selection.has_role else ():
        entries[name]["prefixes"] = prefixes
    exempt = {one.file for one in sorting.exempt}
    for entry in entries.values():
        if entry["file"] in exempt:
            entry["envelope"] = False
    yield from block_lines({"schemas": entries}) if entries else ["schemas:"]
    if sorting.shared:
        yield "\n# Shared definitions, which are reached by $ref and need no entry:"
        yield from (f"#   {one.file}" for one in sorting.shared)
    yield "\n# The schemas that each kind of subagent may return, as in `reviewer: [one, another]`."
    yield "roles:"


def _settings(adoption: Adoption) -> Iterator[str]:
    excluded = {one.file: "no listed schema refers to these definitions" for one in adoption.sorting.unused}
    if excluded := excluded | dict.fromkeys(adoption.strays, "not named as a fixture"):
        yield "\n# Files that are left out on purpose, each with its reason."
        yield from block_lines({"excluded": excluded})
    if section := adoption.lint.as_section():
        yield "\n# What these schemas use that Ajv's strict mode refuses. Lint reports all else."
        yield from block_lines({"lint": section})
    yield "\n# To have the gate check the worked examples in your agents' briefs, list them, from this folder:"
    yield '#   examples: ["../.claude/agents/*.md"]'
    yield COVERAGE_SECTION


def _relative(path: str, home: str) -> str:
    return os.path.relpath(path, home).replace(os.sep, "/")
