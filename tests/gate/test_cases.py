import pytest
from support import write

from returnkit.gate.run import run_gate
from returnkit.registry.catalog import Catalog

pytestmark = pytest.mark.usefixtures("project")

CASES = "fixtures/scout-cases.yaml"


def gate():
    return run_gate(Catalog("schemas/registry.yaml"))


def test_edits_apply_to_a_copy_of_the_base():
    write("fixtures/scout-valid-list.json", {"handover": {"status": "found"}, "a/b": [1, 2], "gone": 0})
    edits = "remove: [/gone, /a~1b/0], set: {/a~1b/-: 3, /a~1b/0: 0, /handover/x: null}"
    write(
        CASES,
        f"one: {{base: scout-valid-list, {edits}, expect: valid}}\ntwo: {{base: scout-valid-list.json, expect: valid}}",
    )
    report = gate()
    values = {run.fixture.case: run.value for run in report.runs}
    assert report.problems == []
    assert values["one"] == {"handover": {"status": "found", "x": None}, "a/b": [0, 3]}
    assert values["two"]["a/b"] == [1, 2]


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ("set: {/count: x}, expect: valid", "valid-fixture-fails", "this valid case fails: count is"),
        ("set: {/count: 1}, expect: /count type", "invalid-fixture-passes", "this invalid case passes"),
        ("set: {/: {count: x}}, expect: /count type", "unstated-reason", "state it: / required handover"),
        ("set: {/count: x}, expect: [/count type, / type]", "unmet-expectation", 'fail for "/ type"'),
        ("set: {/count: x}, expect: invalid", "malformed-expectation", "a pointer and a keyword"),
        ("set: {/a/b: 1}, expect: valid", "malformed-case", 'sets "/a/b"'),
        ("set: {count: 1}, expect: valid", "malformed-case", 'sets "count"'),
        ("set: [1], expect: valid", "malformed-case", "must set a mapping"),
        ("remove: /count, expect: valid", "malformed-case", 'removes "/count"'),
        ("remove: [1], expect: valid", "malformed-case", "needs a text"),
        ("sets: {}, expect: valid", "malformed-case", 'did you mean "set"?'),
        ("p: 1, q: 1, r: 1, s: 1, t: 1, expect: valid", "malformed-case", 'the unknown key "p"'),
        ("expect: []", "malformed-case", "expects nothing"),
        ("set: {}", "malformed-case", "has no expect"),
    ],
)
def test_a_wrong_case_is_reported_at_its_line(fields, code, cause):
    write(CASES, f"good: {{base: scout-valid, expect: valid}}\nbad: {{base: scout-valid, {fields}}}\n")
    [problem] = gate().problems
    assert (problem.code, problem.file, problem.line) == (code, CASES, 2)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("# None yet.\n", []),
        ("- a list", ["malformed-case"]),
        ("a: {base: envelope-valid, expect: valid}", ["malformed-case"]),
        ("a: [", ["unreadable-fixture"]),
    ],
)
def test_the_file_itself_must_be_sound(text, codes):
    write(CASES, text)
    assert [problem.code for problem in gate().problems] == codes


@pytest.mark.parametrize("folder", ["schemas", "fixtures"])
def test_fixtures_may_have_a_folder_for_each_schema(project, folder):
    for kind in ("valid", "invalid"):
        old = project / f"fixtures/scout-{kind}.yaml"
        write(f"{folder}/scout.fixtures/{kind}-basic.md", f"```yaml\n{old.read_text()}```\n")
        old.unlink()
    assert gate().problems == []
    write(f"{folder}/gone.fixtures/valid-a.json", {})
    assert [problem.code for problem in gate().problems] == ["orphan-fixture"]


def test_a_hint_about_a_case_cites_no_line_and_keeps_the_users_text():
    edits = "remove: /handover/status, set: {/handover/staus: found, /count: put on line 1}"
    write(CASES, f"bad: {{base: scout-valid, {edits}, expect: valid}}")
    messages = "\n".join(problem.message for problem in gate().problems)
    assert 'found "staus": did you mean "status"?' in messages
    assert '"put on line 1"' in messages
