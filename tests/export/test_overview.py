import pytest
from export.helpers import BUILTIN, schema_of

from returnkit.export.overview import overview

A_IS_1 = {"required": ["a"], "properties": {"a": {"const": 1}}}


def kinds(schema):
    found = overview(schema_of(schema))
    return {entry.path: entry.kind for entry in found.document.walk() if entry.role in ("field", "members")}


def rules_of(schema):
    found = overview(schema_of(schema))
    return [
        entry.name for top in (found.document, *found.rules) for entry in top.walk() if entry.role == "rule"
    ]


def test_a_role_is_merged_with_its_envelope():
    found = overview(BUILTIN.schema("probe"))
    assert (found.title, found.statuses) == ("Probe return", ["clean", "findings-emitted", "blocked"])
    role, status = found.document.entries[0].entries[:2]
    assert (role.path, role.is_required, role.kind, role.description) == (
        "handover.role",
        True,
        "a non-empty string",
        "The dispatch's label, which starts with probe-.",
    )
    assert status.kind == 'one of "clean", "findings-emitted", "blocked"'
    assert found.rules[1].name == 'If handover.status is "blocked", then blocked-reason must be present.'


def test_lists_maps_and_odd_names_have_paths():
    properties = {
        "rows": {"items": {"properties": {"id": {"type": ["integer", "null"], "maximum": 3}}}},
        "pair": {"prefixItems": [{"const": "x"}], "items": {"type": "string"}},
        "a.b": {
            "patternProperties": {"^x": False},
            "additionalProperties": {"anyOf": [{"const": 1}, {"const": 2}]},
        },
    }
    assert kinds({"properties": properties}) == {
        "rows": "a list of objects",
        "rows[].id": "an integer that is at most 3, or null",
        "pair": "a list",
        "pair[0]": '"x"',
        "pair[1:]": "a string",
        '["a.b"]': "an object",
        '["a.b"]./^x/': "not allowed",
        '["a.b"].*': "1 or 2",
    }


def test_a_recursive_document_refers_to_itself_by_name():
    schema = {"type": "object", "properties": {"child": {"$ref": "#"}}}
    found = overview(schema_of(schema))
    assert (kinds(schema), found.document.name, found.types) == ({"child": "type Document"}, "Document", [])


def test_the_fields_of_an_object_that_may_be_null_are_listed():
    nullable = {"anyOf": [{"$ref": "#/$defs/note"}, {"type": "null"}]}
    note = {"type": "object", "properties": {"text": {"type": "string"}}}
    assert kinds({"properties": {"a": nullable}, "$defs": {"note": note}}) == {
        "a": "an object or null",
        "a.text": "a string",
    }


def test_a_recursive_union_is_described_once():
    pair = {"required": ["next"], "properties": {"next": {"$ref": "#/properties/a"}}}
    found = overview(
        schema_of({"required": ["a"], "properties": {"a": {"oneOf": [{"required": ["end"]}, pair]}}})
    )
    assert found.document.entries[0].kind == "type A"
    assert [(entry.name, entry.kind) for named in found.types for entry in named.walk()] == [
        ("A", "exactly one of these forms, and no two at once"),
        ("", "an object"),
        ("end", "any value"),
        ("", "an object"),
        ("next", "type A"),
    ]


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
            ["If a is present and is not 1, then b must be present."],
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
            {"properties": {"a": {}}, "oneOf": [A_IS_1, {"required": ["b"]}]},
            ["Exactly one of these must hold: [a is 1; b is present]."],
        ),
        (
            {"properties": {"x": {"contains": A_IS_1}}},
            ["This value must have at least 1 item where item.a is 1."],
        ),
        (
            {"propertyNames": {"pattern": "^a"}},
            ["Each field name in the document must match /^a/."],
        ),
        ({"if": A_IS_1, "then": False}, ["a must not be 1."]),
        (
            {"if": A_IS_1, "then": {"properties": {"b": {"minimum": 2}}}},
            ["If a is 1, then b, if present, must be at least 2."],
        ),
        (False, ["No document is valid."]),
    ],
)
def test_rules_are_derived_from_the_keywords(schema, rules):
    assert rules_of(schema) == rules
