"""`Registry.validate_value` and `Registry.extract`."""

import datetime
import json
from collections import OrderedDict

import pytest
from support import CLEAN, ROOT, fenced, write

from returnkit import Registry

HANDOVER = {"role": "probe-j-cart", "status": "clean", "next-action": "Go on."}


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def test_a_value_picks_its_schema_by_role(builtin):
    result = builtin.validate_value(OrderedDict(handover=HANDOVER))
    assert (result.ok, result.schema, result.document) == (True, "probe", {"handover": HANDOVER})


@pytest.mark.parametrize("path", sorted((ROOT / "fixtures").glob("*valid.*")), ids=lambda path: path.name)
def test_a_value_gets_the_same_verdict_as_its_text(builtin, path):
    value = builtin.extract(path.read_bytes()).document
    for name in builtin.schemas:
        as_value, as_text = builtin.validate_value(value, name), builtin.validate(json.dumps(value), name)
        assert as_value.outcome == as_text.outcome
        assert {(p.code, p.pointer) for p in as_value.problems} == {
            (p.code, p.pointer) for p in as_text.problems
        }


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (
            {"handover": {"role": "probe-1", "status": "clean", "next_action": "a"}},
            'found "next_action": did',
        ),
        (
            {"handover": {"role": "probe-1", "next-action": "a"}, "status": "clean"},
            "found status: it belongs",
        ),
        ({"handover": {"Role": "probe-1"}}, 'found "Role": did you mean "role"?'),
        ({"handover": HANDOVER, "big": 2**60}, "past 2^53"),
    ],
)
def test_no_problem_of_a_value_names_a_line(builtin, value, hint):
    (problem,) = builtin.validate_value(value).problems
    assert (problem.file, problem.line, problem.column) == ("<value>", None, None)
    assert hint in problem.message
    assert "line" not in problem.message


@pytest.mark.parametrize(
    ("part", "code", "pointer", "cause"),
    [
        ({1}, "not-json", "/x", "x is of type set, which JSON does not have; use a list"),
        ([(1, 2)], "not-json", "/x/0", "x[0] is of type tuple"),
        (b"a", "not-json", "/x", "of type bytes"),
        (datetime.date(2020, 1, 1), "not-json", "/x", "of type date"),
        (float("nan"), "not-json", "/x", "x is nan"),
        (float("-inf"), "not-json", "/x", "x is -inf"),
        ({1: "a"}, "not-json", "/x", "a key of type int"),
        ({None: "a"}, "not-json", "/x", "a key of type NoneType"),
        ("\ud83d\ude00", "not-json", "/x", "surrogate"),
        ({"\ud800": 1}, "not-json", "/x", "surrogate"),
        pytest.param(10**5000, "limit", "/x", "500 digits", id="long-integer"),
        pytest.param(nested(5000), "limit", "/x" + "/0" * 127, "depth limit", id="deep"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_is_not_json_is_unreadable_and_never_converted(builtin, part, code, pointer, cause):
    result = builtin.validate_value({"handover": HANDOVER, "x": part}, "probe")
    (problem,) = result.problems
    assert (result.outcome, result.schema, result.document) == ("unreadable", "probe", None)
    assert (problem.code, problem.pointer, problem.line) == (code, pointer, None)
    assert cause in problem.message


def test_a_cycle_is_refused_but_a_shared_part_is_not(builtin):
    shared = []
    value = {"handover": HANDOVER, "a": shared, "b": shared}
    assert builtin.validate_value(value).ok
    shared.append(value)
    (problem,) = builtin.validate_value(value).problems
    assert (problem.pointer, "cycle" in problem.message) == ("/a/0", True)


def test_a_value_has_the_limits_of_a_text(builtin):
    anything = write("s.json", {})
    assert [builtin.validate_value(nested(depth), anything).ok for depth in (128, 129)] == [True, False]
    assert [Registry.builtin(max_size=size).validate_value("é", anything).ok for size in (4, 3)] == [
        True,
        False,
    ]
    doubled = []
    for _ in range(100):
        doubled = [doubled, doubled]
    assert "size limit" in builtin.validate_value(doubled, anything).problems[0].message


def test_extract_gives_the_document_and_its_warnings(builtin):
    result = builtin.extract(fenced("a: issue #4\n"), source="r.md")
    assert (bool(result), result.document) == (True, {"a": "issue"})
    assert [(p.level, p.file, p.line) for p in result.problems] == [("warning", "r.md", 4)]
    assert builtin.extract(fenced(CLEAN).encode("utf-16")).document == {"handover": HANDOVER}


def test_extract_says_why_there_is_no_document(builtin):
    result = builtin.extract("I ran out of time.")
    assert (bool(result), result.document, result.problems[0].code) == (False, None, "no-document")
    assert "fenced block" in result.problems[0].message
    with pytest.raises(TypeError, match="read_bytes"):
        builtin.extract(ROOT / "README.md")


def test_extract_counts_the_warnings_past_the_limit():
    result = Registry.builtin(max_problems=2).extract(json.dumps({"ids": [2**60] * 5}))
    assert (len(result.problems), result.omitted) == (2, 3)
