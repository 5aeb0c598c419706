"""Replays the events recorded from Codex, Gemini CLI and Pi. The integration tests run the clients themselves."""

import json
import subprocess
import sys

import pytest
from support import ROOT, write

MAP = "format: 1\nversion: 1.0.0\nschemas:\n  reviewer: {file: reviewer.schema.json}\n"
FAILS = 'verdict is "maybe"'
CODEX = ("--host", "codex")


@pytest.fixture(autouse=True)
def _registry():
    write("schemas/registry.yaml", MAP)
    write(
        "schemas/reviewer.schema.json",
        {"required": ["verdict"], "properties": {"verdict": {"enum": ["fine"]}}},
    )


@pytest.fixture
def recorded(tmp_path):
    def load(name):
        text = (ROOT / f"tests/data/{name}.json").read_text(encoding="utf-8")
        return json.loads(
            text.replace("/home/user", tmp_path.as_posix()).replace("/project", tmp_path.as_posix())
        )

    return load


@pytest.fixture
def v2(recorded):
    """The events of a v2 dispatch, by name: a tool's are known by their phase and the last word of its name."""
    events = recorded("codex/hooks.v2")
    write(
        events[6]["agent_transcript_path"], json.dumps(recorded("codex/transcript.first-line.trimmed")) + "\n"
    )
    return {
        event["hook_event_name"] + event.get("tool_name", "").replace("collaboration", " "): event
        for event in events
    }


def give_a_contract():
    write("schemas/registry.yaml", MAP + "contracts: {reviewer: {schema: reviewer}}")


def answers(hook, events, *flags):
    """Return the name of each event that is answered, with the answer's text."""
    found = ((event["hook_event_name"], hook(event, *flags)) for event in events)
    return [
        (name, answer.get("reason") or answer["hookSpecificOutput"].get("additionalContext"))
        for name, answer in found
        if answer
    ]


def test_codex_reads_a_v1_prompt(hook, recorded):
    [(event, note)] = answers(hook, recorded("codex/hooks.v1"), "--host=codex")
    assert (event, FAILS in note) == ("PostToolUse", True)


def test_codex_never_reads_a_v2_prompt(hook, v2):
    for name in ("PreToolUse spawn_agent", "PostToolUse spawn_agent"):
        v2[name]["tool_input"]["message"] = "Return reviewer.schema.json."
    assert answers(hook, v2.values(), *CODEX) == []


def test_codex_reads_the_definition_as_toml(hook, v2):
    write(
        ".codex/agents/any.toml",
        'name = "reviewer"\ndeveloper_instructions = "reviewer.schema.json\\nReport: r.md"',
    )
    [(_, note)] = answers(hook, v2.values(), *CODEX)
    assert 'dispatch "review"' in note
    assert 'File: "r.md"' in note


@pytest.mark.parametrize("first", ["PostToolUse wait_agent", "UserPromptSubmit", "Stop"])
def test_codex_delivers_once_at_the_parents_next_event(hook, v2, first):
    give_a_contract()
    [(event, briefing)] = answers(hook, list(v2.values())[:7], *CODEX)
    assert (event, "reviewer.schema.json" in briefing) == ("SubagentStart", True)
    assert hook(v2["PostToolUse wait_agent"] | {"agent_id": "another"}, *CODEX) is None
    later = [v2[first], v2["PostToolUse wait_agent"], v2["UserPromptSubmit"], v2["Stop"]]
    [(event, note)] = answers(hook, later, *CODEX)
    assert (event, FAILS in note) == (first.split()[0], True)


def test_codex_keeps_the_note_of_a_turn_that_was_followed_up_before_delivery(hook, v2):
    give_a_contract()
    again = v2["SubagentStop"] | {"turn_id": "next", "last_assistant_message": '{"verdict": "again"}'}
    [(_, note)] = answers(hook, [v2["SubagentStop"], again, v2["Stop"]], *CODEX)
    assert (note.count(FAILS), note.count('is "again"')) == (1, 1)


def test_codex_corrects_only_once_although_the_client_has_no_cap(hook, v2):
    give_a_contract()
    stops = [v2["SubagentStop"], *[v2["SubagentStop"] | {"stop_hook_active": True}] * 3]
    found = answers(hook, [*stops, v2["PostToolUse wait_agent"]], *CODEX, "--correct-once")
    assert [event for event, _ in found] == ["SubagentStop", "PostToolUse"]


def test_with_a_hidden_prompt_a_file_that_the_agent_wrote_may_be_the_return(hook, v2, write_now):
    give_a_contract()
    hook(v2["SubagentStart"], *CODEX)
    write_now("out/r.json", {"verdict": "maybe"})
    hook(v2["SubagentStop"] | {"last_assistant_message": "See out/r.json."}, *CODEX)
    assert 'File: "out/r.json"' in hook(v2["Stop"], *CODEX)["reason"]


def test_a_tool_call_on_codex_loads_next_to_nothing_while_an_agent_runs(hook, v2):
    answers(hook, list(v2.values())[:5], *CODEX)
    code = (
        "import sys; from returnkit.cli import main; main(['hook', '--host', 'codex']); print(*sys.modules)"
    )
    payload = json.dumps(v2["PostToolUse wait_agent"] | {"tool_name": "Bash"})
    loaded = subprocess.check_output([sys.executable, "-c", code], input=payload, text=True).split()
    assert "returnkit.hook.hosts.codex" in loaded
    assert not {"argparse", "hashlib", "yaml", "returnkit.hook.lifecycle"} & set(loaded)


def test_gemini_unwraps_the_generalists_answer(hook, recorded):
    [(event, note)] = answers(hook, recorded("gemini/hooks.generalist"), "--host", "gemini")
    assert (event, FAILS in note) == ("AfterTool", True)


@pytest.mark.parametrize(
    ("name", "said"), [("custom-agent", "verdict is missing"), ("api-error", "not reviewed")]
)
def test_gemini_needs_only_the_event_after_the_call(hook, recorded, name, said):
    [(_, note)] = answers(hook, [recorded(f"gemini/AfterTool.{name}")], "--host", "gemini")
    assert said in note


def test_gemini_corrects_only_while_one_agent_is_running(hook, recorded):
    _, _, invoke, complete, _, _, turn_ended = recorded("gemini/hooks.generalist")
    flags = ("--host", "gemini", "--correct-once")
    assert answers(hook, [invoke, invoke, complete, turn_ended, invoke], *flags) == []
    assert hook(complete, *flags)["decision"] == "deny"
    assert hook(complete, *flags) is None


def test_pi_reviews_each_step_of_a_chain_that_ran(hook, recorded, tmp_path):
    event = recorded("pi/tool_result.subagent")
    event |= {"hook_event_name": "tool_result", "session_id": "s", "cwd": str(tmp_path)}
    for request in (event["input"], {"chain": [event["input"]] * 2}):
        [(_, note)] = answers(hook, [event | {"input": request}], "--host", "pi")
        assert (note.count("returnkit:"), FAILS in note) == (1, True)


@pytest.mark.parametrize("host", ["codex", "gemini", "pi"])
@pytest.mark.parametrize(
    "event", ["PostToolUse", "SubagentStop", "BeforeTool", "AfterTool", "tool_result", "New"]
)
def test_fields_of_the_wrong_type_break_nothing(hook, host, event):
    fields = {"tool_input": [], "tool_response": 3, "input": "", "details": [], "agent_id": "a", "cwd": None}
    tool = "spawn_agent" if host == "codex" else "invoke_agent"
    assert (
        hook({"session_id": "s", "hook_event_name": event, "tool_name": tool, **fields}, "--host", host)
        is None
    )


def test_an_unknown_host_is_reported(hook):
    event = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Agent"}
    assert "invalid choice" in hook(event, "--host", "vim")["hookSpecificOutput"]["additionalContext"]


def test_doctor_does_not_say_that_an_unapproved_hook_works(cli):
    cli("hook", "install", "--host", "pi")
    run = cli("hook", "doctor")
    assert (run.status, run.out.splitlines()[-1][:22]) == (0, "Passed with 1 warning:")
