import random

import pytest
from support import contract_for, random_schema, random_value

from returnkit.schema.keywords import KNOWN_TO_DRAFT, type_of
from returnkit.schema.schema import literal_schema
from returnkit.validation.engine import Engine
from returnkit.values import equal, members

DRAFT_07 = "http://json-schema.org/draft-07/schema#"


def view_of(schema):
    return literal_schema("demo", schema, "demo.json").root_view


def test_rules_are_gathered_through_references_and_all_of():
    view = view_of(
        {
            "$ref": "#/$defs/base",
            "allOf": [{"required": ["b"], "properties": {"a": {"type": "integer", "enum": [2.0, True, 3]}}}],
            "$defs": {"base": {"required": ["a"], "properties": {"a": {"type": "number", "enum": [1, 2]}}}},
        }
    )
    field = view.fields["a"]
    assert (view.required, field.declared_types, field.values) == (("a", "b"), ["integer"], [2])


def test_an_older_draft_is_read_by_its_own_rules():
    view = view_of(
        {
            "$schema": DRAFT_07,
            "properties": {
                "ref": {"$ref": "#/definitions/text", "type": "integer", "allOf": [False]},
                "pair": {"items": [{"const": 1}], "additionalItems": False},
            },
            "dependencies": {"ref": ["pair"]},
            "definitions": {"text": {"type": "string"}},
        }
    )
    assert view.member("ref").types == {"string"}
    assert (view.at(("pair", 0)).values, view.at(("pair", 1)).is_forbidden) == ([1], True)
    assert [(one.keyword, one.test, one.requires) for one in view.conditionals] == [
        ("dependencies", "ref", ("pair",))
    ]


def test_a_member_gets_the_rules_for_its_name_its_pattern_or_the_rest():
    view = view_of(
        {
            "properties": {"xa": {"minimum": 1}},
            "patternProperties": {"^x": {"minimum": 2}},
            "additionalProperties": {"minimum": 3},
        }
    )
    assert [view.member(name).all("minimum") for name in ("xa", "xb", "y")] == [[1, 2], [2], [3]]


def test_a_tag_is_the_constant_that_differs_in_every_branch():
    def branch(status):
        return {"properties": {"v": {"const": 1}, "handover": {"properties": {"status": {"const": status}}}}}

    tagged = view_of({"oneOf": [branch("a"), branch("b"), {"type": "null"}]})
    untagged = view_of({"oneOf": [branch("a"), branch("a")]})
    assert (tagged.unions[0].tag, untagged.unions[0].tag) == (("handover", "status"), None)


def test_a_union_narrows_types_and_choices():
    view = view_of({"anyOf": [{"const": "a"}, {"enum": [None, "b"]}]})
    assert (view.types, view.values, view.choices) == ({"string", "null"}, None, ["a", None, "b"])


def test_a_conditional_knows_the_fields_that_decide_it():
    test = {"required": ["a"], "not": {"properties": {"b": {"required": ["c"]}}}}
    assert view_of({"if": test, "then": False}).conditionals[0].tested == [("a",), ("b", "c")]


def test_a_recursive_schema_has_a_fixed_number_of_views():
    view = view_of({"type": "object", "properties": {"next": {"$ref": "#"}}})
    assert view.at(("next",) * 500) is view.member("next")


def test_a_dynamic_reference_is_followed_where_it_has_one_target():
    view = view_of({"$dynamicAnchor": "node", "type": "array", "items": {"$dynamicRef": "#node"}})
    assert view.at((0, 0)).types == {"array"}


@pytest.mark.parametrize("junk", [None, 5, "(", [5], {"(": 5}, [[]], {"a": [5]}], ids=repr)
def test_malformed_keywords_never_raise(junk):
    for keyword in sorted(KNOWN_TO_DRAFT["2020-12"]):
        view = view_of({keyword: junk, "allOf": [{"required": ["a"]}, {keyword: junk}]})
        view.types, view.choices, view.constants, view.member("a"), view.member(0), view.with_branches()
        [union.tag for union in view.unions], [one.tested for one in view.conditionals]
        assert view.required == ("a",)


def test_what_a_view_says_holds_of_every_valid_value():
    generator, checked = random.Random(1), 0
    for _ in range(400):
        schema = contract_for(random_schema(generator)).schema
        engine = Engine(schema, formats=True)
        for value in filter(engine.accepts, [random_value(generator) for _ in range(10)]):
            pending = [(schema.root_view, value)]
            for view, part in pending:
                assert type_of(part) in view.types
                assert view.choices is None or any(equal(part, choice) for choice in view.choices)
                assert not isinstance(part, dict) or set(view.required) <= part.keys()
                pending += ((view.member(step), member) for step, member in members(part))
            checked += 1
    assert checked > 1000


def test_nullable_adds_null_only_to_the_type_beside_it_and_only_when_asked():
    text = {"type": "string", "nullable": True}
    view = view_of({"anyOf": [text, {"type": "boolean"}]})
    assert view.types_with_nullable == {"string", "boolean", "null"}
    assert view.types == {"string", "boolean"}
    assert view_of({"type": "string", "allOf": [text]}).types_with_nullable == {"string"}
