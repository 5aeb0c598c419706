"""Each edit is one change, named at its field."""

import pytest
from support import version_of

from returnkit.diff.compare import compare

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def holding(required=(), **fields):
    return {"type": "object", "required": list(required), "properties": fields}


def closed(required=(), **fields):
    return holding(required, **fields) | {"additionalProperties": False}


def tagged(**branches):
    forms = [
        holding(["op", *own["required"]], op={"const": op}, **own["properties"])
        for op, own in branches.items()
    ]
    return {"oneOf": forms}


def shared(definition):
    reference = {"$ref": "#/$defs/Address"}
    return holding(bill=reference, ship={"anyOf": [reference, NULL]}) | {"$defs": {"Address": definition}}


def by_task(*numbers):
    return {"anyOf": [closed(["task"], task={"pattern": f"^Run@{n}$"}, **{f"f{n}": TEXT}) for n in numbers]}


def otherwise(outcome):
    return holding(["v"], v=WHOLE, x=TEXT) | {"if": {"properties": {"v": {"const": 1}}}, "else": outcome}


def changes(old, new):
    diff = compare(version_of(old), version_of(new))
    assert all(change.is_proven for change in diff.changes)
    return [f"{change.bump}: {change.message}" for change in diff.changes]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (holding(owner=TEXT), holding(owner={"anyOf": [TEXT, NULL]}), "major: owner may now be null"),
        (holding(n=WHOLE), holding(n={"type": "number"}), "major: n need no longer be a whole number"),
        (holding(n=TEXT), holding(n={"anyOf": [TEXT, {"const": False}]}), "major: n may now be false"),
        (holding(n=TEXT), holding(n={}), "major: n may now be of any type"),
        (holding(), holding(["a"], a=TEXT), "major: a is a new required field"),
        (holding(a=TEXT), holding(a=TEXT | {"deprecated": True}), "minor: a is now deprecated"),
        (holding(a={}), holding(a={"uniqueItems": True}), "major: a must now have no repeated items"),
        (
            tagged(retry=holding(["line"], line=WHOLE), skip=holding()),
            tagged(retry=holding(line=WHOLE), skip=holding()),
            "major: the retry branch no longer requires line",
        ),
        (
            tagged(a=holding(), b=holding(), c=holding()),
            tagged(a=holding(z=TEXT), b=holding(z=TEXT), c=holding()),
            "minor: z is a new field when op is one of a, b",
        ),
        (
            {"anyOf": [holding(["file", "line"], file=TEXT, line=WHOLE), holding(["url"], url=TEXT)]},
            {"anyOf": [holding(["url"], url=TEXT), holding(["file"], file=TEXT, line=WHOLE)]},
            "major: line is no longer required in the form with file",
        ),
        (
            by_task(1, 2, 3, 4),
            by_task(1, 3, 4),
            "major: the document may no longer take the form where task matches the pattern ^Run@2$",
        ),
        (
            {"oneOf": [{"required": ["a"]}, {"required": ["b"]}], "maxProperties": 1},
            {"oneOf": [{"required": ["a"]}, {"required": ["b"]}, {"required": ["c"]}], "maxProperties": 1},
            "major: the document may now have c in place of a or b",
        ),
        (
            shared(holding(zip=TEXT)),
            shared(holding(["zip"], zip=TEXT)),
            "major: bill.zip is now required, and likewise at ship.zip",
        ),
        (otherwise({}), otherwise({"required": ["x"]}), "major: x is now required unless v is 1"),
        (
            holding(t={"propertyNames": {"enum": ["pass"]}}),
            holding(t={"propertyNames": {"enum": ["pass", "flaky"]}}),
            "minor: t now also allows the key flaky",
        ),
        (
            holding(a=TEXT) | {"unevaluatedProperties": False},
            holding(a=TEXT, b=TEXT) | {"unevaluatedProperties": False},
            "minor: b is a new field",
        ),
        (
            holding(a=TEXT | {"format": "uri", "pattern": "^https?://.+"}),
            holding(a=TEXT | {"format": "uri", "pattern": "^https?://.+$"}),
            "patch: demo.json is reworded or rearranged, and accepts and declares the same",
        ),
    ],
)
def test_one_edit_is_one_change(old, new, expected):
    assert changes(old, new) == [expected]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            closed(["path"], path=TEXT),
            closed(["file_path"], file_path=TEXT),
            ["major: path is probably renamed to file_path", "minor: file_path is now allowed"],
        ),
        (
            holding(n=TEXT),
            holding(n=WHOLE),
            [
                "major: n must now be an integer, where it had to be a string",
                "major: n may now be an integer",
            ],
        ),
    ],
)
def test_an_edit_that_both_narrows_and_widens_has_a_witness_for_each(old, new, expected):
    assert changes(old, new) == expected


def test_the_other_direction_is_left_out_where_another_change_shows_it():
    old, new = closed(startLine=WHOLE), closed(start_line=WHOLE, note=TEXT)
    assert changes(old, new) == [
        "major: startLine is probably renamed to start_line",
        "minor: note is a new field",
    ]


def test_fields_that_are_described_differently_are_not_a_rename():
    old, new = holding(cost=TEXT | {"description": "Price."}), holding(url=TEXT | {"description": "Link."})
    assert changes(old, new) == ["major: cost is removed", "minor: url is a new field"]


def test_a_file_of_definitions_is_compared_definition_by_definition():
    request = {"anyOf": [{"$ref": "#/$defs/Ticket"}, NULL]}
    old = {"Request": request, "Ticket": holding(id=TEXT), "Gone": WHOLE, "Id": TEXT}
    new = {"Request": request, "Ticket": holding(["id"], id=TEXT), "Came": NULL, "Key": TEXT}
    diff = compare(version_of({"$defs": old}), version_of({"$defs": new}))
    assert [(change.bump, change.message) for change in diff.changes] == [
        ("major", "Ticket.id is now required"),
        ("major", "the definition Gone is removed"),
        ("major", "the definition Id is probably renamed to Key"),
        ("minor", "Came is a new definition"),
    ]
    assert (diff.narrows, diff.widens) == (True, False)
    assert (diff.changes[0].definition, diff.changes[0].witness) == ("Ticket", {})


def test_an_unused_definition_of_a_schema_with_rules_is_no_change():
    old, new = (holding(a=TEXT) | {"$defs": {"Spare": spare}} for spare in (TEXT, WHOLE))
    assert compare(version_of(old), version_of(new)).bump == "patch"


@pytest.mark.parametrize(("bound", "bump"), [("exclusiveMinimum", "patch"), ("minimum", "minor")])
def test_a_move_from_draft_04_is_no_change_of_its_own(bound, bump):
    old = holding(
        ["n"], n={"minimum": 0, "exclusiveMinimum": True}, pair={"items": [TEXT], "additionalItems": False}
    )
    old |= {"$schema": "http://json-schema.org/draft-04/schema#", "dependencies": {"n": ["pair"]}}
    new = holding(["n"], n={bound: 0}, pair={"prefixItems": [TEXT], "items": False})
    assert compare(version_of(old), version_of(new | {"dependentRequired": {"n": ["pair"]}})).bump == bump


def use(name):
    return {"$ref": f"#/$defs/{name}"}


@pytest.mark.parametrize(
    "root", [holding(), {"type": "object", "additionalProperties": True}, {"additionalProperties": {}}]
)
def test_rules_that_ask_for_nothing_leave_a_file_one_of_definitions(root):
    old, new = (root | {"$defs": {"Ticket": holding(needed, id=TEXT)}} for needed in ([], ["id"]))
    assert changes(old, new) == ["major: Ticket.id is now required"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            {"Ticket": holding(id=TEXT), "Alias": use("Ticket")},
            {"Ticket": holding(["id"], id=TEXT), "Alias": use("Ticket")},
            ["major: Ticket.id is now required"],
        ),
        (
            {"Reply": holding(to=use("Text")), "Text": holding(a=TEXT)},
            {"Reply": holding(to=use("Part")), "Part": holding(a=TEXT, b=TEXT)},
            ["major: the definition Text is probably renamed to Part", "minor: Reply.to.b is a new field"],
        ),
        (
            {"v1": {"$defs": {"Ticket": holding(id=TEXT)}}},
            {"v1": {"$defs": {"Ticket": holding(["id"], id=TEXT)}}},
            ['major: ["/$defs/v1/$defs/Ticket"].id is now required'],
        ),
    ],
)
def test_aliased_renamed_and_nested_definitions(old, new, expected):
    assert changes({"$defs": old}, {"$defs": new}) == expected


def test_definitions_are_still_compared_when_their_file_gains_a_rule():
    old, new = {"type": "object", "$defs": {"Id": TEXT}}, holding(a=TEXT)
    assert changes(old, new) == ["major: the definition Id is removed", "minor: a is a new field"]


def test_a_respelt_value_is_a_rename():
    old, new = (holding(s={"enum": own}) for own in (["in_progress", "ok"], ["in-progress", "ok", "late"]))
    assert changes(old, new)[0] == 'major: the value "in_progress" of s is probably renamed to "in-progress"'
    assert [change for change in changes(old, new) if "progress" in change or "late" in change][1:] == [
        "minor: s now also allows late"
    ]


def test_a_renamed_tag_is_named_without_its_branches():
    old, new = (
        {"oneOf": [closed([tag, own], **{tag: {"const": own}, own: TEXT}) for own in "ab"]}
        for tag in ("op", "Op")
    )
    assert changes(old, new)[0] == "major: op is probably renamed to Op"


def test_a_free_field_that_gets_a_list_of_values_is_one_change():
    assert changes(holding(s={}), holding(s={"enum": ["a", "b"]})) == ["major: s is now limited to a, b"]


def test_a_format_that_the_pattern_implies_is_no_change():
    uuid = TEXT | {"pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"}
    assert compare(version_of(uuid), version_of(uuid | {"format": "uuid"})).bump == "patch"


def test_an_object_that_is_split_by_its_tag_is_compared_with_each_branch():
    whole = holding(["op"], op={"enum": ["a", "b"]}, x=TEXT)
    split = tagged(a=holding(["x"], x=TEXT), b=holding(x=TEXT))
    assert changes(whole, split) == ["major: the a branch now requires x"]
    assert changes(split, whole) == ["major: the a branch no longer requires x"]


def test_a_branch_that_takes_any_tag_is_major():
    old = tagged(a=holding(), b=holding())
    other = holding(["op"], op=TEXT | {"not": {"enum": ["a", "b"]}})
    assert compare(version_of(old), version_of({"oneOf": [*old["oneOf"], other]})).bump == "major"


def test_a_new_branch_that_breaks_readers_says_why():
    old = {"a": holding(["x"], x=TEXT), "b": holding(["x"], x=TEXT)}
    assert changes(tagged(**old), tagged(**old, c=holding(["x"], x=WHOLE))) == [
        "major: op now also allows c, which changes a field that every branch had"
    ]


@pytest.mark.parametrize(
    ("holder", "pointer"),
    [
        (lambda schema: {"components": {"schemas": {"Id": schema}}}, "/components"),
        (lambda schema: {"$defs": {"v2": {"Id": schema}}}, "/$defs/v2/Id"),
    ],
)
def test_changed_schemas_under_a_key_that_is_no_keyword_get_a_warning(holder, pointer):
    [warning] = compare(version_of(holder(TEXT)), version_of(holder(WHOLE))).warnings
    assert (warning.code, warning.pointer) == ("not-compared", pointer)
    assert not compare(version_of(holder(TEXT)), version_of(holder(TEXT) | {"title": "New"})).warnings
