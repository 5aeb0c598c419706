import pytest
from support import version_of

from returnkit.diff.compare import compare
from returnkit.schema.keywords import METASCHEMAS

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def holding(required=(), closed=False, **fields):
    return {"type": "object", "required": list(required), "properties": fields} | (
        {"additionalProperties": False} if closed else {}
    )


def branch(tag, *names):
    return holding(["op", *names], True, op={"const": tag}, **dict.fromkeys(names, TEXT))


def when(status, *names):
    return {"if": holding(["s"], s={"const": status}), "then": {"required": list(names)}}


def statuses(*values, rules=()):
    return {**holding(["s"], s={"enum": list(values)}, why=TEXT), **({"allOf": list(rules)} if rules else {})}


def tree(name):
    return holding(name=name, kids={"type": "array", "items": {"$ref": "#"}})


@pytest.mark.parametrize(
    ("old", "new", "bump", "narrows", "widens", "message"),
    [
        (holding(), holding(a=TEXT), "minor", True, False, "a is a new field"),
        (holding(closed=True), holding(closed=True, a=TEXT), "minor", False, True, "a is a new field"),
        (holding(a=True), holding(), "major", False, False, "a is removed"),
        (holding(a=TEXT), holding(["a"], a=TEXT), "major", True, False, "a is now required"),
        (holding(["a"], a=TEXT), holding(a=TEXT), "major", False, True, "a is no longer required"),
        (holding(), holding(closed=True), "major", True, False, "the document no longer allows other fields"),
        (
            {"additionalProperties": TEXT},
            {"additionalProperties": TEXT, "properties": {"a": {"maxLength": 1, **TEXT}}},
            "major",
            True,
            False,
            "a must now have at most 1 character",
        ),
        (
            holding(a=TEXT),
            holding(a={"type": ["string", "null"]}),
            "major",
            False,
            True,
            "a may now be null",
        ),
        (
            holding(a=TEXT),
            holding(a={**TEXT, "format": "date-time"}),
            "major",
            True,
            False,
            "a must now be a valid date-time",
        ),
        (holding(a={"enum": ["x"]}), holding(a=TEXT), "major", False, True, "a is no longer limited to x"),
        (
            {"maximum": 1},
            {"maximum": 2},
            "minor",
            False,
            True,
            "may now be at most 2, where it had to be at most 1",
        ),
        ({"not": {"enum": [1]}}, {"not": {"enum": [1, 2]}}, "major", True, False, "no longer allows 2"),
        ({"pattern": r"^\d+$"}, {"pattern": "^[0-9][0-9]*$"}, "patch", False, False, "reworded"),
        ({"pattern": "^(ab)+$"}, {"pattern": "^(ab){1,9}$"}, "major", True, False, "must now match"),
        ({"pattern": "^.$"}, {"pattern": r"^[^\n]$"}, "minor", False, True, "need now only match"),
        (
            statuses("a"),
            statuses("a", "b", rules=[when("b", "why")]),
            "minor",
            False,
            True,
            "s now also allows b",
        ),
        (
            statuses("a", "b"),
            statuses("a", "b", rules=[when("b", "why")]),
            "major",
            True,
            False,
            'why is now required when s is "b"',
        ),
        (
            {"oneOf": [branch("a", "p"), branch("b", "q")]},
            {"oneOf": [branch("a", "p"), branch("b", "q"), branch("c")]},
            "minor",
            False,
            True,
            "op now also allows c",
        ),
        (
            {"oneOf": [branch("a", "p"), branch("b", "p")]},
            {"oneOf": [branch("a", "p"), branch("b", "p"), branch("c")]},
            "major",
            False,
            True,
            "p is no longer required",
        ),
        (
            tree(TEXT),
            tree({**TEXT, "minLength": 1}),
            "major",
            True,
            False,
            "name must now have at least 1 character",
        ),
        (tree(TEXT), {"$ref": "#/$defs/t", "$defs": {"t": tree(TEXT)}}, "patch", False, False, "reworded"),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [TEXT], "additionalItems": WHOLE},
            {"prefixItems": [TEXT], "items": WHOLE},
            "patch",
            False,
            False,
            "reworded",
        ),
        ({"pattern": "^(?=a)a$"}, {"pattern": "^a(?<=a)$"}, "major", None, None, "must now match"),
    ],
)
def test_each_kind_of_change(old, new, bump, narrows, widens, message):
    diff = compare(version_of(old), version_of(new))
    assert (diff.bump, diff.narrows, diff.widens) == (bump, narrows, widens)
    assert any(message in change.message for change in diff.changes), diff.changes


def test_many_conditionals_in_another_order_and_shape_are_a_patch():
    names = [f"s{number}" for number in range(20)]
    old = statuses(*names, rules=[when(name, name) for name in names])
    rules = [
        {"if": {"properties": {"s": {"enum": [name]}}}, "then": {"required": [name]}}
        for name in reversed(names)
    ]
    assert compare(version_of(old), version_of(statuses(*names, rules=rules))).bump == "patch"


def test_conditionals_rewritten_as_a_tagged_union_are_a_patch():
    names = [f"s{number}" for number in range(8)]
    union = [holding([name], s={"const": name}) for name in names]
    old = statuses(*names, rules=[when(name, name) for name in names])
    assert compare(version_of(old), version_of({**statuses(*names), "oneOf": union})).bump == "patch"
    union[-1]["required"].append("why")
    [change] = compare(version_of(old), version_of({**statuses(*names), "oneOf": union})).changes
    assert (change.message, change.direction) == ("the s7 branch now requires why", "narrows")


def keyed(*patterns):
    return {"patternProperties": dict.fromkeys(patterns, TEXT), "additionalProperties": False}


@pytest.mark.parametrize(
    ("old", "new", "narrows", "widens"),
    [
        ({"pattern": r"\S"}, {"minLength": 1}, False, True),
        ({"pattern": "^.{1,200}$"}, {"pattern": "^.{1,300}$"}, False, True),
        ({"pattern": "^[a-z]{1,8}$"}, {"pattern": "^[a-z]+$", "maxLength": 8}, False, False),
        ({"pattern": "^[a-z]{1,8}$"}, {"pattern": "^[a-z]+$", "maxLength": 7}, True, False),
        ({"enum": ["a", "b"]}, {**TEXT, "pattern": "^(a|b)$"}, False, False),
        ({"enum": ["a", "b"]}, {"pattern": "^(a|b)$"}, False, True),
        ({"pattern": "^(a+|b+)$"}, {"anyOf": [{"pattern": "^a+$"}, {"pattern": "^b+$"}]}, False, False),
        ({**TEXT, "pattern": "^[^ ]*$"}, {**TEXT, "not": {"pattern": " "}}, False, False),
        (keyed("^(a|b)-"), keyed("^a-", "^b-"), False, False),
        (keyed("^(a|b|c)-"), keyed("^a-", "^b-"), True, False),
        (
            keyed("^[a-z]+$"),
            {"propertyNames": {"pattern": "^[a-z]+$"}, "additionalProperties": TEXT},
            False,
            False,
        ),
    ],
)
def test_a_pattern_is_compared_with_rules_of_other_kinds(old, new, narrows, widens):
    diff = compare(version_of(old), version_of(new))
    assert (diff.narrows, diff.widens) == (narrows, widens)


def test_a_field_is_new_or_removed_in_one_branch_though_another_has_it():
    def union(**fields):
        first, second = (
            holding(["op"], op={"const": tag}, **own) for tag, own in (("a", fields), ("b", {"y": TEXT}))
        )
        return version_of({"oneOf": [first, second]})

    def told(old, new):
        return [(change.bump, change.message) for change in compare(old, new).changes]

    assert told(union(), union(y=TEXT)) == [("minor", 'y is a new field when op is "a"')]
    assert told(union(y={}), union()) == [("major", 'y is removed when op is "a"')]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            {"prefixItems": [TEXT]},
            {"prefixItems": [TEXT], "items": False},
            "[] is no longer allowed from index 1 on",
        ),
        ({"prefixItems": [TEXT]}, {"prefixItems": [TEXT, TEXT]}, "[1] must now be a string"),
        (
            keyed("^a-", "^b-"),
            keyed("^a-"),
            "the document no longer allows other fields for keys that match ^b-",
        ),
    ],
)
def test_a_change_to_some_items_or_keys_says_which(old, new, message):
    assert [change.message for change in compare(version_of(old), version_of(new)).changes] == [message]


def any_of(*branches):
    return holding(a={"anyOf": list(branches)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (any_of(TEXT, WHOLE, {"type": "null"}), any_of(TEXT, WHOLE), "a may no longer be null"),
        (any_of({"const": 1}, {"const": 2}), any_of({"const": 1}, {"const": 3}), "a no longer allows 2"),
        (holding(a={}), any_of({"pattern": "x"}, WHOLE), "a must now match the pattern x or be an integer"),
        (holding(a={}), any_of(holding(b=TEXT), WHOLE), "a must now be an integer or an object"),
        (
            any_of(branch("x"), branch("y"), branch("z")),
            any_of(branch("x"), branch("y")),
            "a.op no longer allows z",
        ),
        (
            any_of(branch("x"), branch("y")),
            any_of(branch("x", "p"), branch("y")),
            'a.p is a new required field when a.op is "x"',
        ),
        (
            any_of(WHOLE, {"minimum": 0}),
            holding(a={"oneOf": [WHOLE, {"minimum": 0}]}),
            "a may no longer match two of its forms at once",
        ),
        (holding(a={}), holding(a={"contains": TEXT}), "a must now contain an item that is a string"),
        (
            holding(a=TEXT),
            holding(a={**TEXT, "not": {"pattern": "x"}}),
            "a may no longer match the pattern x",
        ),
        (
            holding(a={"propertyNames": {"enum": ["x", "y", "z"]}}),
            holding(a={"propertyNames": {"enum": ["x", "y"]}}),
            "a no longer allows the key z",
        ),
        (
            holding(a=WHOLE, b=TEXT),
            holding(a=WHOLE, b=TEXT) | {"if": holding(["a"], a={"minimum": 1}), "then": {"required": ["b"]}},
            "b is now required when a is at least 1",
        ),
    ],
)
def test_a_breaking_change_names_the_rule_and_has_a_witness(old, new, message):
    change = compare(version_of(old), version_of(new)).changes[0]
    assert (change.message, change.bump, change.direction) == (message, "major", "narrows")


def test_a_witness_holds_nothing_that_it_does_not_need():
    old, new = (holding(["a"], a=TEXT, b=TEXT, n={**WHOLE, "minimum": least}) for least in (0, 1))
    [change] = compare(version_of(old), version_of(new)).changes
    assert (change.witness, change.hurts) == ({"a": "x", "n": 0}, ("writers",))


def test_a_changed_default_is_a_patch_with_a_warning():
    diff = compare(*(version_of(holding(a={"default": value})) for value in (1, 2)))
    assert (diff.bump, [warning.pointer for warning in diff.warnings]) == ("patch", ["/properties/a/default"])


@pytest.mark.parametrize(
    ("draft", "keyword"),
    [("draft-07", "$dynamicRef"), ("2019-09", "$dynamicRef"), ("2020-12", "$recursiveRef")],
)
def test_a_reference_that_its_draft_ignores_is_no_rule(draft, keyword):
    old, new = ({"$schema": METASCHEMAS[draft], **holding(a={key: "#"})} for key in (keyword, "$ref"))
    assert compare(version_of(old), version_of(new)).narrows is True
