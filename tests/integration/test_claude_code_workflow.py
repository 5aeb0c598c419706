"""Runs the example that reviews and fixes on the real Claude Code, with the flags that it documents."""

import json
import shlex
import sys

from integration.claude_code import call, run_offline, say
from support import ROOT, write


class Model:
    """Gives each reply in turn."""

    def __init__(self, *replies):
        self.replies = list(replies)

    def answer(self, request):
        return [self.replies.pop(0) if request.get("tools") else say("ok")]


def review(status, fields):
    handover = {"role": "probe-1", "status": status, "next-action": "Go on."}
    return call("StructuredOutput", {"handover": handover, **fields})


def test_a_file_is_fixed_and_a_second_run_asks_nobody(claude_code, tmp_path):
    write(file := tmp_path / "a.py", "bug\n")
    model = Model(
        review("findings-emitted", {"findings-emitted": 1, "finding-ids": ["line-1-bug"]}),
        call("Read", {"file_path": str(file)}),
        call("Write", {"file_path": str(file), "content": "fixed\n"}),
        say("Done."),
        review("clean", {}),
    )
    client = shlex.join([str(claude_code.executable), "--permission-mode", "acceptEdits"])
    command = [sys.executable, "-m", "returnkit", "run", ROOT / "examples/workflow/review_and_fix.py"]
    command += ["--arg=paths=a.py", "--journal=fixes.jsonl", "--claude", "--claude-command", client]

    for summary in ("3 calls made, 0 reused, 0 corrected; 10 tokens, $", "0 calls made, 3 reused"):
        done = run_offline(command, model, tmp_path, timeout=180)
        assert summary in done.stderr
        assert (done.returncode, json.loads(done.stdout)) == (0, {"a.py": "clean after 1 round(s) of fixes"})
    assert (file.read_text(), model.replies) == ("fixed\n", [])
