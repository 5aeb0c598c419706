import pytest


@pytest.mark.parametrize(
    ("schema", "warns"),
    [
        ({"type": "number", "multipleOf": 0.1}, True),
        ({"type": "number", "multipleOf": 0.5}, False),
        ({"type": "number", "multipleOf": 3}, False),
        ({"type": "string", "nullable": True}, True),
        ({"type": ["string", "null"], "nullable": True}, False),
        ({"type": "string", "enum": ["a"], "nullable": True}, False),
        ({"type": "string", "format": "date", "formatMinimum": "2030-01-01"}, True),
    ],
)
def test_a_warning_says_where_the_verdicts_differ(lint, schema, warns):
    assert [(problem.level, problem.code) for problem in lint(schema)] == [("warning", "ajv-differs")] * warns
    assert lint(schema, "ajv") == []
