"""The pytest plugin's entry point. pytest loads it for every project, so the rest is imported only on use."""

from __future__ import annotations

import os
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    explanation = "a returnkit registry, by its map or folder; each of its fixtures becomes a test"
    parser.addoption("--returnkit", metavar="PATH", help=explanation)
    parser.addini("returnkit_registry", explanation)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collect a map that the command line names, as the id of one of its tests does."""
    if file_path.suffix not in (".yaml", ".yml") or not parent.session.isinitpath(file_path):
        return None
    from returnkit.pytest_items import RegistryFile, is_map

    return RegistryFile.from_parent(parent, path=file_path) if is_map(file_path) else None


@pytest.hookimpl(tryfirst=True)  # so that -k and -m see the added tests
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    flag, setting = config.getoption("returnkit"), config.getini("returnkit_registry")
    # Someone who names tests on the command line wants only those, unless they give the flag too.
    if not flag and (not setting or config.getoption("file_or_dir")):
        return
    from returnkit.pytest_items import RegistryFile, is_map
    from returnkit.registry.locating import map_at

    path = Path(
        os.path.abspath(map_at(config.invocation_params.dir / flag if flag else config.rootpath / setting))
    )
    if not path.is_file():
        raise pytest.UsageError(f"returnkit: there is no registry map at {path}")
    if not (session.isinitpath(path) and is_map(path)):
        # Added by hand, since the map may lie in a folder that pytest skips, such as a hidden one.
        items += session.genitems(RegistryFile.from_parent(session, path=path))
