import pytest

from returnkit.schema.schema import literal_schema


@pytest.mark.parametrize(
    ("limits", "statuses"),
    [
        ([{"enum": ["a", "b", 1]}], ["a", "b"]),
        ([{"enum": ["a", "b"]}, {"const": "b"}], ["b"]),
        ([{"const": "a"}, {"const": "b"}, {"const": "b"}], []),
    ],
)
def test_the_statuses_are_the_texts_that_every_limit_allows(limits, statuses):
    handover = {"properties": {"status": {"allOf": limits}}}
    assert literal_schema("demo", {"properties": {"handover": handover}}, "demo.json").statuses == statuses
