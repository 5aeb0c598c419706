import random

import pytest
from export.helpers import BUILTIN, DRAFT_07, documents_of, schema_of, verdicts

from returnkit.export.bundle import bundle, reopened
from returnkit.export.claude_code import claude_code_form
from returnkit.export.overview import overview
from returnkit.validation.engine import Engine

LATER_KEYWORDS = {"prefixItems", "dependentRequired", "dependentSchemas", "minContains", "maxContains"}
LATER_KEYWORDS |= {"unevaluatedItems", "unevaluatedProperties", "$anchor", "$dynamicRef"}
DATE = {"type": "string", "format": "date"}


def in_client(form, values):
    assert form["$schema"] == DRAFT_07
    for node in reopened(form, "form").nodes:
        assert LATER_KEYWORDS.isdisjoint(node.keywords)
        assert "$ref" not in node.keywords or len(node.keywords) == 1
    return verdicts(form, values, formats=False)


@pytest.mark.parametrize("name", BUILTIN.map.entries)
def test_a_builtin_schema_loses_nothing(name):
    schema, documents = BUILTIN.schema(name), documents_of(name)
    form, lost = claude_code_form(schema)
    assert [problem for problem in lost if "max-bytes" not in problem.message] == []
    assert in_client(form, documents) == list(map(Engine(schema, formats=True).accepts, documents))


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"$ref": "#/$defs/n", "maximum": 3, "$defs": {"n": {"minimum": 2}}}, [2], [1, 4]),
        ({"prefixItems": [{"type": "string"}], "items": {"type": "null"}}, [["a", None]], [[1], ["a", 1]]),
        (
            {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": {"required": ["c"]}}},
            [{}],
            [{"a": 1, "b": 1}],
        ),
        ({"allOf": [{"properties": {"a": True}}], "unevaluatedProperties": False}, [{"a": 1}], [{"b": 1}]),
        ({"allOf": [{"prefixItems": [True]}], "unevaluatedItems": False}, [[1]], [[1, 2]]),
        ({"contains": {"const": 1}, "minContains": 0}, [[], [2]], []),
        (
            {"properties": {"ab": {"minimum": 1}}, "patternProperties": {"^a": {"maximum": 1}}},
            [{"ab": 1}],
            [{"ab": 0}],
        ),
        ({"multipleOf": 0.25, "enum": [0.5, 0.5, 0.6]}, [0.5], [0.6]),
        (
            {
                "properties": {"a.b": True},
                "patternProperties": {"^[😀-😎]": True},
                "additionalProperties": False,
            },
            [{"a.b": 1, "😀": 1}],
            [{"axb": 1}],
        ),
        ({"enum": []}, [], [1]),
    ],
)
def test_what_can_be_translated_is_exact(schema, valid, invalid):
    form, lost = claude_code_form(schema_of(schema))
    assert lost == []
    assert in_client(form, valid + invalid) == [True] * len(valid) + [False] * len(invalid)


@pytest.mark.parametrize(
    ("schema", "valid", "invalid", "pointer"),
    [
        ({"not": DATE, "maxLength": 3}, "x", "long", "/not/format"),
        ({"if": DATE, "then": {"minLength": 9}, "else": {"type": "string"}}, "x", 1, "/if/format"),
        ({"oneOf": [DATE, {"const": "x"}]}, "x", 1, "/oneOf/0/format"),
        ({"not": {"$ref": "#/$defs/d"}, "maximum": 0, "$defs": {"d": DATE}}, "x", 1, "/$defs/d/format"),
        ({"contains": {"const": 1}, "maxContains": 1}, [1], [2], "/maxContains"),
        ({"multipleOf": 0.1, "maximum": 1}, 0.3, 2, "/multipleOf"),
        (
            {"anyOf": [{"properties": {"a": {"const": 1}}}, True], "unevaluatedProperties": False},
            {"a": 1},
            {"b": 1},
            "/unevaluatedProperties",
        ),
    ],
)
def test_a_lost_rule_is_listed_and_makes_nothing_stricter(schema, valid, invalid, pointer):
    form, lost = claude_code_form(schema_of(schema))
    assert [(problem.code, problem.pointer) for problem in lost] == [("lost-rule", pointer)]
    assert in_client(form, [valid, invalid]) == [True, False]


def test_the_root_says_object_only_if_nothing_else_is_valid():
    assert claude_code_form(schema_of({"allOf": [{"type": "object"}]})).schema["type"] == "object"
    assert "type" not in claude_code_form(schema_of({"required": ["a"]})).schema


def random_schema(pick, depth, references):
    def inner():
        return random_schema(pick, depth - 1, references)

    leaves = [True, False, DATE, {"format": "date"}, {"type": "object"}, {"const": 1}, {"required": ["a"]}]
    if not depth:
        return pick.choice([*leaves, {"multipleOf": 0.3}, *references])
    makers = [
        lambda: {pick.choice(["allOf", "anyOf", "oneOf", "prefixItems"]): [inner(), inner()]},
        lambda: {pick.choice(["not", "items", "additionalProperties", "propertyNames"]): inner()},
        lambda: {pick.choice(["unevaluatedProperties", "unevaluatedItems"]): pick.choice([False, inner()])},
        lambda: {key: inner() for key in ["if", *pick.sample(["then", "else"], pick.randint(0, 2))]},
        lambda: {
            pick.choice(["properties", "patternProperties", "dependentSchemas"]): {pick.choice("ab"): inner()}
        },
        lambda: {"contains": inner(), pick.choice(["minContains", "maxContains"]): pick.randint(0, 2)},
        lambda: {"properties": {"b": {"$ref": "#"}}},
    ]
    return {k: v for make in pick.sample(makers, pick.randint(1, 2)) for k, v in make().items()}


def test_no_random_form_rejects_a_valid_document_or_hides_a_loss():
    scalars = [1, 3, "x", "2031-04-09"]
    values = [*scalars, [], {}, *([a] for a in scalars), *([a, b] for a in scalars for b in scalars)]
    values += [{key: value} for key in "ab" for value in values[:8]] + [{"a": 1, "b": {"a": "x"}}, [1, 1, 1]]
    pick, exact = random.Random(0), 0
    for _ in range(400):
        source = random_schema(pick, pick.randint(1, 3), [{"$ref": "#/$defs/d"}] * 2)
        schema = schema_of({**source, "$defs": {"d": random_schema(pick, 1, [])}})
        expected = list(map(Engine(schema, formats=True).accepts, values))
        form, lost = claude_code_form(schema)
        actual = in_client(form, values)
        assert all(after for before, after in zip(expected, actual, strict=True) if before), source
        assert lost or actual == expected, source
        assert verdicts(bundle(schema), values) == expected, source
        assert all(rule.name.endswith((".", ":")) for rule in overview(schema).rules)
        exact += not lost
    assert 40 < exact < 360
