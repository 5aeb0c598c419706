"""Briefs of many kinds and languages, each played with a valid and an invalid return in the place that it means."""

import json
import os
from pathlib import Path

import pytest
from support import CLEAN, ROOT, fenced, write

GOOD, BAD = fenced(CLEAN), fenced(CLEAN.replace("clean", "done"))
OTHER_WORK = {
    ".md": '---\ntitle: Notes\nsummary: What changed.\n---\n# Notes\n\n```json\n{"debug": true}\n```\n',
    ".json": '{"name": "timings", "status": "ok", "runs": [1, 2]}',
    ".yaml": "server:\n  port: 80\n",
}
BRIEFS = [
    pytest.param(brief, id=f"{name}-{number}-{brief['kind']}")
    for name in ("samples", "held-out", "pipelines-1", "pipelines-2")
    for number, brief in enumerate(json.loads((ROOT / f"tests/data/briefs/{name}.json").read_bytes()))
]


def as_file(path, report):
    """Return a report in the form that a file of this name would have."""
    if path.endswith(".json"):
        status = "clean" if report == GOOD else "done"
        return json.dumps({"handover": {"role": "probe-j-cart", "status": status, "next-action": "Go on."}})
    return report.split("```yaml\n")[1].removesuffix("```\n") if path.endswith(".yaml") else report


def play(session, brief, report, by):
    """Return the log's line for an agent that gives `report`, or gives none. Every earlier file is valid."""
    session.flags = ["--log", "log.jsonl"]
    for path in brief["already-there"]:
        os.utime(write(path, GOOD), (0, 0))
    files = {path: OTHER_WORK.get(Path(path).suffix, "Text.\n") for path in brief["also-writes"]}
    if brief["report"] and report:
        files[brief["report"]] = as_file(brief["report"], report)
    message = report if report and not brief["report"] else "Done."
    note = session.review(brief["brief"], message, files, by)
    line = json.loads(Path("log.jsonl").read_text().splitlines()[-1])
    assert (note is None) == line["ok"]
    return line


@pytest.mark.parametrize("brief", BRIEFS)
def test_the_return_is_found_where_the_brief_means(session, brief):
    source = brief["report"] or "<final message>"
    assert not play(session, brief, None, "Write")["ok"]
    if brief.get("known-miss"):  # even a good return gets a note
        assert [play(session, brief, report, "Write")["ok"] for report in (GOOD, BAD)] == [False, False]
        return
    for by in ("script", "Write"):
        for report, outcome in ((GOOD, "valid"), (BAD, "invalid")):
            line = play(session, brief, report, by)
            assert (line["source"], line["outcome"]) == (source, outcome), by
