import pytest
from support import read, refusal


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ('"b": [1,]', 8, "trailing comma"),
        ('"b": 1,', 7, "trailing comma"),
        ('"b": 1 // why', 8, "no comments"),
        ('/* why */ "b": 1', 1, "no comments"),
        ("'b': 1", 1, "single quotes"),
        ('"b": \u201cx\u201d', 6, "curly quote"),
        ('"b": "x\u201d', 9, "curly quote"),
        ('"b": True', 6, "spells it true"),
        ('"b": None', 6, "spells it null"),
        ('"b": NaN', 6, "not a number that JSON can hold"),
        ('"b": -Infinity', 6, "not a number that JSON can hold"),
        ('"b": 1e999', 6, "too large"),
        ('"b": 1e-999', 6, "too small"),
        ('"b": 007', 7, "not a JSON number"),
        ("b: 1", 1, "key in double quotes"),
        ('"b" 1', 5, "colon"),
        ('"b": 1 "c": 2', 8, "comma is missing"),
        ('"b": "say "hi" now"', 12, "quote inside a string"),
        ('"b": "C:\\dir"', 9, "backslash"),
        ('"b": "a\tb"', 8, "write it as \\t"),
        ('"b": "\\ud83d"', 6, "surrogate"),
        ('"b": ...', 6, "ellipsis"),
        ('"b":\u00a01', 5, "invisible"),
        ('"b": [1}', 8, "does not match"),
        ('"\\u0061": 2', 1, "on line 2 and again on line 3"),
    ],
)
def test_each_slip_is_named_at_its_place(line, column, cause):
    problem = refusal('{\n"a": 1,\n' + line + "\n}\n", "json")
    assert cause in problem.message
    assert (problem.line, problem.column) == (3, column)


def test_text_cut_at_any_point_is_called_cut_off():
    text = '{"a": [true, false, null, -1.5e+3], "b": "x\\u00e9\\n", "c": {}}'
    assert {refusal(text[:length], "json").code for length in range(1, len(text))} == {"truncated"}


def test_a_second_value_is_refused():
    assert "only one value" in refusal('{"a": 1}\n{"a": 2}', "json").message


def test_a_duplicate_is_found_even_before_a_later_syntax_error():
    assert refusal('[{"a": 1, "a": 2}, oops', "json").code == "duplicate-key"


def test_an_integer_past_2_to_the_53_is_exact_and_warned_about():
    document = read(f'{{"safe": {2**53}, "text": "{2**60}", "ids": [0, {-(2**53) - 1}]}}')
    assert document.value["ids"][1] == -(2**53) - 1
    assert [(warning.code, warning.pointer) for warning in document.warnings()] == [("big-integer", "/ids/1")]


def test_long_digits_in_a_string_or_a_fraction_need_no_walk_over_the_tokens(monkeypatch):
    monkeypatch.setattr("returnkit.reading.json_text._TokenWalk", None)
    document = read('{"id": "12345678901234567890", "score": 0.12345678901234567}', "json")
    assert document.value == {"id": "12345678901234567890", "score": 0.12345678901234567}
