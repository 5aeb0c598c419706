"""The strict forms on the built-in schemas and on samples: what they keep, what they lose, and decoding."""

import json
from pathlib import Path

import pytest
from dialect_rules import DIALECTS, subschemas, violations
from export.conditional_schemas import schema_file, without_nulls
from export.helpers import BUILTIN, documents_of
from export.sample_schemas import AWKWARD, SAMPLES
from form_answers import UNWRITABLE, Writer
from support import ROOT, edit, write

from returnkit import StrictForm, UnusableError
from returnkit.cli.options import STRICT_FORMS
from returnkit.export.strict import dialects

ROLES = list(BUILTIN.map.schemas)
TEXT = {"type": "string"}
BLOCKED = {
    "handover": {"role": "probe-1", "status": "blocked", "next-action": "Wait."},
    "blocked-reason": "Down.",
}


def fields(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def when(name, value, then):
    return {"if": {"required": [name], "properties": {name: {"const": value}}}, "then": then}


@pytest.fixture
def strict(builtin, tmp_path):
    def make(schema, dialect):
        form = builtin.strict(schema_file(schema, f"schema-{len(list(tmp_path.iterdir()))}"), dialect)
        assert violations(dialect, form.schema) == []
        return form

    return make


def round_trip(form, document):
    answer = Writer(form.schema).write(document)
    assert answer is not UNWRITABLE
    result = form.decode(json.dumps(answer))
    assert result.problems == ()
    return result.document


def can_write(form, document):
    return Writer(form.schema).write(document) is not UNWRITABLE


def lost_keywords(form):
    """The keyword on the line of each lost rule."""
    lines = [
        Path(problem.file).read_text(encoding="utf-8").split("\n")[problem.line - 1] for problem in form.lost
    ]
    return [line.split('"')[1] for line in lines]


def descriptions(form):
    return " ".join(node.get("description", "") for _, node in subschemas(form.schema))


def test_every_list_of_dialects_is_the_same():
    of_map = json.loads((ROOT / "src/returnkit/registry/registry.schema.json").read_bytes())
    targets = of_map["properties"]["schemas"]["additionalProperties"]["properties"]["targets"]["items"][
        "enum"
    ]
    assert list(dialects.DIALECTS) == list(STRICT_FORMS) == targets == DIALECTS


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_checker_refuses_a_bundle(builtin, dialect):
    assert any(
        "allOf is not supported" in fault for fault in violations(dialect, builtin.export("probe", "bundle"))
    )


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ROLES)
def test_a_role_is_within_its_dialect_and_takes_its_valid_fixtures(builtin, name, dialect):
    form = builtin.strict(name, dialect)
    assert isinstance(form, StrictForm)
    assert violations(dialect, form.schema) == []
    assert form.schema == builtin.export(name, dialect)
    assert (form.lost == ()) == (dialect in ("openai", "grammar"))
    for path in (ROOT / "fixtures").glob(f"{name}-valid*"):
        document = builtin.validate_file(path, name).document
        assert without_nulls(round_trip(form, document)) == without_nulls(document)


@pytest.mark.parametrize("name", ROLES)
def test_no_invalid_case_of_a_role_decodes_from_the_openai_form_as_invalid(builtin, name):
    form = builtin.strict(name, "openai")
    writer = Writer(form.schema)
    answers = [writer.write(value) for value in documents_of(name) if not builtin.validate_value(value, name)]
    assert answers.count(UNWRITABLE) > 10
    # What can be written has null for an optional field, which in this form means that the field is absent.
    assert all(form.decode(json.dumps(answer)).ok for answer in answers if answer is not UNWRITABLE)


def test_anthropic_keeps_the_conditionals_where_the_shared_fields_can_be_stated_once(builtin):
    form = builtin.strict("composer", "anthropic")
    assert set(lost_keywords(form)) == {
        "minLength",
        "minimum",
        "type",
    }  # one minimum shares its line with a type
    assert {"case", "journey"} <= form.schema["properties"].keys()


def test_anthropic_states_the_shared_fields_of_the_envelope_once_too(builtin):
    form = builtin.strict("section-agent", "anthropic")
    assert "if" not in lost_keywords(form)
    handover = {"role": "r", "status": "section-complete", "next-action": "Go."}
    assert not can_write(form, {"handover": handover, "section": "cart"})
    answer = Writer(form.schema).write({"handover": handover})
    assert "status" not in answer["handover"]
    [problem] = form.decode(json.dumps(answer | {"handover": handover})).problems
    assert problem.code == "duplicate-key"
    [problem] = form.decode(json.dumps(answer | {"handover": "r"})).problems
    assert (problem.code, problem.column) == ("form", len('{"handover": ') + 1)
    [problem] = form.decode(json.dumps(answer | {"handover": {"role": "r"}})).problems
    assert (problem.code, problem.column <= len('{"handover": ') + 1) == ("required", True)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_generated_schema_round_trips(strict, sample, dialect):
    schema, document = SAMPLES[sample]
    assert without_nulls(round_trip(strict(schema, dialect), document)) == without_nulls(document)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_awkward_names_round_trip(strict, dialect):
    document = {
        "class": "",
        "a-b": 1,
        "a_b": "",
        "str": "😀",
        "tuple": [{"next": {}}],
        "status": "On",
        "": "x",
    }
    assert without_nulls(round_trip(strict(AWKWARD, dialect), document)) == document


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("schema", "document"),
    [
        ({"type": "array", "items": TEXT}, ["a"]),
        ({"enum": ["ship", "fix"]}, "fix"),
        (True, {"any": [1]}),
        ({"type": "object"}, {"a": 1}),
        ({"properties": {"result": TEXT}}, {"result": "x"}),
        ({"anyOf": [fields(["a"], a=TEXT), {"type": "array", "items": TEXT}, {"type": "null"}]}, ["x"]),
        (fields(a={"const": {"b": [1, "x"], "c": True}}), {"a": {"b": [1, "x"], "c": True}}),
        (fields(a={"type": "array", "items": False}), {"a": []}),
        (fields(["a"], a=TEXT) | {"additionalProperties": {"type": "integer"}}, {"a": "x", "b": 1}),
        (fields(["a"], a=TEXT) | {"patternProperties": {"^x-": TEXT}}, {"a": "x", "x-b": "y"}),
        (fields(a=TEXT, b={"type": ["string", "null"]}) | {"maxProperties": 1}, {"a": "x"}),
        (
            fields(["a"], a={"patternProperties": {"^x": TEXT}, "additionalProperties": False}),
            {"a": {"x1": "y"}},
        ),
        (
            fields(["k"], k={"enum": ["x", "y"]}) | when("k", "x", fields(["why"], why=TEXT)),
            {"k": "y", "why": "z"},
        ),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "type": "array", "items": [TEXT]}, ["x", 1]),
    ],
)
def test_any_shape_round_trips(strict, dialect, schema, document):
    assert round_trip(strict(schema, dialect), document) == document


@pytest.mark.parametrize("dialect", ["openai", "anthropic", "grammar"])
def test_a_conditional_on_free_text_inside_list_items_is_exact(strict, dialect):
    item = fields(["level"], level=TEXT, fix=TEXT) | when("level", "high", {"required": ["fix"]})
    form = strict(fields(findings={"type": "array", "items": item}), dialect)
    assert form.lost == ()
    for level in ("", "hig", "higher", "low"):
        assert can_write(form, {"findings": [{"level": level}, {"level": "high", "fix": "x"}]})
    assert not can_write(form, {"findings": [{"level": "high"}]})


def test_zods_safe_range_is_listed_but_not_described(strict):
    form = strict(fields(a={"type": "integer", "minimum": 1, "maximum": 2**53 - 1}), "anthropic")
    assert lost_keywords(form) == ["minimum", "maximum"]
    assert descriptions(form).strip() == "Must be at least 1."


def test_unevaluated_items_see_only_their_own_subschemas(strict):
    form = strict(
        {"type": "array", "allOf": [{"prefixItems": [TEXT]}, {"unevaluatedItems": False}]}, "grammar"
    )
    assert can_write(form, [])
    assert not can_write(form, ["x"])


def test_a_split_that_would_explode_falls_back_and_says_so(strict):
    flags = {f"flag{n}": {"type": "boolean"} for n in range(12)}
    reasons = {f"why{n}": TEXT for n in range(12)}
    rules = [when(f"flag{n}", True, {"required": [f"why{n}"]}) for n in range(12)]
    form = strict(fields(flags, **flags, **reasons) | {"allOf": rules}, "grammar")
    assert lost_keywords(form) == ["if"] * 6
    assert all("too many cases" in problem.message for problem in form.lost)
    assert "If flag11 is true, then why11 must be present." in descriptions(form)
    [key] = form.schema["properties"]["result"]["anyOf"][-1]["properties"]
    answer = {"result": {key: dict.fromkeys(flags, False) | {"flag11": True}}}
    assert [problem.code for problem in form.decode(json.dumps(answer)).problems] == ["required"]


@pytest.mark.parametrize(
    ("dialect", "field", "keyword", "sentence"),
    [
        ("anthropic", {"type": "integer", "maximum": 8}, "maximum", "Must be at most 8."),
        (
            "anthropic",
            {"type": "array", "items": TEXT, "minItems": 2},
            "minItems",
            "Must have at least 2 items.",
        ),
        ("anthropic", TEXT | {"pattern": "^a{1,500}$"}, "pattern", "/^a{1,500}$/"),
        ("gemini", TEXT | {"pattern": "^j-"}, "pattern", "Must match /^j-/."),
        ("gemini", {"const": True}, "const", "Must be true."),
        (
            "gemini",
            {"type": "object", "patternProperties": {"^x-": TEXT}},
            "patternProperties",
            "whose name matches /^x-/, that field must be a string.",
        ),
        ("gemini", {"type": "number", "exclusiveMinimum": 0}, "exclusiveMinimum", "Must be more than 0."),
        ("openai", TEXT | {"format": "uri"}, "format", "Must be a valid uri"),
        ("openai", TEXT | {"pattern": "^(?!x)"}, "pattern", "/^(?!x)/"),
        ("openai", {"type": "array", "items": TEXT, "uniqueItems": True}, "uniqueItems", "no repeated items"),
        (
            "grammar",
            {"type": "array", "items": TEXT, "contains": {"const": "x"}},
            "contains",
            "at least 1 item",
        ),
        ("grammar", {"type": "number", "multipleOf": 0.07}, "multipleOf", "a multiple of 0.07"),
        ("grammar", TEXT | {"not": {"pattern": "x"}}, "not", "must not be that"),
        ("grammar", fields(a=TEXT, b=TEXT) | {"maxProperties": 1}, "maxProperties", "at most 1 field"),
        (
            "grammar",
            {"type": "object", "propertyNames": {"maxLength": 3}},
            "propertyNames",
            "at most 3 characters",
        ),
    ],
)
def test_a_lost_rule_is_listed_at_its_line_and_described(strict, dialect, field, keyword, sentence):
    form = strict(fields(["value"], value=field), dialect)
    assert lost_keywords(form) == [keyword]
    assert {(problem.level, problem.code) for problem in form.lost} == {("warning", "lost-rule")}
    assert sentence in descriptions(form)


@pytest.mark.parametrize(
    ("pattern", "anchored"),
    [
        ("^j-", r"^j-[\s\S]*$"),
        ("^a$|b", r"^(a|[\s\S]*b[\s\S]*)$"),
        (r"^[$^|]\$$", r"^[$^|]\$$"),
        ("(^a)b", None),
    ],
)
def test_a_grammar_gets_anchored_patterns(strict, pattern, anchored):
    form = strict(fields(a=TEXT | {"pattern": pattern}), "grammar")
    assert form.schema["properties"]["a"].get("pattern") == anchored
    assert len(form.lost) == (anchored is None)


@pytest.mark.parametrize(
    ("required", "losing"), [([], {"anthropic"}), (["children"], {"anthropic", "gemini"})]
)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_recursion_is_kept_where_the_dialect_has_it(strict, dialect, required, losing):
    form = strict(fields(required, name=TEXT, children={"type": "array", "items": {"$ref": "#"}}), dialect)
    assert ["recursion" in problem.message for problem in form.lost] == [True] * (dialect in losing)
    tree = {"name": "a", "children": [{"name": "b", "children": [{"children": []}]}]}
    assert round_trip(form, tree) == tree


def nested(depth, inner, wrap):
    return inner if not depth else nested(depth - 1, wrap(inner), wrap)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("schema", "document"),
    [
        (nested(28, TEXT, lambda s: fields(["a"], a=s)), nested(28, "x", lambda value: {"a": value})),
        (fields(a={"enum": [f"value-{n}" for n in range(1500)]}), {"a": "value-7"}),
        (fields(a={"enum": [f"{n:080}" for n in range(300)]}), {"a": f"{7:080}"}),
        (fields(**{f"f{n}": TEXT for n in range(60)}), {"f0": "x", "f59": "y"}),
        (fields(**{f"f{n}": {"type": ["string", "null"]} for n in range(38)}), {"f0": "x", "f37": "y"}),
    ],
    ids=["deep", "many values", "long values", "many optional", "many nullable"],
)
def test_a_schema_past_a_limit_still_gets_a_form(strict, dialect, schema, document):
    assert without_nulls(round_trip(strict(schema, dialect), document)) == document


def test_fields_past_openais_limit_are_written_as_text(strict):
    form = strict(fields(**{f"f{n}": TEXT for n in range(5001)}), "openai")
    assert form.decode('{"f0": "x", "other-fields": "{\\"f5000\\": \\"y\\"}"}').document == {
        "f0": "x",
        "f5000": "y",
    }


@pytest.mark.parametrize("dialect", DIALECTS)
def test_definitions_that_double_at_each_level_do_not_hang(strict, dialect):
    def level(n):
        return fields(left={"$ref": f"#/$defs/d{n + 1}"}, right={"$ref": f"#/$defs/d{n + 1}"})

    schema = level(0) | {"$defs": {f"d{n}": level(n) for n in range(1, 40)} | {"d40": TEXT}}
    assert round_trip(strict(schema, dialect), {"left": {"right": {}}}) == {"left": {"right": {}}}


def test_a_null_is_dropped_only_where_the_form_added_it(strict):
    form = strict(fields(["c"], a=TEXT, b={"type": ["string", "null"]}, c=TEXT), "openai")
    assert form.decode('{"a": null, "b": null, "c": ""}').document == {"b": None, "c": ""}
    assert [problem.pointer for problem in form.decode('{"a": null, "b": null, "c": null}').problems] == [
        "/c"
    ]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_problem_is_placed_in_the_answer_as_written(builtin, dialect):
    form = builtin.strict("probe", dialect)
    text = json.dumps(Writer(form.schema).write(BLOCKED | {"journey": "j-cart"}), indent=2)
    text = text.replace('"j-cart"', '"cart"').replace('"Down."', "7")
    found = {
        problem.pointer: text.split("\n")[problem.line - 1][problem.column - 1 :].rstrip(",")
        for problem in form.decode(text).problems
    }
    assert found == {"/journey": '"cart"', "/blocked-reason": "7"}


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        (
            '{"sizes": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]}',
            "duplicate-key",
            '"a" is given twice',
        ),
        ('{"sizes": [["a", 1]]}', "form", 'sizes[0] must be an object with a string "key"'),
        ('{"sizes": [{"key": "a", "value": "1"}]}', "type", "sizes.a"),
        ('{"raw": {"json": "[1,"}}', "form", "raw.json must be a string that holds JSON"),
        ('{"raw": {"a": 1}}', "form", 'raw must be an object with the one field "json"'),
        ('{"sizes": [', "truncated", ""),
    ],
)
def test_an_answer_that_is_not_in_the_form_is_not_repaired(strict, answer, code, words):
    form = strict(
        fields(sizes={"type": "object", "additionalProperties": {"type": "integer"}}, raw={}), "openai"
    )
    [problem] = form.decode(answer).problems
    assert problem.code == code
    assert words in problem.message


def test_a_plain_document_is_not_taken_for_an_answer(builtin):
    result = builtin.strict("probe", "openai").decode(json.dumps(BLOCKED))
    assert (result.outcome, result.schema) == ("unreadable", "probe")


def test_wrong_arguments_are_explained(builtin):
    with pytest.raises(ValueError, match="the dialects are openai, anthropic, gemini and grammar"):
        builtin.strict("probe", "mistral")
    with pytest.raises(TypeError, match="text must be str or bytes"):
        builtin.strict("probe", "openai").decode({})
    with pytest.raises(UnusableError, match="no value passes it"):
        builtin.strict(schema_file(fields(["a"], a=False)), "openai")


def test_exact_fails_rather_than_lose_a_rule(cli):
    assert cli("export", "probe", "--as", "openai", "--exact").status == 0
    run = cli("export", "probe", "--as", "anthropic", "--exact")
    assert (run.status, run.out) == (1, "")
    assert "error: minimum is not enforced" in run.err


def test_validate_and_extract_read_answers(builtin, cli):
    answer = Writer(builtin.export("probe", "openai")).write(BLOCKED)
    write("answer.json", answer)
    write("runs.jsonl", f"{json.dumps({'text': json.dumps(answer)})}\n{json.dumps({'text': BLOCKED})}\n")
    flags = ("--schema", "probe", "--from", "openai")
    assert cli("validate", "answer.json", *flags).status == 0
    assert json.loads(cli("extract", "answer.json", *flags).out) == BLOCKED
    assert "1 valid, 1 unreadable" in cli("validate", "runs.jsonl", "--field", "text", *flags).out
    run = cli("extract", "runs.jsonl", "--field", "text", *flags)
    assert (run.status, json.loads(run.out)) == (1, BLOCKED)
    for command in ("validate", "extract"):
        run = cli(command, "answer.json", "--from", "openai")
        assert (run.status, "--from needs --schema" in run.err) == (2, True)


def test_the_gate_checks_each_target(project, cli):
    edit(
        "schemas/registry.yaml",
        "file: scout.schema.json",
        "file: scout.schema.json\n    targets: [openai, anthropic]",
    )
    assert cli("gate", "--strict").status == 0
    edit("schemas/scout.schema.json", '"type": "integer"', '"type": "integer", "minimum": 0')
    run = cli("gate")
    assert run.status == 0
    assert "warning: minimum is not enforced: Anthropic's" in run.out
    edit("schemas/scout.schema.json", '"$id"', '"not": {}, "$id"')
    assert "error: the openai form of scout cannot be made" in cli("gate").out
