import pytest
from support import contract_for, problems_for, read

from returnkit.problems import UnreadableError


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"^\d$", "3", "٣"),
        (r"^\w$", "e", "é"),
        ("^a$", "a", "a\n"),
        ("^.$", "😀", "\u2028"),
        (r"^\s$", "\ufeff", "\x85"),
        (r"a\b", "aé", "ab"),
        (r"a\B", "ab", "aé"),
        (r"^[\b]$", "\b", "b"),
        (r"^\\b$", "\\b", ""),
        ("^[^]$", "\n", ""),
        ("^a[]?$", "a", "a]"),
        (r"^\ud83d\ude00$", "😀", "x"),
        (r"^[a\-c]\_$", "-_", "b_"),
        (r"^(?!x)\p{L}$", "é", "x"),
    ],
)
def test_patterns_follow_ecma_262(pattern, matching, other):
    assert not problems_for({"pattern": pattern}, matching)
    assert [problem.code for problem in problems_for({"pattern": pattern}, other)] == ["pattern"]
    keyed = {"patternProperties": {pattern: {"type": "null"}}}
    assert len(problems_for(keyed, {matching: 1, other: 1})) == 1


def test_nested_repeats_alone_need_no_backtracking():
    assert [problem.code for problem in problems_for({"pattern": "^(a+)+$"}, "a" * 5000 + "!")] == ["pattern"]


EXPLOSIVE = r"^(a+)+\1$"


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"properties": {"x": {"pattern": EXPLOSIVE}}}, f"x: {'a' * 60}!"),
        ({"properties": {"x": {"not": {"pattern": EXPLOSIVE}}}}, f"x: {'a' * 60}!"),
        ({"properties": {"x": {"pattern": "(?=.*z)a"}}}, f"x: {'a' * 200_000}"),
        ({"patternProperties": {EXPLOSIVE: False}}, f"{'a' * 60}!: 1"),
    ],
    ids=["exponential", "negated", "quadratic", "key"],
)
def test_a_text_past_the_backtracking_limit_is_neither_passed_nor_failed(schema, text):
    with pytest.raises(UnreadableError) as caught:
        list(contract_for(schema).faults(read(f"first: 1\n{text}")))
    assert "backtracking limit" in caught.value.problem.message
    assert caught.value.problem.line == 2


def test_a_text_with_very_many_alternatives_does_not_crash_the_regex_format():
    assert problems_for({"format": "regex"}, "a|" * 200_000) == []
