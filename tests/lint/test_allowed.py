import json

import pytest
from support import write

DRAFT_07 = "http://json-schema.org/draft-07/schema#"
ALLOW = "{drafts: [draft-07], keywords: [discriminator], formats: [cuid]}"


@pytest.mark.parametrize("command", [("lint", "schemas/a.json"), ("gate",)])
@pytest.mark.parametrize(
    ("keywords", "codes"),
    [
        ({"discriminator": {}, "format": "cuid"}, []),
        ({"$schema": DRAFT_07, "discriminator": {}, "format": "cuid"}, []),
        ({"minLenght": 1}, ["unknown-keyword"]),
        ({"format": "emial"}, ["unknown-format"]),
        ({"$schema": DRAFT_07, "minLenght": 1}, ["unknown-keyword"]),
        ({"$schema": DRAFT_07, "unevaluatedProperties": False}, ["unknown-keyword"]),
        ({"$schema": DRAFT_07, "minLength": "1"}, ["metaschema"]),
        ({"$schema": DRAFT_07.replace("07", "06")}, ["metaschema"]),
    ],
)
def test_only_what_the_map_names_is_allowed(cli, command, keywords, codes):
    write("schemas/a.json", {"type": "string", **keywords})
    write(
        "schemas/registry.yaml",
        f"format: 1\nversion: 1.0.0\nschemas: {{a: {{file: a.json}}}}\nlint: {{allow: {ALLOW}}}\n",
    )
    problems = json.loads(cli(*command, "--format", "json").out)["problems"]
    assert [problem["code"] for problem in problems if problem["file"].endswith("a.json")] == codes


@pytest.mark.parametrize(("reference", "status"), [("#who", 0), ("#nobody", 1)])
def test_an_allowed_draft_resolves_references_by_its_own_rules(cli, reference, status):
    definitions = {"who": {"id": "#who", "type": "string"}}
    draft = "http://json-schema.org/draft-04/schema#"
    write("schemas/a.json", {"$schema": draft, "allOf": [{"$ref": reference}], "definitions": definitions})
    head = "format: 1\nversion: 1.0.0\nlint: {allow: {drafts: [draft-04]}}\n"
    write("schemas/registry.yaml", head + "schemas: {a: {file: a.json}}\n")
    assert cli("lint", "schemas/a.json").status == status
