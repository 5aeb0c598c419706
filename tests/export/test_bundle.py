import copy

import pytest
from export.helpers import BUILTIN, DRAFT_07, documents_of, schema_of, verdicts

from returnkit.export.bundle import bundle, reopened
from returnkit.export.caveats import bundle_caveats
from returnkit.problems import UnusableError
from returnkit.validation.engine import Engine
from returnkit.validation.second_opinion import SecondOpinion

DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"


def assert_verdicts(schema, valid, invalid):
    values, expected = [*valid, *invalid], [True] * len(valid) + [False] * len(invalid)
    assert list(map(Engine(schema, formats=True).accepts, values)) == expected
    assert verdicts(bundle(schema), values) == expected
    for node in reopened(bundle(schema), "bundle").nodes:
        assert node.keywords.keys().isdisjoint({"$id", "$anchor", "$dynamicAnchor", "$dynamicRef"})
        assert node.keywords.get("$ref", "#") == "#" or node.keywords["$ref"].startswith("#/$defs/")


@pytest.mark.parametrize("name", BUILTIN.map.entries)
def test_a_builtin_bundle_judges_each_fixture_and_case_as_its_schema_does(name):
    schema, documents = BUILTIN.schema(name), documents_of(name)
    expected = list(map(Engine(schema, formats=True).accepts, documents))
    assert set(expected) == {True, False}
    assert verdicts(bundle(schema), documents) == expected
    assert list(map(SecondOpinion(reopened(bundle(schema), name)).accepts, documents)) == expected
    assert bundle_caveats(schema) == []


def test_another_file_may_refer_back_to_the_root():
    root = {"type": "object", "properties": {"children": {"$ref": "list.json"}}}
    schema = schema_of(root, list={"type": "array", "items": {"$ref": "root.json"}})
    assert bundle(schema)["$defs"] == {"list": {"type": "array", "items": {"$ref": "#"}}}
    assert_verdicts(schema, [{"children": [{"children": []}]}], [{"children": [{"children": [1]}]}])


def test_definitions_with_one_name_stay_apart():
    root = {
        "prefixItems": [
            {"$ref": "#/$defs/id"},
            {"$ref": "other.json#/$defs/ID"},
            {"$ref": "#/$defs/a~1b%20c"},
        ],
        "$defs": {"id": {"type": "string"}, "a/b c": {"type": "null"}, "unused": {}},
    }
    schema = schema_of(root, other={"$defs": {"ID": {"type": "integer"}}})
    assert list(bundle(schema)["$defs"]) == ["id", "ID-2", "a-b-c"]
    assert_verdicts(schema, [["a", 1, None]], [[1], ["a", "a"], ["a", 1, 1]])


def test_absolute_ids_and_anchors_become_pointers():
    other = {"$id": "https://example.test/x", "$defs": {"a": {"$id": "y", "$anchor": "n", "minimum": 2}}}
    assert_verdicts(schema_of({"$ref": "https://example.test/y#n"}, other=other), [2], [1])


def test_a_dynamic_reference_is_settled_for_each_way_to_it():
    def list_of(kind):
        return {"$ref": "list.json", "$defs": {"item": {"$dynamicAnchor": "item", "type": kind}}}

    root = {"properties": {"a": {"$ref": "words.json"}, "b": {"$ref": "numbers.json"}}}
    generic = {"items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}}
    schema = schema_of(root, words=list_of("string"), numbers=list_of("number"), list=generic)
    assert_verdicts(schema, [{"a": ["x"], "b": [1]}], [{"a": [1]}, {"b": ["x"]}])


def test_a_recursive_reference_reaches_the_outermost_anchor():
    head = {"$schema": DRAFT_2019, "$recursiveAnchor": True}
    tree = {**head, "properties": {"child": {"$recursiveRef": "#"}}}
    schema = schema_of({**head, "$ref": "tree.json", "required": ["id"]}, tree=tree)
    assert_verdicts(schema, [{"id": 1, "child": {"id": 2}}], [{"id": 1, "child": {}}])


@pytest.mark.parametrize(
    ("keywords", "valid", "invalid"),
    [
        ({"items": [{"type": "string"}], "additionalItems": False}, [["a"]], [[1], ["a", "b"]]),
        ({"items": {"type": "string"}, "additionalItems": False}, [["a", "b"]], [[1]]),
        ({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, [{"a": 1, "b": 1}], [{"a": 1}, {"c": 1}]),
        (
            {"items": {"$ref": "#n", "maximum": 0}, "definitions": {"n": {"$id": "#n", "minimum": 2}}},
            [[3]],
            [[1]],
        ),
        (
            {"prefixItems": [False], "unevaluatedProperties": False, "format": "uuid"},
            [[1], {"a": 1}, "x"],
            [],
        ),
    ],
)
def test_draft_07_keeps_its_meaning(keywords, valid, invalid):
    assert_verdicts(schema_of({"$schema": DRAFT_07, **keywords}), valid, invalid)


def test_values_that_look_like_schemas_are_left_alone():
    value = {"$ref": "nowhere", "$id": "x"}
    assert_verdicts(schema_of({"properties": {"$id": {"const": value}}}), [{"$id": value}], [{"$id": {}}])


def test_what_only_strict_ajv_minds_is_mended_where_no_verdict_changes():
    schema = schema_of({"type": "string", "x-owner": "me", "nullable": True, "pattern": r"^a\-b$"})
    assert bundle_caveats(schema) == []
    assert_verdicts(schema, ["a-b"], [None, "ab"])


def test_a_fault_that_strict_ajv_would_find_is_told_in_the_users_own_file():
    (warning,) = bundle_caveats(schema_of({"$ref": "other.json"}, other={"title": "t", "minLength": 1}))
    assert (warning.level, warning.code, warning.file) == ("warning", "missing-type", "other.json")


def test_the_schema_is_not_changed_and_shares_nothing_with_its_bundle():
    schema = schema_of({"required": ["a"], "allOf": [{}], "$ref": "#/allOf/0", "properties": {}})
    before = copy.deepcopy(schema.root.value)
    bundle(schema)["required"].append("b")
    assert schema.root.value == before


@pytest.mark.parametrize("value", [True, False])
def test_a_boolean_schema_is_its_own_bundle(value):
    assert bundle(schema_of(value)) is value


@pytest.mark.parametrize(
    ("root", "pointer", "cause"),
    [
        ({"$schema": "meta.json"}, "/$schema", "custom metaschema"),
        ({"items": {"$id": "old", "$schema": DRAFT_07}}, "/items/$schema", "another draft"),
        ({"$ref": DRAFT_07}, "/$ref", "metaschema"),
        ({"$schema": DRAFT_07, "contentEncoding": "base64"}, "/contentEncoding", "only an annotation"),
        ({"$schema": DRAFT_2019, "contains": {}, "unevaluatedItems": False}, "/contains", "unevaluatedItems"),
        ({"$ref": "absent.json"}, "/$ref", "does not resolve"),
    ],
)
def test_what_would_change_a_verdict_is_refused_at_its_place(root, pointer, cause):
    with pytest.raises(UnusableError) as caught:
        bundle(schema_of(root, meta={"type": "object"}))
    (problem,) = caught.value.problems
    assert (problem.file, problem.pointer) == ("root.json", pointer)
    assert cause in problem.message
