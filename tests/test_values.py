import pytest

from returnkit.values import canonical, distinct, equal


@pytest.mark.parametrize(
    ("one", "other", "are_equal"),
    [
        (1, 1.0, True),
        (10**20, 1e20, True),
        (0, -0.0, True),
        ({"a": [2.0], "b": "x.0"}, {"b": "x.0", "a": [2]}, True),
        (1, True, False),
        ([0], [False], False),
        ("1.0", "1", False),
        (1.05, 1, False),
    ],
)
def test_equality_is_that_of_json_schema(one, other, are_equal):
    assert equal(one, other) == (canonical(one) == canonical(other)) == are_equal


def test_the_first_of_equal_values_is_kept():
    assert repr(distinct([1, True, 1.0, "a", "a"])) == "[1, True, 'a']"
