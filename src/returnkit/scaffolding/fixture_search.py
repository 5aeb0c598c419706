"""Where a folder of schemas keeps its fixtures."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from returnkit.gate.fixtures import Fixture, folder_beside, kinds_present, match_fixture, own_folder_name
from returnkit.reading.files import walk

_LIKELY_NEIGHBOUR = re.compile(r"(?i).*(fixture|example|sample).*|_*(tests?|spec|testdata)_*")


@dataclass(frozen=True, slots=True)
class FixtureSearch:
    folder: str | None
    """The one for the map. None if there is none, or each schema has its own."""
    fixtures: list[Fixture]
    """Those that the gate will find."""
    passed_over: list[str]
    """Other folders that hold files named like fixtures."""


def find_fixtures(home: str, schemas: Mapping[str, str]) -> FixtureSearch:
    """Look inside `home` and beside it. `schemas` gives each name's file."""
    own: list[Fixture] = []
    loose: list[Fixture] = []
    for fixture in _fixtures_in(home, schemas):
        if os.path.dirname(fixture.path) == folder_beside(schemas[fixture.schema], fixture.schema):
            own.append(fixture)
        else:
            loose.append(fixture)
    rivals = _rival_sets(loose, home)
    rivals += (list(_fixtures_in(neighbour, schemas)) for neighbour in _neighbours(home))
    ranked = sorted(filter(None, rivals), key=_merit, reverse=True)
    if not ranked:
        return FixtureSearch(None if own else _empty_folder(home), own, [])
    folder, *others = map(_folder_of, ranked)
    fixtures = list(dict.fromkeys([*own, *_fixtures_in(folder, schemas)]))
    passed_over = [other for other in others if not other.startswith(folder + os.sep)]
    return FixtureSearch(folder, fixtures, passed_over)


def _rival_sets(fixtures: list[Fixture], home: str) -> list[list[Fixture]]:
    """One set for each subfolder. Those that complete each other, such as valid/ and invalid/, are one."""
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


def _merit(fixtures: list[Fixture]) -> tuple[int, bool]:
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
