"""Finds the map that a command uses."""

import os
from collections.abc import Iterator

MAP_NAME = "registry.yaml"
USUAL_FOLDER = "schemas"
ENVIRONMENT_VARIABLE = "RETURNKIT_REGISTRY"

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def builtin_map() -> str:
    """The path of the built-in map: inside the installed package, or at the root of a checkout."""
    installed = os.path.join(_PACKAGE, "builtin", "schemas", MAP_NAME)
    in_checkout = os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), "schemas", MAP_NAME)
    return installed if os.path.exists(installed) else in_checkout


def map_at(path: str | os.PathLike[str]) -> str:
    """The map that `path` names: the file itself, the one in that folder, or the one in its `schemas`."""
    path = os.fspath(path)
    if not os.path.isdir(path):
        return path
    return _map_in(path) or _map_in(os.path.join(path, USUAL_FOLDER)) or os.path.join(path, MAP_NAME)


def find_map(given: str | None, *starts: str, relative_to: str = "") -> str | None:
    """The map given, else the environment's, else the nearest from `starts` upward. None means the built-in."""
    if given is None:
        given = os.environ.get(ENVIRONMENT_VARIABLE) or None
    if given is not None:
        return map_at(os.path.join(relative_to, given))
    for start in starts or (os.curdir,):
        for folder in upward(start):
            if found := _map_in(os.path.join(folder, USUAL_FOLDER)):
                return found
    return None


def upward(start: str) -> Iterator[str]:
    """A folder, and each one above it."""
    folder, below = os.path.abspath(start), None
    while folder != below:
        yield folder
        folder, below = os.path.dirname(folder), folder


def _map_in(folder: str) -> str | None:
    try:
        names = sorted(os.listdir(folder), reverse=True)  # lower case first
    except OSError:
        return None
    matches = (name for wanted in (MAP_NAME, "registry.yml") for name in names if name.lower() == wanted)
    return next((os.path.join(folder, name) for name in matches), None)
