import json

from support import ROOT, write

OLD, NEW = (ROOT / "tests/data/hook-logs" / name for name in ("0.1.0.jsonl", "with-returns.jsonl"))
OUTCOMES = {"valid": 2, "invalid": 2, "unreadable": 1, "not-reviewed": 1, "not-allowed": 1}


def lines_of(log):
    return [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]


def write_log(lines):
    return write("log.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def test_a_log_with_returns(stats):
    found = stats(NEW)
    probe, log = found["schemas"]["probe"], found["log"]
    assert probe["outcomes"] == OUTCOMES
    assert probe["statuses"] == {"clean": 2, "done": 1, "blocked": 1}
    assert probe["undeclared"] == {"/tests_added": 1}
    assert found["no-schema"]["outcomes"] == {"unchecked": 1}
    assert (log["dispatches"], log["checked"], log["failed"]) == (6, 3, 2)
    assert log["corrected"] == {"count": 1, "of": 2, "share": 0.5}
    assert log["unchecked"] == {"count": 3, "of": 6, "share": 0.5}
    failures = {name: row["failed"] for name, row in log["by-agent-type"].items()}
    assert failures == {"author": 1, "inspector": 1, "doc-writer": 0, "reviewer": 0}


def test_a_released_log_says_what_it_cannot_tell(stats, cli):
    found = stats(OLD)
    assert found["schemas"]["probe"]["outcomes"] == OUTCOMES
    assert found["log"]["unchecked"] is None
    assert "no text for 4 returns" in found["notes"][0]
    assert "Unchecked: at least 2, but the share is unknown" in cli("stats", OLD).out


def test_the_unchecked_share_is_of_the_lines_that_can_tell(stats):
    log = stats(write_log([*(line | {"session": "old"} for line in lines_of(OLD)), *lines_of(NEW)]))["log"]
    assert (log["dispatches"], log["unchecked"]["of"]) == (11, 6)


def test_a_resumed_agent_is_one_dispatch_and_no_correction_is_not_a_rate_of_zero(stats):
    first = lines_of(NEW)[0]
    lost = first | {"agent": None, "outcome": "not-reviewed"}
    log = stats(write_log([first, first, lost, lost]))["log"]
    assert (log["dispatches"], log["further-lines"], log["corrected"]) == (3, 1, None)


def test_agent_types_with_no_schema_share_one_piece_of_advice(stats):
    names = enumerate(["Plan", "Explore", "Explore"])
    lines = [lines_of(NEW)[-1] | {"agent": str(number), "agent-type": name} for number, name in names]
    assert [one["finding"] for one in stats(write_log(lines))["advice"]] == [
        "3 of 3 dispatches had no schema, and went unchecked: Explore (2) and Plan (1)."
    ]


def test_a_type_that_fails_often_is_named_although_a_busier_one_fails_more(stats):
    valid, invalid = lines_of(OLD)[:2]
    mix = [("busy", valid, 400), ("busy", invalid, 21), ("weak", invalid, 20)]
    lines = [line | {"agent-type": name, "agent": None} for name, line, times in mix for _ in range(times)]
    findings = [one["finding"] for one in stats(write_log(lines))["advice"]]
    assert "weak fails 100% of its checked dispatches, and the other agent types 5%." in findings


def test_days_are_in_order(stats):
    times = ["2026-02-02T00:00:00Z", "soon", "2026-02-01T23:59:59Z"]
    lines = [lines_of(OLD)[1] | {"time": time, "agent": time} for time in times]
    assert list(stats(write_log(lines))["log"]["by-day"]) == ["2026-02-01", "2026-02-02", "unknown"]


def test_logged_problems_are_told_apart_by_their_messages(stats):
    line = lines_of(OLD)[1]
    problem = line["problems"][0]
    messages = ['s is "rare"', *['s is "common"'] * 3]
    problems = [problem | {"message": text} for text in messages]
    problems += [problem | {"code": "required", "message": f"{name} is missing"} for name in "ab"]
    found = stats(write_log(line | {"problems": [one]} for one in problems))["schemas"]["probe"]["problems"]
    assert [one["count"] for one in found] == [4, 1, 1]
    assert found[0]["messages"] == {'s is "common"': 3, 's is "rare"': 1}


def test_a_problem_is_one_kind_with_and_without_the_text(stats):
    problems = stats(OLD, NEW)["schemas"]["probe"]["problems"]
    assert [(one["code"], one["count"]) for one in problems] == [
        ("enum", 2),
        ("required", 2),
        ("no-document", 2),
    ]


def test_a_schema_that_the_registry_lacks_keeps_its_logged_verdicts(stats, project):
    found = stats(NEW)
    assert found["schemas"]["probe"]["outcomes"] == OUTCOMES
    assert "this registry lacks (probe)" in found["notes"][0]


def test_a_kept_return_is_validated_against_today_s_schema(stats):
    found = stats(write_log([lines_of(NEW)[0] | {"outcome": "invalid", "digest": "sha256:0"}]))
    assert (found["schemas"]["probe"]["outcomes"], found["log"]["failed"]) == ({"valid": 1}, 1)
    assert "The schema has changed" in found["notes"][0]
