"""Gives the real Claude Code each `export --as claude-code`, and checks which answers it accepts."""

import json

import pytest
import yaml
from integration.claude_code import call, say
from support import ROOT, write

REGISTRY = ROOT / "schemas/registry.yaml"

TRANSLATED = {
    "type": "object",
    "x-owner": "nobody",
    "$ref": "#base",
    "properties": {
        "pair": {"type": "array", "prefixItems": [{"type": "string"}], "items": False},
        "child": {"$ref": "#"},
        "x-id": {"type": "string"},
    },
    "patternProperties": {"^x\\-": {"minLength": 2}},
    "dependentRequired": {"pair": ["id"]},
    "unevaluatedProperties": False,
    "$defs": {"base": {"$anchor": "base", "properties": {"id": {"type": "integer"}}}},
}
LOSSY = {
    "type": "object",
    "properties": {
        "name": {"not": {"format": "email"}},
        "when": {"oneOf": [{"type": "string", "format": "date"}, {"type": "string", "format": "time"}]},
        "own": {"format": "made-up"},
        "price": {"multipleOf": 0.1},
        "tags": {"contains": {"const": "a"}, "minContains": 2},
    },
}


class Model:
    """Gives each answer in turn, for as long as the client asks."""

    def __init__(self, answers):
        self.answers = list(answers)

    def answer(self, request):
        if self.answers and any(tool["name"] == "StructuredOutput" for tool in request.get("tools", ())):
            return [call("StructuredOutput", self.answers.pop(0))]
        return [say("Done.")]


@pytest.fixture
def export(cli):
    def run(name, form):
        done = cli("export", name, "--as", form, "--registry", REGISTRY)
        assert done.status == 0, done.err
        return done.out

    return run


@pytest.fixture
def first_accepted(claude_code, export, tmp_path):
    """Return a function that offers the client all of up to five answers, and returns the one it accepts."""

    def offer(name, answers):
        model = Model(answers)
        result = claude_code.converse(model, tmp_path, "--json-schema", export(name, "claude-code"))
        assert model.answers == [], "the client accepted an earlier answer"
        return result.get("structured_output")

    return offer


@pytest.mark.parametrize("name", yaml.safe_load(REGISTRY.read_bytes())["schemas"])
def test_a_built_in_schema(name, export, first_accepted):
    good = json.loads(export(name, "example"))
    envelope = good["handover"]
    bad = [{**good, "handover": {**envelope, **fault}} for fault in ({"status": "odd"}, {"next-action": ""})]
    if name == "probe":  # a conditional rule
        bad.append({"handover": {**envelope, "status": "blocked"}})
    assert first_accepted(name, [*bad, good]) == good


def test_a_schema_whose_keywords_are_translated(first_accepted):
    bad = [{"id": 1, "pair": ["a", "b"]}, {"pair": ["a"]}, {"child": {"other": 1}}, {"x-id": 12}]
    good = {"id": 1, "pair": ["a"], "x-id": "ab", "child": {"id": 2}}
    assert first_accepted(write("translated.json", TRANSLATED), [*bad, good]) == good


def test_a_schema_that_loses_rules(first_accepted):
    bad = [{"when": 1}, {"tags": ["b", "b"]}]
    good = {"name": "Ada", "when": "2031-04-09", "own": "x", "price": 0.3, "tags": ["a", "a"]}
    assert first_accepted(write("lossy.json", LOSSY), [*bad, good]) == good
