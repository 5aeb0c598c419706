import pytest

from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.schema import literal_schema
from returnkit.wording.describe import describe
from returnkit.wording.rules import phrase_for


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": ["integer", "null"], "minimum": 1, "maximum": 8}, "an integer from 1 to 8, or null"),
        (
            {"type": ["string", "integer"], "minLength": 2},
            "a string that has at least 2 characters, or an integer",
        ),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "a string or null"),
        ({"enum": ["a", "b", "c"], "allOf": [{"enum": ["c", "b"]}]}, "one of b, c"),
        (
            {"required": ["id"], "properties": {"kind": {"const": "x"}}},
            'an object that has id and kind set to "x"',
        ),
    ],
)
def test_a_schema_is_described_type_by_type(schema, words):
    assert describe(literal_schema("demo", schema, "demo.json").root_view) == words


def test_every_assertion_has_words():
    samples = {"type": "string", "enum": [1], "pattern": "a", "format": "date"}
    assert [keyword for keyword in ASSERTIONS if not phrase_for(keyword, samples.get(keyword, 1))] == []


def test_only_the_full_wording_gives_every_value():
    values = list(range(100))
    assert str(phrase_for("enum", values)).endswith("29 and 70 more")
    assert phrase_for("enum", values, full=True).fact.endswith("98, 99")
