"""`--rules ajv`. Whether each single-file case has any finding was confirmed with Ajv 8.20.0."""

import pytest

from returnkit.lint import lint_schema
from returnkit.registry.catalog import lone_schema

TEXT = {"type": "string"}
UNTYPED = {"maxLength": 9}
HAS_NOTE = {"properties": {"note": TEXT}}
NEEDS_NOTE = {"required": ["note"]}
DRAFT_07 = "http://json-schema.org/draft-07/schema#"


def record(**keywords):
    return {"type": "object", **keywords}


def using(definition, **keywords):
    return {"$ref": "#/$defs/it", "$defs": {"it": definition, "text": TEXT}, **keywords}


CASES = {
    "a type flows into branches": (record(oneOf=[{"not": {"maxProperties": 1}}]), []),
    "a type does not flow into a field": (
        record(properties={"n": UNTYPED}),
        ["missing-type /properties/n/maxLength"],
    ),
    "a type does not flow into a reference": (
        using(UNTYPED, type="string"),
        ["missing-type /$defs/it/maxLength"],
    ),
    "one missing type is one finding": (
        {"minProperties": 1, "maxProperties": 2, "allOf": [{"minProperties": 1}]},
        ["missing-type /minProperties"],
    ),
    "a keyword for another type": ({"type": "boolean", "minItems": 1}, ["missing-type /minItems"]),
    "nullable widens the context": ({**TEXT, "nullable": True, "not": {"type": "null"}}, []),
    "a dynamic anchor loses its context": (
        {**TEXT, "not": {"$dynamicAnchor": "x", **UNTYPED}},
        ["missing-type /not/maxLength"],
    ),
    "an earlier branch declares a name": (record(allOf=[HAS_NOTE, NEEDS_NOTE]), []),
    "a later branch does not": (
        record(allOf=[NEEDS_NOTE, HAS_NOTE]),
        ["undefined-required /allOf/0/required/0"],
    ),
    "propertyNames hides a branch's names": (
        record(allOf=[{**HAS_NOTE, "propertyNames": UNTYPED}], **NEEDS_NOTE),
        ["undefined-required /required/0"],
    ),
    "an inlined reference declares a name": (using(record(**HAS_NOTE), **record(**NEEDS_NOTE)), []),
    "a called reference does not": (
        using(record(**HAS_NOTE, default={"$ref": "x"}), **record(**NEEDS_NOTE)),
        ["undefined-required /required/0"],
    ),
    "integer-like names are compiled first": (
        record(properties={"note": TEXT, "7": TEXT}, dependentSchemas={"7": NEEDS_NOTE}),
        [],
    ),
    "other names are compiled as written": (
        record(properties={"note": TEXT, "07": TEXT}, dependentSchemas={"07": NEEDS_NOTE}),
        ["undefined-required /dependentSchemas/07/required/0"],
    ),
    "inherited names slip through": (record(properties={}, required=["valueOf"], toString=1), []),
    "unused definitions are not compiled": ({"definitions": {"it": {**UNTYPED, "$ref": "#/no"}}}, []),
    "an if with an empty then is not compiled": ({"if": UNTYPED, "then": {"title": "none"}}, []),
    "nothing is left unevaluated after allOf": (
        record(allOf=[{"additionalProperties": TEXT}], unevaluatedProperties=UNTYPED),
        [],
    ),
    "something may be left after anyOf": (
        record(anyOf=[HAS_NOTE], allOf=[{"additionalProperties": TEXT}], unevaluatedProperties=UNTYPED),
        ["missing-type /unevaluatedProperties/maxLength"],
    ),
    "nothing is left after contains": ({"type": "array", "contains": TEXT, "unevaluatedItems": UNTYPED}, []),
    "an alias is jumped over": (using({"$ref": "#/$defs/text", "x-team": "qa"}), []),
    "a root that refers to itself": ({"$ref": "#"}, []),
    "an anchor on the root": ({"$dynamicAnchor": "top", "not": {"$ref": "#top"}}, ["reference /not/$ref"]),
    "an $id inside prefixItems": (
        {"$ref": "urn:x:first", "$defs": {"pair": {"prefixItems": [{"$id": "urn:x:first"}]}}},
        ["reference /$ref"],
    ),
    "an $id used twice": (
        {"$defs": {"a": {"$id": "same"}, "b": {"$id": "same"}}},
        ["reference /$defs/b/$id"],
    ),
    "an alias into itself": (
        using({"$id": "urn:x:it", "$ref": "#/$defs/n", "$defs": {"n": TEXT}}),
        ["reference /$defs/it/$ref"],
    ),
    "an alias to its own $id": (using({"$id": "urn:x:it", "$ref": "#"}), ["reference-cycle /$defs/it/$ref"]),
    "the current metaschema": ({"$ref": "https://json-schema.org/draft/2020-12/schema"}, []),
    "an alias to it": (using({"$ref": "https://json-schema.org/draft/2020-12/schema", "x-team": "qa"}), []),
    "an older metaschema": ({"$ref": DRAFT_07}, ["reference /$ref"]),
    "the draft under the wrong scheme": (
        {"$schema": "http://json-schema.org/draft/2020-12/schema"},
        ["metaschema /$schema"],
    ),
    "an unknown draft": ({"$schema": "urn:x:draft"}, ["metaschema /$schema"]),
    "async inside sync": ({"not": {"$async": True, **TEXT}}, ["unknown-keyword /not/$async"]),
    "a malformed type is one finding": ({"type": "str", **UNTYPED}, ["metaschema /type"]),
    "a repeated word boundary": ({**TEXT, "pattern": r"\b+"}, ["invalid-regex /pattern"]),
    "flags in a group": ({**TEXT, "pattern": "(?i:ok)"}, ["invalid-regex /pattern"]),
    "an astral range beside properties": (
        record(**HAS_NOTE, patternProperties={"[😀-😎]": TEXT}),
        ["invalid-regex /patternProperties/[😀-😎]"],
    ),
    "a repeated group that matches a name": (
        record(**HAS_NOTE, patternProperties={"^(no|te)+$": TEXT}),
        ["property-matches-pattern /properties/note"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_ajvs_verdict(name, found):
    schema, expected = CASES[name]
    assert found(schema, "ajv") == expected


def test_every_fault_is_reported_at_its_line(lint):
    schema = record(required=["nte"], properties={"note": {"typ": "string"}, "kind": {"enum": []}})
    assert [(p.line, p.code, p.message.partition("\n")[2][:20]) for p in lint(schema)] == [
        (4, "undefined-required", 'did you mean "note"?'),
        (8, "unknown-keyword", 'did you mean "type"?'),
        (11, "empty-enum", "list the allowed val"),
    ]


def test_all_rules_pass_on_the_schemas_own_problems(saved):
    schema = saved({"$ref": "#", "$defs": {"spare": {"$ref": "gone.json"}}})
    assert len(schema.problems) == 2
    assert set(lint_schema(schema)) == set(schema.problems)
    assert lint_schema(schema, "ajv") == []


def test_a_pointer_into_a_file_compiles_its_root_too(lint):
    [problem] = lint({"$ref": "parts.json#/$defs/text"}, "ajv", parts={**UNTYPED, "$defs": {"text": TEXT}})
    assert problem.file.endswith("parts.json")
    assert problem.code == "missing-type"


def test_a_finding_in_a_shared_file_is_the_same_from_anywhere(lint):
    shared = record(**NEEDS_NOTE)
    through_main = lint(record(allOf=[{"$ref": "shared.json"}], **HAS_NOTE), shared=shared)
    assert through_main == lint({"$ref": "shared.json"}) != []


def test_two_files_may_not_share_an_id(found):
    main = {"allOf": [{"$ref": "one.json"}, {"$ref": "two.json"}]}
    assert found(main, "ajv", one={"$id": "urn:x:same"}, two={"$id": "urn:x:same"}) == ["reference /$id"]


def test_a_reference_to_an_unreadable_file_is_reported_once(tmp_path):
    (tmp_path / "main.json").write_text('{"$ref": "cut.json"}')
    (tmp_path / "cut.json").write_text('{"type": ')
    schema = lone_schema(str(tmp_path / "main.json"))
    assert lint_schema(schema, "ajv") == lint_schema(schema) == schema.problems != []


@pytest.mark.parametrize("rules", ["ajv", "all"])
def test_an_older_draft_is_one_finding(rules, lint):
    [problem] = lint({"$schema": DRAFT_07, "items": [UNTYPED], "additionalItems": False}, rules)
    assert (problem.code, problem.level) == ("metaschema", "error")
    assert "draft-07" in problem.message


def test_users_text_cannot_reach_the_terminal_raw(lint):
    problems = lint(record(required=["a\x1b[2J\nb"], **{"x\x07": 1}))
    assert len(problems) == 2
    assert all(line.isprintable() for problem in problems for line in problem.message.split("\n", 1))


def test_a_long_chain_of_references_needs_no_deep_stack(found):
    chain = {str(n): {"type": "array", "items": {"$ref": f"#/$defs/{n + 1}"}} for n in range(1500)}
    assert found({"$ref": "#/$defs/0", "$defs": chain | {"1500": UNTYPED}}) == [
        "missing-type /$defs/1500/maxLength"
    ]


def test_the_deepest_readable_schema_is_linted(found):
    schema = {"if": UNTYPED, "then": False}
    for _ in range(120):
        schema = {"not": schema}
    assert found(schema) == ["missing-type " + "/not" * 120 + "/if/maxLength"]


@pytest.mark.parametrize(
    "pattern", ["^(a+)+$", r"^(a*)*\1(?=b)$", "a*" * 30 + "$b", "|".join(["b"] * 60_000)], ids=len
)
def test_a_costly_pattern_neither_hangs_nor_crashes(pattern, found):
    assert found(record(properties={"a" * 60 + "!": TEXT}, patternProperties={pattern: TEXT})) == []
