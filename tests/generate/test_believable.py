import re

import pytest
from support import contract_for

from returnkit.generate.believable import believable
from returnkit.generate.builder import ValueBuilder
from returnkit.validation.engine import Engine
from returnkit.values import ABSENT, members

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def written(schema, accept=lambda _: True, fixed=({},)):
    loaded = contract_for(schema).schema
    engine = Engine(loaded, formats=True)
    document = believable(ValueBuilder(loaded, engine), accept, fixed)
    assert document is ABSENT or engine.accepts(document)
    return document


def an_object(*required, **fields):
    return {"type": "object", "required": list(required), "properties": fields}


def size(value):
    return 1 + sum(size(member) for _, member in members(value))


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("a", {**STRING, "examples": ["Fixed it"], "default": "Other"}, "Fixed it"),
        ("a", {**STRING, "minLength": 3, "examples": ["no"], "default": "yes"}, "yes"),
        ("a", {"enum": [None, "low", "high"]}, "low"),
        ("a", {"anyOf": [NULL, {"enum": ["low"]}], "default": None}, "low"),
        ("a", {**STRING, "description": "A CWE id, e.g. CWE-79."}, "CWE-79"),
        ("a", {**INTEGER, "description": "A status, such as 404."}, 404),
        ("a", {**STRING, "description": "The commit hash.", "maxLength": 7}, "9fceb02"),
        ("a", {**STRING, "description": "The name of a file."}, "example a"),
        ("a", {**STRING, "format": "date-time", "pattern": r"\.\d{3}Z$"}, "2031-04-09T10:15:00.000Z"),
        ("a", {**STRING, "format": "byte"}, "SGVsbG8sIHdvcmxk"),
        ("a", {**STRING, "contentEncoding": "base64"}, "SGVsbG8sIHdvcmxk"),
        ("a", {**STRING, "pattern": r"^[A-Z]{3}-\d{4}$"}, "ABC-1234"),
        ("a", {**STRING, "pattern": "^j-[a-z-]+$"}, "j-example"),
        ("a", {**STRING, "pattern": "^(?![-.]*$)-?0*[0-9]*[.]?[0-9]*$"}, "42"),
        ("a", {"type": "number", "minimum": 10, "maximum": 20, "multipleOf": 5}, 15),
        ("filesChanged", {"type": "array", "items": STRING}, ["src/cart.py"]),
        ("file_name", STRING, "src/cart.py"),
        ("commit_message", STRING, "The cart total ignores discounts."),
        ("title", {**STRING, "maxLength": 12}, "Cart total"),
        ("user-id", STRING, "user-1"),
        ("confidence", {"type": "number", "minimum": 0, "maximum": 1}, 0.85),
        ("confidence", {**INTEGER, "minimum": 0, "maximum": 100}, 85),
        ("isError", {"type": "boolean"}, False),
        ("env", {"type": "object", "additionalProperties": INTEGER}, {"LOG_LEVEL": 3}),
        ("paths", {"items": STRING, "minItems": 2, "uniqueItems": True}, ["src/cart.py", "src/cart-2.py"]),
        ("a", {"prefixItems": [{"const": "at"}, INTEGER], "items": False}, ["at", 4]),
    ],
)
def test_a_value_comes_from_the_best_source_that_is_valid(name, schema, value):
    assert written(an_object(**{name: schema})) == {name: value}


def test_optional_fields_appear_unless_they_are_deprecated_or_for_programs():
    schema = an_object(
        old={**STRING, "deprecated": True}, _meta=STRING, rows={"items": an_object(line=INTEGER)}
    )
    assert written(schema) == {"rows": [{"line": 42}]}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        {"unevaluatedProperties": NULL},
        {"anyOf": [{"type": "object", "additionalProperties": False}, an_object(a=STRING)]},
        {"properties": {"next": {"$ref": "#"}}, "additionalProperties": False},
    ],
)
def test_a_document_is_not_empty_if_it_can_have_a_field(schema):
    assert len(written(schema)) == 1


def test_a_field_that_only_another_case_requires_is_left_out():
    schema = an_object("state", state={"enum": ["done", "stuck"]}, reason=STRING, count=INTEGER)
    schema |= {"if": {"properties": {"state": {"const": "stuck"}}}, "then": an_object("reason", url=STRING)}
    assert list(written(schema)) == ["state", "count"]
    assert list(written(schema, fixed=[{("state",): "stuck"}])) == ["state", "reason", "count", "url"]


def test_of_fields_that_exclude_each_other_one_is_kept():
    schema = an_object(path=STRING, url=STRING, line=INTEGER)
    schema["oneOf"] = [{"required": ["path"]}, {"required": ["url"]}]
    assert written(schema) == {"path": "src/cart.py", "line": 42}


def test_a_fixed_tag_selects_its_branch():
    forms = [an_object("kind", kind={"const": kind}, **{kind: INTEGER}) for kind in ("port", "line")]
    assert written({"oneOf": forms}, fixed=[{("kind",): "line"}]) == {"kind": "line", "line": 42}


def test_a_map_gets_as_many_matching_names_as_it_needs():
    schema = {"patternProperties": {"^[a-z]{2}-[0-9]$": STRING}, "additionalProperties": False}
    names = list(written({**schema, "minProperties": 6}))
    assert len(names) == 6
    assert all(re.fullmatch("[a-z]{2}-[0-9]", name) for name in names)


def test_a_recursion_is_shown_once():
    tree = an_object("line", "parts", line=INTEGER, parts={"type": "array", "items": {"$ref": "#"}})
    assert written(tree) == {"line": 42, "parts": [{"line": 42, "parts": []}]}


def test_a_wide_recursive_union_ends_in_its_leaf():
    sides = {"left": {"$ref": "#"}, "right": {"$ref": "#"}}
    operators = [an_object("op", "left", "right", op={"const": number}, **sides) for number in range(40)]
    leaf = {"op": "leaf"}
    schema = {"oneOf": [*operators, an_object("op", op={"const": "leaf"})]}
    assert written(schema) == {"op": 0, "left": leaf, "right": leaf}


def test_a_large_schema_gets_a_document_of_bounded_size():
    inner = an_object(**{f"a{number}": INTEGER for number in range(30)})
    assert 40 < size(written(an_object(**{f"b{number}": inner for number in range(100)}))) < 100


def test_there_is_no_document_if_none_is_accepted():
    assert written(an_object(a=STRING), accept=lambda _: False) is ABSENT
    assert written(an_object("a", a={"$ref": "#"})) is ABSENT
