import itertools

import pytest

from returnkit.diff.strings import only_in
from returnkit.schema.patterns import matches

PATTERNS = [
    "a",
    "^a",
    "a$",
    "^a|1$",
    "^(a|1)*$",
    r"^\w+$",
    r"^\S$",
    "^.$",
    "^[^a]?1",
    r"\d{2}",
    "^$",
    r"^[a\s]{1,2}$",
]
TEXTS = ["".join(text) for length in range(4) for text in itertools.product("a1é\n\r", repeat=length)]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_comparison_of_two_patterns_agrees_with_matching_them(pattern):
    for other in PATTERNS:
        found = only_in(pattern, other)
        shows = [text for text in (*found, *TEXTS) if matches(pattern, text) and not matches(other, text)]
        assert tuple(shows[:1]) == found


@pytest.mark.parametrize("pattern", ["a.{30}", "^[ab]*a[ab]{30}$", "(?=a)", r"(a)\1", "a^b", "^a{9999}$"])
def test_what_is_irregular_or_would_blow_up_is_unknown(pattern):
    assert only_in(pattern, "x") is None
