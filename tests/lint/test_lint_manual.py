"""The examples in docs/lint.md do what the manual says."""

import json
import re

import pytest
from support import ROOT

from returnkit.lint import RULES

MANUAL = (ROOT / "docs/lint.md").read_text(encoding="utf-8")
COMMON = json.loads(re.search(r"`common.json`: `(.*?)`", MANUAL)[1])
EXAMPLES = {
    section.partition("\n")[0]: [
        json.loads(text) if label == "json" else text
        for label, text in re.findall(r"```(json|yaml)\n(.*?)```", section, re.S)
    ]
    for section in MANUAL.split("\n### ")[1:]
}


def test_the_manual_has_a_heading_for_each_rule_and_no_other():
    assert list(EXAMPLES) == list(RULES)


@pytest.mark.parametrize("code", RULES)
def test_the_failing_example_breaks_only_its_rule(code, lint):
    [problem] = lint(EXAMPLES[code][0], common=COMMON)
    assert (problem.code, problem.level) == (code, RULES[code].level)
    assert problem.line
    assert (
        code in ("metaschema", "comment-cuts-value", "big-integer") or len(problem.message.splitlines()) == 2
    )
    of_ajv = [problem] if RULES[code].rule_set == "ajv" else []
    assert lint(EXAMPLES[code][0], "ajv", common=COMMON) == of_ajv


@pytest.mark.parametrize("code", RULES)
def test_the_passing_example_is_clean(code, lint):
    assert lint(EXAMPLES[code][1], common=COMMON) == []
