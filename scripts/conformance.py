#!/usr/bin/env python3
"""Run the public suites and the sample reports through the product's own path.

Exits 1 on any result that `docs/conformance.md` does not list.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path

from returnkit import Registry
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.report import read_document
from returnkit.reading.source import decode
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema
from returnkit.validation.contract import Contract

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "conformance.md"
REMOTES = "http://localhost:1234/"  # only a name for the suite's folder; nothing listens there


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def same(left, right):
    """Equality that tells true from 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def schema_verdict(folder, schema, data, formats):
    try:
        contract = Contract(Schema("case", folder.literal(schema, "case.json"), folder), formats=formats)
        document = read_document(decode(json.dumps(data), "data.json"), "json")
        problems = [contract.problem(document, fault) for fault in contract.faults(document)]
    except (UnusableError, UnreadableError) as error:
        return f"refused: {error}"
    # A rejection counts only if it was traced to a keyword.
    return "unexplained" if any(problem.code == "schema" for problem in problems) else not problems


def schema_tests(files):
    for file in sorted(files):
        for group in read_json(file):
            for test in group["tests"]:
                yield f"{file.name}: {group['description']}: {test['description']}", group["schema"], test


def run_json_schema(suite):
    cases = suite / "draft2020-12"
    folder = SchemaFolder(suite / "remotes", location=REMOTES)
    groups = {
        "required": (cases.glob("*.json"), False),
        "optional regex": (cases.glob("optional/*regex.json"), False),
        "optional format": (cases.glob("optional/format/*.json"), True),
    }
    for title, (files, formats) in groups.items():
        tally = Counter()
        for name, schema, test in schema_tests(files):
            verdict = schema_verdict(folder, schema, test["data"], formats)
            tally[verdict == test["valid"]] += 1
            if verdict != test["valid"]:
                yield f"{name}: {verdict}"
        yield from check_figure(f"JSON Schema Test Suite, {title}", tally[True], tally.total())


def yaml_outcome(case):
    try:
        value = read_document(decode(case["yaml"], "case.yaml"), "yaml").value
    except UnreadableError as error:
        if case.get("error"):
            return "right"
        return "refused on purpose" if error.problem.code == "not-json" else "refused"
    if case.get("error"):
        return "accepted"
    return "right" if same(value, case["json"]) else "misread"


def run_yaml(suite):
    cases = read_json(suite / "cases.json")
    outcomes = {case["id"]: yaml_outcome(case) for case in cases}
    rows = re.findall(r"(?m)^\| (refused|accepted) \|.*\| (.*) \|$", PAGE.read_text(encoding="utf-8"))
    listed = {case: outcome for outcome, ids in rows for case in ids.split(", ")}
    for case, outcome in outcomes.items():
        if listed.get(case, "right") != outcome.replace("refused on purpose", "right"):
            yield f"YAML case {case}: {outcome}, but the page says {listed.get(case, 'right')}"
    tally = Counter(outcomes.values())
    for outcome in ("right", "refused on purpose", "refused", "accepted", "misread"):
        yield from check_figure(f"YAML test suite, {outcome}", tally[outcome], len(cases))


def run_reports(folder):
    registry, right = Registry.builtin(), 0
    cases = read_json(folder / "cases.json")
    for case in cases:
        result = registry.validate_file(folder / case["file"], "probe")
        errors = [problem for problem in result.problems if problem.level == "error"]
        actual = {"outcome": result.outcome, "document": result.document}
        if len(errors) == 1:
            actual |= {"pointer": errors[0].pointer, "line": errors[0].line}
        stated = [key for key in ("outcome", "document", "pointer", "line") if key in case]
        if wrong := [key for key in stated if not same(case[key], actual.get(key))]:
            yield f"{case['file']}: wrong {', '.join(wrong)}"
        else:
            right += 1
    yield from check_figure("Sample reports", right, len(cases))


def check_figure(title, number, total):
    row = f"| {title} | {number:,} of {total:,} |"
    print(row)
    if not total or row not in PAGE.read_text(encoding="utf-8"):
        yield f"{PAGE.name} does not have the row {row}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shared", type=Path, default=ROOT.parent / "shared", help="holds suites/ and reports/"
    )
    shared = parser.parse_args().shared
    if not (shared / "suites").is_dir():
        parser.error(f"{shared} has no suites folder")
    failures = [
        *run_json_schema(shared / "suites" / "json-schema"),
        *run_yaml(shared / "suites" / "yaml"),
        *run_reports(shared / "reports"),
    ]
    for failure in failures:
        print("FAILED", failure, file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
