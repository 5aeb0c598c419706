import json
from collections import Counter
from random import Random

import pytest
from support import write

from returnkit.stats import drift


@pytest.fixture
def drift_of(stats):
    def run(schema, values, *flags):
        write("s.json", schema)
        write("r.jsonl", "".join(json.dumps(value) + "\n" for value in values))
        return stats("r.jsonl", "--schema", "s.json", *flags)["schemas"]["s"]

    return run


def having(*names, **fields):
    return {"properties": {name: {} for name in names} | fields}


TREE = having("name", kids={"items": {"$ref": "#"}})
FIX = having("patch", kind={"const": "fix"}, data=having("lines"))
SKIP = having("reason", kind={"enum": ["skip", "defer"]}, data=having("until"))
TAGGED = having("note") | {"oneOf": [FIX, SKIP]}
UNDECLARED = {
    "another branch": (TAGGED, {"kind": "defer", "note": 1, "reason": 1, "patch": 1}, ["/patch"]),
    "inside another branch": (TAGGED, {"kind": "fix", "data": {"lines": 1, "until": 1}}, ["/data/until"]),
    "an unknown tag": (TAGGED, {"kind": [], "reason": 1, "patch": 1, "x": 1}, ["/x"]),
    "an optional union": (
        {"items": {"anyOf": [{"oneOf": [FIX, SKIP]}, {"type": "null"}]}},
        [{"kind": "skip", "reason": 1}, None, {"kind": "fix", "patch": 1, "reason": 1}],
        ["/*/reason"],
    ),
    "a reference and allOf": (
        {"allOf": [{"$ref": "#/$defs/a"}, having("b")], "$defs": {"a": having(a=having("x"))}},
        {"a": {"x": 1, "y": 1}, "b": 1, "c": 1},
        ["/a/y", "/c"],
    ),
    "a union": ({"anyOf": [having("a"), having(b=having("x"))]}, {"a": 1, "b": {"y": 1}}, ["/b/y"]),
    "conditionals": (
        {"if": having("a"), "then": having("b"), "else": having("c"), "dependentSchemas": {"d": having("e")}},
        dict.fromkeys("abcdef"),
        ["/f"],
    ),
    "a name that is only required": (having("a") | {"required": ["b"]}, {"b": 1, "c": 1}, ["/c"]),
    "a name under not": (having("a") | {"not": having("b")}, {"b": 1}, ["/b"]),
    "items, once a return": (having(a={"items": having("x")}), {"a": [{"y": 1}, 2, {"y": 1}]}, ["/a/*/y"]),
    "a tuple": ({"prefixItems": [having("a")], "items": having("b")}, [{"b": 1}, {"a": 1}], ["/0/b", "/*/a"]),
    "recursion": (TREE, {"kids": [{"kids": [{"nmae": 1}]}]}, ["/kids/*/kids/*/nmae"]),
    "a map": (having("a") | {"additionalProperties": {"type": "integer"}}, {"b": 1}, []),
    "a map's values": ({"additionalProperties": having("x")}, {"p": {"y": 1}, "q": {"y": 1}}, ["/*/y"]),
    "patterns": ({"patternProperties": {"^x-": True}}, {"x-a": 1, "y": 1}, ["/y"]),
    "a pattern's values": ({"patternProperties": {"^x-": having("a")}}, {"x-a": {"b": 1}}, ["/*/b"]),
    "an open object": (having("a") | {"additionalProperties": True}, {"b": 1}, ["/b"]),
    "a closed object": (having("a") | {"additionalProperties": False}, {"b": 1}, ["/b"]),
    "a free-form object": (having(a={"type": "object"}), {"a": {"b": 1}}, []),
    "nothing inside an undeclared field": (having("a"), {"b": {"c": 1}}, ["/b"]),
    "escapes": (having("a"), {"b/~": 1, "": 1}, ["/b~1~0", "/"]),
}


@pytest.mark.parametrize(("schema", "value", "pointers"), UNDECLARED.values(), ids=UNDECLARED)
def test_undeclared_fields(drift_of, schema, value, pointers):
    assert drift_of(schema, [value] * 2)["undeclared"] == dict.fromkeys(pointers, 2)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ({"tests_added": 1}, {"/tests_added": "/tests-added"}),
        ({"tests_added": 1, "tests-added": 1}, {}),
        ({"meta": {"onwer": 1}}, {"/meta/onwer": "/meta/owner"}),
        ({"owner": 1}, {"/owner": "/meta/owner"}),
        ({"owner": 1, "meta": {"owner": 1}}, {}),
        ({"meta": {"approved": 1}}, {"/meta/approved": "/approved"}),
        ({"unapproved": 1}, {}),
    ],
)
def test_what_a_field_is_probably_meant_to_be(drift_of, value, meant):
    found = drift_of(having("tests-added", "approved", meta=having("owner")), [value])
    assert found["probably-meant"] == meant
    assert set(found["undeclared-examples"].values()) == {"r.jsonl:1"}


def test_what_never_and_always_occurs(drift_of):
    item = having("id", "note", level={"enum": ["low", "high", 1, True]})
    schema = having("sent", "needed", "rare", banned=False, absent=having("inner"), items={"items": item})
    value = {"sent": 1, "needed": 1, "items": [{"id": 1, "level": "low"}, {"level": 1.0}]}
    found = drift_of(schema | {"required": ["needed"]}, [value] * 11 + [value | {"rare": 1}])
    assert found["unused-fields"] == [
        {"pointer": "/absent", "of": 12},
        {"pointer": "/items/*/note", "of": 12},
    ]
    assert found["unused-values"] == [{"pointer": "/items/*/level", "of": 24, "values": ["high", True]}]
    assert [one["pointer"] for one in found["always-present"]] == ["/sent", "/items", "/items/*/level"]


def test_a_union_s_branches_are_one_place_for_what_never_occurs(drift_of):
    values = [
        {"kind": "fix", "patch": 1, "data": {"lines": 1}},
        {"kind": "skip", "note": 1, "data": {}, "patch": 1},
    ]
    found = drift_of(TAGGED, values * 5)
    assert {one["pointer"] for one in found["unused-fields"]} == {"/reason", "/data/until"}
    assert found["unused-values"] == [{"pointer": "/kind", "of": 10, "values": ["defer"]}]
    assert (found["of-another-branch"], found["probably-meant"]) == (["/patch"], {})


def test_problems_in_a_map_s_values_are_one_kind_whatever_the_key(drift_of):
    check = having(ok={"type": "boolean"}) | {"required": ["ok"]}
    schema = having(checks=having(lint=check) | {"additionalProperties": {"items": check}})
    values = [{"checks": {key: [{"ok": 1}, {}], "lint": {}}} for key in ("a", "src/b.py", "7")]
    problems = drift_of(schema, values)["problems"]
    assert {(one["pointer"], one["count"], len(one["messages"])) for one in problems} == {
        ("/checks/*/*/ok", 3, 0),
        ("/checks/*/*", 3, 0),
        ("/checks/lint", 3, 0),
    }


def test_a_rare_misspelling_is_shown_after_many_common_extras(cli):
    extras = dict.fromkeys(f"extra-{number}" for number in range(55))
    write("s.json", having("owner"))
    write("r.jsonl", "".join(json.dumps(value) + "\n" for value in (extras, extras | {"onwer": 1})))
    assert "1 return  /onwer, probably meant as /owner" in cli("stats", "r.jsonl", "--schema", "s.json").out


def test_a_few_thousand_fields_that_never_repeat_are_counted_exactly(drift_of):
    found = drift_of(having("a"), [{f"{n}{end}": 1 for end in "abc"} for n in range(7000)])
    assert len(found["undeclared"]) == 21_000


def test_many_fields_that_fit_are_counted_exactly_although_most_are_new_in_each_part(drift_of):
    random = Random(0)
    values = [dict.fromkeys(map(str, random.sample(range(35_000), 10))) for _ in range(6000)]
    assert drift_of(having("a"), values)["undeclared"] == Counter(f"/{key}" for one in values for key in one)


def test_a_small_sample_shows_no_usage(drift_of):
    found = drift_of(having("a", items={"items": having("b", "c")}), [{"items": [{"b": 1}] * 50}] * 3)
    assert found["unused-fields"] == found["always-present"] == []


def test_a_value_that_the_schema_rules_out_is_not_unused(drift_of):
    schema = {"allOf": [having(a={"enum": [1, 2, 3]}), having(a={"enum": [1, 2]})]}
    assert drift_of(schema, [{"a": 1}] * 10)["unused-values"][0]["values"] == [2]


def test_a_field_that_a_condition_requires_is_not_optional(drift_of):
    schema = having("a", "b") | {"if": {"required": ["a"]}, "then": {"required": ["b"]}}
    assert drift_of(schema, [{"a": 1, "b": 1}] * 10)["always-present"] == [{"pointer": "/a", "of": 10}]


def test_long_keys_are_cut_and_kept_apart(drift_of):
    found = drift_of(having("a"), [{"x" * 5000 + end: 1} for end in "aab"])["undeclared"]
    assert list(found.values()) == [2, 1]
    assert max(map(len, found)) < 250


@pytest.mark.parametrize("room", [50, drift.MOST_UNDECLARED])
def test_a_late_field_is_found_among_very_many_whatever_the_jobs(stats, monkeypatch, room):
    monkeypatch.setattr(drift, "MOST_UNDECLARED", room)
    write("s.json", having("tests-added"))
    values = (
        {f"{n}{end}": 1 for end in "abcdefgh"} | ({"tests_added": 1} if n >= 6500 else {})
        for n in range(7000)
    )
    write("r.jsonl", "".join(json.dumps(value) + "\n" for value in values))
    alone, shared = (stats("r.jsonl", "--schema", "s.json", "--jobs", jobs) for jobs in (1, 3))
    assert alone == shared
    assert not alone["exact"]
    assert any("too many different undeclared fields" in note for note in alone["notes"])
    assert alone["schemas"]["s"]["undeclared"]["/tests_added"] == 500
    assert alone["schemas"]["s"]["probably-meant"] == {"/tests_added": "/tests-added"}
