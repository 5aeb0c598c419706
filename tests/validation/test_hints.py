"""A model follows a hint to the letter, so each must be complete and must not steer."""

import random

import pytest
from support import contract_for, problems_for, random_schema, random_value, read

from returnkit.output.text import problem_list
from returnkit.text import as_json, near_miss


def messages(schema, value):
    return [problem.message for problem in problems_for(schema, value)]


def branch(kind, *required, tag_is_required=True):
    fields = {"kind": {"const": kind}, **{name: {"type": "string"} for name in required}}
    return {"type": "object", "properties": fields, "required": ["kind"] * tag_is_required + list(required)}


def when(kind, **outcomes):
    return {"if": {"properties": {"kind": {"const": kind}}}, **outcomes}


KIND = {"required": ["kind"], "properties": {"kind": {"enum": ["a", "b"]}}}
LOOSE_BRANCHES = [branch("a", "x", tag_is_required=False), branch("b", "y", tag_is_required=False)]


@pytest.mark.parametrize("value", [{}, {"x": "1"}, {"x": "1", "y": "2"}], ids=str)
@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": [branch("a", "x"), branch("b", "y")]},
        {"anyOf": [{"oneOf": [branch("a", "x"), branch("b", "y")]}, {"type": "null"}]},
        {"required": ["kind"], "oneOf": LOOSE_BRANCHES},
        KIND | {"anyOf": LOOSE_BRANCHES},
        KIND | {"allOf": [when("a", then=branch("a", "x")), when("b", then=branch("b", "y"))]},
        KIND | {"if": branch("a"), "else": {"required": ["z"]}},
    ],
)
def test_a_missing_tag_is_one_problem_with_every_value(schema, value):
    assert messages(schema, value) == ['kind is missing; it is required\n"kind" may be a, b']


def test_a_missing_tag_is_one_problem_inside_an_envelope():
    def inside(schema):
        return {"required": ["head"], "properties": {"head": schema}}

    schema = {"oneOf": [inside(branch(kind)) | {"required": ["head", kind]} for kind in "ab"]}
    assert messages(schema, {"head": {}, "a": 1}) == [
        'head.kind is missing; it is required\n"kind" may be a, b'
    ]


def test_a_condition_inside_an_envelope_does_not_steer_the_verdict():
    head = {"required": ["verdict"], "properties": {"verdict": {"enum": ["approve", "reject"]}}}
    approves = {"properties": {"head": {"properties": {"verdict": {"const": "approve"}}}}}
    schema = {"properties": {"head": head}, "if": approves, "then": {"required": ["signoff"]}}
    assert messages(schema, {"head": {}}) == [
        'head.verdict is missing; it is required\n"verdict" may be approve, reject'
    ]


def test_a_wrong_tag_holds_back_the_demands_of_else():
    schema = KIND | {"if": branch("a"), "else": {"not": {"required": ["x"]}}}
    assert messages(schema, {"kind": "A", "x": 1}) == ['kind is "A"; demo allows a, b\ndid you mean "a"?']


def test_a_field_of_the_chosen_branch_gets_that_branch_s_values():
    modes = [
        branch(kind) | {"allOf": [{"required": ["mode"], "properties": {"mode": {"enum": [kind, 0]}}}]}
        for kind in "ab"
    ]
    assert messages({"oneOf": modes}, {"kind": "b"}) == [
        'mode is missing; it is required\n"mode" may be b, 0'
    ]


def test_a_union_that_another_fix_satisfies_offers_no_other_branch():
    verbs = [{"required": [verb], "properties": {verb: {"type": "string"}}} for verb in ("get", "put")]
    schema = {"properties": {"get": {"type": "string"}}, "oneOf": verbs}
    assert messages(schema, {"get": []}) == ["get is an empty list; it must be a string"]


def test_two_faults_that_depend_on_each_other_are_not_both_held_back():
    schema = {"allOf": [{"if": {"required": [a]}, "else": {"required": [b]}} for a, b in ("ab", "ba")]}
    assert len(messages(schema, {})) == 1


@pytest.mark.parametrize(
    "wrap", [lambda values: {"enum": values}, lambda values: {"oneOf": [{"const": v} for v in values]}]
)
@pytest.mark.parametrize("value", [{}, {"x": "?"}, {"x": 5}], ids=str)
def test_every_allowed_value_reaches_the_model_whole(wrap, value):
    values = [f"zone-{number}" for number in range(250)] + ["long " * 30]
    note = "\n".join(
        problem_list(problems_for({"required": ["x"], "properties": {"x": wrap(values)}}, value))
    )
    assert [allowed for allowed in values if allowed not in note] == []


LIST = {"type": "array", "items": {"type": "string"}}
ONE_BY_ONE = "write a list with one entry for each item, or [] if there are none"


@pytest.mark.parametrize(
    ("field", "value", "hint"),
    [
        (LIST, "a.py", "even a single item goes in a list: put it in [ ]"),
        (LIST, "a.py, b.py", ONE_BY_ONE),
        (LIST, "None", ONE_BY_ONE),
        (LIST, "", ONE_BY_ONE),
        (LIST, 0, ONE_BY_ONE),
        ({"type": "array"}, {"items": [1]}, ONE_BY_ONE),
        (LIST | {"minItems": 1}, "a b", "write a list with one entry for each item"),
        (LIST, "['a']", "this is a list written inside a string; write it without the quotes around it"),
        (
            {"anyOf": [LIST, {"type": "null"}]},
            "[]",
            "this is a list written inside a string; write it without the quotes around it",
        ),
        ({"type": "string"}, False, ""),
        ({"anyOf": [{"type": "string", "maxLength": 1}, {"type": "null"}]}, "long", ""),
        ({"anyOf": [{"enum": ["a", "b"]}, {"type": "null"}]}, "?", "it may also be null"),
    ],
)
def test_a_value_of_the_wrong_kind_is_not_talked_into_a_wrong_one(field, value, hint):
    [message] = messages({"properties": {"x": field}}, {"x": value})
    assert message.partition("\n")[2] == hint


def test_a_closed_object_offers_only_the_fields_that_it_allows():
    schema = {
        "allOf": [{"properties": {"other": {}}}],
        "properties": {"own": {}},
        "additionalProperties": False,
    }
    assert messages(schema, {"zzz": 1}) == ["zzz is not allowed\nthe fields here are own"]


def test_a_key_of_a_free_map_is_not_called_misplaced():
    schema = {"required": ["status"], "properties": {"details": {"type": "object"}}}
    assert messages(schema, {"details": {"status": 404}}) == ["status is missing; it is required"]


@pytest.mark.parametrize(
    ("word", "other"),
    [
        ("unapprove", "approved"),
        ("approved", "not-approved"),
        ("tests-not-run", "tests-run"),
        ("testsNotRun", "testsRun"),
        ("decrease", "increase"),
        ("change-unverified", "change-verified"),
        ("level-3", "level-2"),
        ("min_retry_count", "max_retry_count"),
    ],
)
def test_a_name_with_another_meaning_is_no_misspelling(word, other):
    assert near_miss(word, [other]) is None
    assert near_miss(other, [word]) is None


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("aproved", "approved"),
        ("nstall", "install"),
        ("tests_added", "tests-added"),
        ("descripton", "description"),
        ("next-actoin", "next-action"),
        ("ipv", "ipv4"),
    ],
)
def test_a_misspelling_is_still_found(word, meant):
    assert near_miss(word, [meant, "other"]) == meant


def test_no_guess_is_made_between_equally_close_names():
    assert near_miss("tier", ["tier-a", "tier-b"]) is None


def test_an_invalid_document_always_keeps_a_fault():
    generator, invalid = random.Random(2), 0
    for _ in range(300):
        contract = contract_for(random_schema(generator))
        for _ in range(8):
            document = read(as_json(random_value(generator)), "json")
            problems = [contract.problem(document, fault) for fault in contract.reported_faults(document)]
            assert bool(problems) != contract.accepts(document)
            invalid += bool(problems)
    assert invalid > 500


def closed_branch(kinds, field, tag_is_required=True):
    fields = {"kind": {"enum": kinds}, field: {"type": "string"}}
    required = ["kind"] * tag_is_required + [field]
    return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}


SEVERAL_VALUES = {"oneOf": [closed_branch(["a"], "x"), closed_branch(["b", "c"], "y")]}
SEVERAL_OPTIONAL_VALUES = {"oneOf": [closed_branch(["a"], "x", False), closed_branch(["b", "c"], "y", False)]}


@pytest.mark.parametrize(
    "schema", [SEVERAL_VALUES, SEVERAL_OPTIONAL_VALUES | {"required": ["kind"]}], ids=["inside", "beside"]
)
def test_a_missing_tag_is_one_problem_where_a_branch_has_several_values(schema):
    assert messages(schema, {}) == ['kind is missing; it is required\n"kind" may be a, b, c']


def test_a_union_is_described_with_every_value_of_its_tag():
    [message] = messages(SEVERAL_VALUES, 1)
    assert 'kind set to "b" or "c"' in message


def test_each_option_says_which_tag_it_stands_for_if_the_tag_may_be_left_out():
    [message] = messages(SEVERAL_OPTIONAL_VALUES, {})
    assert message.splitlines()[1:] == [
        '- add x (a string), if kind is "a"',
        '- add y (a string), if kind is one of "b", "c"',
    ]


def test_a_field_of_another_branch_names_the_tags_that_allow_it():
    [message] = messages(SEVERAL_VALUES, {"kind": "a", "x": "1", "y": "2"})
    assert message.endswith("it is allowed if kind is one of b, c; change kind only if that is what you mean")


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ({"passed": False}, "if this value is right, change kind instead"),
        ({"passed": True, "findings": [1]}, "if this value is right, change kind instead"),
        ({}, "if another value is right, change kind instead"),
    ],
)
def test_a_writer_is_not_only_told_to_make_the_facts_fit_its_verdict(fields, hint):
    facts = {"required": ["passed"], "properties": {"passed": {"const": True}, "findings": {"maxItems": 0}}}
    [message] = messages(KIND | when("a", then=facts), {"kind": "a", **fields})
    assert message.splitlines()[-1] == hint


@pytest.mark.parametrize(
    ("wanted", "value"),
    [("array", "a"), ("array", "none"), ("boolean", "no"), ("string", 3), ("integer", "3")],
)
def test_a_nullable_field_gets_the_hint_of_a_plain_one(wanted, value):
    plain, nullable = (
        messages({"properties": {"x": field}}, {"x": value})[0].splitlines()[1:]
        for field in ({"type": wanted}, {"anyOf": [{"type": wanted}, {"type": "null"}]})
    )
    assert nullable == plain != []


def test_the_fields_of_a_missing_wrapper_belong_inside_it():
    schema = {"required": ["result"], "properties": {"result": SEVERAL_VALUES}, "additionalProperties": False}
    assert messages(schema, {"kind": "a"})[1:] == ["kind is not allowed\nit belongs inside result"]


@pytest.mark.parametrize("value", [{}, {"x": "z"}], ids=str)
@pytest.mark.parametrize(
    "field", [{"type": "string", "enum": ["a", "b", None]}, {"enum": ["a", "b", "c"], "not": {"const": "c"}}]
)
def test_a_listed_value_that_another_keyword_rules_out_is_not_offered(field, value):
    [message] = messages({"required": ["x"], "properties": {"x": field}}, value)
    assert message.endswith(" a, b")


@pytest.mark.parametrize("value", [{}, 1], ids=str)
def test_a_branch_that_requires_an_impossible_field_is_not_offered(value):
    never = {"type": "object", "required": ["gone"], "properties": {"gone": {"not": {}}}}
    others = [{"type": "object", "required": [name]} for name in ("this", "other")]
    [message] = messages({"anyOf": [never, *others]}, value)
    assert "other" in message
    assert "gone" not in message
