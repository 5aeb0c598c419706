import random

import jsonschema
import pytest
from support import problems_for, random_schema, random_value

from returnkit.values import follow_pointer


def places(schema, value):
    return [(problem.pointer, problem.code) for problem in problems_for(schema, value)]


def test_all_faults_come_in_the_order_of_the_document():
    schema = {"required": ["z"], "properties": {"a": {"type": "null"}, "b": {"items": {"minimum": 1}}}}
    assert places(schema, {"b": [0, 1, 0], "a": 1}) == [
        ("", "required"),
        ("/b/0", "minimum"),
        ("/b/2", "minimum"),
        ("/a", "type"),
    ]


def test_awkward_keys_keep_their_pointers():
    value = {"": 1, "007": 1, "7": "", "a/b~": 1}
    assert places({"additionalProperties": {"type": "string"}}, value) == [
        ("/", "type"),
        ("/007", "type"),
        ("/a~1b~0", "type"),
    ]


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        ({"allOf": [{"type": "string"}, {"type": "string"}]}, 1, "must be a string"),
        ({"type": "string", "enum": ["a", "b"]}, 1, "allows a, b"),
        ({"allOf": [{"enum": ["a", "b", "c"]}, {"enum": ["b", "c", "d"]}]}, "z", "allows b, c"),
        ({"minimum": 0, "allOf": [{"minimum": 2}]}, -1, "at least 2"),
        ({"minLength": 1, "pattern": "^a"}, "", "match the pattern"),
        ({"if": True, "then": {"required": ["a"]}, "required": ["a"]}, {}, "it is required"),
        (
            {"allOf": [{"properties": {"a": {"const": 1}}}], "unevaluatedProperties": False},
            {"a": 2},
            "must be 1",
        ),
    ],
)
def test_one_fault_gives_one_problem(schema, value, message):
    [problem] = problems_for(schema, value)
    assert message in problem.message
    assert "because" not in problem.message


def test_a_dynamic_reference_is_explained_by_the_schema_that_extends_it():
    tree = {
        "$id": "tree",
        "$dynamicAnchor": "node",
        "properties": {"kids": {"items": {"$dynamicRef": "#node"}}},
    }
    schema = {"$dynamicAnchor": "node", "$ref": "tree", "required": ["name"], "$defs": {"tree": tree}}
    assert places(schema, {"name": 1, "kids": [{"name": 2}, {}]}) == [("/kids/1", "required")]


def test_nested_unions_are_explained_to_the_leaf_and_still_rejected_when_too_deep_for_that():
    schema = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
    shallow, deep = (problems_for(schema, yaml="[" * depth + "null" + "]" * depth) for depth in (60, 128))
    assert [problem.pointer for problem in shallow] == ["/0" * 60]
    assert len(deep) == 1


def test_exactly_the_documents_that_python_jsonschema_rejects_are_explained():
    generator, rejected = random.Random(7), 0
    for _ in range(500):
        schema = random_schema(generator)
        for value in (random_value(generator) for _ in range(4)):
            problems = problems_for(schema, value)
            assert bool(problems) != jsonschema.Draft202012Validator(schema).is_valid(value), (schema, value)
            assert all(p.code != "schema" and follow_pointer(value, p.pointer) is not None for p in problems)
            rejected += bool(problems)
    assert 500 < rejected < 1500


def test_a_rule_that_arrives_by_two_ways_does_not_double_at_each_level():
    link = {"properties": {"next": {"$ref": "#"}}}
    schema = {"type": "object", "allOf": [link, link]}
    assert len(problems_for(schema, yaml="{next: " * 40 + "1" + "}" * 40)) == 1
