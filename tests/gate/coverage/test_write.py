"""The files that `coverage --write` and `--prune` create, change and leave alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import edit, write

from returnkit import Registry
from returnkit.gate.coverage import search
from returnkit.reading.report import read_data_file

MAP = "format: 1\nversion: 1.0.0\nfixtures: ../fixtures\nschemas:\n  one: {file: one.schema.json}\n"
SCHEMA = "schemas/one.schema.json"
CASES = Path("fixtures/one-cases.yaml")
VALID = Path("fixtures/one-valid.yaml")
HEADING = "# Each case edits a fixture, and says what is expected. `returnkit coverage --write` adds more.\n"
TOO_LARGE = "size must be at most 9:\n  {base: one-valid, set: {/size: 10}, expect: /size maximum}\n"


def registry(valid=None, required=(), **fields):
    write("schemas/registry.yaml", MAP)
    write(SCHEMA, {"type": "object", "properties": fields, "required": list(required)})
    if valid is not None:
        write(VALID, valid)


def wide_registry(valid="{}"):
    registry(valid, **{f"field{number}": {"type": "integer", "maximum": 9} for number in range(110)})


def codes(record):
    return [problem["code"] for problem in record["problems"]]


def test_a_schema_with_no_fixtures_gets_a_valid_one_and_a_green_gate(cli, coverage):
    registry(required=["path"], path={"type": "string"}, line={"type": "integer", "minimum": 1})
    record = coverage("--write")
    assert (record["created"], record["problems"], record["tested"]) == ([str(VALID)], [], record["total"])
    assert read_data_file(VALID, "valid").value == {"path": "src/cart.py", "line": 42}
    assert cli("gate", "--min-coverage", "100").status == 0


def test_the_role_of_a_generated_fixture_picks_its_schema(cli, coverage):
    registry(required=["agent"], agent={"type": "string"})
    edit("schemas/registry.yaml", ".json}", ".json, prefixes: [scout-]}\nfields: {role: agent}")
    coverage("--write")
    assert json.loads(cli("validate", "--format", "json", VALID).out)["schema"] == "one"


def test_write_fails_if_no_valid_document_exists(coverage):
    registry(required=["a"], a={"type": "integer", "minimum": 2, "maximum": 1})
    Path("fixtures").mkdir()
    record = coverage("--write")
    assert (record["ok"], codes(record)[0]) == (False, "no-example")
    assert not any("no case could be found" in problem["message"] for problem in record["problems"])


def test_write_fails_if_it_finds_nothing_to_test_any_rule(coverage):
    registry("1")
    write(SCHEMA, {"exclusiveMaximum": 2**63})  # a number that large is not read alike everywhere
    record = coverage("--write")
    assert (record["ok"], record["tested"], codes(record)) == (False, 0, ["coverage", "untested-rule"])


@pytest.mark.parametrize("text", ["", "a: [", "size: 10"])
def test_a_broken_fixture_does_not_stop_the_rest(coverage, text):
    registry("size: 1", size={"maximum": 9})
    write("fixtures/one-valid-broken.yaml", text)
    record = coverage("--write")
    assert (record["ok"], record["tested"], len(record["problems"])) == (False, record["total"], 1)


def test_cases_start_from_a_small_fixture_if_all_are_large(coverage):
    wide_registry({f"field{number}": 1 for number in range(110)})
    assert coverage("--write")["created"] == ["fixtures/one-valid-small.yaml"]
    assert "base: one-valid," not in CASES.read_text()
    assert coverage("--write")["created"] == []


def test_after_a_rename_stale_cases_are_offered_and_pruned(cli, coverage):
    registry(required=["size"], size={"type": "integer", "maximum": 9})
    coverage("--write")
    edit(SCHEMA, '"size":', '"count":')
    edit(SCHEMA, '"size"', '"count"')
    run = cli("coverage", "--write")
    assert (run.status, "--prune removes" in run.out) == (1, True)
    record = coverage("--write", "--prune")
    assert (record["ok"], record["stale"], record["created"]) == (True, 0, [str(VALID)])
    assert "size" not in CASES.read_text() + VALID.read_text()
    assert cli("gate", "--min-coverage", "100").status == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/size: 10", "/size: 11"),
        ("size must be at most 9:", "size must be at most 8:"),
        ("size must be at most 9:", "# Agreed with the team.\nsize must be at most 9:"),
        ("maximum}", "maximum}  # keep"),
    ],
)
def test_an_edited_case_is_never_removed(coverage, old, new):
    registry("size: 1", size={"maximum": 9})
    coverage("--write")
    edit(CASES, old, new)
    before = CASES.read_text()
    edit(SCHEMA, '"size"', '"count"')
    record = coverage("--prune")
    assert (record["pruned"], record["ok"], CASES.read_text()) == (0, False, before)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_persons_case_is_kept_even_if_it_looks_generated(coverage, is_first):
    registry("size: 1", size={"maximum": 9}, other={"maximum": 9})
    own = TOO_LARGE.replace("10", "99")
    if is_first:
        write(CASES, own)
    coverage("--write")
    if not is_first:
        write(CASES, CASES.read_text() + own.replace("most 9", "most 50"))
    write(SCHEMA, {"type": "object"})
    assert coverage("--prune")["pruned"] == 2
    assert ("/size: 99" in CASES.read_text(), ": 10}" in CASES.read_text()) == (True, False)


def test_cases_from_before_there_were_records_are_known_by_their_form(coverage):
    registry("size: 1")
    own = TOO_LARGE.replace("must be at most 9", "must be small enough to print")
    write(CASES, (HEADING + TOO_LARGE + own).replace("\n", "\r\n").encode("utf-16"))
    assert (coverage()["stale"], coverage("--prune")["pruned"]) == (1, 1)
    assert CASES.read_bytes() == (HEADING + own).replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize("name", ["size may be large", "size must be small", "size needs care"])
def test_without_a_record_a_name_that_does_not_fit_its_case_is_a_persons(coverage, name):
    registry("size: 1")
    own = TOO_LARGE.replace("size must be at most 9", name)
    write(CASES, HEADING + TOO_LARGE + own)
    assert (coverage("--prune")["pruned"], CASES.read_text()) == (1, HEADING + own)


def test_cases_are_kept_while_the_persons_fixture_under_them_fails(coverage):
    registry("size: 1", size={"maximum": 9})
    coverage("--write")
    before = CASES.read_text()
    write(VALID, "size: [")
    assert (coverage("--prune")["pruned"], CASES.read_text(), VALID.exists()) == (0, before, True)


def test_the_cases_are_the_same_on_any_number_of_cores(coverage, monkeypatch):
    wide_registry()
    written = []
    for cores in (1, 3):
        CASES.unlink(missing_ok=True)
        monkeypatch.setattr(search, "cores", lambda cores=cores: cores)
        coverage("--write")
        written.append(CASES.read_text())
    assert written[0] == written[1]


def test_an_interrupted_run_keeps_the_cases_that_it_found(coverage):
    wide_registry()

    def interrupt(done, _total, label):
        if (done, label) == (9, "generating cases"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Registry.load("schemas").coverage(write=True, on_progress=interrupt)
    assert (coverage()["tested"], coverage()["ok"]) == (10, True)


def test_a_run_that_is_overtaken_by_another_writes_no_case_twice(coverage):
    registry("size: 1", size={"maximum": 9})

    def run_another(done, _total, label):
        if (done, label) == (0, "generating cases"):
            subprocess.run([sys.executable, "-m", "returnkit", "coverage", "--write"], check=True)

    result = Registry.load("schemas").coverage(write=True, on_progress=run_another)
    assert (result.written, result.percentage, CASES.read_text().count("base:")) == (0, 100, 2)
