import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support import ROOT, edit, write, write_role

from returnkit import storage


def the_map(folder="schemas"):
    return yaml.safe_load(Path(folder, "registry.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def unmapped(project):
    os.remove("schemas/registry.yaml")
    return project


@pytest.mark.parametrize("arguments", [(), (".",), ("schemas",)])
def test_a_new_registry_is_found_and_passes_and_takes_a_role(cli, arguments):
    run = cli("init", *arguments)
    assert "--registry" not in run.out
    assert cli(*run.out.splitlines()[-1].split()[1:]).status == 0
    gate = cli("gate", "--strict")
    assert gate.status == 0
    assert "3 schemas and 6 fixtures of the registry schemas" in gate.out


@pytest.mark.parametrize("folder", ["new/deep", "new/schemas"])
def test_a_new_registry_stays_inside_the_folder_given(cli, snapshot, folder):
    assert "--registry" in cli("init", folder).out
    assert cli("gate", "--strict", "--registry", folder).status == 0
    assert all(path.startswith(folder) for path, content in snapshot().items() if content)


def test_a_fixtures_folder_that_is_in_use_is_left_alone(cli):
    write("fixtures/users.json", [])
    write("package.json", {"name": "app"})
    assert (cli("init").status, cli("gate", "--strict").status) == (0, 0)
    assert os.listdir("fixtures") == ["users.json"]


@pytest.mark.parametrize("arguments", [(), (".",), ("schemas",), ("fixtures/scout-valid.yaml",), ("",)])
def test_a_map_or_a_file_is_never_overwritten(project, cli, snapshot, arguments):
    before = snapshot()
    assert (cli("init", *arguments).status, snapshot()) == (2, before)


def test_a_write_error_leaves_nothing(cli, snapshot, monkeypatch):
    real = storage.write_atomically

    def fail_at_the_map(path, content):
        if path.endswith("registry.yaml"):
            raise OSError(28, "No space left on device")
        real(path, content)

    monkeypatch.setattr(storage, "write_atomically", fail_at_the_map)
    run = cli("init")
    assert (run.status, snapshot()) == (2, {})
    assert "registry.yaml: error: this cannot be written: No space left" in run.err


@pytest.mark.parametrize(("arguments", "home"), [((), "schemas"), (("schemas",), "schemas"), ((".",), ".")])
def test_adopting_writes_only_a_map_that_passes_and_takes_a_role(cli, snapshot, arguments, home):
    for folder in ("schemas", "fixtures"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("registry.yaml"))
    before = snapshot()
    assert cli("init", *arguments).status == 0
    after = snapshot()
    assert after.pop(Path(home, "registry.yaml").as_posix())
    assert after == before
    assert the_map(home)["envelope"].endswith("handover.schema.json")
    assert the_map(home)["schemas"]["probe"]["prefixes"] == ["probe-"]
    assert cli("add", "new", "--role", "r", "--status", "a", "--registry", home).status == 0
    assert cli("gate", "--strict", "--registry", home).status == 0


def test_the_working_folder_is_adopted_if_it_holds_the_schemas(unmapped, cli, monkeypatch):
    os.rename("schemas", "contracts")
    monkeypatch.chdir("contracts")
    assert "returnkit gate --registry ." in cli("init").out
    assert the_map(".")["fixtures"] == "../fixtures"


def test_shared_and_unused_definitions_are_told_from_roles(unmapped, cli):
    write("schemas/lib/common.json", {"$id": "urn:a:common", "$defs": {"id": {"type": "string"}}})
    write("schemas/finding.schema.json", {"type": "object", "properties": {"id": {"type": "string"}}})
    write("schemas/spare.schema.json", {"$defs": {"id": {"type": "string"}}})
    for name in ("scout", "guide"):
        fields = {"id": {"$ref": "urn:a:common#/$defs/id"}, "finding": {"$ref": "finding.schema.json"}}
        write_role(unmapped, name, f"{name}-done", **fields)
    assert "finding.schema.json, lib/common.json" in cli("init").out
    found = the_map()
    assert (found["envelope"], list(found["schemas"])) == ("envelope.schema.json", ["guide", "scout"])
    assert list(found["excluded"]) == ["spare.schema.json"]
    assert cli("gate", "--strict").status == 0


def test_the_envelope_is_found_by_id_whatever_its_name_and_above_what_it_builds_on(unmapped, cli):
    os.rename("schemas/envelope.schema.json", "schemas/base.schema.json")
    edit("schemas/base.schema.json", "envelope.schema.json", "urn:a:base")
    write("schemas/core/wrap.yaml", "$id: urn:a:wrap\nallOf: [{$ref: 'urn:a:base'}]\n")
    edit("schemas/scout.schema.json", "envelope.schema.json", "urn:a:wrap")
    cli("init")
    assert (the_map()["envelope"], list(the_map()["schemas"])) == ("core/wrap.yaml", ["scout"])


def test_a_tie_for_the_envelope_is_left_open(cli):
    for name in "ab":
        write(f"schemas/{name}.schema.json", {"type": "object", "required": ["status"]})
        write(f"schemas/uses-{name}.json", {"properties": {"handover": {"$ref": f"{name}.schema.json"}}})
    assert 'could be "a.schema.json" or "b.schema.json"' in cli("init").out
    assert "envelope" not in the_map()


@pytest.mark.parametrize(
    ("place", "key"),
    [
        ("schemas/examples/{name}-{kind}.yaml", "examples"),
        ("schemas/{name}-{kind}.yaml", "."),
        ("schemas/{kind}/{name}-{kind}.yaml", "."),
        ("tests/fixtures/{name}/{name}-{kind}-one.yaml", "../tests/fixtures"),
        ("fixtures/{name}.fixtures/{kind}-one.yaml", "../fixtures"),
        ("schemas/{name}.fixtures/{kind}-one.yaml", None),
    ],
)
def test_fixtures_are_found_where_they_are(unmapped, cli, place, key):
    for path in sorted(Path("fixtures").iterdir()):
        name, kind = path.stem.split("-")
        os.renames(path, place.format(name=name, kind=kind))
    cli("init")
    assert the_map().get("fixtures") == key
    assert cli("add", "new", "--role", "r", "--status", "a").status == 0
    assert cli("gate", "--strict").status == 0


@pytest.mark.parametrize(
    ("scout", "guide", "wanted"),
    [
        (["scout-1"], ["guide_a", "guide"], [["scout-"], ["guide"]]),
        (["look-out-1", "look-out-2"], ["tour-1"], [["look-out-"], []]),
        (["agent-1", "agent-2"], ["agent-3", "agent-4"], [[], []]),
        (["scout-1"], ["scout-guide-1"], [[], []]),
        (["scout-1"], ["scout-guide-1", "scout-guide-2"], [["scout-"], ["scout-guide-"]]),
    ],
)
def test_a_prefix_is_given_only_if_the_labels_bear_it_out(unmapped, cli, scout, guide, wanted):
    write_role(unmapped, "guide", "done")
    for name, labels in (("scout", scout), ("guide", guide)):
        for number, label in enumerate(labels):
            write(f"fixtures/{name}-valid-{number}.json", {"handover": {"role": label}})
    cli("init")
    assert [the_map()["schemas"][name]["prefixes"] for name in ("scout", "guide")] == wanted


def test_files_saved_on_windows_are_adopted(unmapped, cli):
    for path in unmapped.glob("*/*"):
        text = path.read_text(encoding="utf-8").replace("\n", "\r\n")
        write(path, text.encode("utf-16" if "scout" in path.name else "utf-8-sig"))
    assert (cli("init").status, cli("gate", "--strict").status) == (0, 0)


def test_what_the_gate_will_object_to_is_said_and_not_hidden(unmapped, cli):
    write("schemas/broken.schema.json", '{\n  "type": }')
    write("schemas/old.json", {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"})
    out = cli("init").out
    for said in (
        '"broken.schema.json" is listed as a role, but cannot be read at line 2, column 11',
        '"old.json" does not use the envelope',
        "no valid fixture was found for broken, old",
    ):
        assert said in out
        assert f"# To decide: {said}" in Path("schemas/registry.yaml").read_text(encoding="utf-8")
    assert cli("gate").status == 1


def test_awkward_file_names_give_a_sound_map(unmapped, cli):
    for file in (
        "v1/yes.json",
        "v2/yes.json",
        "my #1.json",
        "deep/schema.json",
        "1.json",
        "v1/envelope.json",
    ):
        write(f"schemas/{file}", {"type": "object", "properties": {}})
    cli("init")
    assert set(the_map()["schemas"]) == {"1", "deep", "my-1", "scout", "v1-envelope", "v1-yes", "v2-yes"}
    codes = {problem["code"] for problem in json.loads(cli("gate", "--format", "json").out)["problems"]}
    assert codes == {"missing-fixture", "overlap"}


def an_object(**fields):
    return {"type": "object", "required": list(fields), "properties": fields}


def gate_codes(cli):
    problems = json.loads(cli("gate", "--format", "json").out)["problems"]
    return {problem["code"] for problem in problems} - {"no-fixtures", "missing-fixture"}


TEXT = {"type": "string"}
DONE = {"enum": ["done", "failed"]}


@pytest.mark.parametrize(
    ("one", "other", "fields", "prefixes"),
    [
        (
            an_object(by={"const": "a"}, outcome=DONE),
            an_object(by={"const": "b"}, outcome=DONE),
            {"role": "by", "status": "outcome"},
            [["a"], ["b"]],
        ),
        (
            an_object(meta=an_object(agentName={"enum": ["a", "aa"]}, status=TEXT)),
            an_object(meta=an_object(agentName={"const": "b"}, status=TEXT)),
            {"role": "meta.agentName", "status": "meta.status"},
            [["a", "aa"], ["b"]],
        ),
        (
            {"anyOf": [an_object(kind={"const": "a"}, state={"const": state}) for state in "xy"]},
            an_object(kind={"const": "b"}, state=DONE),
            {"role": "kind", "status": "state"},
            [["a"], ["b"]],
        ),
        (
            an_object(status={"const": "a"}),
            an_object(status={"const": "b"}),
            {"status": "status"},
            [None, None],
        ),
        (an_object(version={"const": "1.0"}), an_object(version={"const": "2.0"}), None, [None, None]),
        (an_object(kind={"const": "a"}, result=TEXT), an_object(kind={"const": "a"}), None, [None, None]),
    ],
)
def test_the_role_and_status_fields_are_worked_out(cli, one, other, fields, prefixes):
    write("schemas/one.json", one)
    write("schemas/other.json", other)
    out = cli("init").out
    assert the_map().get("fields") == fields
    assert [entry.get("prefixes") for entry in the_map()["schemas"].values()] == prefixes
    assert "handover" not in out + Path("schemas/registry.yaml").read_text(encoding="utf-8")


def test_labels_in_fixtures_give_prefixes_for_a_role_field_of_any_text(cli):
    for name in ("worker", "judge"):
        write(f"schemas/{name}.schema.json", an_object(agent=TEXT))
        write(f"examples/valid/{name}.json", {"agent": f"{name}-1"})
    write("examples/notes.md", "Not a fixture.\n")
    cli("init")
    assert "valid (judge)" in cli("validate", "examples/valid/judge.json").out
    assert (the_map()["fixtures"], list(the_map()["excluded"])) == ("../examples", ["../examples/notes.md"])
    assert "orphan-fixture" not in gate_codes(cli)


@pytest.mark.parametrize(
    ("reference", "worker", "listed"),
    [
        ("worker.json#/properties/tags", {}, ["judge", "worker"]),
        ("worker.json", {"agent": {"const": "worker"}}, ["judge", "worker"]),
        ("worker.json", {"peers": {"items": {"$ref": "judge.json"}}}, ["judge", "worker"]),
        ("worker.json", {}, ["judge"]),
    ],
)
def test_a_schema_that_another_refers_to_is_listed_if_it_is_a_return_itself(cli, reference, worker, listed):
    write("schemas/worker.json", an_object(tags={"type": "array"}, **worker))
    write("schemas/judge.json", an_object(agent={"const": "judge"}, seen={"items": {"$ref": reference}}))
    cli("init")
    assert list(the_map()["schemas"]) == listed


def test_a_shared_object_is_not_taken_for_an_envelope(cli):
    write("schemas/address.json", an_object(city=TEXT))
    write("schemas/order.json", an_object(to={"$ref": "address.json"}))
    cli("init")
    assert ("envelope" in the_map(), list(the_map()["schemas"])) == (False, ["order"])


def test_a_schema_without_the_envelope_is_exempted(unmapped, cli):
    write("schemas/note.json", an_object(text=TEXT))
    cli("init")
    assert (the_map()["schemas"]["note"]["envelope"], gate_codes(cli)) == (False, set())


@pytest.mark.parametrize("folder", ["plugin/docs/schemas", ".claude/out puts"])
def test_schemas_in_a_nested_folder_are_pointed_to(cli, snapshot, folder):
    for place in (folder, f"{folder}/v2", "node_modules/x", "tests/data"):
        write(f"{place}/review.json", an_object(text=TEXT))
    before = snapshot()
    run = cli("init")
    assert (run.status, snapshot()) == (2, before)
    assert f"2 schemas, so nothing was written: review.json, v2{os.sep}review.json" in run.err
    for command in re.findall("run: returnkit (.*)", run.err):
        assert cli(*shlex.split(command)).status == 0
    assert len(the_map(folder)["schemas"]) == 2
    assert cli("gate", "--strict").status == 0


@pytest.mark.parametrize(
    ("paths", "is_noted"),
    [
        (["docs/tool.schema.json"], True),
        (["src/schemas/config.schema.json", "src/schemas/settings.schema.json"], True),
        (["generated/schemas/a.schema.json"], False),
        (["pkg/_vendor/schemas/a.schema.json"], False),
    ],
)
def test_schemas_that_are_not_for_returns_do_not_stop_a_new_registry(cli, paths, is_noted):
    subprocess.run(["git", "init", "-q"], check=True)
    write(".gitignore", "generated/\n")
    for path in paths:
        write(path, an_object(text=TEXT))
    run = cli("init")
    assert (run.status, "has schemas too" in run.out) == (0, is_noted)


def test_the_gate_warns_if_it_does_not_find_a_nested_map(cli):
    write("deploy/registry.yaml", "kind: Deployment\n")
    write("plugin/schemas/review.json", an_object(text=TEXT))
    cli("init", "plugin/schemas")
    [problem] = json.loads(cli("gate", "--format", "json").out)["problems"]
    assert (problem["code"], Path(problem["file"])) == (
        "builtin-registry",
        Path("plugin/schemas/registry.yaml"),
    )


@pytest.mark.parametrize(
    ("keywords", "lint"),
    [
        ({}, None),
        ({"$schema": "http://json-schema.org/draft-04/schema#"}, {"allow": {"drafts": ["draft-04"]}}),
        (
            {"discriminator": {}, "version": "1", "x-min": 1},
            {"allow": {"keywords": ["discriminator", "version", "x-min"]}},
        ),
        (
            an_object(a={**TEXT, "format": "uuid4"}, b={**TEXT, "format": "path"}),
            {"allow": {"formats": ["path", "uuid4"]}},
        ),
        ({"anyOf": [{"required": ["summary"]}]}, {"ignore": ["undefined-required"]}),
        (an_object(a={"minLength": 1}), {"ignore": ["missing-type"]}),
    ],
)
def test_lint_is_set_up_for_what_sound_schemas_use(cli, keywords, lint):
    write("schemas/a.json", {"type": "object", "properties": {"summary": TEXT}, **keywords})
    cli("init")
    assert (the_map().get("lint"), gate_codes(cli)) == (lint, set())


@pytest.mark.parametrize(
    ("keywords", "code"),
    [
        ({"requird": ["summary"]}, "unknown-keyword"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "requird": []}, "unknown-keyword"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "required": "summary"}, "metaschema"),
        ({"misplaced": TEXT}, "unknown-keyword"),
        (an_object(a={"type": "integer", "min": 1}), "unknown-keyword"),
        (an_object(a={**TEXT, "format": "datetime"}), "unknown-format"),
        (an_object(a={"type": "integer", "minLength": 1}), "missing-type"),
        ({"required": ["sumary"]}, "undefined-required"),
        ({"required": ["other"], "additionalProperties": False}, "undefined-required"),
    ],
)
def test_a_real_fault_still_fails(cli, keywords, code):
    write("schemas/a.json", {"type": "object", "properties": {"summary": TEXT}, **keywords})
    cli("init")
    assert gate_codes(cli) == {code}


def test_schemas_with_no_dialect_are_listed_even_if_malformed(cli):
    write("schemas/notes.json", {"type": "array", "items": TEXT})
    write("schemas/broken.json", '{"type": "object", "properties": {},}')
    write("schemas/settings.json", {"type": "fast", "items": 3})
    cli("init")
    assert list(the_map()["schemas"]) == ["broken", "notes"]
    assert cli("list").status == 2


@pytest.mark.parametrize("draft", ["http://json-schema.org/draft-04/schema#", None])
@pytest.mark.parametrize("has_fixtures", [False, True])
def test_three_commands_give_a_green_gate_that_notices_a_lost_rule(cli, draft, has_fixtures):
    for name in ("worker", "judge"):
        schema = an_object(
            agent={"enum": [name]}, outcome=DONE, run={**TEXT, "format": "cuid2", "minLength": 2}
        )
        write(f"schemas/{name}.json", {**({"$schema": draft} if draft else {}), **schema})
    if has_fixtures:
        write("examples/valid/judge.json", {"agent": "judge", "outcome": "done", "run": "ab"})
        write("examples/invalid/judge.json", {"agent": "judge"})
    assert [cli(*command).status for command in (["init"], ["coverage", "--write"], ["gate"])] == [0, 0, 0]
    edit("schemas/judge.json", '"minLength": 2', '"minLength": 0')
    assert gate_codes(cli) >= {"invalid-fixture-passes"}
