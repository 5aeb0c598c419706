"""Runs the public suites through the code behind `validate`. The manual must list every result."""

import json
import re
from collections import Counter

import pytest
from expected import assert_manual_quotes, manual, same_json
from integration.json_schema_suite import groups
from support import read

from returnkit.problems import UnreadableError, UnusableError
from returnkit.validation.contract import Contract

YAML_OUTCOMES = ("right", "refused on purpose", "refused", "accepted", "misread")


def verdict(schema, data, formats):
    """Return whether the data is valid, or a text that says why there is no verdict."""
    try:
        contract = Contract(schema, formats=formats)
        document = read(json.dumps(data), "json")
        problems = [contract.problem(document, fault) for fault in contract.faults(document)]
    except (UnusableError, UnreadableError) as error:
        return f"refused: {error}"
    # A rejection counts only if it was traced to a keyword.
    return "unexplained" if any(problem.code == "schema" for problem in problems) else not problems


@pytest.mark.parametrize(
    ("part", "pattern", "formats"),
    [
        ("required", "*.json", False),
        ("optional regex", "optional/*regex.json", False),
        ("optional format", "optional/format/*.json", True),
    ],
)
def test_the_json_schema_suite(part, pattern, formats, suites):
    total, wrong = 0, []
    for title, schema, tests in groups(suites, pattern):
        total += len(tests)
        for test in tests:
            if (actual := verdict(schema, test["data"], formats)) != test["valid"]:
                wrong.append(f"{title}: {test['description']}: {actual}")
    assert wrong == []
    assert_manual_quotes({f"JSON Schema Test Suite, {part}": total}, total)


def yaml_outcome(case):
    try:
        value = read(case["yaml"], "yaml").value
    except UnreadableError as error:
        if case.get("error"):
            return "right"
        return "refused on purpose" if error.problem.code == "not-json" else "refused"
    if case.get("error"):
        return "accepted"
    return "right" if same_json(value, case["json"]) else "misread"


def test_the_yaml_suite(suites):
    outcomes = {
        case["id"]: yaml_outcome(case) for case in json.loads((suites / "yaml/cases.json").read_bytes())
    }
    wrong = {
        case: outcome for case, outcome in outcomes.items() if outcome not in ("right", "refused on purpose")
    }
    rows = re.findall(r"(?m)^\| (refused|accepted) \|.*\| (.*) \|$", manual())
    assert wrong == {case: outcome for outcome, ids in rows for case in ids.split(", ")}
    tally = Counter(outcomes.values())
    assert_manual_quotes({f"YAML test suite, {name}": tally[name] for name in YAML_OUTCOMES}, len(outcomes))
