import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import yaml
from support import MAP, ROOT, edit, role_schema, write, write_role

from returnkit import Registry, storage
from returnkit.scaffold import add, role

ADD = ("add", "triage", "--role", "explorer", "--status", "real,bogus")
ENVELOPE = "schemas/envelope.schema.json"


def load(path):
    return yaml.safe_load(Path(path).read_text(encoding="utf-8"))


def change_envelope(required=(), **fields):
    envelope = load(ENVELOPE)
    envelope["required"] += required
    envelope["properties"] |= fields
    write(ENVELOPE, envelope)


def test_a_role_added_to_a_copy_of_the_builtin_registry_is_picked_and_enforced(cli):
    for folder in ("schemas", "fixtures"):
        shutil.copytree(ROOT / folder, folder)
    assert cli("add", "triage", "--role", "inspector", "--status", "clean, bogus").status == 0
    assert cli("gate", "--strict").status == 0
    registry = Registry.load("schemas")
    results = [registry.validate_file(f"fixtures/triage-{kind}.yaml") for kind in ("valid", "invalid")]
    assert [(result.schema, result.outcome) for result in results] == [
        ("triage", "valid"),
        ("triage", "invalid"),
    ]
    assert list(results[0].document["handover"]) == ["role", "status", "next-action"]


def test_the_map_gains_only_the_entry_the_roles_and_the_version(project, cli):
    write("schemas/registry.yaml", MAP.replace("\n", "\r\n").encode("utf-16"))
    run = cli(*ADD, "--role", "explorr", "--prefix", "t-")
    entry = "  triage:\n    file: triage.schema.json\n    prefixes: [t-]\nroles:"
    wanted = MAP.replace("2.1.0", "2.2.0").replace("roles:", entry)
    wanted = wanted.replace("[scout]", "[scout, triage]\n  explorr: [triage]")
    assert Path("schemas/registry.yaml").read_bytes() == wanted.replace("\n", "\r\n").encode("utf-16")
    assert 'the role "explorr" is new; did you mean "explorer"?' in run.out


@pytest.mark.parametrize("word", ["yes", "1", "null", "1.0", "2025-01-01", "é", "unknown"])
def test_words_that_yaml_would_misread_stay_text(project, cli, word):
    assert cli("add", word, "--role", f"{word}: x", "--status", f"{word},a: b,#c").status == 0
    assert cli("gate", "--strict").status == 0
    assert load(f"fixtures/{word}-valid.yaml")["handover"]["status"] == word
    assert load("schemas/registry.yaml")["roles"][f"{word}: x"] == [word]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("../up", "--status", "a"), "cannot name a schema"),
        (("a\x1b[2J", "--status", "a"), '"a\\u001b[2J" cannot name'),
        (("a.json", "--status", "a"), "reads as a file's name"),
        (("Scout", "--status", "a"), 'registry.yaml:6:3: error: there is already a schema named "scout"'),
        (("envelope", "--status", "a"), "already a schema named"),
        (("new", "--status", "a,,b"), "--status: error: a value is empty"),
        (("new", "--status", "a,a"), "more than once"),
        (("new", "--status", "a\nb"), "cannot be printed"),
        (("new", "--status", "a", "--role", "b,c"), "repeat --role"),
        (("new", "--status", "a", "--prefix", ""), "--prefix: error: a value is empty"),
        (("new", "--status", "a", "--prefix", "scout-"), 'already belongs to "scout"'),
        (("taken", "--status", "a"), "taken-invalid.yaml: error: this already exists"),
    ],
)
def test_an_unusable_call_changes_nothing(project, cli, snapshot, arguments, message):
    write("fixtures/taken-invalid.yaml", "mine: true\n")
    before = snapshot()
    run = cli("add", *arguments, "--role", "explorer")
    assert (run.status, snapshot()) == (2, before)
    assert message in run.err


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("schemas/registry.yaml", "2.1.0", "two", "it must be a version"),
        ("schemas/registry.yaml", "../fixtures", "../fixturs", 'there is no folder "../fixturs"'),
        (ENVELOPE, '"object"', "object", "envelope.schema.json:3:"),
        (ENVELOPE, '"type": "string"', '"enum": ["real"]', 'does not allow the status "bogus"'),
        (ENVELOPE, '"type": "string"', '"enum": ["any"]', 'does not allow the status "real"'),
        (ENVELOPE, '"type": "object"', '"maxProperties": 0', "no valid fixture"),
    ],
)
def test_a_registry_that_cannot_take_the_role_is_left_alone(project, cli, snapshot, path, old, new, message):
    edit(path, old, new)
    before = snapshot()
    run = cli(*ADD)
    assert (run.status, snapshot()) == (2, before)
    assert message in run.err


def test_the_builtin_registry_is_refused(cli, snapshot):
    run = cli(*ADD)
    assert (run.status, snapshot()) == (2, {})
    assert "returnkit init" in run.err


def test_an_installed_builtin_registry_is_refused_also_by_its_path(tmp_path, cli, monkeypatch):
    path = write(tmp_path / "returnkit/builtin/schemas/registry.yaml", MAP)
    monkeypatch.setattr(role, "builtin_map", lambda: str(path))
    assert "belongs to the package" in cli(*ADD, "--registry", path).err


def test_an_error_that_the_addition_brings_undoes_it(project, cli, snapshot):
    write("fixtures/triage-valid-old.yaml", "handover: {status: stale}\n")
    before = snapshot()
    run = cli(*ADD)
    assert (run.status, snapshot()) == (1, before)
    assert "[valid-fixture-fails]" in run.out


def test_errors_that_were_there_before_do_not_stop_it(project, cli):
    edit("schemas/registry.yaml", "roles:", "excluded:\n  gone.json: on a line that moves\nroles:")
    run = cli(*ADD)
    assert run.status == 0
    assert "already failing, with 1 error" in run.out


@pytest.mark.parametrize("failing", range(4))
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "No space"), 2)])
def test_a_failure_after_any_write_undoes_all(project, cli, snapshot, monkeypatch, failing, error, status):
    edit("schemas/registry.yaml", "fixtures: ../fixtures\n", "")
    before, real, calls = snapshot(), storage.write_atomically, iter(range(9))

    def write_then_fail(path, content):
        real(path, content)
        if next(calls) == failing:
            raise error

    monkeypatch.setattr(storage, "write_atomically", write_then_fail)
    assert (cli(*ADD).status, snapshot()) == (status, before)


def test_termination_during_the_gate_undoes_all(project, cli, snapshot, monkeypatch):
    before, handler = snapshot(), signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(add, "Catalog", lambda path: signal.raise_signal(signal.SIGTERM))
    assert (cli(*ADD).status, snapshot()) == (130, before)
    assert signal.getsignal(signal.SIGTERM) == handler


def test_an_edit_made_meanwhile_is_not_lost(project, cli, snapshot, monkeypatch):
    wanted, real = {**snapshot(), "schemas/registry.yaml": (MAP + "# mine\n").encode()}, add.run_gate
    monkeypatch.setattr(add, "run_gate", lambda c: write(c.path, MAP + "# mine\n") and real(c))
    assert (cli(*ADD).status, snapshot()) == (2, wanted)


def test_the_valid_fixture_takes_what_the_envelope_requires_from_its_fixture(project, cli):
    change_envelope(["ticket"], ticket={"type": "string", "pattern": "^T-[0-9]{4}$"}, role={"enum": ["boss"]})
    write("fixtures/envelope-valid.yaml", "role: boss\nstatus: any\nticket: T-1234\nextra: 1\n")
    run = cli(*ADD)
    assert load("fixtures/triage-valid.yaml") == {
        "handover": {"role": "boss", "status": "real", "ticket": "T-1234"}
    }
    assert 'label "boss" does not pick this schema' in run.out


def test_without_a_fixture_to_copy_the_envelope_itself_suggests_values(project, cli):
    fields = {
        "at": {"type": "string", "format": "date-time"},
        "tries": {"type": "integer", "minimum": 3},
        "id": {"type": "string", "pattern": "^x[0-9]$", "examples": ["x1"]},
        "files": {"type": "array", "minItems": 1, "items": {"type": "string", "minLength": 12}},
    }
    change_envelope(list(fields), **fields)
    assert cli(*ADD).status == 0
    assert Registry.load("schemas").validate_file("fixtures/triage-valid.yaml", schema="triage").ok


@pytest.mark.parametrize(
    "pattern", ["https://scout.example/{}/v1", "urn:acme:{}", "https://a.example/{}.json"]
)
def test_absolute_ids_are_followed(project, cli, pattern):
    edit(ENVELOPE, "envelope.schema.json", pattern.format("envelope"))
    edit("schemas/scout.schema.json", "envelope.schema.json", pattern.format("envelope"))
    edit("schemas/scout.schema.json", "scout.schema.json", pattern.format("scout"))
    assert (cli(*ADD).status, cli("gate", "--strict").status) == (0, 0)
    schema = load("schemas/triage.schema.json")
    assert schema["$id"] == pattern.format("triage")
    assert schema["properties"]["handover"]["$ref"] == pattern.format("envelope")


def test_the_folder_the_syntax_and_the_place_of_fixtures_are_followed(project, cli):
    scout = json.dumps(role_schema("scout", "found", "lost")).replace("envelope.", "../envelope.")
    write("schemas/roles/scout.yaml", yaml.safe_dump({**json.loads(scout), "$id": "roles/scout.yaml"}))
    os.remove("schemas/scout.schema.json")
    edit("schemas/registry.yaml", "scout.schema.json", "roles/scout.yaml")
    for kind in ("valid", "invalid"):
        os.renames(f"fixtures/scout-{kind}.yaml", f"schemas/roles/scout.fixtures/{kind}.yaml")
    assert (cli(*ADD).status, cli("gate", "--strict").status) == (0, 0)
    assert Path("schemas/roles/triage.yaml").read_text(encoding="utf-8").startswith('"$schema": ')
    assert sorted(os.listdir("schemas/roles/triage.fixtures")) == ["invalid.yaml", "valid.yaml"]


@pytest.mark.parametrize(("lint", "draft"), [("", "2020-12"), ("lint: {ignore: [metaschema]}\n", "draft-07")])
def test_an_older_draft_is_followed_only_where_lint_lets_it_pass(project, cli, lint, draft):
    write("schemas/registry.yaml", MAP + lint)
    for path in (ENVELOPE, "schemas/scout.schema.json"):
        write(path, {"$schema": "http://json-schema.org/draft-07/schema#", **load(path)})
    assert cli(*ADD).status == 0
    assert draft in load("schemas/triage.schema.json")["$schema"]
    assert not Registry.load("schemas").validate_file("fixtures/triage-invalid.yaml", schema="triage").ok


def test_an_envelope_under_another_key_is_followed(project, cli):
    for path in ("schemas/scout.schema.json", "fixtures/scout-valid.yaml", "fixtures/scout-invalid.yaml"):
        edit(path, "handover", "meta")
    assert (cli(*ADD).status, cli("gate", "--strict").status) == (0, 0)
    assert load("fixtures/triage-valid.yaml") == {"meta": {"status": "real"}}


def test_an_envelope_that_describes_the_whole_return_is_applied_at_the_root(project, cli):
    write(ENVELOPE, {"type": "object", "properties": {"handover": {"type": "object"}}})
    write("schemas/scout.schema.json", {"$ref": "envelope.schema.json"})
    write("fixtures/envelope-valid.yaml", "handover: {status: any}\n")
    assert cli(*ADD).status == 0
    assert load("schemas/triage.schema.json")["$ref"] == "envelope.schema.json"
    assert load("fixtures/triage-valid.yaml") == {"handover": {"status": "real"}}


def test_a_bare_map_gets_its_first_role(cli):
    write("schemas/registry.yaml", "format: 1\nversion: 1.2.3-rc.1\nschemas:")
    assert (cli(*ADD).status, cli("gate", "--strict").status) == (0, 0)
    assert load("schemas/registry.yaml")["version"] == "1.3.0"
    assert cli("validate", "schemas/triage.fixtures/valid.yaml").status == 0


def test_a_warning_that_it_brings_is_shown_and_the_role_is_kept(project, cli):
    write_role(project, "scout", "real", "bogus")
    run = cli(*ADD)
    assert run.status == 0
    assert "[overlap]" in run.out


def adopt(cli, draft, **fields):
    """A registry of two closed schemas with no envelope. `{name}` in a field stands for each one's name."""
    for name in ("worker", "judge"):
        properties = json.loads(json.dumps(fields).replace("{name}", name))
        schema = {"type": "object", "required": list(fields), "additionalProperties": False}
        write(f"schemas/{name}.json", {"$schema": draft, **schema, "properties": properties})
    cli("init")


@pytest.mark.parametrize(
    "draft", ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-04/schema#"]
)
def test_a_schema_gets_the_fields_that_its_neighbours_share(cli, draft):
    run = {"type": "integer", "minimum": 1}
    adopt(
        cli, draft, agent={"enum": ["{name}"]}, outcome={"enum": ["done"]}, run=run, own={"title": "{name}"}
    )
    assert "list the values of outcome" in cli("add", "triage").err
    assert "handover" not in cli(*ADD).out
    schema = load("schemas/triage.json")
    assert (schema["$schema"], schema["additionalProperties"]) == (draft, False)
    assert (schema["required"], schema["properties"]["run"]) == (["agent", "outcome", "run"], run)
    assert load("schemas/triage.fixtures/valid.yaml") == {"agent": "triage", "outcome": "real", "run": 1}
    assert "valid (triage)" in cli("validate", "schemas/triage.fixtures/valid.yaml").out


@pytest.mark.parametrize(("flags", "fields"), [((), ["summary"]), (("--status", "a"), ["status"])])
def test_no_role_or_status_is_invented_where_the_neighbours_have_none(cli, flags, fields):
    adopt(cli, "https://json-schema.org/draft/2020-12/schema", own={"title": "{name}"})
    run = cli("add", "triage", *flags)
    assert (run.status, list(load("schemas/triage.json")["properties"])) == (0, fields)
    assert load("schemas/registry.yaml")["schemas"]["triage"] == {"file": "triage.json"}


def test_an_envelope_with_its_own_field_names_is_followed(cli):
    base = {"type": "object", "required": ["agent"], "properties": {"agent": {"type": "string"}}}
    write("schemas/base.json", base)
    for name in ("worker", "judge"):
        fields = {"agent": {"const": name}, "verdict": {"enum": ["done"]}}
        write(f"schemas/{name}.json", {"$ref": "base.json", "type": "object", "properties": fields})
    cli("init")
    assert cli(*ADD).status == 0
    assert load("schemas/triage.json")["$ref"] == "base.json"
    assert load("schemas/triage.fixtures/valid.yaml") == {"agent": "triage", "verdict": "real"}
