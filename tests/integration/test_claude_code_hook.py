"""Installs the hook in a scratch project, runs the real Claude Code there, and checks what each model is sent."""

import json
import os
import re
import shutil
import sys
from collections import Counter, defaultdict

import pytest
from integration.claude_code import USER_PROMPT, call, run_offline, say, shown_to_model
from integration.tools import commit_all, run
from support import ROOT, write

GOOD = "```yaml\nhandover:\n  role: probe-j-cart\n  status: clean\n  next-action: Go on.\n```\n"
BAD = GOOD.replace("clean", "done")
FAULT = 'line 4: handover.status is "done"'
CITES = "Probe the cart, and return probe.schema.json."
TO_FILE = "Probe the cart. Write your report to out/r.md, following probe.schema.json."


class Model:
    """Plays any number of conversations. Each is known by its first prompt, and takes its steps in order.

    A step is a text to say, a list of tool calls, or a function from the conversation so far to either.
    """

    def __init__(self, steps):
        self.steps = steps
        self.received = defaultdict(list)  # for each conversation, the text that was new in each request
        self.seen = defaultdict(Counter)

    def answer(self, request):
        texts = shown_to_model(request)
        who = next((text.strip() for text in texts if text.strip() in self.steps), None)
        if who is None or not request.get("tools"):
            return [say("ok")]
        self.received[who].append("\n".join((Counter(texts) - self.seen[who]).elements()))
        self.seen[who] = Counter(texts)
        steps, taken = self.steps[who], len(self.received[who]) - 1
        step = steps[taken] if taken < len(steps) else "Nothing more."
        if callable(step):
            step = step("\n".join(texts))
        if isinstance(step, str):
            return [say(step)]
        return [call(name, arguments) for name, arguments in step]


def dispatch(prompt, background, **more):
    arguments = {"description": "probe-j-cart", "subagent_type": "general-purpose", **more}
    return "Agent", {"prompt": prompt, "run_in_background": background, **arguments}


def write_report(content):
    return [("Bash", {"command": f"mkdir -p out && cat > out/r.md <<'END'\n{content}END"})]


def resume(conversation):
    agent = re.search(r"\(agent (\w+)", conversation)[1]
    return [("SendMessage", {"to": agent, "summary": "again", "message": "Try again."})]


def scenarios(main):
    """Yield a title, the flags for `hook install`, each conversation's steps, and the notes that each must get.

    A note is given as a group of texts that must arrive in one request.
    """
    yield from returns(main, "foreground", background=False)
    yield from returns(main, "background", background=True)

    start, correct = [[dispatch(CITES, True)]], ["--correct-once"]
    yield "corrected", correct, {main: start, CITES: [BAD, GOOD]}, {CITES: [(FAULT,)]}
    expected = {CITES: [(FAULT,)], main: [(FAULT, "second attempt")]}
    yield "not corrected", correct, {main: start, CITES: [BAD, BAD]}, expected

    steps = {main: [[dispatch(CITES, False)], resume], CITES: [BAD, GOOD.replace("clean", "other")]}
    yield "resumed", [], steps, {main: [(FAULT,), ('status is "other"',)]}

    steps = {main: [[dispatch("Lead.", False)]], "Lead.": [[dispatch(CITES, False)]], CITES: [BAD]}
    yield "nested", [], steps, {"Lead.": [("status: done", FAULT)]}

    steps = {
        main: [[dispatch(TO_FILE, False, isolation="worktree")]],
        TO_FILE: [write_report(BAD), "Written."],
    }
    yield "worktree", [], steps, {main: [("Written.", FAULT)]}

    steps = {
        main: [[dispatch("Probe.", False, subagent_type="scout")]],
        "Probe.": [write_report(BAD), "Written."],
    }
    yield (
        "contract",
        [],
        steps,
        {main: [("Written.", FAULT)], "Probe.": [("will validate", '"out/*.md"', "next-action")]},
    )

    steps = {main: [[dispatch("Probe.", True, subagent_type="citing")]], "Probe.": [BAD]}
    yield "citation in the definition", [], steps, {main: [(FAULT,)]}

    stale = f"{CITES}\nReport: kept/r.md"
    steps = {
        main: [[dispatch(stale, False)]],
        stale: [[("Write", {"file_path": "kept/r.md", "content": GOOD})], GOOD],
    }
    yield "stale file", [], steps, {main: [("is stale", "was refused", "holds a valid document")]}

    start = [[dispatch("Do pass 1.", True, description="[group] composer-j-a")]]
    yield "dispatch note", [], {main: start, "Do pass 1.": ["Finished."]}, {main: [("is marked [group]",)]}


def returns(main, title, background):
    """Yield the scenarios that run both in the foreground and in the background."""
    start = [[dispatch(TO_FILE, background)]]
    steps = {main: start, TO_FILE: [write_report(BAD), "Written."]}
    yield f"{title}, invalid", [], steps, {main: [("Written.", FAULT)]}
    yield f"{title}, valid", [], {main: start, TO_FILE: [write_report(GOOD), "Written."]}, {}
    yield f"{title}, absent file", [], {main: start, TO_FILE: [GOOD]}, {main: [("does not exist",)]}

    steps = {main: [[dispatch(CITES, background, subagent_type="hasty")]], CITES: [write_report(GOOD)] * 3}
    yield f"{title}, out of turns", [], steps, {main: [("was not reviewed",)]}

    briefs = {f"{CITES} Number {n}.": [GOOD.replace("clean", f"s{n}x")] for n in range(16)}
    steps = {main: [[dispatch(brief, background) for brief in briefs]], **briefs}
    expected = {main: [(f"status: s{n}x", f'status is "s{n}x"') for n in range(16)]}
    yield f"{title}, 16 at once", [], steps, expected


SCENARIOS = {title: scenario for title, *scenario in scenarios(USER_PROMPT)}


def set_up(project, flags):
    write(
        project / ".claude/agents/hasty.md",
        "---\nname: hasty\ndescription: Stops early.\nmaxTurns: 2\n---\nWork.\n",
    )
    for name, body in (("scout", "Work."), ("citing", CITES)):
        write(project / f".claude/agents/{name}.md", f"---\nname: {name}\ndescription: Works.\n---\n{body}\n")
    with (shutil.copytree(ROOT / "schemas", project / "schemas") / "registry.yaml").open("a") as stream:
        print('contracts: {scout: {schema: probe, report: "out/*.md"}}', file=stream)
    write(project / ".claude/settings.json", {"permissions": {"deny": ["Edit(kept/**)"]}})
    write(project / "kept/r.md", GOOD)
    write(project / ".gitignore", "out/\n")
    commit_all(project)
    run(sys.executable, "-m", "returnkit", "hook", "install", *flags, cwd=project)


def count_notes(requests):
    notes = len(re.findall("returnkit(?:: the| could not| will validate)", "\n".join(requests)))
    # The client shows one correction twice within its request.
    return notes + sum("returnkit: your" in request for request in requests)


@pytest.mark.parametrize("title", SCENARIOS)
def test_each_model_gets_its_notes_once(title, claude_code, tmp_path):
    flags, steps, expected = SCENARIOS[title]
    set_up(tmp_path, flags)
    model = Model(steps)

    claude_code.converse(model, tmp_path, "--allowedTools", "Bash")

    for who in steps:
        requests, notes = model.received[who], expected.get(who, [])
        context = f"{who!r} was sent {json.dumps([text[-1500:] for text in requests[1:]], indent=1)}"
        assert requests, f"{who!r} made no request"
        assert count_notes(requests) == len(notes), context
        for note in notes:
            assert sum(all(text in request for text in note) for request in requests) == 1, context


def test_the_person_is_told_when_the_program_is_missing(claude_code, tmp_path):
    set_up(tmp_path, [])
    settings = tmp_path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(sys.prefix, "/nowhere"))
    model = Model({USER_PROMPT: [[dispatch(CITES, False)]], CITES: [BAD]})
    client = [claude_code.executable, "-p", USER_PROMPT, "--output-format", "stream-json", "--verbose"]

    done = run_offline(["env", f"PATH={os.defpath}", *client], model, tmp_path, timeout=180)

    notices = [
        event
        for event in map(json.loads, done.stdout.splitlines())
        if event.get("subtype") == "informational"
    ]
    assert any("returnkit hook cannot run" in notice["content"] for notice in notices)
    assert "status: done" in model.received[USER_PROMPT][1]
    assert len(model.received[CITES]) == 1


def test_the_client_runs_the_powershell_command(claude_code, pwsh, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{pwsh.parent}:{os.environ['PATH']}")
    set_up(tmp_path, ["--shell", "powershell"])
    settings = tmp_path / ".claude/settings.json"
    settings.write_text(
        settings.read_text().replace('"timeout": 20', '"timeout": 120')
    )  # pwsh is slow to start
    model = Model({USER_PROMPT: [[dispatch(CITES, False)]], CITES: [BAD]})
    claude_code.converse(model, tmp_path)
    assert FAULT in model.received[USER_PROMPT][1]
