import shutil

import pytest
from support import edit, role_schema, write, write_role

from returnkit.gate.run import run_gate
from returnkit.registry.catalog import Catalog

pytestmark = pytest.mark.usefixtures("project")

MAP = "schemas/registry.yaml"
SCOUT = "schemas/scout.schema.json"
ENVELOPE = {"$ref": "envelope.schema.json"}
CASE = "fixtures/scout-invalid-case.yaml"


def problems():
    return run_gate(Catalog(MAP)).problems


def found():
    return [(problem.code, problem.file) for problem in problems()]


def add_role(root, name, *statuses):
    write_role(root, name, *statuses)
    edit(MAP, "roles:", f"  {name}: {{file: {name}.schema.json}}\nroles:")


def test_a_sound_registry_has_no_problems():
    write("fixtures/README.md", "About these files.")
    write("schemas/package.json", {"name": "schemas", "type": "module"})
    assert problems() == []


def test_one_run_reports_faults_of_every_kind(project):
    add_role(project, "broken", "x")
    edit("schemas/broken.schema.json", '"type": "object"', '"type": "thing"')
    edit(MAP, "2.1.0", "two")
    edit(SCOUT, '"required"', '"x-note": 1, "required"')
    write("schemas/stray.schema.json", {})
    write("fixtures/gone-valid.yaml", "a: 1")
    write("fixtures/scout-valid-two.yaml", "a: 1")
    expected = {
        "map",
        "metaschema",
        "unknown-keyword",
        "unlisted-schema",
        "orphan-fixture",
        "valid-fixture-fails",
    }
    assert {code for code, _ in found()} == expected


@pytest.mark.parametrize("path", ["schemas/a.schema.json", "schemas/sub/B.JSON"])
def test_a_schema_file_must_be_listed_reached_or_excluded(path):
    write(path, {"properties": {}})
    assert found() == [("unlisted-schema", path)]
    edit(MAP, "roles:", f"excluded:\n  {path.removeprefix('schemas/')}: not agreed\nroles:")
    assert found() == []


def test_a_file_reached_by_an_absolute_id_is_accounted_for():
    write("schemas/shared.schema.json", {"$id": "https://example.com/count", "type": "integer"})
    write(SCOUT, role_schema("scout", "found", count={"$ref": "https://example.com/count"}))
    assert found() == []


@pytest.mark.parametrize("file", ["scout.schema.json", "gone.schema.json"])
def test_an_exclusion_must_be_of_a_file_that_exists_and_is_not_listed(file):
    edit(MAP, "roles:", f"excluded:\n  {file}: why\nroles:")
    assert found() == [("exclusion", MAP)]


def test_a_listed_file_must_exist(project):
    (project / SCOUT).unlink()
    [problem] = problems()
    assert (problem.code, problem.file, problem.line) == ("missing", MAP, 7)


def test_a_broken_reference_is_told_once():
    edit(SCOUT, '"envelope.schema.json"', '"envelop.schema.json"')
    assert found() == [("reference", SCOUT)]


def test_two_schemas_cannot_share_an_id(project):
    add_role(project, "twin", "x")
    edit("schemas/twin.schema.json", '"twin.schema.json"', '"scout.schema.json"')
    assert found() == [("duplicate-id", "schemas/twin.schema.json")]


def test_a_reference_to_the_envelope_from_an_unused_definition_does_not_count():
    schema = role_schema("scout", "found")
    schema["$defs"] = {"unused": {"$ref": schema["properties"]["handover"].pop("$ref")}}
    write(SCOUT, schema)
    assert found() == [("envelope", SCOUT)]


@pytest.mark.parametrize("fixture", ["scout-valid", "scout-invalid", "envelope-valid"])
def test_every_schema_needs_both_kinds_of_fixture(project, fixture):
    (project / f"fixtures/{fixture}.yaml").unlink()
    [problem] = problems()
    assert problem.code == "missing-fixture"
    assert f"{fixture}.yaml" in problem.message


@pytest.mark.parametrize(
    "name", ["scuot-valid.yaml", "scout-validated.yaml", "scout.yaml", "scout-valid.yam"]
)
def test_a_fixture_that_would_never_run_is_an_orphan(name):
    write(f"fixtures/{name}", "a: 1")
    assert found() == [("orphan-fixture", f"fixtures/{name}")]


def test_a_fixture_belongs_to_the_longest_name(project):
    add_role(project, "scout-valid", "other")
    assert found() == []


def test_a_run_that_checks_nothing_fails(project):
    shutil.rmtree(project / "fixtures")
    assert found() == [("no-fixtures", MAP)]
    shutil.rmtree(project / "schemas")
    write(MAP, "format: 1\nversion: 1.0.0\nfixtures: .\nschemas: {}")
    assert found() == [("nothing-checked", MAP)]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("# expect: / required\na: 1", []),
        ("# expect: / required handover\na: 1", []),
        ("# expect: /handover/status type\nhandover: {status: 1}", []),
        ("# expect: /count type\n# expect: / required\ncount: x", []),
        ("# expect: / required\ncount: x", ["unstated-reason"]),
        ("# expect: / required count\na: 1", ["unmet-expectation", "unstated-reason"]),
        ("# expect: / required\n# expect: /count type\na: 1", ["unmet-expectation"]),
        ("# expect: required\na: 1", ["malformed-expectation"]),
        ("a: 1", ["no-expectation"]),
        ("# expect: / required\nhandover: {status: found}", ["invalid-fixture-passes"]),
        ("# expect: / required\na: b: c", ["unreadable-fixture"]),
        ("# expect: / type\n", ["unreadable-fixture"]),
        ("# expect: / required\ncountry: NO", ["yaml-1.1"]),
    ],
)
def test_an_invalid_fixture_fails_for_its_stated_reasons_and_no_other(text, codes):
    write(CASE, text)
    assert found() == [(code, CASE) for code in codes]


def test_the_validators_must_agree():
    write(SCOUT, role_schema("scout", "found", share={"type": "number", "multipleOf": 0.01}))
    write("fixtures/scout-valid.yaml", "handover: {status: found}\nshare: 0.07")
    assert found() == [("validators-disagree", "fixtures/scout-valid.yaml"), ("ajv-differs", SCOUT)]


@pytest.mark.parametrize(
    ("keyword", "constraint", "value"),
    [("format", "date", "soon"), ("pattern", r"^\d$", '"1\\n"'), ("pattern", "^(a+)+$", "a" * 60 + "b")],
)
def test_formats_and_python_patterns_are_no_disagreement(keyword, constraint, value):
    field = {"type": "string", keyword: constraint}
    write("schemas/x.schema.json", {"$schema": "https://json-schema.org/draft/2020-12/schema", **field})
    write(SCOUT, role_schema("scout", "found", x={"$ref": "x.schema.json"}))
    write(CASE, f"# expect: /x {keyword}\nhandover: {{status: found}}\nx: {value}")
    assert found() == []


def test_a_schema_that_accepts_all_of_another_roles_fixtures_is_warned_about(project):
    add_role(project, "lax", "other", "found")
    [problem] = problems()
    assert (problem.level, problem.code) == ("warning", "overlap")
    assert problem.message.startswith('"lax" accepts every valid fixture of "scout"')


def test_the_map_can_ignore_a_lint_rule_that_exists():
    edit(SCOUT, '"required"', '"x-note": 1, "required"')
    edit(MAP, "roles:", "lint:\n  ignore: [unknown-keyword, unknown-keywords]\nroles:")
    [problem] = problems()
    assert 'did you mean "unknown-keyword"?' in problem.message


@pytest.mark.parametrize(
    ("keywords", "uses_it"),
    [
        ({"properties": {"handover": {"allOf": [ENVELOPE]}}}, True),
        ({"properties": {"meta": ENVELOPE}}, True),
        ({"anyOf": [ENVELOPE, {"type": "object", "properties": {"handover": ENVELOPE}}]}, True),
        ({"anyOf": [ENVELOPE, True]}, False),
        ({"properties": {"handover": {"type": "object"}, "previous": ENVELOPE}}, False),
        ({"not": ENVELOPE}, False),
        ({"properties": {"other": {"type": "array", "items": {"$ref": "absent.json"}}}}, False),
    ],
)
def test_the_envelope_must_always_apply(keywords, uses_it):
    write(SCOUT, {"type": "object", **keywords})
    assert (("envelope", SCOUT) not in found()) == uses_it


def test_a_schema_in_a_subfolder_finds_the_envelope_by_its_id(project):
    write("schemas/roles/scout.schema.json", (project / SCOUT).read_bytes())
    (project / SCOUT).unlink()
    edit(MAP, "file: scout", "file: roles/scout")
    assert found() == []
    edit("schemas/roles/scout.schema.json", '"envelope.', '"../envelope.')
    assert found() == [("unportable-reference", "schemas/roles/scout.schema.json")]


def test_an_excluded_file_does_not_win_an_id():
    for folder, kind in (("v1", "string"), ("v2", "integer")):
        write(f"schemas/{folder}/count.yaml", f"$id: https://example.com/count\ntype: {kind}")
    write(SCOUT, role_schema("scout", "found", count={"$ref": "https://example.com/count"}))
    write("fixtures/scout-valid.yaml", "handover: {status: found}\ncount: 1")
    edit(MAP, "roles:", "excluded: {v1/count.yaml: old}\nroles:")
    assert found() == []


def test_links_to_folders_raise_no_alarm(project):
    (project / "real").mkdir()
    for name in ("schemas", "fixtures"):
        (project / name).rename(project / "real" / name)
    (project / "schemas").symlink_to("real/schemas")
    (project / "real/schemas/alias.schema.json").symlink_to("scout.schema.json")
    assert found() == []


def test_a_misspelt_key_in_a_closed_object_is_two_reasons():
    write(SCOUT, {**role_schema("scout", "found"), "additionalProperties": False})
    write(CASE, "# expect: / required\nhandovr: {}")
    assert found() == [("unstated-reason", CASE)]
    write(CASE, "# expect: / required\n# expect: / additionalProperties\nhandovr: {}")
    assert found() == []


def test_a_block_scalar_holds_no_expectations():
    write("fixtures/scout-valid.yaml", "handover: {status: found}\nnotes: |\n  # expect: an empty cart\n")
    assert found() == []


def test_overlaps_are_limited_for_each_accepting_schema(project):
    for number in range(8):
        add_role(project, f"twin{number}", "same")
    overlaps = [problem for problem in problems() if problem.pointer == "/schemas/twin0"]
    assert ["further schemas" in problem.message for problem in overlaps] == [False] * 4 + [True]


def test_an_overlap_is_found_where_the_fixture_lacks_a_listed_field_or_spells_a_number_differently(project):
    add_role(project, "wide", "found")
    write(
        "schemas/wide.schema.json", role_schema("wide", "found", count={"enum": [1.0]}, mode={"const": "a"})
    )
    write("fixtures/scout-valid.yaml", "handover: {status: found}\ncount: 1\n")
    assert "/schemas/wide" in [problem.pointer for problem in problems() if problem.code == "overlap"]


@pytest.mark.parametrize(
    "draft", ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"]
)
def test_the_second_validator_says_when_it_runs_out_of_steps(draft):
    branches = [
        {"type": "object", "properties": {"kind": {"const": kind}, "child": {"$ref": "tree.schema.json"}}}
        for kind in "abcde"
    ]
    write("schemas/tree.schema.json", {"$schema": draft, "$id": "tree.schema.json", "oneOf": branches})
    write(SCOUT, role_schema("scout", "found", tree={"$ref": "tree.schema.json"}))
    tree = {"kind": "e"}
    for _ in range(12):
        tree = {"kind": "e", "child": tree}
    write("fixtures/scout-valid-deep.json", {"handover": {"status": "found"}, "tree": tree})
    [warning] = [problem for problem in problems() if problem.file.endswith("deep.json")]
    assert (warning.level, warning.code) == ("warning", "no-second-verdict")
    assert "ran out of its budget" in warning.message


def test_a_json_fixture_states_its_reason_in_the_case_that_the_warning_gives():
    write("fixtures/scout-invalid-count.json", {"handover": {"status": "found"}, "count": "x"})
    [warning] = problems()
    assert warning.code == "no-expectation"
    write("fixtures/scout-cases.yaml", warning.message.splitlines()[-1])
    assert found() == []
    edit("fixtures/scout-cases.yaml", "/count type", "/count enum")
    assert {code for code, _ in found()} == {"unmet-expectation", "unstated-reason"}


def test_the_map_can_ignore_any_warning_but_no_other_error(project):
    add_role(project, "twin", "found")
    write(CASE, "count: 1")
    edit(MAP, "roles:", "lint: {ignore: [overlap, no-expectation, exclusion]}\nroles:")
    assert found() == []
    edit(MAP, "roles:", "excluded: {gone.json: old}\nroles:")
    assert found() == [("exclusion", MAP)]


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        ("invalid", "{base: scout-valid, set: {/count: x}, expect: /count type}"),
        ("valid", "{base: scout-invalid, set: {/handover/status: found}, expect: valid}"),
    ],
)
def test_a_case_counts_as_a_fixture_of_its_kind(project, kind, case):
    (project / f"fixtures/scout-{kind}.yaml").unlink()
    assert found() == [("missing-fixture", MAP)]
    write("fixtures/scout-cases.yaml", f"one: {case}")
    assert found() == []
