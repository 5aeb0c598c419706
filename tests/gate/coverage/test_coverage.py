import json
import shutil
from pathlib import Path

import pytest
from support import edit, role_schema, write

from returnkit.reading.report import read_data_file

MAP = "format: 1\nversion: 1.0.0\nfixtures: ../fixtures\nschemas:\n  one: {file: one.schema.json}\n"
CASES = Path("fixtures/one-cases.yaml")


def registry(schema, valid, **invalid):
    write("schemas/registry.yaml", MAP)
    write("schemas/one.schema.json", schema)
    write("fixtures/one-valid.json", json.dumps(valid))
    for name, text in invalid.items():
        write(f"fixtures/one-invalid-{name}.yaml", text)


def pointers(problems):
    return [problem["pointer"] for problem in problems]


def test_a_bound_is_tested_only_by_a_value_just_past_it(coverage):
    registry({"minimum": 5}, 5, far="1")
    assert pointers(coverage()["problems"]) == ["/minimum"]
    registry({"minimum": 5}, 5, near="4")
    assert (coverage()["tested"], coverage()["total"]) == (1, 1)


def test_each_enum_member_and_required_name_is_a_rule(coverage):
    registry({"required": ["a", "b"], "properties": {"a": {"enum": [1, 2]}}}, {"a": 1, "b": 1}, x="a: 1")
    assert pointers(coverage()["problems"]) == ["/required/0", "/properties/a/enum", "/properties/a/enum/1"]


def test_a_changed_reason_tests_a_rule_only_if_the_reason_was_stated(coverage):
    registry({"required": ["a", "b"]}, {"a": 1, "b": 1}, x="c: 1")
    assert coverage()["tested"] == 0
    write("fixtures/one-invalid-x.yaml", "# expect: / required a\n# expect: / required b\nc: 1")
    assert coverage()["tested"] == 2


def test_rules_that_change_nothing_are_listed_apart(coverage):
    schema = {
        "type": "object",
        "properties": {"a": {"type": "string", "enum": ["x"], "minLength": 0}, "b": {"type": "integer"}},
        "if": {"type": "object", "required": ["a"]},
        "then": {"required": ["b"], "properties": {"b": {"type": "integer"}}},
        "$defs": {"unused": {"minimum": 1}},
    }
    registry(schema, {})
    record = coverage()
    assert pointers(record["redundant"]) == [
        "/properties/a/type",
        "/properties/a/minLength",
        "/if/type",
        "/then/properties/b/type",
        "/$defs/unused/minimum",
    ]
    assert record["total"] == 7


def test_a_shared_rule_counts_once_and_any_user_can_test_it(coverage, project):
    write("schemas/count.schema.json", {"type": "integer", "minimum": 1})
    write(
        "schemas/scout.schema.json",
        role_schema("scout", "found", a={"$ref": "count.schema.json"}, b={"$ref": "count.schema.json"}),
    )
    write("fixtures/scout-invalid-b.yaml", "handover: {status: found}\nb: 0")
    assert coverage()["schemas"][-1] == {"name": "count.schema.json", "tested": 1, "total": 2}


def test_write_reaches_every_rule_of_a_rich_schema_from_a_bare_fixture(coverage, cli):
    registry(read_data_file(Path(__file__).with_name("order.schema.yaml"), "order").value, {"kind": "sale"})
    record = coverage("--write")
    assert record["tested"] == record["total"] > 100
    problems = json.loads(cli("gate", "--format", "json").out)["problems"]
    assert [problem for problem in problems if problem["file"] == str(CASES)] == []


def test_a_case_is_the_smallest_edit_in_two_lines(coverage):
    registry({"properties": {"size": {"maximum": 9}, "on": {"const": "no"}}}, {"size": 1, "other": 2})
    coverage("--write")
    assert CASES.read_text().splitlines()[1:] == [
        "size must be at most 9:",
        "  {base: one-valid, set: {/size: 10}, expect: /size maximum}",
        'on must be "no":',
        "  {base: one-valid, set: {/on: other}, expect: /on const}",
    ]


def test_write_only_adds_in_the_files_own_encoding_and_only_once(coverage):
    registry({"properties": {"a: b\n": {"maximum": 9}, "x": {"minimum": 1}}}, {})
    before = "# Mine.\r\nx must be at least 1: {base: one-valid, expect: valid}  # kept".encode("utf-16")
    write(CASES, before)
    assert coverage("--write")["written"] == 2
    after = CASES.read_bytes()
    assert after.startswith(before)
    assert after.decode("utf-16").count("\r\n") == 6
    assert (coverage("--write")["written"], CASES.read_bytes()) == (0, after)


def test_a_file_that_cannot_be_added_to_is_left_alone(cli):
    registry({"maximum": 9}, 1)
    write(CASES, "{a: {base: one-valid, expect: valid}}")
    run = cli("coverage", "--write")
    assert (run.status, "cases cannot be added" in run.out) == (1, True)
    assert CASES.read_text() == "{a: {base: one-valid, expect: valid}}"


def test_a_rule_out_of_reach_is_named(coverage):
    registry({"properties": {"a": {"anyOf": [{"minimum": 0}, {"maximum": 0}]}}}, {})
    messages = [problem["message"] for problem in coverage("--write")["problems"]]
    assert "no case could be found for this rule: a must be at least 0" in messages


def test_a_fixture_that_misbehaves_stops_write(cli):
    registry({"maximum": 9}, 10)
    assert cli("coverage", "--write").status == 1
    assert not CASES.exists()


def test_the_gate_enforces_a_minimum(cli, project):
    assert cli("gate", "--min-coverage", "10").status == 0
    run = cli("gate", "--min-coverage", "99.5")
    assert (run.status, "which is below 99.5%" in run.out, "[untested-rule]" in run.out) == (1, True, True)
    assert cli("gate", "--min-coverage", "101").status == 2
    cli("coverage", "--write")
    assert cli("gate", "--min-coverage", "100", "--strict").status == 0
    edit("schemas/scout.schema.json", '"integer"', '"integer", "minimum": 0')
    assert cli("gate", "--min-coverage", "100").status == 1


def test_the_very_percentage_that_is_shown_meets_the_minimum(cli):
    registry({"enum": list(range(249))}, 0, x="# expect: / enum\nnone")
    write(CASES, {str(n): {"base": "one-valid", "set": {"/": n}, "expect": "valid"} for n in range(160)})
    run = cli("gate", "--min-coverage", "64.4")
    assert (run.status, "which test 64.4% of its rules" in run.out) == (0, True)


def test_without_fixtures_nothing_counts_as_measured(cli, project):
    shutil.rmtree("fixtures")
    assert cli("coverage").status == 1


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"x": {"$ref": "#/$defs/s"}}, "$defs": {"s": {"type": "string"}}},
        {"properties": {"x": {"oneOf": [{"type": "string"}, {"type": "null"}]}}},
        {"properties": {"x": {"type": "integer", "multipleOf": 5, "minimum": 0}}},
        {"properties": {"x": {"type": "string", "format": "uri", "pattern": "^https://"}}},
        {
            "properties": {"x": {"type": "string", "maxLength": 5000}},
            "if": {"required": ["k"], "properties": {"k": {"const": "b"}}},
            "then": {"required": ["x"]},
            "else": {"not": {"required": ["x"]}},
        },
        {
            "required": ["k"],
            "properties": {"k": {"enum": ["a", "b"]}, "x": {"maximum": 1}},
            "if": {"properties": {"k": {"const": "a"}}},
            "then": {"properties": {"x": False}},
        },
    ],
)
def test_these_rules_all_count_and_get_short_cases(coverage, schema):
    registry(schema, {"k": "a"})
    record = coverage("--write")
    assert (record["redundant"], record["problems"]) == ([], [])
    long_lines = [line for line in CASES.read_text().splitlines() if len(line) > 200]
    assert all("maxLength" in line for line in long_lines)


def test_a_draft_04_bound_and_its_exclusive_flag_are_one_rule(coverage):
    bounds = {"minimum": 5, "exclusiveMinimum": True, "maximum": 9, "exclusiveMaximum": False}
    registry({"$schema": "http://json-schema.org/draft-04/schema#", "properties": {"n": bounds}}, {"n": 7})
    record = coverage("--write")
    assert (record["tested"], record["total"]) == (2, 2)
    assert CASES.read_text().splitlines()[1::2] == ["n must be more than 5:", "n must be at most 9:"]


def count_branches():
    write("schemas/registry.yaml", MAP + "coverage: {branches: true}\n")


def test_branches_and_type_members_count_only_with_the_map_key(coverage):
    either = {"anyOf": [{"type": "string"}, {"type": "null"}, {"not": {}}]}
    registry({"properties": {"a": either, "b": {"type": ["integer", "null"]}}}, {"a": "x", "b": 1})
    coverage("--write")
    before = coverage()["total"]
    count_branches()
    CASES.unlink()
    record = coverage()
    assert {"/properties/a/anyOf/1", "/properties/b/type/1"} <= set(pointers(record["problems"]))
    assert {"/properties/a/anyOf/0", "/properties/b/type/0"}.isdisjoint(pointers(record["problems"]))
    assert "/properties/a/anyOf/2" in pointers(record["redundant"])
    assert coverage("--write")["tested"] == record["total"] == before + 4


@pytest.mark.parametrize(
    ("rules", "redundant"),
    [
        ({"anyOf": [{"type": "string"}, {"enum": ["a"]}]}, "/anyOf/1/enum/0"),
        ({"type": "string", "oneOf": [{"const": "a"}, {"const": "b"}]}, "/type"),
        ({"anyOf": [{"type": "integer"}, {"type": "number"}]}, "/anyOf/0"),
        ({"format": "uuid", "pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"}, "/format"),
        ({"format": "uri", "minLength": 1}, "/minLength"),
        ({"format": "date", "pattern": r"^\d{4}-"}, "/pattern"),
    ],
)
def test_the_prover_finds_rules_that_others_make_needless(coverage, rules, redundant):
    registry({"properties": {"x": rules}}, {})
    count_branches()
    record = coverage("--write")
    assert (record["problems"], record["tested"]) == ([], record["total"])
    assert "/properties/x" + redundant in pointers(record["redundant"])
    assert coverage() == record | {"written": 0}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"x": {"$ref": "#/$defs/d"}}, "$defs": {"d": False}},
        {"$ref": "#/$defs/d", "unevaluatedProperties": False, "$defs": {"d": {"properties": {"a": True}}}},
    ],
)
def test_a_reference_that_matters_is_never_called_redundant(coverage, schema):
    registry(schema, {})
    plain = coverage()
    count_branches()
    record = coverage("--write")
    assert (plain["redundant"], record["redundant"]) == ([], [])
    assert record["tested"] == record["total"] == plain["total"] + 1


def test_the_prover_builds_a_case_that_no_edit_finds(coverage):
    absent = {"properties": {"a": {"const": None}}}
    registry({"if": {"not": absent}, "then": {"properties": {"b": {"const": None}}}}, {})
    assert coverage("--write")["problems"] == []
