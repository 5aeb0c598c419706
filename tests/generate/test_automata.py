import itertools

import pytest

from returnkit.generate.automata import SearchLimitError, automaton, strings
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
    "^(?!a)(?=.*1).+$",
    "a(?!1$)",
    "(^a|1)(a$|é)",
    "a^1",
    r"^\p{L}+$",
    r"[^\p{Cc}\d]",
    r"^(?<name>\u{e9})",
]
TEXTS = ["".join(text) for length in range(4) for text in itertools.product("a1é\n\r", repeat=length)]


def only_in(pattern, other):
    wanted = {automaton(pattern): True, automaton(other): False}
    return () if pattern == other else tuple(itertools.islice(strings(wanted), 1))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_comparison_of_two_patterns_agrees_with_matching_them(pattern):
    for other in PATTERNS:
        found = only_in(pattern, other)
        shows = [text for text in (*found, *TEXTS) if matches(pattern, text) and not matches(other, text)]
        assert tuple(shows[:1]) == found


@pytest.mark.parametrize("pattern", ["(?<=a)b", r"(a)\1", "^a{99999}$"])
def test_a_lookbehind_a_backreference_and_a_huge_count_are_not_supported(pattern):
    assert automaton(pattern) is None


def test_a_search_that_would_blow_up_stops(monkeypatch):
    monkeypatch.setattr("returnkit.generate.automata._MOST_STEPS", 5000)
    with pytest.raises(SearchLimitError):
        only_in("^[ab]*a[ab]{30}$", "^[ab]*a[ba]{30}$")


def test_lengths_and_banned_strings_are_respected():
    assert list(strings({automaton("^[ab]+$"): True}, 2, 2, besides=["aa", "ab", "ba"])) == ["bb"]
    assert list(strings({automaton("^(ab)+$"): True}, 3, 3)) == []
