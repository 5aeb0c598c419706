import json
import os
import sys
from pathlib import Path

import pytest
import yaml
from support import edit, write

from returnkit import Registry, UnusableError

MODELS = """\
from dataclasses import dataclass
from typing import Literal

from pydantic import UUID4, BaseModel

print("imported")

class Review(BaseModel):
    agent: Literal["reviewer"]
    outcome: Literal["approved", "rejected"]
    run: UUID4

@dataclass
class Note:
    agent: Literal["scribe"]
    text: str

Notes = list[Note]
Either = Review | Note

class Opaque: ...

def function(a: int): ...
"""


@pytest.fixture(autouse=True)
def models(tmp_path):
    write(tmp_path / "shop_models.py", MODELS)
    write(tmp_path / "note.json", {"agent": "scribe", "text": "a"})
    yield
    forget()


def forget():
    for name in [name for name in sys.modules if name.startswith("shop_")]:
        del sys.modules[name]
    sys.path_importer_cache.clear()


def the_map():
    return yaml.safe_load(Path("schemas/registry.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("reference", "status"),
    [
        ("shop_models:Note", 0),
        ("shop_models.py:Either", 0),
        ("shop_models:Notes", 1),
        ("shop_models:Review", 1),
    ],
)
def test_a_type_serves_as_a_schema(cli, reference, status):
    path = list(sys.path)
    run = cli("validate", "note.json", "--schema", reference, "--format", "json")
    assert (run.status, run.err.splitlines()[0], sys.path) == (status, "imported", path)
    assert "imported" not in run.out


def test_export_and_lint_take_a_type(cli):
    assert json.loads(cli("export", "shop_models:Note", "--as", "example").out)["agent"] == "scribe"
    assert '"uuid4" [unknown-format]' in cli("lint", "shop_models:Review", "--fix").out


@pytest.mark.parametrize(
    ("code", "reference", "message"),
    [
        ("", "shop_modls:Note", 'there is no module "shop_modls"'),
        ("", "shop_models:Reveiw", 'did you mean "Review"?'),
        ("", "shop_models:function", "this is a function, not a type"),
        ("", "shop_models:Opaque", "pydantic cannot make a JSON Schema of this"),
        (
            "\nimport shop_absent",
            "shop_bad:A",
            'shop_bad.py:2:1: error: importing "shop_bad" failed: ModuleNotFound',
        ),
        ("\n\nclass A(", "shop_bad:A", "shop_bad.py:3:1: error: "),
        ("raise KeyError('HOME')", "shop_bad:A", "failed: KeyError: 'HOME'"),
        ("raise SystemExit(0)", "shop_bad:A", "failed: SystemExit"),
    ],
)
@pytest.mark.parametrize("command", [("validate", "note.json", "--schema"), ("add", "new", "--from")])
def test_a_type_that_cannot_be_used_gets_a_clear_error(cli, command, code, reference, message):
    write("shop_bad.py", code)
    run = cli(*command, reference)
    assert (run.status, os.path.exists("schemas")) == (2, False)
    assert message in run.err


def test_without_pydantic_the_error_says_so(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic", None)
    assert "needs pydantic" in cli("validate", "note.json", "--schema", "shop_models:Note").err


@pytest.mark.skipif(os.name != "posix", reason="the file's name has a colon")
def test_a_path_wins_and_neither_diff_nor_the_api_nor_the_map_imports(cli):
    write("shop_models:Note", {"required": ["other"]})
    assert cli("validate", "note.json", "--schema", "shop_models:Note").status == 1
    assert "no such file" in cli("validate", "note.json", "--schema", "C:absent.json").err
    assert cli("diff", "shop_models:Review", "shop_models:Either").status == 2
    with pytest.raises(UnusableError, match="no schema named"):
        Registry.builtin().validate_file("note.json", "shop_models:Review")
    write("schemas/registry.yaml", "format: 1\nversion: 1.0.0\nschemas: {a: {file: 'shop_models:Review'}}\n")
    assert cli("validate", "note.json", "--schema", "a").status == 2
    assert "shop_models" not in sys.modules


def test_a_project_with_only_models_can_start(cli):
    for name in ("Review", "Note", "Notes"):
        assert cli("add", name.lower(), "--from", f"shop_models:{name}").status == 0
    assert the_map()["fields"] == {"role": "agent", "status": "outcome"}
    assert the_map()["lint"] == {"allow": {"formats": ["uuid4"]}}
    assert cli("gate", "--strict").status == 0
    assert "valid (note)" in cli("validate", "note.json").out


def test_a_type_is_exempt_from_the_envelope(project, cli):
    run = cli("add", "note", "--from", "shop_models:Note", "--role", "explorer")
    assert "pass --schema" in run.out
    assert (the_map()["schemas"]["note"], "fields" in the_map()) == (
        {"file": "note.schema.json", "envelope": False},
        False,
    )
    assert cli("gate", "--strict").status == 0


def test_a_refresh_rewrites_only_what_was_generated_and_shows_what_that_breaks(cli, snapshot):
    add = ("add", "note", "--from", "shop_models:Note")
    cli(*add)
    write("schemas/note.fixtures/valid-mine.json", {"agent": "scribe", "text": "a"})
    edit("schemas/note.fixtures/invalid.yaml", "# expect", "# Mine.\n# expect")
    before = snapshot()
    assert ("is up to date" in cli(*add).out, snapshot()) == (True, before)
    edit("shop_models.py", "text: str", "content: str")
    forget()
    run = cli(*add)
    assert (run.status, "content is missing" in run.out, "The gate now fails" in run.out) == (0, True, True)
    changed = {
        path for path, content in snapshot().items() if content != before.get(path) and "pyc" not in path
    }
    assert changed == {"shop_models.py", "schemas/note.schema.json", "schemas/note.fixtures/valid.yaml"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("envelope", "--from", "shop_models:Note"), "already a schema named"),
        (("new", "--from", "shop_models"), "not of the form module:Type"),
        (("new", "--from", "shop_models:Note", "--status", "a"), "the type gives the statuses"),
    ],
)
def test_an_unusable_call_changes_nothing(project, cli, snapshot, arguments, message):
    before = snapshot()
    run = cli("add", *arguments)
    assert (run.status, snapshot()) == (2, before)
    assert message in run.err
