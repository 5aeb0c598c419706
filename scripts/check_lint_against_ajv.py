#!/usr/bin/env python3
"""Check that `lint --rules ajv` gives Ajv's own verdict, on recorded cases and on random schemas.

Needs Node, and NODE_PATH set to a folder that holds ajv and ajv-formats.
Exits 0 if all verdicts agree, 1 if any differs, and 2 if the check could not run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from random_schemas import SchemaMaker

from returnkit.lint import RULES, lint_schema
from returnkit.problems import Problem
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema

MOST_SHOWN = 10
MOST_PROCESSES = 4
# From this many schemas on, a run proves too little if it leaves a rule untried or is one-sided.
FULL_RUN = 2000
LEAST_SHARE = 0.25


class CannotRunError(Exception):
    pass


def lint(value: Any, folder: SchemaFolder) -> list[Problem]:
    return lint_schema(Schema("case", folder.literal(value, "case.json"), folder), "ajv")


def ask_ajv(script: Path, schemas: list[Any]) -> list[dict[str, Any]]:
    run = subprocess.run(["node", script], input=json.dumps(schemas), capture_output=True, encoding="utf-8")
    if run.returncode:
        raise CannotRunError(f"{script} failed; does NODE_PATH hold ajv and ajv-formats?\n{run.stderr}")
    verdicts: list[dict[str, Any]] = json.loads(run.stdout)
    return verdicts


def describe(schema: Any, verdict: dict[str, Any], problems: list[Problem]) -> str:
    found = "; ".join(f"{problem.code} at {problem.pointer}" for problem in problems)
    said = verdict["ajv_message"] or "accepts"
    return f"{json.dumps(schema)}\n  Ajv:  {said}\n  lint: {found or 'accepts'}"


def agrees(case: dict[str, Any], problems: list[Problem]) -> bool:
    if case["ajv_ok"]:
        return not problems
    # "not-compiled" names no fault: its cases are about whether a fault of another kind is reached.
    return any(case["kind"] in (problem.code, "not-compiled") for problem in problems)


def check_recorded(path: Path, folder: SchemaFolder) -> list[str]:
    cases = json.loads(path.read_text(encoding="utf-8"))
    disagreements = []
    for case in cases:
        problems = lint(case["schema"], folder)
        if not agrees(case, problems):
            disagreements.append(describe(case["schema"], case, problems))
    print(f"recorded cases: {len(cases) - len(disagreements)} of {len(cases)} agree")
    return disagreements if cases else [f"{path} holds no cases"]


def check_random(script: Path, count: int, seed: int, folder: SchemaFolder) -> list[str]:
    maker = SchemaMaker(seed)
    schemas = [maker.schema() for _ in range(count)]
    size = count // min(os.cpu_count() or 1, MOST_PROCESSES) + 1
    with ThreadPoolExecutor(MOST_PROCESSES) as pool:
        batches = [pool.submit(ask_ajv, script, schemas[at : at + size]) for at in range(0, count, size)]
        findings = [lint(schema, folder) for schema in schemas]
        verdicts = [verdict for batch in batches for verdict in batch.result()]
    disagreements = [
        describe(schema, verdict, problems)
        for schema, verdict, problems in zip(schemas, verdicts, findings, strict=True)
        if verdict["ajv_ok"] == bool(problems)
    ]
    accepted = sum(verdict["ajv_ok"] for verdict in verdicts)
    agreed = count - len(disagreements)
    print(f"random schemas, seed {seed}: {agreed} of {count} agree; Ajv accepts {accepted}")
    codes = Counter(code for problems in findings for code in {problem.code for problem in problems})
    print("  " + ", ".join(f"{code} {times}" for code, times in codes.most_common()))
    return sorted(disagreements, key=len) + (gaps(codes, accepted / count) if count >= FULL_RUN else [])


def gaps(codes: Counter[str], share_accepted: float) -> list[str]:
    untried = [code for code, rule in RULES.items() if rule.rule_set == "ajv" and code not in codes]
    found = [f"no random schema broke the rule {code}" for code in untried]
    if not LEAST_SHARE <= share_accepted <= 1 - LEAST_SHARE:
        found.append(f"Ajv accepts {share_accepted:.0%} of the random schemas, which is too one-sided")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    beside_repository = Path(__file__).resolve().parents[2] / "shared"
    parser.add_argument("--shared", type=Path, default=beside_repository, metavar="DIR", help="holds ajv/")
    parser.add_argument("--count", type=int, default=3000, metavar="N", help="how many random schemas")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    arguments = parser.parse_args()
    ajv = arguments.shared / "ajv"
    try:
        with tempfile.TemporaryDirectory() as empty:
            folder = SchemaFolder(empty)
            failures = check_recorded(ajv / "cases.json", folder)
            if arguments.count > 0:
                failures += check_random(ajv / "ajv_verdict.cjs", arguments.count, arguments.seed, folder)
    except (CannotRunError, OSError) as error:
        print(f"cannot run the check: {error}", file=sys.stderr)
        return 2
    for failure in failures[:MOST_SHOWN]:
        print(failure)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
