"""Validates the model-labelled reports in `data/reports`."""

import json

import pytest
from expected import assert_manual_quotes, same_json
from support import ROOT

REPORTS = ROOT / "tests/data/reports"
CASES = json.loads((REPORTS / "cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_sample_report_gives_its_labelled_result(case, builtin):
    result = builtin.validate_file(REPORTS / case["file"], "probe")
    assert result.outcome == case["outcome"], case["why"]
    if "document" in case:
        assert same_json(result.document, case["document"]), result.document
    errors = [problem for problem in result.problems if problem.level == "error"]
    if "pointer" in case:
        assert [error.pointer for error in errors] == [case["pointer"]]
    if "line" in case:
        assert [error.line for error in errors] == [case["line"]]


def test_the_manual_gives_the_number_of_sample_reports():
    assert_manual_quotes({"Sample reports": len(CASES)}, len(CASES))
