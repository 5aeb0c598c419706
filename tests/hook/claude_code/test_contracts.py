"""Which schema applies, and what an agent with a contract is told."""

from pathlib import Path

import pytest
from support import write

MAP = """\
format: 1
version: 1.0.0
fields: {role: agent}
schemas:
  triage: {file: triage.schema.json, prefixes: [triage-]}
  review: {file: review.schema.json, prefixes: [review-]}
  plan: {file: plan.schema.json, prefixes: [plan-]}
roles:
  author: [triage, review]
contracts:
  triager: {schema: triage}
  auditor: {schema: review, report: "out/review-*.md"}
  scribe: {schema: review, report: out/minutes.md}
  author: {}
"""
GOOD, BAD = '{"agent": "review-1", "review": 1}', '{"agent": "review-1", "review": "x"}'


@pytest.fixture(autouse=True)
def _registry():
    write("schemas/registry.yaml", MAP)
    for name in ("triage", "review", "plan"):
        properties = {
            "agent": {"type": "string"},
            name: {"description": f"The {name} count.", "type": "integer"},
        }
        write(f"schemas/{name}.schema.json", {"type": "object", "required": [name], "properties": properties})


def define(name, body, file=None):
    write(
        file or f".claude/agents/{name}.md", f"---\nname: {name}\ndescription: Use it: often.\n---\n{body}\n"
    )


def test_the_prompt_wins_over_the_definition_and_that_over_the_contract(session):
    assert "fails triage.schema.json" in session.review("Go.", "{}", kind="triager")
    define("triager", "Return review.schema.json.")
    assert "fails review.schema.json" in session.review("Go.", "{}", kind="triager")
    assert "fails plan.schema.json" in session.review("Return plan.schema.json.", "{}", kind="triager")


@pytest.mark.parametrize("kind", ["general-purpose", "code-triager"])
def test_with_no_citation_and_no_contract_nothing_is_checked_or_told(session, kind):
    assert session.review("Go.", "{}", kind=kind) is None
    assert session.briefing is None


def test_a_plugins_agent_has_the_contract_of_its_name(session):
    assert "fails triage.schema.json" in session.review("Go.", "{}", kind="acme:triager")


def test_a_definition_is_found_by_its_name_field_and_the_projects_wins(session):
    define("helper", "Return plan.schema.json.", Path.home() / ".claude/agents/helper.md")
    define("other", "Return triage.schema.json.", ".claude/agents/helper.md")
    assert "fails plan.schema.json" in session.review("Go.", "{}", kind="helper")
    define("helper", "Return review.schema.json.\nReport: r.md", ".claude/agents/team/any name.md")
    note = session.review("Go.", kind="helper", files={"r.md": BAD})
    assert 'fails review.schema.json (invalid).\nFile: "r.md"' in note


@pytest.mark.parametrize(
    ("description", "message", "said"),
    [
        ("triage-7", BAD, "fails triage.schema.json"),
        ("Anything", BAD, "fails review.schema.json"),
        ("plan-7", BAD, "fails review.schema.json"),
        ("Anything", '{"agent": "plan-1", "plan": 1}', "neither the description nor agent picks one"),
    ],
)
def test_an_empty_contract_picks_by_prefix_then_by_stated_role(session, description, message, said):
    note = session.review("Go.", message, kind="author", description=description)
    assert said in note
    assert "handover" not in note


def test_a_pattern_takes_the_file_written_in_this_turn(session):
    assert "no file fits this pattern" in session.review("Go.", kind="auditor")
    assert session.review("Go.", kind="auditor", files={"out/review-1.md": GOOD}, by="script") is None
    assert 'File: "out/review-2.md"' in session.review("Go.", kind="auditor", files={"out/review-2.md": BAD})
    note = session.review("Go.", GOOD, kind="auditor")
    assert 'did not write "out/review-1.md" or "out/review-2.md" in this turn' in note
    assert "The final message holds a valid document" in note
    both = {"out/review-1.md": GOOD, "out/review-2.md": BAD}
    assert "ambiguous" in session.review("Go.", kind="auditor", files=both)


@pytest.mark.parametrize("by", ["Write", "shell", "script"])
def test_agents_that_run_together_each_answer_for_their_own_file(session, by):
    for agent in ("a1", "a2", "a3"):
        session.dispatch("Go.", agent, kind="auditor")
    session.save("out/review-1.md", GOOD, "a1")
    session.save("out/review-2.md", BAD, "a2", by=by)
    session.call("Bash", {"command": "ls out && cat out/review-1.md"}, "a3")
    for agent in ("a1", "a2", "a3"):
        session.stop(agent=agent)
    assert session.notify("a1") is None
    assert 'File: "out/review-2.md"' in session.notify("a2")
    assert "did not write" in session.notify("a3")


def test_a_report_line_wins_over_the_contracts_report(session):
    assert session.review("Report: r.md", kind="scribe", files={"r.md": GOOD, "out/minutes.md": BAD}) is None
    assert "does not exist" in session.review(
        "Report: other.md", kind="scribe", files={"out/minutes.md": GOOD}
    )


def test_an_agent_is_told_its_shape_and_its_path_once(session):
    session.dispatch("Go.", kind="auditor")
    assert "The review count." in session.briefing
    assert '"out/review-*.md"' in session.briefing
    session.start()
    assert session.briefing is None


@pytest.mark.parametrize(
    ("prompt", "dispatch", "told"),
    [
        ("Go.", {"kind": "author"}, ["triage", "review"]),
        ("Go.", {"kind": "author", "description": "review-1"}, ["review"]),
        ("Return plan.schema.json.", {"kind": "triager"}, ["plan"]),
    ],
)
def test_it_is_told_the_shapes_that_will_be_checked(session, prompt, dispatch, told):
    session.dispatch(prompt, **dispatch)
    assert [name for name in ("triage", "review", "plan") if f"The {name} count." in session.briefing] == told


def test_a_shape_too_long_for_the_client_is_given_as_its_file(session):
    fields = {f"field-{number}": {"description": "Some words. " * 9} for number in range(200)}
    path = write("schemas/triage.schema.json", {"type": "object", "properties": fields})
    session.dispatch("Go.", kind="triager")
    assert str(path.resolve()) in session.briefing
    assert len(session.briefing) < 1000
