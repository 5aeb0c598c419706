"""The house rules and the warnings."""

import pytest

from returnkit.lint import lint_schema
from returnkit.registry.catalog import Catalog

TEXT = {"type": "string"}
FIELDS = {
    "status": {"$ref": "#/$defs/status"},
    "reason": {"type": ["string", "null"]},
    "count": {"type": "integer", "minimum": 0, "maximum": 5},
    "journey": {"type": "string", "pattern": "^j-"},
    "tags": {"type": "array", "items": {"enum": ["slow", "flaky"]}},
    "mode": {"oneOf": [{"const": "quick"}, {"const": "full"}]},
    "flag": {"enum": [True, False]},
}


def having(**fields):
    return {"type": "object", "required": list(fields), "properties": fields}


BLOCKED = having(status={"const": "blocked"})
HAS_REASON = having(reason=TEXT)


def report(condition=BLOCKED, then=HAS_REASON, **keywords):
    return {
        "type": "object",
        "properties": FIELDS,
        "if": condition,
        "then": then,
        "$defs": {"status": {"allOf": [{"type": "string", "enum": ["clean", "blocked"]}]}},
    } | keywords


def without(keyword, schema):
    return {key: value for key, value in schema.items() if key != keyword}


def test_the_built_in_schemas_are_clean():
    catalog = Catalog(None)
    assert len(catalog.map.entries) > 1
    assert [problem for name in catalog.map.entries for problem in lint_schema(catalog.schema(name))] == []


@pytest.mark.parametrize(
    "schema",
    [
        report(),
        report(then=False),
        report(then=having(count={"type": "number"})),
        report(then=having(reason=True)),
        report(then=having(status={"enum": ["blocked", "failed"]})),
        report(then={"type": "object", "anyOf": [without("type", HAS_REASON)]}),
        report(having(count={"const": 2.0})),
        report(having(count={"type": "integer", "minimum": 5})),
        report(having(reason={"not": {"type": "array"}})),
        report(having(extra={"const": 1})),
        report({"type": "object", "properties": {"reason": False}}),
        report({"type": "object", "not": without("required", BLOCKED)}),
        report(without("required", BLOCKED) | {"allOf": [having(status=True)]}),
        report(without("required", BLOCKED), properties={"status": {"default": "blocked"}}),
        {"type": "string", "if": {"minLength": 2}, "then": {"pattern": "^j"}},
        {
            "if": {"$ref": "#/$defs/b"},
            "then": {"$ref": "#/$defs/r"},
            "$defs": {"b": BLOCKED, "r": HAS_REASON},
        },
    ],
)
def test_idiomatic_schemas_raise_no_alarm(schema, found):
    assert found(schema) == []


def test_if_and_then_each_state_their_type(found):
    schema = report(without("type", BLOCKED), {"anyOf": [HAS_REASON]})
    assert found(schema) == ["conditional-type /if", "conditional-type /then"]


def test_a_house_rule_gives_way_to_ajvs(found):
    schema = {"if": BLOCKED, "then": {"required": ["reason"]}}
    assert found(schema) == ["missing-type /then/required", "undefined-required /then/required/0"]


def test_house_rules_reach_what_ajv_does_not_compile(found):
    schema = {"$defs": {"spare": {"if": BLOCKED, "then": {"required": ["reason"]}}}}
    assert found(schema) == [
        "conditional-type /$defs/spare/then",
        "missing-stub /$defs/spare/then/required/0",
    ]


def test_a_nested_stub_is_compared_with_the_field_in_another_file(lint):
    schema = report(
        then=having(handover=having(cycle=TEXT)), properties={"handover": {"$ref": "envelope.json"}}
    )
    [problem] = lint(schema, envelope=having(cycle={"type": "integer"}))
    assert problem.code == "stub-type"
    assert problem.message == (
        'this stub says that handover.cycle is string, but the field is integer\nwrite "type": "integer"'
    )


@pytest.mark.parametrize(
    ("condition", "absent", "advice"),
    [
        (
            having(handover=without("required", BLOCKED)),
            "handover.status",
            '"status" to required in its handover',
        ),
        (without("required", having(handover=BLOCKED)), "handover", '"handover" to required in the if'),
        (
            without("required", having(handover=without("required", BLOCKED))),
            "handover or handover.status",
            '"handover" to required in the if and "status" to required in its handover',
        ),
    ],
)
def test_each_step_to_a_nested_field_must_be_required(condition, absent, advice, lint):
    [problem] = lint(report(condition))
    assert problem.message == f"this if also matches when {absent} is absent\nadd {advice}"


@pytest.mark.parametrize(
    ("field", "test", "words"),
    [
        ("status", {"const": "Blocked"}, 'it allows clean, blocked\ndid you mean "blocked"?'),
        ("status", {"enum": ["clean", "done"]}, 'status can never be "done"'),
        ("status", {"not": {"const": "claen"}}, 'did you mean "clean"?'),
        ("status", {"type": "string", "pattern": "^fail"}, "can never meet this condition"),
        ("count", {"const": "3"}, "it must be an integer\ndid you mean 3?"),
        ("count", {"const": 6}, "it must be at most 5"),
        ("count", {"type": "integer", "exclusiveMinimum": 5}, "can never meet exclusiveMinimum 5"),
        ("count", {"type": "integer", "maximum": -1}, "its minimum is 0"),
        ("count", TEXT, "count can never be string: it is integer"),
        ("journey", {"const": "cart"}, "it must match the pattern ^j-"),
        ("tags", {"type": "array", "contains": {"const": "flakey"}}, 'did you mean "flaky"?'),
        ("mode", {"const": "quik"}, 'it allows quick, full\ndid you mean "quick"?'),
        ("flag", {"const": 1}, "flag can never be 1"),
    ],
)
def test_a_condition_that_can_never_hold(field, test, words, lint):
    [problem] = lint(report(having(**{field: test})))
    assert (problem.code, problem.level) == ("impossible-condition", "warning")
    assert words in problem.message


def test_a_condition_on_a_field_that_is_not_allowed(lint):
    [problem] = lint(report(having(stauts={"const": "blocked"}), additionalProperties=False))
    assert problem.message.endswith('did you mean the field "status"?')


def test_a_then_that_demands_the_impossible(found):
    schema = report(having(count={"const": 0}), having(status={"const": "cleen"}))
    assert found(schema) == ["impossible-condition /then/properties/status/const"]


def test_a_condition_in_a_definition_is_checked_where_it_is_used(found):
    schema = report({"$ref": "#/$defs/stuck"})
    schema["$defs"]["stuck"] = having(status={"const": "stuck"})
    assert found(schema) == ["impossible-condition /$defs/stuck/properties/status/const"]


def test_a_format_that_ajv_refuses_is_not_also_a_warning(found):
    assert found({**TEXT, "format": "colour"}) == ["unknown-format /format"]


def test_a_condition_on_null_is_possible_with_nullable(found):
    schema = report(having(note={"const": None}))
    assert found(schema | {"properties": FIELDS | {"note": TEXT | {"nullable": True}}}) == [
        "ajv-differs /properties/note/nullable"
    ]
    assert found(schema | {"properties": FIELDS | {"note": TEXT}}) == [
        "impossible-condition /if/properties/note/const"
    ]


def test_pattern_properties_limit_what_a_condition_can_meet(found):
    schema = report(having(x_size={"const": "big"}), patternProperties={"^x_": {"type": "integer"}})
    assert found(schema) == ["impossible-condition /if/properties/x_size/const"]
