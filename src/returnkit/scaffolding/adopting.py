"""The map for a folder that already holds schemas, with what a person should check in it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from returnkit.gate.fixtures import KINDS, kinds_present
from returnkit.gate.spelling import block_lines, scalar
from returnkit.phrases import listing, printable, quote
from returnkit.registry.map import schema_name
from returnkit.scaffolding.fixture_search import FixtureSearch, find_fixtures
from returnkit.scaffolding.prefixes import infer_prefixes
from returnkit.scaffolding.sorting import Sorting, sort_schemas
from returnkit.scaffolding.survey import Found


@dataclass(frozen=True, slots=True)
class Adoption:
    sorting: Sorting
    search: FixtureSearch
    prefixes: dict[str, list[str]]
    doubts: list[str]
    """What could not be decided."""
    map_text: str


def adopt(home: str, found: list[Found]) -> Adoption:
    search = find_fixtures(home, {one.name: one.path for one in found})
    sorting = sort_schemas(found, {fixture.schema for fixture in search.fixtures})
    if sorting.envelope:
        _name_envelope(sorting, sorting.envelope)
    # Again, now that it is known which schemas the map lists, and under which names.
    search = find_fixtures(home, {one.name: one.path for one in sorting.listed})
    prefixes = infer_prefixes((one.name for one in sorting.roles), search.fixtures)
    doubts = [*sorting.doubts, *_doubts(home, sorting.listed, search, prefixes)]
    lines = _map_lines(home, sorting, search, prefixes, doubts)
    return Adoption(sorting, search, prefixes, doubts, "".join(line + "\n" for line in lines))


def _name_envelope(sorting: Sorting, envelope: Found) -> None:
    """The map names the envelope after its file, so a role of that name must give way."""
    name = schema_name(envelope.path)
    sorting.envelope = replace(envelope, name=name)
    sorting.roles = [replace(one, name=f"{name}-role") if one.name == name else one for one in sorting.roles]


def _doubts(
    home: str, listed: list[Found], search: FixtureSearch, prefixes: dict[str, list[str]]
) -> Iterator[str]:
    present = kinds_present(search.fixtures)
    if not present:
        yield "no fixtures were found; each schema needs a <name>-valid.yaml and a <name>-invalid.yaml"
    for kind in KINDS:
        if present and (lacking := [one.name for one in listed if (one.name, kind) not in present]):
            yield f"no {kind} fixture was found for {listing(lacking)}"
    for folder in search.passed_over:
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
    home: str, sorting: Sorting, search: FixtureSearch, prefixes: dict[str, list[str]], doubts: list[str]
) -> Iterator[str]:
    yield "# The map of this registry. A schema is known only if it is listed here."
    yield "# `returnkit init` worked it out from the files, so review it."
    yield from (f"# To decide: {printable(doubt)}." for doubt in doubts)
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
