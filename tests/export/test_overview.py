import pytest
from export.helpers import BUILTIN, schema_of

from returnkit.export.overview import Field, overview

A_IS_1 = {"required": ["a"], "properties": {"a": {"const": 1}}}


def kinds(schema):
    return {field.name: field.kind for field in overview(schema_of(schema)).fields}


def test_a_role_is_merged_with_its_envelope():
    found = overview(BUILTIN.schema("probe"))
    assert (found.title, found.statuses) == ("Probe return", ["clean", "findings-emitted", "blocked"])
    assert found.fields[1] == Field(
        "handover.role",
        True,
        "a string that has at least 1 character",
        "The dispatch's label, which starts with probe-.",
    )
    assert found.fields[2].kind == 'one of "clean", "findings-emitted", "blocked"'
    assert found.rules[1] == 'If handover.status is "blocked", then blocked-reason must be present.'


def test_lists_maps_and_odd_names_are_flattened():
    properties = {
        "rows": {"items": {"properties": {"id": {"type": ["integer", "null"], "maximum": 3}}}},
        "pair": {"prefixItems": [{"const": "x"}], "items": {"type": "string"}},
        "a.b": {
            "patternProperties": {"^x": False},
            "additionalProperties": {"anyOf": [{"const": 1}, {"const": 2}]},
        },
    }
    assert kinds({"properties": properties}) == {
        "rows": "any value",
        "rows[]": "any value",
        "rows[].id": "an integer or null that is at most 3",
        "pair": "any value",
        "pair[0]": '"x"',
        "pair[1:]": "a string",
        '["a.b"]': "any value",
        '["a.b"]./^x/': "not allowed",
        '["a.b"].*': "1, or 2",
    }


def test_a_shape_is_told_once_however_often_it_recurs():
    assert kinds({"type": "object", "properties": {"child": {"$ref": "#"}}}) == {
        "child": "an object, shaped like the document"
    }


def test_the_fields_of_an_object_that_may_be_null_are_listed():
    nullable = {"anyOf": [{"$ref": "#/$defs/note"}, {"type": "null"}]}
    note = {"type": "object", "properties": {"text": {"type": "string"}}}
    assert kinds({"properties": {"a": nullable, "b": nullable}, "$defs": {"note": note}}) == {
        "a": "an object, or null",
        "a.text": "a string",
        "b": "an object, or null, shaped like a",
    }


def test_a_recursive_union_is_told_once():
    pair = {"required": ["next"], "properties": {"next": {"$ref": "#/properties/a"}}}
    found = overview(
        schema_of({"required": ["a"], "properties": {"a": {"oneOf": [{"required": ["end"]}, pair]}}})
    )
    assert found.fields[0].kind == "one of the forms under the rules"
    assert found.rules == ["Exactly one of these must hold: [a.end is present; a.next is shaped like a]."]


def test_no_allowed_value_is_left_out():
    values = [f"{number}{'x' * 90}" for number in range(40)]
    assert all(value in kinds({"properties": {"a": {"enum": values}}})["a"] for value in values)


@pytest.mark.parametrize(
    ("schema", "rules"),
    [
        (
            {"if": A_IS_1, "then": {"required": ["b"]}, "else": {"properties": {"b": False}}},
            ["If a is 1, then b must be present.", "Unless a is 1, b must be absent."],
        ),
        (
            {"if": {"properties": {"a": {"const": 1}}}, "then": {"required": ["b"]}},
            ["If (a is 1, or a is absent), then b must be present."],
        ),
        (
            {
                "if": {"required": ["a"], "properties": {"a": {"not": {"const": 1}}}},
                "then": {"required": ["b"]},
            },
            ["If a is present and it is not so that a is 1, then b must be present."],
        ),
        (
            {
                "if": {"required": ["a"], "properties": {"a": {"properties": {"c": False}}}},
                "then": {"required": ["b"]},
            },
            ["If a is present and a.c is absent, then b must be present."],
        ),
        ({"dependentRequired": {"a": ["b"]}}, ["If a is present, then b must be present."]),
        ({"not": {"required": ["a", "b"]}}, ["It must not be that (a is present and b is present)."]),
        (
            {"oneOf": [A_IS_1, {"required": ["b"]}]},
            ["Exactly one of these must hold: [a is 1; b is present]."],
        ),
        (
            {"properties": {"x": {"contains": A_IS_1}}},
            ["Wherever x is present: x must have at least 1 item where x[].a is 1."],
        ),
        ({"propertyNames": {"pattern": "^a"}}, ["Each field name in the document must match /^a/."]),
        (
            {"type": "object", "additionalProperties": False},
            ["The document must be an object that has no other fields."],
        ),
        (False, ["No document is valid."]),
    ],
)
def test_rules_are_derived_from_the_keywords(schema, rules):
    assert overview(schema_of(schema)).rules == rules
