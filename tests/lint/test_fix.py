import codecs
import json
import re

import pytest
from support import edit

from returnkit.lint import fix_schema, lint_schema
from returnkit.registry.catalog import lone_schema
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema

TEXT = {"type": "string"}
BEFORE = """{
  "type": "object",
  "properties": { "größe": { "type": "integer" }, "note": { "type": "string" } },
  "if": { "required": ["note"] },
  "then": {
    "description": "A note has a size.",
    "required": ["größe", "unit"]
  }
}"""
AFTER = """{
  "type": "object",
  "properties": { "größe": { "type": "integer" }, "note": { "type": "string" } },
  "if": { "type": "object", "required": ["note"], "properties": { "note": { "type": "string" } } },
  "then": {
    "description": "A note has a size.",
    "type": "object",
    "required": ["größe", "unit"],
    "properties": {
      "größe": { "type": "integer" },
      "unit": true
    }
  }
}"""


@pytest.fixture
def fix_bytes(tmp_path):
    def fix(content, name="main.json", rules="all", ignore=()):
        path = tmp_path / name
        path.write_bytes(content)
        fix_count = fix_schema(lone_schema(str(path)), rules, ignore)
        assert fix_schema(lone_schema(str(path)), rules, ignore) == 0
        return fix_count, path.read_bytes()

    return fix


@pytest.fixture
def fixed(fix_bytes):
    return lambda value, **options: json.loads(fix_bytes(json.dumps(value).encode(), **options)[1])


@pytest.mark.parametrize(
    "spell",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() + b"\r\n",
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: text.replace("  ", "    ").encode(),
        lambda text: re.sub(r"(?<=\S) }", "}", text.replace("{ ", "{")).encode(),
        lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: json.dumps(json.loads(text)).encode(),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")).encode(),
    ],
)
def test_fixes_follow_the_files_own_spelling(spell, fix_bytes):
    assert fix_bytes(spell(BEFORE)) == (5, spell(AFTER))


@pytest.mark.parametrize("existing", [{}, {"other": True}])
def test_stubs_join_the_properties_that_are_there(existing, fix_bytes):
    def spell(stubs):
        branch = {"required": ["note"], "properties": stubs}
        return json.dumps({"type": "object", "properties": {"note": TEXT}, "not": branch}, indent=3).encode()

    assert fix_bytes(spell(existing)) == (1, spell(existing | {"note": TEXT}))


def test_the_fixed_file_is_clean(fix_bytes, tmp_path):
    fix_bytes(BEFORE.encode())
    assert lint_schema(lone_schema(str(tmp_path / "main.json"))) == []


def test_only_the_chosen_rules_are_fixed(fixed):
    schema = json.loads(BEFORE)
    assert list(fixed(schema, rules="ajv")["if"]) == ["required", "properties"]
    assert list(fixed(schema, ignore=["undefined-required"])["if"]) == ["type", "required"]


@pytest.mark.parametrize(
    ("real", "test", "added"),
    [
        ({"type": "integer"}, {"minimum": 1}, "integer"),
        ({"type": ["string", "null"]}, {"minLength": 1}, ["string", "null"]),
        ({"enum": ["a", "bb"]}, {"minLength": 2}, "string"),
        ({"anyOf": [{"type": "array"}, {"type": "null"}]}, {"minItems": 1}, ["array", "null"]),
    ],
)
def test_a_type_comes_from_the_real_field(real, test, added, fixed):
    schema = fixed({"type": "object", "properties": {"it": real}, "not": {"properties": {"it": test}}})
    assert schema["not"]["properties"]["it"] == {"type": added, **test}


def test_an_if_gets_its_type_where_other_values_pass_either_way(fixed):
    schema = fixed({"if": {"minProperties": 1}, "then": {"maxProperties": 3}})
    assert schema["if"]["type"] == schema["then"]["type"] == "object"


def test_a_type_that_narrows_is_added_with_a_warning(saved, tmp_path):
    notes = []
    assert fix_schema(saved({"title": "t", "properties": {"meta": {"minProperties": 1}}}), notes=notes) == 2
    assert [(note.code, note.level, note.line, note.pointer) for note in notes] == [
        ("narrowed", "warning", 3, "/type"),
        ("narrowed", "warning", 6, "/properties/meta/type"),
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {"minimum": 1},
        {"minProperties": 1, "minLength": 1},
        {"minProperties": 1, "default": None},
        {"minProperties": 1, "anyOf": [TEXT, True]},
        {"not": {"minProperties": 1}},
        {"not": {"$ref": "#/$defs/it"}, "$defs": {"it": {"minProperties": 1}}},
        {"if": {"minProperties": 1}, "then": False},
        {"type": "string", "minItems": 1},
        {"$dynamicRef": "#item", "minLength": 1, "$defs": {"item": {"$dynamicAnchor": "item", **TEXT}}},
        {"type": "object", "required": ["note"], "additionalProperties": False},
        {"type": "object", "allOf": [{"required": ["note"]}], "unevaluatedProperties": TEXT},
        {"type": "object", "required": ["x-note"], "patternProperties": {"^x-": TEXT}},
        {"type": "object", "required": ["blocked_reason"], "properties": {"blocked-reason": TEXT}},
    ],
)
def test_what_is_in_doubt_stays_reported(schema, fixed, lint):
    assert fixed(schema) == schema
    assert lint(schema)


def test_a_subschema_that_is_also_used_elsewhere_does_not_take_its_parents_type(fixed):
    real = {"type": "object", "properties": {"a": TEXT, "b": {"$ref": "#/allOf/0/properties/a"}}}
    schema = real | {"allOf": [{"properties": {"a": {"minLength": 1}}}]}
    assert fixed(schema) == schema


def test_other_files_are_read_but_not_fixed(saved, tmp_path):
    other = {"type": "object", "properties": {"note": TEXT, "back": {"$ref": "main.json"}}, "required": ["x"]}
    schema = saved({"$ref": "other.json", "required": ["note"]}, other=other)
    assert fix_schema(schema, "all", ()) == 2
    assert json.loads((tmp_path / "main.json").read_text())["properties"] == {"note": TEXT}
    assert json.loads((tmp_path / "other.json").read_text()) == other


def test_each_file_of_a_registry_is_linted_as_it_was_fixed(project, cli):
    paths = ["schemas/scout.schema.json", "schemas/envelope.schema.json"]
    for path in paths:
        edit(path, '"type": "object",', "")
    assert cli("lint", *paths).status == 1
    assert cli("lint", *paths, "--fix").status == 0


def test_yaml_is_left_alone(fix_bytes):
    assert fix_bytes(b"minProperties: 1\n", "main.schema.yaml") == (0, b"minProperties: 1\n")


def test_a_schema_without_a_file_is_left_alone(tmp_path):
    folder = SchemaFolder(tmp_path)
    assert fix_schema(Schema("x", folder.literal({"minProperties": 1}, "x"), folder), "all", ()) == 0


def test_an_edit_made_since_the_schema_was_read_is_kept(saved, tmp_path):
    schema = saved({"minProperties": 1})
    (tmp_path / "main.json").write_text('{"maxProperties": 2}')
    assert fix_schema(schema, "all", ()) == 1
    assert (tmp_path / "main.json").read_text() == '{"type": "object", "maxProperties": 2}'


def test_a_stub_keeps_the_null_that_nullable_allows(fixed):
    schema = {
        "type": "object",
        "properties": {"a": {**TEXT, "nullable": True}},
        "allOf": [{"required": ["a"]}],
    }
    assert fixed(schema)["allOf"][0]["properties"] == {"a": {"type": ["string", "null"]}}
