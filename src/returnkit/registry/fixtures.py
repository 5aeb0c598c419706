"""Finds a registry's fixtures, matches each to its schema, and reads the valid ones."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import REPORT_EXTENSIONS, display_name, read_bytes, walk
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.source import Source, decode
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import name_from_path, schema_name
from returnkit.text import did_you_mean, listing, quote

KINDS = ("valid", "invalid")
CASES_SUFFIX = "-cases"

_OWN_FOLDER = ".fixtures"
_KIND_AND_CASE = re.compile(r"-(valid|invalid)(?:-.+)?")
_OTHER_KIND_AND_CASE = re.compile(r"(?:[._-]|(?:[._-].+)\.)(valid|invalid)(?:[._-].+)?")
_KIND_FIRST = re.compile(r"(valid|invalid)[._-](.+)")
_KIND_WORD = re.compile(r"(?<![^._-])(?:in)?valid(?![^._-])")
_NOT_A_FIXTURE = re.compile(r"(?i)(readme|license|changelog)(\.\w+)?|.*\.schema\.(json|ya?ml)")


@dataclass(frozen=True, slots=True)
class Fixture:
    path: str
    schema: str
    kind: str
    """One of `KINDS`, or "cases" for a file of cases."""
    case: str | None = None
    """The name of one case in such a file."""

    @property
    def name(self) -> str:
        return display_name(self.path)

    def read(self) -> Source:
        """Raises `UnreadableError`."""
        name = self.name
        return decode(read_bytes(self.path, name), name)


@dataclass
class Inventory:
    fixtures: list[Fixture] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def take_inventory(catalog: Catalog, schema_paths: Collection[str | None]) -> Inventory:
    """Find all fixtures, and report stray ones. `schema_paths` are not taken for fixtures."""
    registry_map = catalog.map
    folders = _folders(catalog)
    if not folders:
        return Inventory(problems=list(_no_folder_problems(catalog)))
    named = [*registry_map.excluded, *(entry.file for entry in registry_map.entries.values())]
    skipped = {catalog.path, *schema_paths, *map(catalog.path_of, named)}
    names, set_aside = dict.fromkeys(registry_map.names), _excluded_names(catalog)
    inventory = Inventory()
    for path in dict.fromkeys(_candidates(catalog, folders)):
        if isinstance(path, Problem):
            inventory.problems.append(path)
        elif path in skipped or _NOT_A_FIXTURE.fullmatch(os.path.basename(path)):
            continue
        elif fixture := match_fixture(path, names, set_aside):
            if fixture.schema in names:
                inventory.fixtures.append(fixture)
        elif path.lower().endswith(REPORT_EXTENSIONS) or _KIND_AND_CASE.search(os.path.basename(path)):
            inventory.problems.append(_orphan(path, names))
    return inventory


def _excluded_names(catalog: Catalog) -> set[str]:
    """The names that the excluded files would have as schemas."""
    files = [file.replace("\\", "/") for file in catalog.map.excluded]
    return {name for file in files for name in (schema_name(file), name_from_path(file))}


def kinds_present(fixtures: Collection[Fixture]) -> set[tuple[str, str]]:
    """The (schema name, kind) pairs that have a fixture."""
    return {(fixture.schema, fixture.kind) for fixture in fixtures}


def own_folder_name(name: str) -> str:
    """The name of a folder that holds only one schema's fixtures."""
    return name + _OWN_FOLDER


def folder_beside(schema_path: str, name: str) -> str:
    return os.path.join(os.path.dirname(schema_path), own_folder_name(name))


def own_folder(catalog: Catalog, name: str) -> str:
    """`<name>.fixtures`, beside the file of a listed schema."""
    return folder_beside(catalog.path_of(catalog.map.entries[name].file), name)


def fixtures_folder(catalog: Catalog, name: str) -> str:
    """The folder for a schema's new fixtures."""
    if catalog.map.fixtures is None:
        return own_folder(catalog, name)
    return catalog.path_of(catalog.map.fixtures)


def match_fixture(path: str, names: Collection[str], excluded: Collection[str] = ()) -> Fixture | None:
    """The fixture at `path`, if the file is named as one for a schema in `names` or in `excluded`.

    `<name>-valid` is tried first, so that no other style of name takes a fixture from its schema.
    """
    stem, extension = os.path.splitext(os.path.basename(path))
    if extension.lower() not in REPORT_EXTENSIONS:
        return None
    return (
        _match_own_style(path, stem, names)
        or _match_own_style(path, stem, excluded)
        or _match_other_styles(path, stem, [*names, *excluded])
        or _match_only_schema(path, stem, names)
    )


def is_named_as_a_fixture(path: str) -> bool:
    """Whether a file's name or its folder says valid or invalid."""
    return bool(_KIND_WORD.search(os.path.basename(path))) or _folders_above(path)[0] in KINDS


def could_be_a_fixture(path: str) -> bool:
    """Whether the gate would report this file in a fixtures folder, if it belonged to no schema."""
    return path.lower().endswith(REPORT_EXTENSIONS) and not _NOT_A_FIXTURE.fullmatch(os.path.basename(path))


def _match_own_style(path: str, stem: str, names: Collection[str]) -> Fixture | None:
    """`x-valid-case`, `x.fixtures/valid-case` or `x-cases`."""
    owner = _owner(path)
    if owner in names and (suffix := _KIND_AND_CASE.fullmatch("-" + stem)):
        return Fixture(path, owner, suffix[1])
    if stem.endswith(CASES_SUFFIX) and (name := stem.removesuffix(CASES_SUFFIX)) in names:
        return Fixture(path, name, "cases") if syntax_of(path) == "yaml" else None
    # The longest name wins, since a name may itself contain "-valid".
    for end in reversed([index for index, char in enumerate(stem) if char == "-"]):
        if (suffix := _KIND_AND_CASE.fullmatch(stem, end)) and stem[:end] in names:
            return Fixture(path, stem[:end], suffix[1])
    return None


def _match_other_styles(path: str, stem: str, names: Collection[str]) -> Fixture | None:
    """`x.valid`, `x-case.valid`, `valid-x`, `valid/x-case`, `valid/x/case`, `x/valid/case` or `x/case.valid`."""
    if (name := _leading_name(stem, names)) and (suffix := _OTHER_KIND_AND_CASE.fullmatch(stem, len(name))):
        return Fixture(path, name, suffix[1])
    parent, grandparent = _folders_above(path)
    kind_in_name = _KIND_WORD.search(stem)
    if parent in KINDS and grandparent in names:
        return Fixture(path, grandparent, parent)
    if parent in names and grandparent in KINDS:
        return Fixture(path, parent, grandparent)
    if (parts := _KIND_FIRST.fullmatch(stem)) and (named := _leading_name(parts[2], names)):
        return Fixture(path, named, parts[1])
    if parent in names and kind_in_name:
        return Fixture(path, parent, kind_in_name[0])
    # `valid/x-old-valid` is in the own style, for a schema `x-old` that is not listed.
    return (
        Fixture(path, name, parent) if name and parent in KINDS and not stem.endswith("-" + parent) else None
    )


def _match_only_schema(path: str, stem: str, names: Collection[str]) -> Fixture | None:
    """`valid/case`, where there is only one schema for it to belong to."""
    parent = _folders_above(path)[0]
    if len(names) == 1 and parent in KINDS and not stem.endswith("-" + parent):
        return Fixture(path, next(iter(names)), parent)
    return None


def _leading_name(stem: str, names: Collection[str]) -> str | None:
    """The longest of `names` that is `stem`, or starts it and is followed by a separator."""
    leading = (name for name in names if stem.startswith(name) and stem[len(name) : len(name) + 1] in "._-")
    return max(leading, key=len, default=None)


def _folders_above(path: str) -> tuple[str, str]:
    """The names of a file's folder and of the one above that, without any `.fixtures`."""
    above, parent = os.path.split(os.path.dirname(path))
    return parent.removesuffix(_OWN_FOLDER), os.path.basename(above).removesuffix(_OWN_FOLDER)


def _folders(catalog: Catalog) -> list[str]:
    """The shared fixtures folder, then the schemas' own. Empty if the map names one that is missing."""
    own = [own_folder(catalog, name) for name in catalog.map.entries]
    present = list(filter(os.path.isdir, own))
    if catalog.map.fixtures is None:
        return present
    shared = catalog.path_of(catalog.map.fixtures)
    return [shared, *present] if os.path.isdir(shared) else []


def _no_folder_problems(catalog: Catalog) -> Iterator[Problem]:
    registry_map = catalog.map
    if registry_map.fixtures is not None:
        message = f"there is no folder {quote(registry_map.fixtures)}, seen from the map"
        yield registry_map.document.problem("no-fixtures", message, ("fixtures",))
    elif not registry_map.problems:  # a malformed map may have tried to name one
        message = (
            "there are no fixtures: the map names no fixtures folder\n"
            "returnkit coverage --write generates some; for your own, add a line such as: fixtures: ../fixtures"
        )
        yield registry_map.document.problem("no-fixtures", message)


def _candidates(catalog: Catalog, folders: list[str]) -> Iterator[str | Problem]:
    for folder in folders:
        yield from walk(folder)
    # A `<name>.fixtures` folder whose schema is gone holds orphans.
    yield from (path for path in walk(catalog.folder.path) if isinstance(path, str) and _owner(path))


def _owner(path: str) -> str:
    """The name in the `<name>.fixtures` folder that holds a file. Empty for any other folder."""
    folder = os.path.basename(os.path.dirname(path))
    return folder.removesuffix(_OWN_FOLDER) if folder.endswith(_OWN_FOLDER) else ""


def _orphan(path: str, names: Collection[str]) -> Problem:
    stem, extension = os.path.splitext(os.path.basename(path))
    if extension.lower() not in REPORT_EXTENSIONS:
        advice = f"\na fixture's name ends in {listing(REPORT_EXTENSIONS)}"
    else:
        advice = _likely_name(stem, names)
    advice = advice or "\nname it <schema>-valid[-case] or <schema>-invalid[-case], or remove it"
    message = "this fixture belongs to no schema in the map, so it is never run" + advice
    return Problem(code="orphan-fixture", file=display_name(path), line=1, column=1, message=message)


def _likely_name(stem: str, names: Collection[str]) -> str:
    """A hint for a misspelt name. It keeps a kind that the name states, since the other is its opposite."""
    stated = _KIND_WORD.search(stem)
    head = stem[: stated.end()] if stated else stem
    return did_you_mean(
        head, [f"{name}-{kind}" for name in names for kind in ([stated[0]] if stated else KINDS)]
    )


def missing_kinds(catalog: Catalog, fixtures: Collection[Fixture]) -> Iterator[Problem]:
    """An error for each schema that has no valid or no invalid one among `fixtures`."""
    if not _folders(catalog):  # `take_inventory` reports that
        return
    present = kinds_present(fixtures)
    for name, entry in catalog.map.entries.items():
        for kind in KINDS:
            if (name, kind) not in present:
                wanted = os.path.join(fixtures_folder(catalog, name), f"{name}-{kind}.yaml")
                message = f"{quote(name)} has no {kind} fixture\nadd {quote(display_name(wanted), 500)}"
                yield catalog.map.document.problem("missing-fixture", message, entry.steps[:2], at_key=True)


def valid_documents(fixtures: Iterable[Fixture]) -> Iterator[tuple[str, Any]]:
    """Each valid fixture's schema name and document. Unreadable ones are left for the gate to report."""
    for fixture in fixtures:
        if fixture.kind == "valid":
            with suppress(UnreadableError):
                yield fixture.schema, read_document(fixture.read(), syntax_of(fixture.path)).value


def samples_of(catalog: Catalog) -> dict[str, list[Any]]:
    """The documents of the valid fixtures, by schema name. `<name>-valid` comes first."""
    samples: dict[str, list[Any]] = {}
    fixtures = sorted(take_inventory(catalog, ()).fixtures, key=lambda own: (len(own.path), own.path))
    for name, value in valid_documents(fixtures):
        samples.setdefault(name, []).append(value)
    return samples
