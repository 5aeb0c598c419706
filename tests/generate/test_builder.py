import pytest
from support import contract_for

from returnkit.generate.builder import Builder
from returnkit.generate.strings import strings_for
from returnkit.schema import patterns
from returnkit.validation.engine import Engine
from returnkit.values import ABSENT


def example(schema):
    schema = contract_for(schema).schema
    return Builder(schema, Engine(schema, formats=True)).example(schema.root_view)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^v\d+\.\d+$",
        "^[^a-z0-9]{3}$",
        r"^(?<x>ab|c)\k<x>$",
        r"^\p{Lu}\p{L}+$",
        r"^(?=.*\d)(?!a)\w{4,}$",
        "^[ä-ü]$",
    ],
)
def test_a_string_is_found_for_a_pattern(pattern):
    assert any(patterns.matches(pattern, text) for text in strings_for(pattern))


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 4}, 12),
        ({"type": "string", "pattern": "^id-[0-9]+$", "minLength": 6}, "id-111"),
        ({"type": "array", "minItems": 2, "uniqueItems": True, "items": {"enum": [1, 2]}}, [1, 2]),
        ({"type": "object", "required": ["a"], "dependentRequired": {"a": ["b"]}}, {"a": "x", "b": "x"}),
        ({"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#"}}}, ABSENT),
        ({"type": "integer", "minimum": 2, "maximum": 1}, ABSENT),
    ],
)
def test_an_example_is_small_and_valid_or_there_is_none(schema, value):
    assert example(schema) == value
