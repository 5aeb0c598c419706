"""The pytest plugin's entry point. pytest loads it for every project, so it imports nothing until it is asked."""

from __future__ import annotations

import os
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    explanation = "a returnkit registry, by its map or folder; each of its fixtures becomes a test"
    parser.addoption("--returnkit", metavar="PATH", help=explanation)
    parser.addini("returnkit_registry", explanation)


def pytest_configure(config: pytest.Config) -> None:
    flag, setting = config.getoption("returnkit"), config.getini("returnkit_registry")
    if not (flag or setting):
        return
    from returnkit.registry.locating import map_at

    path = map_at(config.invocation_params.dir / flag if flag else config.rootpath / setting)
    if not os.path.isfile(path):
        raise pytest.UsageError(f"returnkit: there is no registry map at {path}")
    config.pluginmanager.register(_Collector(Path(os.path.abspath(path))))
    # Someone who names tests on the command line wants only those, unless they give the flag too.
    is_selecting = config.args_source == pytest.Config.ArgsSource.ARGS
    if flag or not is_selecting:
        config.args.append(
            path
        )  # even under a folder that pytest is given, it may lie where pytest never looks


class _Collector:
    def __init__(self, map_path: Path) -> None:
        self.map = map_path

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """The map may have been reached twice: by its own path, and through a folder."""
        first: dict[str, pytest.Item] = {}
        items[:] = [
            item for item in items if item.path != self.map or first.setdefault(item.nodeid, item) is item
        ]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        from returnkit.pytest_items import RegistryFile

        return RegistryFile.from_parent(parent, path=file_path) if file_path == self.map else None
