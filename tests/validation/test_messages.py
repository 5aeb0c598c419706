import pytest
from support import problems_for


def field(schema):
    return {"properties": {"x": schema}}


def tagged(tag, **fields):
    return {"type": "object", "required": ["kind", *fields], "properties": {"kind": {"const": tag}, **fields}}


SHAPES = {"oneOf": [tagged("circle", radius={"type": "number"}), tagged("square", side={"type": "number"})]}
COUNT_OR_NAME = {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string"}]}
IF_URGENT = {"if": {"required": ["urgent"], "properties": {"urgent": {"const": True}}}}


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        ({"enum": ["red", "dark blue", 1]}, "x", 'x is "x"; demo allows red, "dark blue", 1'),
        ({"enum": ["red", "green"]}, "Gren", 'x is "Gren"; demo allows red, green\ndid you mean "green"?'),
        ({"const": "a"}, "b", 'x is "b"; it must be "a"'),
        ({"type": "integer"}, "3", 'x is "3"; it must be an integer\nremove the quotes'),
        ({"type": ["integer", "null"]}, [], "x is an empty list; it must be an integer or null"),
        ({"exclusiveMaximum": 5}, 5, "x is 5; it must be less than 5"),
        ({"maxLength": 1}, "😀😀", "x has 2 characters; it must have at most 1 character"),
        ({"minItems": 1}, [], "x is empty; it must have at least 1 item"),
        (
            {"pattern": "^a", "examples": ["ab"]},
            "b",
            'x is "b"; it must match the pattern ^a\nfor example "ab"',
        ),
        ({"format": "date"}, "2030-02-30", 'x is "2030-02-30"; it must be a valid date, such as 2031-04-09'),
        ({"uniqueItems": True}, [1, 2, 1], "x has 1 at both [0] and [2]; it must have no repeated items"),
        (
            {"contains": {"const": 1}},
            [2],
            "x has too few matching items; it must have at least 1 item that is 1",
        ),
        (
            {"not": {"required": ["a", "b"]}},
            {"a": 1, "b": 1},
            "x is an object; it must not be an object that has a and b",
        ),
        ({"not": {"required": ["a"]}}, {"a": 1}, "x.a is not allowed"),
        ({"not": {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}}, {"b": 1}, "x.b is not allowed"),
        ({"not": {}}, 1, "x is not allowed"),
        (
            {"enum": ["approved", "rejected"]},
            "unapproved",
            'x is "unapproved"; demo allows approved, rejected',
        ),
        (
            {"anyOf": [{"const": "auto"}, {"type": "integer"}]},
            "5",
            'x is "5"; it must be "auto" or an integer\nremove the quotes',
        ),
        (
            {
                "oneOf": [
                    tagged("bug", state={"enum": ["open", "fixed"]}),
                    tagged("task", state={"enum": ["to", "do"]}),
                ]
            },
            {"kind": "bug", "state": "do"},
            'x.state is "do"; demo allows open, fixed\n'
            'it is allowed if x.kind is "task"; change x.kind only if that is what you mean',
        ),
        (
            {"anyOf": [{"required": ["to-do"]}, {"required": ["done"]}]},
            {"to_do": 1},
            'x needs one of these:\n- add x.to-do\n- add x.done\nfound "to_do" on line 3: did you mean "to-do"?',
        ),
        (False, 1, "x is not allowed"),
        (
            {"prefixItems": [True], "items": False},
            [1, 2],
            "x[1] is not allowed; the list has no room for this item",
        ),
        (
            {"propertyNames": {"maxLength": 1}},
            {"ab": 1},
            "the key x.ab is not allowed; it must have at most 1 character",
        ),
        (
            {"dependentRequired": {"a": ["b"]}},
            {"a": 1},
            "x.b is missing; it is required because x.a is present",
        ),
        (
            {**IF_URGENT, "then": {"required": ["b"]}},
            {"urgent": True},
            "x.b is missing; it is required because x.urgent is true",
        ),
        (
            {**IF_URGENT, "else": {"required": ["b"]}},
            {},
            "x.b is missing; it is required because x.urgent is absent",
        ),
        (
            {"required": ["a"], "properties": {"a": {"enum": [1, 2]}}},
            {},
            'x.a is missing; it is required\n"a" may be 1, 2',
        ),
        (COUNT_OR_NAME, 0, "x is 0; it must be at least 1\nit may also be a string"),
        (COUNT_OR_NAME, True, "x is true; it must be an integer that is at least 1, or a string"),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "c", 'x is "c"; demo allows a, b'),
        (SHAPES, {"kind": "square"}, "x.side is missing; it is required"),
        (SHAPES, {"kind": "oval"}, 'x.kind is "oval"; demo allows circle, square'),
        (SHAPES, {}, 'x.kind is missing; it is required\n"kind" may be circle, square'),
        (
            {"anyOf": [{"required": ["a"]}, {"required": ["b", "c"]}]},
            {},
            "x needs one of these:\n- add x.a\n- add x.b and add x.c",
        ),
        (
            {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            {"a": 1, "b": 2},
            "x fits 2 forms at once; it must be only one of them: an object that has a, or an object that has b",
        ),
    ],
)
def test_a_fault_is_told_once_with_what_is_wanted(schema, value, message):
    assert [problem.message for problem in problems_for(field(schema), {"x": value})] == [message]


@pytest.mark.parametrize(
    ("schema", "written", "hint"),
    [
        ({"type": "string"}, "1.10", "put it in quotes"),
        ({"type": "string"}, "\n  Note: this", 'reads ": " as a key'),
        ({"type": "string"}, "", "nothing is written here"),
        ({"type": "boolean"}, "yes", "write true"),
        ({"type": "array"}, "one", "goes in a list"),
        ({"enum": ["1.10", "2"]}, "1.10", "put it in quotes"),
        ({"enum": [1, 2]}, "'1'", "remove the quotes"),
        ({"enum": ["a", "b"]}, "\u201ca\u201d", "curly quotes"),
        ({"pattern": "^a$"}, "|\n  a\n", "line break"),
    ],
)
def test_a_slip_of_the_syntax_gets_a_hint(schema, written, hint):
    [problem] = problems_for(field(schema), yaml=f"x: {written}")
    assert hint in problem.message.split("\n")[1]


CLOSED = {
    "required": ["next-step"],
    "properties": {"next-step": True, "notes": True},
    "additionalProperties": False,
}


def test_a_misspelt_required_key_is_one_problem_even_in_a_closed_object():
    [problem] = problems_for(CLOSED, yaml="notes: a\nnextStep: b")
    assert problem.message.endswith('found "nextStep" on line 2: did you mean "next-step"?')
    assert (problem.pointer, problem.line) == ("", 1)


def test_each_unknown_key_is_a_problem_at_that_key():
    problems = problems_for(CLOSED, yaml="next-step: a\nnote: b\nzzz: c")
    assert [(p.pointer, p.line, p.column, p.message.split("\n")[1]) for p in problems] == [
        ("/note", 2, 1, 'did you mean "notes"?'),
        ("/zzz", 3, 1, "the fields here are next-step, notes"),
    ]


def test_a_field_at_the_wrong_level_is_pointed_out():
    [problem] = problems_for(field({"required": ["a"]}), yaml="x: {}\na: 1")
    assert problem.message.endswith("found a on line 2: it belongs inside x")


def test_text_from_the_report_is_bounded_and_escaped():
    [problem] = problems_for({"type": "integer"}, "\x1b[2J\u202e\x9b\x7f" + "x" * 10_000)
    assert problem.message.isprintable()
    assert len(problem.message) < 200
