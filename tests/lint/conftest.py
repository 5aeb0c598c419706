import json

import pytest

from returnkit.lint import lint_schema
from returnkit.registry.catalog import lone_schema


@pytest.fixture
def saved(tmp_path):
    """Writes a schema, and others by their names without `.json`, and opens the first. Text is YAML."""

    def save(value, **others):
        if isinstance(value, str):
            (tmp_path / "main.yaml").write_text(value, encoding="utf-8")
            return lone_schema(str(tmp_path / "main.yaml"))
        for name, content in {"main": value, **others}.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")
        return lone_schema(str(tmp_path / "main.json"))

    return save


@pytest.fixture
def lint(saved):
    return lambda value, rules="all", **others: lint_schema(saved(value, **others), rules)


@pytest.fixture
def found(lint):
    """Each finding as its code and pointer."""
    return lambda *args, **others: [f"{p.code} {p.pointer}".strip() for p in lint(*args, **others)]
