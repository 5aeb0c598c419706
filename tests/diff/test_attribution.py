"""Which changes a replay blames for a return, between two schema files."""

import json
import random

import jsonschema
import pytest
from support import ROOT, random_schema, random_value, version_of, write

from returnkit.diff.predicates import Predicates
from returnkit.diff.replay import Replay
from returnkit.diff.run import diff_sides
from returnkit.diff.terms import TermFactory
from returnkit.diff.translation import TermTranslator

TEXT, WHOLE, SHORT = {"type": "string"}, {"type": "integer"}, {"type": "string", "maxLength": 2}
PAIRS = json.loads((ROOT / "tests/data/compat/pairs.json").read_text(encoding="utf-8"))


def fields(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def closed(required=(), **properties):
    return fields(required, **properties) | {"additionalProperties": False}


def tagged(tag, required=(), **properties):
    return fields(["kind", *required], kind={"const": tag}, **properties)


def when(tag, then):
    return fields(kind=TEXT, a=TEXT) | {"if": tagged(tag), "then": then}


def replayed(old, new, *returns):
    write("runs.jsonl", "".join(json.dumps(value) + "\n" for value in returns))
    return diff_sides(str(write("old.json", old)), str(write("new.json", new)), None, Replay(["runs.jsonl"]))


def lines_by_cause(causes):
    return {cause.message: [example.line for example in cause.examples] for cause in causes}


CASES = {
    "two changes in one return": (
        fields(a=TEXT, b=TEXT),
        fields(["b"], a=SHORT, b=TEXT),
        [{"a": "long"}, {"a": "long", "b": ""}, {}, {"b": ""}],
        {"a must now have at most 2 characters": [1, 2], "b is now required": [1, 3]},
    ),
    "two rules of one field": (
        fields(a=TEXT),
        fields(a=SHORT | {"pattern": "^x"}),
        [{"a": "xxx"}, {"a": "y"}],
        {"a must now have at most 2 characters": [1], "a must now match the pattern ^x": [2]},
    ),
    "a shared definition": (
        fields(a={"$ref": "#/$defs/x"}, b={"items": {"$ref": "#/$defs/x"}}) | {"$defs": {"x": TEXT}},
        fields(a={"$ref": "#/$defs/x"}, b={"items": {"$ref": "#/$defs/x"}}) | {"$defs": {"x": SHORT}},
        [{"a": "long"}, {"b": ["", "long"]}, {"a": "long", "b": ["long", "long"]}],
        {"a must now have at most 2 characters, and likewise at b[]": [1, 2, 3]},
    ),
    "recursion": (
        fields(a=TEXT, below={"items": {"$ref": "#"}}),
        fields(a=SHORT, below={"items": {"$ref": "#"}}),
        [{"below": [{}, {"below": [{"below": [{"a": "long"}]}]}]}],
        {"a must now have at most 2 characters": [1]},
    ),
    "allOf": (
        {"allOf": [fields(a=TEXT), fields(b=TEXT)]},
        {"allOf": [fields(b=SHORT), fields(["a"], a=TEXT)]},
        [{"b": ""}, {"a": "", "b": "long"}],
        {"a is now required": [1], "b must now have at most 2 characters": [2]},
    ),
    "a condition that does not hold": (
        when("x", {}),
        when("x", {"required": ["a"]}) | {"maxProperties": 1},
        [{"kind": "x"}, {"kind": "y", "b": 1}],
        {'a is now required when kind is "x"': [1], "the document must now have at most 1 field": [2]},
    ),
    "the branches of a tagged union": (
        {"oneOf": [tagged("x", a=TEXT), tagged("y", a=TEXT), tagged("z")]},
        {"oneOf": [tagged("y", a=SHORT), tagged("x", ["a"], a=TEXT)]},
        [{"kind": "x"}, {"kind": "y", "a": "long"}, {"kind": "z"}, {"kind": "x", "a": "long"}],
        {
            "the x branch now requires a": [1],
            'a must now have at most 2 characters when kind is "y"': [2],
            "kind no longer allows z": [3],
        },
    ),
    "a branch that another makes up for": (
        fields(a={"anyOf": [TEXT, {"pattern": "^x", "type": "string"}]}, b=TEXT),
        fields(["b"], a={"anyOf": [SHORT, {"pattern": "^x", "type": "string"}]}, b=TEXT),
        [{"a": "xxxx"}],
        {"b is now required": [1]},
    ),
    "a renamed field": (
        fields(["tests_added"], tests_added=WHOLE),
        fields(["tests-added"], **{"tests-added": WHOLE}),
        [{"tests_added": 1}, {"tests_added": 1, "tests-added": 1}],
        {"tests_added is probably renamed to tests-added": [1]},
    ),
    "a rename that an open object ignores": (
        fields(note_text=TEXT, b=TEXT),
        fields(["b"], noteText=TEXT, b=TEXT),
        [{"note_text": ""}],
        {"b is now required": [1]},
    ),
    "a removed field, and a closed object": (
        fields(a=TEXT, b=WHOLE),
        closed(a=TEXT),
        [{"b": 1}, {"c": 1}],
        {"b is removed": [1], "the document no longer allows other fields": [2]},
    ),
    "a field of a branch under unevaluatedProperties": (
        {"oneOf": [tagged("x", a={}), tagged("y")], "unevaluatedProperties": False},
        {"oneOf": [tagged("x"), tagged("y")], "unevaluatedProperties": False},
        [{"kind": "x", "a": 1}],
        {'a is removed when kind is "x"': [1]},
    ),
    "a new field that is valid in a union that is now closed": (
        {"oneOf": [tagged("x"), tagged("y")]},
        {"oneOf": [tagged("x", a=TEXT), tagged("y")], "unevaluatedProperties": False},
        [{"kind": "x", "a": "", "b": 1}],
        {"the document no longer allows other fields": [1]},
    ),
    "a rule that only a new field sets off": (
        fields(a=TEXT),
        fields(a=TEXT, b=TEXT, c=TEXT) | {"dependentRequired": {"b": ["a"]}},
        [{"b": ""}],
        {"b is a new field": [1]},
    ),
    "keys and the values of a dictionary": (
        {"additionalProperties": TEXT, "patternProperties": {"^n": WHOLE}},
        {"additionalProperties": SHORT, "patternProperties": {"^n": WHOLE}, "propertyNames": SHORT},
        [{"a": "long", "n": 1}, {"name": 1}],
        {
            "* must now have at most 2 characters": [1],
            "each key of the document must now have at most 2 characters": [2],
        },
    ),
    "the items of a tuple": (
        {"prefixItems": [TEXT], "items": TEXT},
        {"prefixItems": [TEXT | {"pattern": "^x"}], "items": SHORT},
        [["long"], ["xxxx", "long"]],
        {
            "[0] must now match the pattern ^x": [1],
            "[] must now have at most 2 characters from index 1 on": [2],
        },
    ),
}


@pytest.mark.parametrize(("old", "new", "returns", "expected"), CASES.values(), ids=CASES)
def test_a_return_is_counted_under_each_change_that_breaks_it(old, new, returns, expected):
    replay = replayed(old, new, *returns).replay
    assert lines_by_cause(replay.breaks) == expected
    assert replay.newly_invalid == len({line for lines in expected.values() for line in lines})
    assert all(cause.change is not None and cause.count == len(cause.examples) for cause in replay.breaks)


@pytest.mark.parametrize(("old", "new", "returns", "expected"), CASES.values(), ids=CASES)
def test_undoing_the_changes_fixes_the_same_returns(old, new, returns, expected):
    fixes = replayed(new, old, *returns).replay.fixes
    assert sorted(lines_by_cause(fixes).values()) == sorted(expected.values())
    assert all(cause.change is not None for cause in fixes)


def test_each_example_shows_the_problem_of_its_own_change():
    new = fields(["b"], a=SHORT | {"pattern": "^x"}, b=TEXT)
    breaks = replayed(fields(a=TEXT, b=TEXT), new, {"a": "long"}).replay.breaks
    assert {cause.message: cause.examples[0].code for cause in breaks} == {
        "a must now have at most 2 characters": "maxLength",
        "a must now match the pattern ^x": "pattern",
        "b is now required": "required",
    }


def test_a_change_is_found_after_many_items_that_another_breaks():
    old, new = {"items": fields(a=TEXT, b=TEXT)}, {"items": fields(["b"], a=SHORT, b=TEXT)}
    breaks = replayed(old, new, [*[{}] * 300, {"a": "long", "b": ""}]).replay.breaks
    assert {cause.message: cause.examples[0].pointer for cause in breaks} == {
        "[].b is now required": "/0",
        "[].a must now have at most 2 characters": "/300/a",
    }


def test_a_return_that_matched_two_forms_is_fixed_by_the_change_to_one():
    old, new = ({"oneOf": [fields(["a"], a=own), fields(["b"], b=TEXT)]} for own in (TEXT, SHORT))
    diff = replayed(old | {"maxProperties": 3}, new, {"a": "long", "b": ""})
    [cause] = diff.replay.fixes
    assert cause.message.startswith("a must now have at most 2 characters")


def test_a_return_that_matched_two_forms_is_fixed_by_the_loss_of_one():
    old, new = ({"oneOf": [own, {"minimum": 1}]} for own in ({}, {"enum": [1, "a"]}))
    [cause] = replayed(old, new, 2.5).replay.fixes
    assert cause.message == "the document may no longer be a value of another form"


def test_a_rule_on_other_fields_is_blamed_for_a_field_that_only_a_condition_names():
    old = fields(b=TEXT) | {"dependentRequired": {"a": ["c"]}}
    new = old | {"required": ["b"], "unevaluatedProperties": TEXT}
    replay = replayed(old, new, {}, {"a": 2, "b": "", "c": ""}).replay
    assert lines_by_cause(replay.breaks) == {"* must now be a string": [2], "b is now required": [1]}


def test_a_rule_that_a_new_required_field_sets_off_is_put_down_to_it():
    new = fields(["a"], a=TEXT, b=TEXT) | {"dependentRequired": {"a": ["b"]}}
    assert lines_by_cause(replayed(fields(), new, {"a": ""}).replay.breaks) == {
        "a is a new required field": [1]
    }


def test_what_no_listed_change_explains_is_shown_by_its_problem():
    [cause] = replayed({}, {"const": "b", "enum": ["a"]}, "b").replay.breaks
    assert (cause.change, cause.message) == (None, 'the document is "b"; new allows a')


def test_counting_goes_on_after_the_last_example():
    new = fields(["b"], a=SHORT, b=TEXT)
    breaks = replayed(fields(a=TEXT, b=TEXT), new, *[{}] * 9, *[{"a": "long"}] * 5).replay.breaks
    assert [(own.count, [example.line for example in own.examples]) for own in breaks] == [
        (14, [1, 2, 3]),
        (5, [10, 11, 12]),
    ]


@pytest.mark.parametrize(
    "pair", [pair for pair in PAIRS if pair["narrows"] or pair["widens"]], ids=lambda p: p["name"]
)
def test_the_witness_of_a_change_is_attributed_to_it(pair):
    changes = diff_sides(str(write("old.json", pair["old"])), str(write("new.json", pair["new"]))).changes
    shown = [change for change in changes if change.direction and not change.repeats]
    replay = replayed(pair["old"], pair["new"], *(change.witness for change in shown)).replay
    for line, change in enumerate(shown, 1):
        causes = replay.breaks if change.direction == "narrows" else replay.fixes
        assert line in lines_by_cause(causes)[change.message]


def test_the_counts_agree_with_applying_each_edit_alone():
    generator = random.Random(1)
    old = fields(a=TEXT, b={"items": fields(c=WHOLE)}, kind={"enum": ["x", "y"]})
    edits = {
        "a is now required": {"required": ["a"]},
        "b[].c must now be at most 8": fields(b={"items": fields(c={"maximum": 8})}),
        "d is a new field": fields(d=WHOLE),
        'b is now required when kind is "x"': {"if": tagged("x"), "then": {"required": ["b"]}},
    }
    choices = {"a": ["", "", 1], "b": [[], [{"c": 1}, {"c": 9}]], "d": [1, "1"], "kind": ["x", "y"]}
    returns = [
        {key: generator.choice(values) for key, values in choices.items() if generator.random() < 0.7}
        for _ in range(500)
    ]
    valid = list(filter(jsonschema.Draft202012Validator(old).is_valid, returns))

    def broken_by(*parts):
        return sum(not jsonschema.Draft202012Validator({"allOf": list(parts)}).is_valid(own) for own in valid)

    replay = replayed(old, old | {"allOf": list(edits.values())}, *returns).replay
    assert {cause.message: cause.count for cause in replay.breaks} == {
        message: broken_by(edit) for message, edit in edits.items()
    }
    assert (replay.newly_invalid, replay.still_invalid) == (broken_by(*edits.values()), 500 - len(valid))


def test_a_compiled_term_agrees_with_the_term():
    generator = random.Random(2)
    values = [random_value(generator) for _ in range(40)]
    for _ in range(100):
        version, terms = version_of({"allOf": [random_schema(generator, 2)]}), TermFactory()
        translator = TermTranslator(terms, [(version, version.schema.root)])
        term, predicates = translator.view(version.schema.root_view), Predicates(translator)
        for part in term.args if term.op == "all" else [term]:
            assert [predicates[part, None](own) for own in values] == [
                terms.holds(part, own) for own in values
            ]
