"""What a prompt says, as the model that has to follow it reads it."""

import json

import pytest
from export.helpers import BUILTIN, schema_of, verdicts

from returnkit.export.bundle import bundle
from returnkit.export.forms import prompt
from returnkit.export.forms.base import ExportRequest
from returnkit.text import as_json

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def prompt_of(schema):
    text = prompt.make(ExportRequest(None, schema_of(schema), None)).text
    assert verdicts(schema, [json.loads(text.rpartition("```json")[2].rstrip("`"))]) == [True]
    return text


def outline(schema):
    return [line for line in prompt_of(schema).split("\n") if line.lstrip().startswith("- ")]


def an_object(*required, **fields):
    return {"type": "object", "required": list(required), "properties": fields}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


EDIT = an_object("kind", "path", kind={"const": "edit"}, path={**STRING, "description": "The file."})
RUN = an_object("kind", kind={"enum": ["run", "shell"]}, timeout=INTEGER) | {"description": "Run a command."}


def test_a_tagged_union_in_a_list_is_shown_branch_by_branch():
    assert outline(an_object(steps={"type": "array", "items": {"oneOf": [EDIT, RUN]}})) == [
        "- steps: a list.",
        "  - each item: one of these forms, chosen by kind (required).",
        '    - When kind is "edit":',
        "      - path (required): a string. The file.",
        '    - When kind is one of "run", "shell": Run a command.',
        "      - timeout: an integer.",
    ]


def test_a_tag_that_is_optional_is_still_asked_for():
    forms = [{**form, "required": []} for form in (EDIT, RUN)]
    assert "chosen by kind (always include it)" in prompt_of({"oneOf": forms})


def test_untagged_branches_are_named_by_their_titles_and_may_not_overlap():
    forms = [an_object(name, **{name: STRING}) | {"title": name.title()} for name in ("text", "blob")]
    assert outline(an_object(body={"oneOf": forms})) == [
        "- body: exactly one of these forms, and no two at once.",
        "  - Text: an object.",
        "    - text (required): a string.",
        "  - Blob: an object.",
        "    - blob (required): a string.",
    ]


def test_each_described_constant_keeps_its_description():
    levels = [{"const": 1, "description": "Urgent."}, {"const": 2, "description": "Can wait."}]
    assert outline(an_object(level={"oneOf": levels}))[1:] == ["  - 1. Urgent.", "  - 2. Can wait."]


def test_the_fields_of_a_condition_keep_their_descriptions():
    schema = an_object("kind", kind=STRING) | {"if": an_object(kind={"const": "edit"}), "then": ref("edit")}
    assert outline(schema | {"$defs": {"edit": EDIT}})[1:] == [
        '- If kind is "edit", then these also apply:',
        '  - kind (required): "edit".',
        "  - path (required): a string. The file.",
    ]


@pytest.mark.parametrize(
    ("field", "line"),
    [
        ({"anyOf": [{"anyOf": [{"not": {}}, STRING]}, NULL]}, "a string or null."),
        ({"anyOf": [{**STRING, "description": "Why."}, NULL], "default": None}, "a string or null. Why."),
        ({**INTEGER, "minimum": 0, "maximum": 2**53 - 1}, "an integer that is at least 0."),
        ({**STRING, "format": "ends_with", "pattern": "ts$"}, "a string that matches /ts$/."),
        ({**STRING, "format": "date", "pattern": "^19"}, "a string that is a valid date and matches /^19/."),
        ({**STRING, "minLength": 1, "maxLength": 80}, "a string that has 1 to 80 characters."),
        ({"type": "array", "items": STRING, "minItems": 1}, "a non-empty list of strings."),
        ({**STRING, "enum": ["a", 1, "bb"], "maxLength": 1}, '"a".'),
        ({"type": ["object", "null"], "not": {"required": ["b"]}}, "an object."),
        ({"oneOf": [INTEGER, {"type": "number"}]}, "an integer or a number (only one of these)."),
        ({**INTEGER, "default": 2, "deprecated": True}, "an integer. Deprecated. Default: 2."),
        ({**STRING, "title": "Name of the team"}, "a string. Name of the team."),
        ({"not": {}}, "not allowed."),
    ],
)
def test_a_field_is_offered_only_what_is_valid(field, line):
    assert outline(an_object(a=field))[0] == f"- a: {line}"


@pytest.mark.parametrize("keyword", ["additionalProperties", "unevaluatedProperties"])
def test_a_field_that_a_closed_part_cannot_see_is_not_offered(keyword):
    schema = {"allOf": [an_object(a=STRING) | {keyword: False}, an_object(b=STRING)]}
    assert outline(schema)[:2] == ["- a: a string.", "- b: not allowed."]


def test_a_shared_base_is_described_once():
    base = an_object("id", id={**STRING, "description": "Unique."})
    parts = {name: {"allOf": [ref("base"), an_object(**{name: INTEGER})]} for name in "ab"}
    assert outline(an_object(**parts) | {"$defs": {"base": base}}) == [
        "- a: type Base, with these additions.",
        "  - a: an integer.",
        "- b: type Base, with these additions.",
        "  - b: an integer.",
        "- Base: an object.",
        "  - id (required): a string. Unique.",
    ]


def test_equal_copies_of_an_object_are_described_once():
    place = an_object("file", "line", file={**STRING, "description": "From the root of the repository."})
    place["properties"] |= {"line": INTEGER, "column": INTEGER}
    text = prompt_of(an_object(start=place, end={**place, "description": "The last place."}))
    assert text.count("From the root") == 1
    assert "- end: type Start. The last place." in text


def test_a_schema_without_an_envelope_hears_nothing_of_it():
    assert "handover" not in prompt_of(an_object("status", status={"enum": ["done"]}, role=STRING))


def doubling(size):
    levels = {f"d{n}": an_object(left=ref(f"d{n + 1}"), right=ref(f"d{n + 1}")) for n in range(size)}
    return ref("d0") | {"$defs": {**levels, f"d{size}": STRING}}


def recursive_union(size):
    forms = [an_object("op", "of", op={"const": n}, of={"$ref": "#"}) for n in range(size)]
    return {"oneOf": [*forms, an_object("op", op={"const": "leaf"})]}


def inheriting(size):
    forms = [{"allOf": [ref("base"), an_object("op", op={"const": n})]} for n in range(size)]
    return {"oneOf": forms, "$defs": {"base": an_object(**{f"f{n}": STRING for n in range(size)})}}


def chain(size):
    levels = {f"d{n}": an_object(next=ref(f"d{n + 1}")) for n in range(size)}
    return ref("d0") | {"$defs": {**levels, f"d{size}": STRING}}


@pytest.mark.parametrize("make", [doubling, recursive_union, inheriting, chain])
def test_a_prompt_grows_in_step_with_its_schema_and_is_shorter(make):
    small, large = prompt_of(make(10)), prompt_of(make(100))
    assert len(large) < 10 * len(small)
    assert len(large) < len(json.dumps(make(100), separators=(",", ":")))


def test_the_prompt_of_a_one_field_schema_is_shorter_than_its_bundle():
    schema = an_object("answer", answer=STRING)
    assert len(prompt_of(schema)) < len(as_json(bundle(schema_of(schema))))


@pytest.mark.parametrize("name", BUILTIN.map.schemas)
def test_a_built_in_prompt_is_shorter_than_its_bundle_as_compact_json(name):
    schema = BUILTIN.schema(name)
    text = prompt.make(ExportRequest(BUILTIN, schema, None)).text
    assert len(text) < len(json.dumps(bundle(schema), separators=(",", ":")))


def test_a_repeated_branch_with_no_title_is_named_for_its_tag():
    long = {**STRING, "pattern": "^[a-z]+$", "minLength": 1, "maxLength": 80}
    forms = [
        an_object("kind", kind={"enum": kinds}, a=long, b=long) for kinds in (["edit"], ["run", "shell"])
    ]
    text = prompt_of(an_object(first={"oneOf": forms}, second={"anyOf": forms}))
    assert 'When kind is "edit": type Edit.' in text
    assert "- RunOrShell: an object." in text
