"""Compares `lint --rules ajv` with the real Ajv on random schemas. RETURNKIT_SEED picks other schemas."""

import json
import os
from collections import Counter

from integration.random_schemas import SchemaMaker
from support import ROOT, write

from returnkit.lint import RULES

SEED = int(os.environ.get("RETURNKIT_SEED", "1"))
COUNT = 3000
MIN_SHARE = 0.25  # of each verdict, since a one-sided run would prove too little


def test_lint_gives_ajvs_verdict_on_random_schemas(ajv, cli):
    def lint_codes(schema):
        run = cli("lint", write("case.json", json.dumps(schema)), "--rules", "ajv", "--format", "json")
        return {problem["code"] for problem in json.loads(run.out)["problems"]}

    maker = SchemaMaker(SEED)
    schemas = [maker.schema() for _ in range(COUNT)]
    errors, findings = ajv.errors(schemas), [lint_codes(schema) for schema in schemas]

    disagreements = [
        f"{json.dumps(schema)}\n  Ajv:  {error or 'accepts'}\n  lint: {codes or 'accepts'}"
        for schema, error, codes in zip(schemas, errors, findings, strict=True)
        if (error is None) == bool(codes)
    ]
    accepted, broken = errors.count(None), Counter(code for codes in findings for code in codes)
    print(f"seed {SEED}: {COUNT - len(disagreements)} of {COUNT} agree; Ajv accepts {accepted}")
    print(", ".join(f"{code} {times}" for code, times in broken.most_common()))
    assert not disagreements, "\n".join(sorted(disagreements, key=len)[:10])
    assert [code for code, rule in RULES.items() if rule.rule_set == "ajv" and code not in broken] == []
    assert MIN_SHARE <= accepted / COUNT <= 1 - MIN_SHARE


def test_ajv_still_gives_the_recorded_verdicts(ajv):
    cases = json.loads((ROOT / "tests/data/ajv/cases.json").read_bytes())
    errors = ajv.errors([case["schema"] for case in cases])
    assert [error is None for error in errors] == [case["ajv_ok"] for case in cases]
