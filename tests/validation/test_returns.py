import io
import json
import os
import sys

import pytest
from support import CLEAN, ROOT, fenced, write

from returnkit.problems import UnusableError
from returnkit.reading.hook_log import InputsWithLogs
from returnkit.reading.limits import MAX_SIZE
from returnkit.registry.catalog import Catalog
from returnkit.validation.checker import Checker, Options
from returnkit.validation.returns import tally_returns

OLD_LOG = (ROOT / "tests/data/hook-logs/0.1.0.jsonl").read_bytes()
LOG_WITH_RETURNS = (ROOT / "tests/data/hook-logs/with-returns.jsonl").read_bytes()
RECORD = json.dumps({"handover": {"role": "probe-j-cart", "status": "clean", "next-action": "Go on."}})


class Seen(list):
    merge = list.extend


def seen(*paths, jobs=1, schema=None, on_progress=None, **options):
    """Each return's place, its outcome now, and its outcome in the log."""
    checker = Checker(Catalog(None), Options())

    def describe(found):
        result = found.check(checker, schema)
        return found.place, None if result is None else result.outcome, found.log and found.log.outcome

    inputs = InputsWithLogs(paths, MAX_SIZE, **options)
    return tally_returns(inputs, lambda part: Seen(map(describe, part)), jobs=jobs, on_progress=on_progress)


def test_a_bad_file_or_record_is_counted_among_the_others():
    write("r/a.md", fenced(CLEAN))
    write("r/b.json", "{")
    write("r/c.jsonl", f"{RECORD}\n{{\n\n[]\n")
    assert [found[:2] for found in seen("r", "absent.md")] == [
        ("r/a.md", "valid"),
        ("r/b.json", "unreadable"),
        ("r/c.jsonl:1", "valid"),
        ("r/c.jsonl:2", "unreadable"),
        ("r/c.jsonl:4", "unmatched"),
        ("absent.md", "missing"),
    ]


def test_a_log_gives_its_outcomes_and_the_returns_that_it_kept():
    write("old.jsonl", OLD_LOG)
    write("new.jsonl", LOG_WITH_RETURNS)
    checked = ["valid", "invalid", "valid", "invalid", "unreadable"]
    logged = [*checked, "not-reviewed", "not-allowed"]
    assert [found[1:] for found in seen("old.jsonl")] == [(None, outcome) for outcome in logged]
    _, now, then = zip(*seen("new.jsonl"), strict=True)
    assert (now, then) == ((*checked, None, None, None), (*logged, "unchecked"))


@pytest.mark.parametrize(("name", "path"), [("r/hook.log", "r"), ("hook.log.1",) * 2, ("hook.json",) * 2])
def test_a_log_is_recognised_under_another_name(name, path):
    write(name, OLD_LOG)
    write("r/notes.log", "started\n")
    assert len(seen(path)) == 7


@pytest.mark.parametrize(("content", "returns"), [(OLD_LOG, 7), (fenced(CLEAN).encode(), 1)])
def test_standard_input_is_a_log_or_a_report(monkeypatch, content, returns):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    found = seen("-", jobs=2)
    assert len(found) == returns
    assert "valid" in found[0]


def test_a_log_is_recognised_if_its_first_line_is_torn():
    write("hook.log", OLD_LOG[200:])
    assert [found[1:] for found in seen("hook.log")[:2]] == [("unreadable", None), (None, "invalid")]


def test_a_file_that_several_paths_cover_is_read_once():
    write("r/a.md", fenced(CLEAN))
    write("r/day/all.jsonl", f"{RECORD}\n")
    os.symlink("r/day/all.jsonl", "latest.jsonl")
    os.symlink("r/day", "today")
    paths = ["r", "r/day/all.jsonl", "./r/day/", os.path.abspath("r/a.md"), "latest.jsonl", "today"]
    assert [found[0] for found in seen(*paths)] == ["r/a.md", "r/day/all.jsonl:1"]


def test_a_damaged_line_of_a_log_is_unreadable():
    write("log.jsonl", OLD_LOG.replace(b'"attempt": 1', b'"attempt": "1"', 1))
    assert seen("log.jsonl")[:2] == [("log.jsonl:1", "unreadable", None), ("log.jsonl:2", None, "invalid")]


def test_a_field_applies_to_records_and_not_to_a_log():
    write("r/a.jsonl", json.dumps({"output": fenced(CLEAN)}) + "\n")
    write("r/b.jsonl", LOG_WITH_RETURNS)
    assert seen("r", field=("output",))[:2] == [
        ("r/a.jsonl:1", "valid", None),
        ("r/b.jsonl:1", "valid", "valid"),
    ]


def test_workers_give_the_same_tally_and_progress_reaches_the_total():
    write("r.jsonl", f"{RECORD}\n{{\n" * 1200)
    shown = []
    assert seen("r.jsonl", jobs=3, on_progress=lambda *step: shown.append(step)) == seen("r.jsonl")
    assert shown[-1] == (2400, 2400, "returns")


def test_an_unusable_schema_stops_the_run_from_a_worker():
    write("r.jsonl", f"{RECORD}\n" * 1200)
    with pytest.raises(UnusableError, match="no schema named"):
        seen("r.jsonl", jobs=2, schema="absent")
