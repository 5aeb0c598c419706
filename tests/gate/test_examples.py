"""The worked examples in briefs: what is checked, what is left alone, and where a problem is shown."""

from textwrap import indent

import pytest
from support import edit, write

from returnkit import Registry
from returnkit.gate import markdown

MAP = "schemas/registry.yaml"
BRIEF = ".claude/agents/brief.md"
CITES = "---\nname: reviewer\ntools: Read\n---\n\nYour return must follow `schemas/review.schema.json`.\n\n"
FINDING = {
    "type": "object",
    "required": ["id", "line"],
    "properties": {"id": {"type": "string", "pattern": "^F-[0-9]+$"}, "line": {"type": "integer"}},
}
REVIEW = {
    "type": "object",
    "required": ["verdict", "summary", "findings"],
    "properties": {
        "verdict": {"enum": ["approve", "revise"]},
        "summary": {"type": "string", "minLength": 2},
        "findings": {"type": "array", "items": FINDING},
        "score": {"type": "number"},
        "date": {"type": "string", "format": "date"},
        "done": {"type": "boolean"},
        "worst": {"anyOf": [FINDING, {"type": "null"}]},
    },
    "if": {"type": "object", "required": ["verdict"], "properties": {"verdict": {"const": "approve"}}},
    "then": {"type": "object", "properties": {"findings": {"type": "array", "maxItems": 0}}},
    "else": {"type": "object", "properties": {"findings": {"type": "array", "minItems": 1}}},
}
JSON = '{\n  "verdict": "approve",\n  "summary": "Fine.",\n  "findings": [],\n  %s\n}'
YAML = "verdict: approve\nsummary: Fine.\nfindings: []\n%s"
WRONG = YAML % "score: high"


@pytest.fixture(autouse=True)
def _registry(project):
    write("schemas/review.schema.json", REVIEW)
    write("fixtures/review-valid.yaml", YAML % "")
    write("fixtures/review-invalid.yaml", "# expect: / type\n- 1")
    entry = "  review: {file: review.schema.json, envelope: false}\n"
    edit("schemas/envelope.schema.json", '"properties": {', '"properties": {"role": {"type": "string"},')
    edit(MAP, "roles:", f"{entry}examples: ['../.claude/agents/*.md']\nroles:")


def fence(content, label=None):
    if label is None:
        label = "json" if content.startswith(("{", '"')) else "yaml"
    return f"```{label}\n{content}\n```\n"


def gate(text, head=CITES):
    write(BRIEF, head + text)
    return Registry.load(MAP).gate()


def codes(text, head=CITES):
    return [problem.code for problem in gate(text, head).problems]


@pytest.mark.parametrize(
    "content",
    [
        *(
            JSON % field
            for field in [
                '"score": <number>',
                '"score": "<0 to 1, or null>"',
                '"score": {{ score }}',
                '"score": ${SCORE}',
                '"score": $SCORE',
                '"score": {score}',
                '"score": 0.0-1.0',
                '"score": number // how sure you are',
                '"score": N',
                '"score"?: number',
                '"score": <how sure you are,\n    or null>',
                '"score": <Optional<float>>',
                '"date": "the day on which you ran it"',
                '"worst": {"id": "F-###", "line": «line»}',
                '"score": ...',
                '"score": …',
                '"done": true | false',
                '"done": true/false',
                '"done": "boolean"',
                '"date": "YYYY-MM-DD"',
                '"date": "[today]"',
                '"date": "TODAYS_DATE"',
                '"worst": {"id": "F-<n>", "line": <line>}',
                '"worst": {"id": "F-NNN", "line": 1} ',
                '"worst": { ... }',
                '"<other field>": "<value>"',
                "...",
                "// other fields",
            ]
        ),
        *(
            YAML % field
            for field in [
                "score: {{ score }}",
                "score: ${{ inputs.score }}",
                "score: {score}",
                "score: <range: 0 to 1>",
                "score: 0-100",
                "score?: <number>",
                "score: %SCORE%",
                "score:  # how sure you are",
                "done: true|false",
                "date: [today]",
                "date: <<DATE>>",
                "worst:\n  <the worst finding>",
                "worst:\n  id: F-1\n  ...",
                "<a>: 1\n<a>: 2",
            ]
        ),
        '{"verdict": "approve" | "revise", "summary": "...", "findings": [...]}',
        '{"verdict": "<verdict>", "summary": "Fine.", "findings": []}',
        '{"verdict": "revise", "summary": "No.", "findings": [{"id": "F-1", "line": 2}, ...]}',
        '{"verdict": "revise", "summary": "No.", "findings": [{"id": "F-1", "line": 2} ... more]}',
        '{..., "verdict": "approve", "summary": "Fine."}',
        '"findings": [{"id": "F-1", "line": 2}],',
        '{{"verdict": "approve", "summary": "{summary}", "findings": []}}',
        "verdict: FINAL_VERDICT",
        'verdict: "approve" | "revise"\nsummary: |\n  <what you saw>\nfindings:\n  - id: <id>\n    line: <n>\n  - ...',
        "verdict: <approve|revise>\nsummary: [one sentence]\nfindings: [list of findings]",
        "verdict: one of approve, revise\nsummary: string\nfindings: []",
        "verdict: approve\nsummary: Fine.\n# ...",
        "findings:\n  - {id: F-1, line: 2}",
        "handover:\n  role: scout-<area>\n  status: found or lost",
        "---\nhandover: {role: scout-1, status: found}\n---",
    ],
)
def test_a_template_or_an_excerpt_is_checked_and_passes(content):
    result = gate(fence(content))
    assert (list(map(str, result.problems)), result.examples) == ([], 1)


@pytest.mark.parametrize(
    "text",
    [
        fence('{"permissions": {"allow": ["Read"]}, "$ref": "other.schema.json"}'),
        fence('{"role": "user", "content": "Hello"}'),
        fence('{"type": "object", "properties": {"verdict": {}}}'),
        fence("name: CI\non: [push]\nsummary: true"),
        fence("retries: {{ n }\nbroken: ["),
        fence(WRONG, "python"),
        fence("$ returnkit validate out.md\nout.md: valid", ""),
        "You will receive:\n" + fence('{"summary": 1, "findings": "a.md"}'),
        '{\n\n  "history": [\n    {"verdict": "no"}\n  ]\n}',
        "The API responds with:\n" + fence('{"summary": 1, "error": "not found"}'),
        "<!-- returnkit: skip -->\n" + fence(WRONG),
        "Not this: <!-- returnkit: skip -->\n" + fence(WRONG),
        '<!-- returnkit: skip -->\n{"verdict": "no"}',
        f"<!--\n{fence(WRONG)}See old.schema.json.\n-->",
        "See <name>.schema.json, NAME.schema.json, envelope.schema.json and https://example.com/a.schema.json.",
        "<!-- returnkit: skip -->\nThe app has its own app.schema.json.",
    ],
)
def test_other_blocks_are_left_alone(text):
    result = gate(text)
    assert (list(map(str, result.problems)), result.examples) == ([], 0)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("<example>\n" + JSON % '"score": "high"' + "\n</example>", 6),
        ("For example:\n\n" + indent(JSON % '"score": "high"', "    "), 7),
        ('For example:\n{"verdict": "no"}', 2),
        (fence('{"verdict": "approve"}\n{"verdict": "no"}', "jsonl"), 3),
        ("Once you have read the pull request:\n" + fence(WRONG), 6),
    ],
)
def test_a_wrong_example_is_found_in_other_layouts(text, line):
    assert [problem.line - CITES.count("\n") for problem in gate(text).problems] == [line]


def test_an_empty_string_stands_for_a_value_only_in_a_template():
    block = fence('{"verdict": "approve", "summary": "", "findings": []}')
    assert (codes("Fill this in:\n" + block), codes(block)) == ([], ["example-fails"])


def test_a_top_level_role_marks_a_return_with_renamed_fields_but_not_a_dispatch():
    edit(MAP, "roles:", "fields: {role: agent, status: verdict}\nroles:")
    edit(MAP, "envelope: false", "envelope: false, prefixes: [reviewer]")
    block = fence('{"agent": "reviewer", "outcome": "approve", "text": "Fine.", "findings": []}')
    assert "example-fails" in codes(block, head="")
    assert gate("You will receive:\n" + block).examples == 0


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (JSON % '"score": 1,', ["unreadable-example"]),
        (JSON % '"done": True', ["unreadable-example"]),
        (JSON % '"score": 1 // sure', ["unreadable-example"]),
        (YAML % "date: due: soon", ["unreadable-example"]),
        ("handover:\n  role: scout-1\n status: found", ["unreadable-example"]),
        ("handover: {role: scuot-1, status: found}", ["example-fails"]),
        ("handover: {role: scout-<n>, status: gone}", ["example-fails"]),
        ("verdict: approve\nsummary: Fine.", ["example-fails"]),
        ("verdict: APPROVE", ["example-fails"]),
        ("verdict: approve\ntext: Fine.\nfindings: []", ["example-fails", "undeclared-field"]),
        ("verdict: NEEDS_WORK", ["example-fails"]),
        ("verdict: pass | fail", ["example-fails"]),
        ("findings: the test fails", ["example-fails"]),
        ("findings:\n  - {id: <id>}", ["example-fails"]),
        ('{"verdict": "approve|reject", "summary": "<text>", "findings": []}', ["example-fails"]),
        ('{"verdict": <approve or reject>, "summary": "<text>", "findings": []}', ["example-fails"]),
        (
            '{"result": "<verdict>", "summary": "<text>", "findings": [...]}',
            ["example-fails", "undeclared-field"],
        ),
        (JSON % '"worst": {"id": "<id>", "line": "ten"}', ["example-fails"]),
        (JSON % '"confidence": <number>', ["undeclared-field"]),
    ],
)
def test_a_wrong_example_is_reported(content, expected):
    assert codes(fence(content)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1. Finish with:\n\n" + indent(fence(WRONG), "   "),
        "- Steps\n  - Finish with:\n" + indent(fence(WRONG), "\t"),
        indent("- Finish with:\n" + indent(fence(WRONG), "  "), "> "),
        f"<example>\n{indent(fence(WRONG), '    ')}</example>",
        f"````markdown\n# Report\n\n{fence(WRONG)}````",
        fence(WRONG, ""),
        fence(WRONG, 'YAML title="out.yaml"').replace("\n", "\r\n"),
        indent(fence('{"verdict": {{v}}, ...,\n "summary": <s>, "score": "high"}'), "> "),
    ],
)
def test_a_problem_is_shown_at_its_place_in_the_file(text):
    [problem] = gate(text).problems
    line = (CITES + text).splitlines()[problem.line - 1]
    assert line[problem.column - 1 :].lstrip('"').startswith("high")


def test_without_a_citation_only_a_role_makes_a_return():
    assert codes(fence(WRONG) + fence("handover: {role: scout-1, status: odd}"), head="") == ["example-fails"]


def test_a_role_at_the_top_level_needs_other_fields_of_the_schema():
    edit(MAP, "envelope: false", "envelope: false, prefixes: [review]")
    edit(MAP, "roles:", "fields: {role: agent}\nroles:")
    assert codes(fence("agent: reviewer\nmodel: large"), head="") == []
    assert codes(fence("agent: auditor\nverdict: approve"), head="") == ["example-fails"]


def test_an_example_that_is_marked_invalid_must_fail():
    assert codes("<!-- returnkit: invalid -->\n" + fence(WRONG) + fence(WRONG)) == ["example-fails"]
    assert codes("<!-- returnkit: invalid -->\n\n" + fence(YAML % "")) == ["invalid-example-passes"]
    assert codes("<!-- returnkit: ignore -->\n") == ["malformed-marker"]


def test_a_citation_must_be_of_a_listed_schema():
    [problem] = gate("Follow reveiw.schema.json.", head="").problems
    assert (problem.code, problem.column) == ("unlisted-citation", 8)
    assert 'did you mean "review"?' in problem.message


def test_a_pattern_that_matches_nothing_is_an_error():
    assert [problem.code for problem in Registry.load(MAP).gate().problems] == ["no-examples"]


def test_a_quote_is_not_searched_past_its_last_line(monkeypatch):
    spans, original = [], markdown.blockquote

    def counting(state, start, end, silent):
        spans.append(0 if silent else end - start)
        return original(state, start, end, silent)

    monkeypatch.setattr(markdown, "blockquote", counting)
    markdown.block_tokens("> # h\na\n" * 100)
    assert sum(spans) == 100
