import base64
from itertools import islice

import pytest
from support import contract_for

from returnkit.generate import texts
from returnkit.generate.builder import ValueBuilder
from returnkit.generate.strings import more_strings_for, strings_for
from returnkit.schema import patterns
from returnkit.validation.engine import Engine
from returnkit.values import ABSENT


def example(schema):
    schema = contract_for(schema).schema
    return ValueBuilder(schema, Engine(schema, formats=True)).example(schema.root_view)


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


@pytest.mark.parametrize(
    "rules",
    [
        {"pattern": "^(?![-.]*$)-?0*[0-9]*[.]?[0-9]*$"},
        {"pattern": r"^(?=.*[A-Z])(?=.*\d)(?=.*[#?])(?!.*a).{8,}$"},
        {"format": "date-time", "pattern": r"\.\d{6}\+02:00$"},
        {"format": "date", "pattern": "^19"},
        {"format": "uuid", "pattern": "^.{14}7"},
        {"format": "uri", "pattern": r"^s3://[a-z]+/.+\.csv$"},
        {"format": "email", "minLength": 121},
        {"format": "email", "pattern": r"@corp\.example$", "maxLength": 15},
        {"allOf": [{"pattern": "^a"}, {"pattern": "z$"}, {"pattern": "-"}]},
    ],
)
def test_a_string_is_found_for_several_rules_at_once(rules):
    assert isinstance(example({"type": "string", **rules}), str)


def test_a_format_that_only_ajv_checks_gets_a_fitting_example():
    assert base64.b64decode(example({"type": "string", "format": "byte"}), validate=True)


@pytest.mark.parametrize(
    "rules",
    [
        {"patternProperties": {"^[a-z]{2}-[0-9]$": {}}, "additionalProperties": False},
        {"patternProperties": {"^x-": {}}, "additionalProperties": False},
        {"propertyNames": {"pattern": "^[A-Z]{3}$"}},
        {},
    ],
)
def test_an_object_gets_as_many_keys_as_it_needs(rules):
    assert len(example({"type": "object", "minProperties": 60, **rules})) == 60


@pytest.mark.parametrize("name", [name for name, own in texts._FORMATS.items() if own.is_sure])
def test_the_patterns_that_proofs_rest_on_agree_with_the_validator(name):
    own, schema = texts._FORMATS[name], contract_for({"format": name}).schema
    has_format, pattern = Engine(schema, formats=True).accepts, f"^(?:{own.pattern})$"
    matches = list(islice(more_strings_for(pattern), 100))
    assert len(matches) == 100
    near = [
        text[:at] + char + text[at + 1 :] for text in matches for at in range(len(text)) for char in "029a "
    ]
    for text in [*matches, *near, "0000-02-29", "1900-02-29"]:
        is_match = patterns.matches(pattern, text)
        assert has_format(text) == is_match if own.is_exact else has_format(text) >= is_match, text
