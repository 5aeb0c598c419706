"""Compares `lint --rules ajv` with the verdicts in `data/ajv`, which were recorded from Ajv."""

import json

import pytest
from support import ROOT, write

CASES = json.loads((ROOT / "tests/data/ajv/cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_lint_gives_the_recorded_verdict(case, cli):
    run = cli("lint", write("case.json", json.dumps(case["schema"])), "--rules", "ajv", "--format", "json")
    codes = [problem["code"] for problem in json.loads(run.out)["problems"]]
    if case["ajv_ok"]:
        assert codes == []
    elif case["kind"] == "not-compiled":  # not a rule: these cases test whether Ajv reaches some other fault
        assert codes, case["ajv_message"]
    else:
        assert case["kind"] in codes, case["ajv_message"]
