"""Which registry a command uses."""

import os
from collections.abc import Iterator

MAP_NAME = "registry.yaml"
ENVIRONMENT_VARIABLE = "RETURNKIT_REGISTRY"

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def builtin_map() -> str:
    installed = os.path.join(_PACKAGE, "builtin", "schemas", MAP_NAME)
    in_checkout = os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), "schemas", MAP_NAME)
    return installed if os.path.exists(installed) else in_checkout


def map_at(path: str | os.PathLike[str]) -> str:
    """The map that `path` names: the file itself, the one in that folder, or the one in its `schemas`."""
    path = os.fspath(path)
    if not os.path.isdir(path):
        return path
    return _map_in(path) or _map_in(os.path.join(path, "schemas")) or os.path.join(path, MAP_NAME)


def find_map(given: str | None, *starts: str, relative_to: str = "") -> str | None:
    """The map given, else the environment's, else the nearest from `starts` upward. None means the built-in."""
    named = os.environ.get(ENVIRONMENT_VARIABLE) or None if given is None else given
    if named is not None:
        return map_at(os.path.join(relative_to, named))
    folders = (folder for start in starts or (os.curdir,) for folder in upward(start))
    return next(filter(None, (_map_in(os.path.join(folder, "schemas")) for folder in folders)), None)


def upward(start: str) -> Iterator[str]:
    yield (folder := os.path.abspath(start))
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _map_in(folder: str) -> str | None:
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError:
        return None
    matches = (name for wanted in (MAP_NAME, "registry.yml") for name in names if name.lower() == wanted)
    return next((os.path.join(folder, name) for name in matches), None)
