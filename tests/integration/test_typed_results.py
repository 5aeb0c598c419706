"""The generated modules under strict mypy, pyright and tsc."""

import json
import re
import sys

import pytest
from export.conditional_schemas import schema_file
from export.sample_schemas import AWKWARD, SAMPLES
from integration.tools import npm_install, run
from support import write

USE = """\
from composer import Composer, parse


def reason(report: Composer) -> str:
    if report.status == "blocked":
        return report.blocked_reason.upper()
    if report.status == "new-tests-landed":
        return report.summary * report.tests_added
    return report.handover.next_action


def misuse(document: object) -> str:
    report = parse(document)
    report.summary = "changed"  # wrong
    if report.status == "skipped":
        return report.blocked_reason  # wrong
    return reason(report)
"""
WRONG_LINES = {number for number, line in enumerate(USE.split("\n"), 1) if line.endswith("# wrong")}

USE_IN_TYPESCRIPT = """\
import { fromValid } from "./composer.js";

export function reason(document: unknown): string {
  const report = fromValid(document);
  if (report.status === "blocked") return report["blocked-reason"];
  // @ts-expect-error: it may be absent
  return report["blocked-reason"];
}
"""


@pytest.fixture
def generate(builtin):
    def write_modules(form, extension):
        schemas = {name: name for name in builtin.schemas} | {"awkward": schema_file(AWKWARD, "class")}
        schemas |= {f"from_{name}": schema_file(schema, name) for name, (schema, _) in SAMPLES.items()}
        schemas["bare_list"] = schema_file({"type": "array", "items": {"enum": ["a", 1]}}, "list")
        for name, schema in schemas.items():
            write(f"typed/{name.replace('-', '_')}.{extension}", builtin.export(schema, form))

    return write_modules


@pytest.fixture(scope="module")
def checkers(node):
    return npm_install("type-checkers") / "node_modules/.bin"


def test_mypy_narrows_by_status_and_finds_nothing_else(generate):
    generate("python", "py")
    write("typed/use.py", USE)
    output = run(sys.executable, "-m", "mypy", "--strict", ".", cwd="typed", status=1)
    found = {(file, int(line)) for file, line in re.findall(r"^(\S+):(\d+): error", output, re.MULTILINE)}
    assert found == {("use.py", line) for line in WRONG_LINES}, output


def test_pyright_narrows_by_status_and_finds_nothing_else(generate, checkers):
    generate("python", "py")
    write("typed/use.py", USE)
    write("typed/pyrightconfig.json", {"typeCheckingMode": "strict"})
    output = run(checkers / "pyright", "--outputjson", "--pythonpath", sys.executable, cwd="typed", status=1)
    errors = json.loads(output)["generalDiagnostics"]
    found = {(error["file"].rpartition("/")[2], error["range"]["start"]["line"] + 1) for error in errors}
    assert found == {("use.py", line) for line in WRONG_LINES}, errors


def test_tsc_narrows_by_status_and_finds_nothing_else(generate, checkers):
    generate("typescript", "ts")
    write("typed/use.ts", USE_IN_TYPESCRIPT)
    write("typed/tsconfig.json", {"compilerOptions": {"strict": True, "noEmit": True}})
    assert run(checkers / "tsc", "-p", "typed") == ""
