import json

import pytest
from support import contract_for, problems_for, write

from returnkit.validation.second_opinion import SecondOpinion

DRAFT_04 = {"$schema": "http://json-schema.org/draft-04/schema#"}
NESTED_ID = {
    "id": "https://example.test/root.json",
    "allOf": [{"$ref": "count.json"}, {"$ref": "#small"}],
    "definitions": {"a": {"id": "count.json", "type": "integer"}, "b": {"id": "#small", "maximum": 3}},
}


@pytest.mark.parametrize(
    ("schema", "value", "codes"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, 0, ["exclusiveMinimum"]),
        ({"minimum": 0, "exclusiveMinimum": False}, 0, []),
        ({"maximum": 3, "exclusiveMaximum": False}, 4, ["maximum"]),
        ({"const": 1, "contains": {"type": "null"}}, [2], []),
        ({"type": "integer"}, 1.0, ["type"]),
        ({"format": "uri-reference"}, "\\ {", []),
        ({"items": [{}], "additionalItems": False}, [1, 2], ["additionalItems"]),
        ({"properties": {"id": {"type": "string"}}}, {"id": 1}, ["type"]),
        ({"$ref": "http://json-schema.org/draft-04/schema#"}, {"type": 1}, ["$ref"]),
        (NESTED_ID, 2, []),
        (NESTED_ID, 4, ["maximum"]),
        (NESTED_ID, "x", ["type"]),
    ],
)
def test_both_validators_read_it_by_its_own_rules(schema, value, codes):
    assert [problem.code for problem in problems_for(DRAFT_04 | schema, value)] == codes
    assert SecondOpinion(contract_for(DRAFT_04 | schema).schema).accepts(value) == (not codes)


def test_a_number_for_an_exclusive_bound_is_a_fault_at_its_line(cli):
    write("s.json", DRAFT_04 | {"minimum": 0, "exclusiveMinimum": 0})
    run = cli("validate", write("r.json", 1), "--schema", "s.json")
    assert run.status == 2
    assert "s.json:4:23: error: exclusiveMinimum is 0; it must be a boolean" in run.err


def test_a_bundle_has_the_bound_as_a_number(cli):
    write("s.json", DRAFT_04 | {"type": "number", "minimum": 0, "exclusiveMinimum": True, "const": 5})
    bundle = json.loads(cli("export", "s.json", "--as", "bundle").out)
    assert {key: bundle[key] for key in bundle.keys() - {"$schema"}} == {
        "type": "number",
        "exclusiveMinimum": 0,
    }


def test_a_move_to_a_later_draft_is_no_change(cli):
    write("old.json", DRAFT_04 | {"type": "number", "minimum": 0, "exclusiveMinimum": True})
    write("same.json", {"type": "number", "exclusiveMinimum": 0})
    write("wider.json", {"type": "number", "minimum": 0})
    same, wider = (
        json.loads(cli("diff", "old.json", new, "--format", "json").out)
        for new in ("same.json", "wider.json")
    )
    assert (same["narrows"], same["widens"], wider["narrows"], wider["widens"]) == (False, False, False, True)
