"""Where a folder of schemas keeps its fixtures."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from returnkit.gate.fixtures import Fixture, match_fixture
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
    groups: dict[str, list[Fixture]] = {}
    for fixture in _fixtures_in(home, schemas):
        beside_schema = os.path.join(os.path.dirname(schemas[fixture.schema]), f"{fixture.schema}.fixtures")
        if os.path.dirname(fixture.path) == beside_schema:
            own.append(fixture)
        else:
            top = os.path.relpath(os.path.dirname(fixture.path), home).split(os.sep)[0]
            groups.setdefault(top, []).append(fixture)
    # Subfolders that complete each other, such as valid/ and invalid/, are one set; others are rivals.
    kinds = [kind for group in groups.values() for kind in {(f.schema, f.kind) for f in group}]
    sets = list(groups.values())
    if len(kinds) == len(set(kinds)):
        sets = [[fixture for group in sets for fixture in group]]
    sets += (list(_fixtures_in(neighbour, schemas)) for neighbour in _neighbours(home))
    sets = sorted(filter(None, sets), key=_merit, reverse=True)
    if not sets:
        return FixtureSearch(None if own else _empty_folder(home), own, [])
    folder, *others = map(_folder_of, sets)
    fixtures = list(dict.fromkeys([*own, *_fixtures_in(folder, schemas)]))
    return FixtureSearch(
        folder, fixtures, [other for other in others if not other.startswith(folder + os.sep)]
    )


def _fixtures_in(folder: str, schemas: Mapping[str, str]) -> Iterator[Fixture]:
    for path in walk(folder):
        if isinstance(path, str) and path not in schemas.values() and (found := match_fixture(path, schemas)):
            yield found


def _neighbours(home: str) -> list[str]:
    parent = os.path.dirname(home)
    with suppress(OSError):
        names = filter(_LIKELY_NEIGHBOUR.fullmatch, sorted(os.listdir(parent)))
        return [
            path for name in names if (path := os.path.join(parent, name)) != home and os.path.isdir(path)
        ]
    return []


def _merit(fixtures: list[Fixture]) -> tuple[int, bool]:
    kinds = {(fixture.schema, fixture.kind) for fixture in fixtures}
    return len(kinds), "fixture" in os.path.basename(_folder_of(fixtures)).lower()


def _folder_of(fixtures: list[Fixture]) -> str:
    folder = os.path.commonpath([os.path.dirname(fixture.path) for fixture in fixtures])
    # A subfolder for a single schema or kind is not the folder for all.
    only = fixtures[0]
    is_narrow = os.path.basename(folder) in (only.schema, only.kind, f"{only.schema}.fixtures")
    is_inside = "fixture" in os.path.basename(os.path.dirname(folder)).lower()
    return os.path.dirname(folder) if is_narrow and is_inside else folder


def _empty_folder(home: str) -> str | None:
    candidates = (os.path.join(parent, "fixtures") for parent in (home, os.path.dirname(home)))
    return next((folder for folder in candidates if os.path.isdir(folder) and not any(walk(folder))), None)
