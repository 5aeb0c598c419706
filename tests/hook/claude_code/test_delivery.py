"""Each note arrives once, with its return, in the right conversation: every order of events that the client uses."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import CLEAN, write

from returnkit.hook import state_folder

DONE = CLEAN.replace("clean", "done")
CITES = "Return probe.schema.json."
TO_FILE = "Write your report to out/r.md, following probe.schema.json."
HAND_BACK = '<agent-message from="a1">\n[Subagent hand-back] The report follows:\n  text\n</agent-message>'


def state_files(state_root):
    return [path for path in state_root.rglob("*") if path.is_file()]


@pytest.mark.parametrize("background", [False, True])
def test_a_note_waits_in_private_and_arrives_once(session, state_root, background):
    deliver = session.notify if background else session.complete
    session.dispatch(CITES, background=background)
    assert session.stop(DONE) is None
    assert {path.stat().st_mode & 0o077 for path in state_root.rglob("*")} == {0}
    assert os.listdir() == []
    assert "line 3" in deliver()
    assert deliver() is None
    assert state_files(state_root) == []


def test_auto_mode_delivers_with_the_hand_back(session):
    session.dispatch(CITES)
    assert session.send("UserPromptSubmit", prompt='<agent-message from="a1">\n  Still working.') is None
    session.stop(DONE)
    assert "line 3" in session.send("UserPromptSubmit", prompt=HAND_BACK)
    assert session.notify() is None


def test_of_repeated_stops_the_last_counts(session):
    session.dispatch(CITES)
    for message in ("one", "two", "three", DONE):
        assert session.stop(message, stop_hook_active=True) is None
    assert session.notify().count("returnkit:") == 1


def test_a_resumed_agent_is_reviewed_afresh_against_its_first_brief(session):
    session.dispatch(CITES, background=False)
    session.stop(CLEAN)
    assert session.complete() is None
    session.start()
    session.stop(DONE)
    assert "line 3" in session.notify()
    session.start()
    assert "was not reviewed" in session.notify()


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize(("prompt", "is_noted"), [(CITES, True), ("No citation.", False)])
def test_a_cited_return_without_a_stop_is_called_unreviewed(session, background, prompt, is_noted):
    session.dispatch(prompt, background=background)
    note = session.notify() if background else session.complete()
    assert ("not reviewed against probe.schema.json" in (note or "")) == is_noted


def test_a_dispatch_that_failed_is_called_unreviewed(session):
    session.dispatch(CITES, background=False)
    assert "not reviewed" in session.tool("PostToolUseFailure", "a1", error="API error")


def test_a_worktrees_report_is_read_before_the_worktree_goes(session, tmp_path):
    worktree = tmp_path / ".claude/worktrees/agent-a1"
    write("out/r.md", CLEAN)
    for agent, said in (("a1", "line 3"), ("a2", "does not exist")):
        session.dispatch(TO_FILE, agent, background=False)
        if agent == "a1":
            session.save(worktree / "out/r.md", DONE)
        session.stop(agent=agent, cwd=str(worktree))
        shutil.rmtree(worktree, ignore_errors=True)
        assert said in session.complete(agent)


def test_a_path_still_resolves_after_the_orchestrator_changed_folder(session, tmp_path):
    session.dispatch(TO_FILE)
    session.save("out/r.md", CLEAN)
    session.stop(cwd=str(tmp_path / "out"))
    assert session.notify() is None


def test_without_a_transcript_the_brief_comes_with_the_return(session):
    session.dispatch(CITES, background=False)
    session.transcript("a1").unlink()
    session.stop(DONE)
    assert "line 3" in session.complete()


def nested(session, *, background):
    session.dispatch("Lead the work.", "outer")
    session.dispatch(CITES, "inner", parent="outer", background=background)
    session.stop(DONE, "inner")


def test_a_nested_note_goes_to_the_subagent_that_dispatched(session):
    nested(session, background=False)
    assert session.send("UserPromptSubmit", prompt="How is it going?") is None
    assert "agent inner" in session.complete("inner")
    session.stop(agent="outer")
    assert session.notify("outer") is None


def test_a_background_childs_note_takes_its_parents_next_event(session):
    nested(session, background=True)
    assert "agent inner" in session.send("PostToolUse", tool_name="Read", agent_id="outer", agent_type="x")
    session.stop(agent="outer")
    assert session.notify("outer") is None


def test_or_else_goes_up_with_its_parents_return(session):
    nested(session, background=True)
    session.stop(agent="outer")
    assert "a subagent that agent outer dispatched" in session.notify("outer")
    assert session.notify("inner") is None


def test_a_child_that_outlives_its_parent_brings_its_own_note(session):
    session.dispatch("Lead the work.", "outer")
    session.dispatch(CITES, "inner", parent="outer")
    session.stop(agent="outer")
    session.stop(DONE, "inner")
    assert session.notify("outer") is None
    assert "agent inner" in session.notify("inner")


def test_a_prompt_of_unknown_form_takes_the_waiting_notes_within_the_clients_limit(session):
    for number in range(16):
        session.dispatch(CITES, f"a{number}")
        session.stop(CLEAN + f"finding-ids: {[['😀' * 99]] * 20}\njourney: {'😀' * 99}", f"a{number}")
    text = session.send("UserPromptSubmit", prompt="[agents have returned]")
    assert text.count("returnkit: the return") == 16
    assert len(text.encode("utf-16-le")) <= 20_000
    assert session.notify("a3") is None


def test_another_session_or_another_task_takes_no_note(session):
    session.dispatch(CITES)
    session.stop(DONE)
    assert session.send("UserPromptSubmit", prompt=session.notification("a1"), session_id="../other") is None
    assert session.notify("shell7") is None
    assert "line 3" in session.notify()


def test_sixteen_agents_that_end_at_once_each_get_their_own_note_and_log_line(session):
    def send(payload):
        command = [sys.executable, "-m", "returnkit", "hook", "--log", "log.jsonl"]
        return subprocess.check_output(command, input=json.dumps(payload), text=True)

    agents = [f"a{number}" for number in range(16)]
    for agent in agents:
        session.dispatch(CITES, agent)
    stops = [
        session.payload("SubagentStop", **session.stop_fields(CLEAN.replace("clean", agent), agent))
        for agent in agents
    ]
    returns = [
        session.payload("UserPromptSubmit", prompt=session.notification(agent)) for agent in agents * 2
    ]
    with ThreadPoolExecutor(32) as pool:
        assert set(pool.map(send, stops)) == {""}
        notes = list(pool.map(send, returns))
    for agent, first, second in zip(agents, notes, notes[16:], strict=False):
        told = first + second
        assert told.count("handover.status is") == told.count(f'is \\"{agent}\\"') == 1
    logged = [json.loads(line)["agent"] for line in Path("log.jsonl").read_text().splitlines()]
    assert sorted(logged) == sorted(agents)


@pytest.mark.parametrize(
    ("second", "said"), [(CLEAN, None), (DONE, "its second attempt"), (None, "before its correction")]
)
def test_correct_once_gives_exactly_one_more_try(session, second, said):
    session.flags = ["--correct-once"]
    session.dispatch(CITES)
    answer = session.stop(DONE, stop_hook_active=True)
    assert answer["decision"] == "block"
    assert "line 3: handover.status" in answer["reason"]
    assert session.send("UserPromptSubmit", prompt="Hello?") is None
    if second:
        assert session.stop(second, stop_hook_active=True) is None
    note = session.notify()
    assert note is None if said is None else said in note


def test_a_fault_of_the_brief_is_not_the_subagents_to_correct(session):
    session.flags = ["--correct-once"]
    assert "not validated" in session.review(CITES, DONE, kind="reviewer")


def test_with_nowhere_to_park_the_return_says_so_and_nothing_is_blocked(session, monkeypatch):
    monkeypatch.setattr(state_folder, "candidates", lambda project: [str(write("a-file", "") / "state_root")])
    session.flags = ["--correct-once"]
    assert "could not check" in session.review(CITES, DONE)
    assert session.review("No citation.") is None


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_others_can_read_is_not_used(session, state_root, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("second")))
    (shared := state_root / f"returnkit-{os.getuid()}").mkdir(0o755)
    assert "line 3" in session.review(CITES, DONE)
    assert os.listdir(shared) == []


def test_a_runtime_folder_inside_the_project_is_passed_over(session, monkeypatch, state_root):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(session.project / "run"))
    monkeypatch.setenv("TMPDIR", str(state_root))
    session.dispatch(CITES)
    assert state_files(state_root)
    assert os.listdir(session.project) == []


def test_what_is_left_goes_when_the_session_ends_or_grows_old(session, state_root):
    session.dispatch(CITES)
    session.send("SessionEnd")
    [folder] = state_root.iterdir()
    assert os.listdir(folder) == []
    os.utime(write(folder / "crashed/agent-a9/note", "x").parent.parent, (0, 0))
    session.dispatch(CITES)
    assert os.listdir(folder) == ["session-1"]


def test_an_ordinary_prompt_loads_next_to_nothing(session):
    code = "import sys; from returnkit.cli import main; main(['hook', '--correct-once']); print(*sys.modules)"
    payload = json.dumps(session.payload("UserPromptSubmit", prompt="Hello."))
    loaded = subprocess.check_output([sys.executable, "-c", code], input=payload, text=True).split()
    assert "returnkit.cli.hook_event" in loaded
    assert not {"argparse", "dataclasses", "yaml", "jsonschema_rs", "returnkit.hook.lifecycle"} & set(loaded)


@pytest.mark.parametrize("background", [False, True])
def test_a_brief_file_counts_as_it_was_at_the_dispatch(session, state_root, background):
    write("brief.md", TO_FILE)
    session.dispatch("Follow brief.md.", background=background)
    write("brief.md", "Something else, for the next agent.")
    session.stop()
    assert "does not exist" in (session.notify() if background else session.complete())
    assert state_files(state_root) == []


def test_a_resume_before_the_last_return_was_announced_loses_no_note(session):
    session.dispatch(CITES)
    session.stop(DONE)
    session.start()
    assert "an earlier turn" in session.notify()
    assert "was not reviewed" in session.notify()


def test_an_error_reported_to_a_subagent_is_still_reported_to_the_orchestrator(session):
    write("schemas/registry.yaml", "format: [")
    assert "could not check" in session.dispatch(CITES, "inner", parent="outer")
    assert "could not check" in session.dispatch(CITES)
