#!/usr/bin/env python3
"""Install the hook in a scratch project, run the real Claude Code there, and check what reached each model.

Linux only. The client runs under the driver in the shared folder: against a scripted model, in a network
namespace that has only loopback, with a throwaway home and a dummy key.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import claude_driver

GOOD = "```yaml\nhandover:\n  role: probe-j-cart\n  status: clean\n  next-action: Go on.\n```\n"
BAD = GOOD.replace("clean", "done")
FAULT = 'line 4: handover.status is "done"'
CITES = "Probe the cart, and return probe.schema.json."
TO_FILE = "Probe the cart. Write your report to out/r.md, following probe.schema.json."


class Play:
    """Scripts any number of conversations. Each is known by its first prompt, and takes its steps in order."""

    def __init__(self, driver, project, steps):
        self.driver, self.project, self.steps = driver, project, steps
        self.requests, self.received, self.seen = [], defaultdict(list), defaultdict(Counter)

    def answer(self, request):
        self.requests.append(request)
        texts = [
            text
            for message in request["messages"]
            if message["role"] != "assistant"
            for text in self.driver.texts(message["content"])
        ]
        who = next((text.strip() for text in texts if text.strip() in self.steps), None)
        if who is None or not request.get("tools"):
            return [self.driver.say("ok")]
        self.received[who].append("\n".join((Counter(texts) - self.seen[who]).elements()))
        self.seen[who] = Counter(texts)
        steps, taken = self.steps[who], len(self.received[who]) - 1
        step = steps[taken] if taken < len(steps) else "Nothing more."
        if callable(step):
            step = step("\n".join(texts))
        if isinstance(step, str):
            return [self.driver.say(step)]
        return [self.driver.call(name, **arguments) for name, arguments in step]


def dispatch(prompt, background, **more):
    arguments = {"description": "probe-j-cart", "subagent_type": "general-purpose", **more}
    return "Agent", {"prompt": prompt, "run_in_background": background, **arguments}


def write(content):
    return [("Bash", {"command": f"mkdir -p out && cat > out/r.md <<'END'\n{content}END"})]


def resume(conversation):
    agent = re.search(r"\(agent (\w+)", conversation)[1]
    return [("SendMessage", {"to": agent, "summary": "again", "message": "Try again."})]


def scenarios(main):
    """Yield a title, install flags, each conversation's steps, and the groups of texts each must get together."""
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

    steps = {main: [[dispatch(TO_FILE, False, isolation="worktree")]], TO_FILE: [write(BAD), "Written."]}
    yield "worktree", [], steps, {main: [("Written.", FAULT)]}

    start = [[dispatch("Do pass 1.", True, description="[group] composer-j-a")]]
    yield "dispatch note", [], {main: start, "Do pass 1.": ["Finished."]}, {main: [("is marked [group]",)]}


def returns(main, title, background):
    """The scenarios that run both in the foreground and in the background."""
    start = [[dispatch(TO_FILE, background)]]
    steps = {main: start, TO_FILE: [write(BAD), "Written."]}
    yield f"{title}, invalid", [], steps, {main: [("Written.", FAULT)]}
    yield f"{title}, valid", [], {main: start, TO_FILE: [write(GOOD), "Written."]}, {}
    yield f"{title}, absent file", [], {main: start, TO_FILE: [GOOD]}, {main: [("does not exist",)]}

    steps = {main: [[dispatch(CITES, background, subagent_type="hasty")]], CITES: [write(GOOD)] * 3}
    yield f"{title}, out of turns", [], steps, {main: [("was not reviewed",)]}

    briefs = {f"{CITES} Number {n}.": [GOOD.replace("clean", f"s{n}x")] for n in range(16)}
    steps = {main: [[dispatch(brief, background) for brief in briefs]], **briefs}
    expected = {main: [(f"status: s{n}x", f'status is "s{n}x"') for n in range(16)]}
    yield f"{title}, 16 at once", [], steps, expected


def set_up(project, flags):
    (project / ".claude/agents").mkdir(parents=True)
    (project / ".claude/agents/hasty.md").write_text(
        "---\nname: hasty\ndescription: Stops early.\nmaxTurns: 2\n---\nWork.\n"
    )
    (project / ".gitignore").write_text("out/\n")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=project, check=True)
    install = [sys.executable, "-m", "returnkit", "hook", "install", *flags]
    subprocess.run(install, cwd=project, check=True, stdout=subprocess.DEVNULL)


def faults(play, result, expected):
    if result["exit_code"] != 0:
        yield f"the client exited {result['exit_code']}: {result['stderr']}"
    for who in play.steps:
        requests, groups = play.received.get(who, []), expected.get(who, [])
        notes = len(re.findall("returnkit(?:: the| could not)", "\n".join(requests)))
        # The client shows one correction twice within its request.
        notes += sum("returnkit: your" in request for request in requests)
        if not requests or notes != len(groups):
            yield f"{who!r} made {len(requests)} requests and got {notes} notes, not {len(groups)}"
        for group in groups:
            if sum(all(text in request for text in group) for request in requests) != 1:
                yield f"{who!r} did not get {group} in exactly one request"


def print_conversations(play):
    endings = {who: [text[-1500:] for text in texts[1:]] for who, texts in play.received.items()}
    print(json.dumps(endings, indent=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the scenarios whose title has this text")
    args, driver = claude_driver.start(parser)
    tally = Counter()
    for title, flags, steps, expected in scenarios(driver.USER_PROMPT):
        if args.only not in title:
            continue
        with tempfile.TemporaryDirectory() as folder:
            set_up(Path(folder), flags)
            play = Play(driver, Path(folder), steps)
            result = driver.drive(args.cli.resolve(), play, ["--allowedTools", "Bash"], 180, None)
        found = list(faults(play, result, expected))
        tally[not found] += 1
        headline = f"{'FAILED' if found else 'ok'}: {title} (Claude Code {result['cli_version']})"
        print(headline, *found, sep="\n  ", flush=True)
        if found:
            print_conversations(play)
    print(f"scenarios: {tally[True]} passed, {tally[False]} failed")
    return bool(tally[False] or not tally[True])


if __name__ == "__main__":
    sys.exit(main())
