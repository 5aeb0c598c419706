"""Writes a map for a folder that already holds schemas, inferring its fixtures folder and prefixes."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from returnkit.reading.files import walk
from returnkit.registry.fixtures import (
    KINDS,
    Fixture,
    folder_beside,
    kinds_present,
    match_fixture,
    own_folder_name,
    valid_documents,
)
from returnkit.registry.map import longest_prefix_owners, schema_name
from returnkit.scaffold.survey import Found, Sorting, sort_schemas
from returnkit.text import listing, printable, quote
from returnkit.values import field_or_none
from returnkit.yaml_writer import block_lines, scalar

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
class Adoption:
    sorting: Sorting
    search: FixtureSearch
    prefixes: dict[str, list[str]]
    questions: list[str]
    """What the user must decide."""
    map_text: str


def adopt(home: str, found: list[Found]) -> Adoption:
    search = _find_fixtures(home, {one.name: one.path for one in found})
    sorting = sort_schemas(found, {fixture.schema for fixture in search.fixtures})
    if sorting.envelope:
        _name_envelope(sorting, sorting.envelope)
    # Again, now that it is known which schemas the map lists, and under which names.
    search = _find_fixtures(home, {one.name: one.path for one in sorting.listed})
    prefixes = _infer_prefixes((one.name for one in sorting.roles), search.fixtures)
    questions = [*sorting.questions, *_questions(home, sorting.listed, search, prefixes)]
    lines = _map_lines(home, sorting, search, prefixes, questions)
    return Adoption(sorting, search, prefixes, questions, "".join(line + "\n" for line in lines))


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
    only = fixtures[0]
    is_narrow = os.path.basename(folder) in (only.schema, only.kind, own_folder_name(only.schema))
    is_inside = "fixture" in os.path.basename(os.path.dirname(folder)).lower()
    return os.path.dirname(folder) if is_narrow and is_inside else folder


def _empty_folder(home: str) -> str | None:
    candidates = (os.path.join(parent, "fixtures") for parent in (home, os.path.dirname(home)))
    return next((folder for folder in candidates if os.path.isdir(folder) and not any(walk(folder))), None)


def _infer_prefixes(names: Iterable[str], fixtures: Iterable[Fixture]) -> dict[str, list[str]]:
    """Prefixes that match all the labels in a schema's valid fixtures, and none of another schema's."""
    labels: dict[str, list[str]] = {name: [] for name in names}
    for name, value in valid_documents(fixtures):
        if name in labels and isinstance(label := field_or_none(value, ("handover", "role")), str):
            labels[name].append(label)
    prefixes = {name: _candidate_prefixes(name, own) for name, own in labels.items()}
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


def _questions(
    home: str, listed: list[Found], search: FixtureSearch, prefixes: dict[str, list[str]]
) -> Iterator[str]:
    present = kinds_present(search.fixtures)
    if not present:
        yield "no fixtures were found; each schema needs a <name>-valid.yaml and a <name>-invalid.yaml"
    for kind in KINDS:
        if present and (lacking := [one.name for one in listed if (one.name, kind) not in present]):
            yield f"no {kind} fixture was found for {listing(lacking)}"
    for folder in search.other_folders:
        yield f"{quote(_relative(folder, home), 300)} also holds fixtures, but a map names only one folder"
    if lacking := [name for name, some in prefixes.items() if not some]:
        yield f"no prefix is certain for {listing(lacking)}; without one, validate needs --schema"
    files = {file.path: file for one in listed if one.schema for file in one.schema.files}
    if drafts := sorted({file.draft for file in files.values()} - {"2020-12"}):
        yield (
            f"schemas in {' and '.join(drafts)} validate, but fail lint; "
            "move them to 2020-12, or add lint: {ignore: [metaschema]}"
        )


def _map_lines(
    home: str, sorting: Sorting, search: FixtureSearch, prefixes: dict[str, list[str]], questions: list[str]
) -> Iterator[str]:
    yield "# The map of this registry. A schema is known only if it is listed here."
    yield "# `returnkit init` worked it out from the files, so review it."
    yield from (f"# To decide: {printable(question)}." for question in questions)
    yield "format: 1"
    yield "version: 1.0.0  # of the schemas; if they already have one, put it here"
    if sorting.envelope:
        yield f"envelope: {scalar(sorting.envelope.file)}  # every schema below must refer to it"
    else:
        yield "# envelope: handover.schema.json"
    if search.folder:
        yield f"fixtures: {scalar(_relative(search.folder, home))}"
    elif search.fixtures:
        yield "# Each schema's fixtures are beside it, in <name>.fixtures."
    else:
        yield "# fixtures: fixtures"
    yield "\n# A return's handover.role picks its schema, by the longest prefix. These fit the valid fixtures."
    entries = {one.name: {"file": one.file, "prefixes": prefixes[one.name]} for one in sorting.roles}
    yield from block_lines({"schemas": entries}) if entries else ["schemas:"]
    if sorting.shared:
        yield "\n# Shared definitions, which are reached by $ref and need no entry:"
        yield from (f"#   {one.file}" for one in sorting.shared)
    yield "\n# The schemas that each kind of subagent may return, as in `reviewer: [one, another]`."
    yield "roles:"
    if sorting.unused:
        yield "\n# Schema files that are left out on purpose, each with its reason."
        reason = "no listed schema refers to these definitions"
        yield from block_lines({"excluded": {one.file: reason for one in sorting.unused}})


def _relative(path: str, home: str) -> str:
    return os.path.relpath(path, home).replace(os.sep, "/")
