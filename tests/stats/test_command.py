import io
import json
import sys
from html.parser import HTMLParser

import pytest
from support import CLEAN, ROOT, edit, fenced, write

from returnkit.stats.phrases import share

LOG = ROOT / "tests/data/hook-logs/with-returns.jsonl"
MARKUP = "<script>alert(1)</script>\x1b[31m\u202e"


@pytest.fixture
def week():
    for number in range(20):
        write(f"week/{number:02}.md", fenced(CLEAN + ("tests_added: 1\n" if number < 6 else "")))
    for number, status in enumerate(["rare", "common", "common", "common"]):
        write(f"week/odd-{number}.yaml", CLEAN.replace("clean", status))
    write("week/cut.json", "{")
    write("week/shot.png", "")
    write("week/.old/a.md", CLEAN)
    return "week"


def test_a_folder_is_counted_with_all_that_is_wrong_or_skipped(stats, week):
    found = stats(week, "absent.md")
    probe = found["schemas"]["probe"]
    assert (probe["total"], probe["outcomes"]) == (24, {"valid": 20, "invalid": 4})
    assert probe["statuses"] == {"clean": 20, "common": 3, "rare": 1}
    assert probe["undeclared"] == {"/tests_added": 6}
    assert probe["problems"][0]["values"] == {'"common"': 3, '"rare"': 1}
    assert probe["problems"][0]["example"]["place"] == "week/odd-0.yaml:3"
    assert found["no-schema"]["outcomes"] == {"unreadable": 1, "missing": 1}
    assert (found["total"], found["log"], found["exact"]) == (26, None, True)
    skipped, hidden = found["notes"]
    assert skipped.startswith("Passed over 1 file")
    assert "week/.old" in hidden


def test_the_text_ends_with_what_is_most_worth_doing(cli, week):
    advice = cli("stats", week).out.partition("Most worth doing\n")[2].splitlines()
    assert advice[0].startswith('  1. "/tests_added" is in 6 of 24 probe returns, and is probably meant')
    assert advice[2].startswith(
        '  2. In 4 of 24 probe returns, handover.status is "common" (3) or "rare" (1).'
    )


def test_a_missing_field_that_is_misspelt_gets_one_piece_of_advice(stats):
    write("r.yaml", CLEAN.replace("next-action", "next_action"))
    assert [one["kind"] for one in stats("r.yaml")["advice"]] == ["misspelt"]


def test_sound_returns_get_no_advice(cli):
    assert cli("stats", write("r.yaml", CLEAN)).out.endswith("Most worth doing\n  Nothing stands out.\n")


def test_the_status_is_where_the_map_says(stats, project):
    edit("schemas/registry.yaml", "schemas:", "fields: {status: outcome}\nschemas:")
    write("r.jsonl", '{"outcome": "ok"}\n{"outcome": [1]}\n{}\n')
    assert stats("r.jsonl", "--schema", "scout")["schemas"]["scout"]["statuses"] == {"ok": 1, "[1]": 1}


def test_unreadable_reports_are_grouped_by_their_cause(stats):
    for name in "abc":
        write(f"r/{name}.yaml", f"{name}: 1\n{name}: 2\n")
    (problem,) = stats("r")["no-schema"]["problems"]
    assert (problem["code"], problem["count"], len(problem["messages"])) == ("duplicate-key", 3, 3)


def test_json_lines_in_a_pipe_get_a_hint(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}\n{}\n")))
    assert "For JSON Lines, pass --jsonl." in cli("stats", "-").out


def test_an_empty_log_holds_no_return(stats, cli):
    found = stats(write("log.jsonl", ""))
    assert (found["total"], found["advice"]) == (0, [])
    assert found["notes"] == ["Passed over 1 file of JSON Lines with no records."]
    for name in ("text", "html"):
        assert "There are no returns to go by." in cli("stats", "log.jsonl", "--format", name).out


def test_right_to_left_text_leaves_the_counts_beside_it_in_place(cli):
    for number, status in enumerate(["שלום עולם", "שלום עולם", "done"]):
        write(f"r/{number}.yaml", CLEAN.replace("clean", status))
    assert "&#34;<bdi>שלום עולם</bdi>&#34; (2)" in cli("stats", "r", "--format", "html").out


def test_the_chart_covers_a_long_span_in_weeks(cli):
    line = json.loads(LOG.read_text(encoding="utf-8").partition("\n")[0])
    days = ["2025-01-01", "2025-01-07", "2026-02-04"]
    write("r.jsonl", "".join(json.dumps(line | {"time": day, "agent": day}) + "\n" for day in days))
    html = cli("stats", "r.jsonl", "--format", "html").out
    assert 'title="7 days from 2025-01-01: 2 valid"' in html
    assert 'title="7 days from 2026-02-04: 1 valid"' in html


def test_it_is_an_error_if_no_input_exists(cli):
    run = cli("stats", "absent")
    assert (run.status, run.out, run.err) == (2, "", "absent: error: there is no such file\n")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_text_from_returns_stays_text(cli):
    report = {"handover": {"role": "probe-1", "status": MARKUP}, MARKUP: 1}
    line = json.loads(LOG.read_text(encoding="utf-8").partition("\n")[0]) | {"agent-type": MARKUP}
    lines = [
        line | {"text": json.dumps(report)},
        line | {"schema": MARKUP, "agent": "b"},
        line | {"outcome": MARKUP},
    ]
    write("r.jsonl", "".join(json.dumps(one) + "\n" for one in lines))
    text, html = (cli("stats", "r.jsonl", "--format", name).out for name in ("text", "html"))
    page = Page(html)
    assert "script" not in page.tags
    assert {address[0] for address in page.addresses} == {"#"}
    for shown in (text, page.text):
        assert shown.count("<script>alert(1)</script>\\u001b[31m\\u202e") >= 5
    assert not {"\x1b", "\u202e"} & set(text + html)


@pytest.mark.parametrize(
    ("part", "whole", "shown"),
    [(0, 0, "-"), (0, 9, "0%"), (1, 999, "<1%"), (998, 999, ">99%"), (9, 9, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(part, whole, shown):
    assert share(part, whole) == shown
