#!/usr/bin/env python3
"""Give the real Claude Code each `export --as claude-code`, and check which answers it takes.

Linux only. The client runs under the driver in the shared folder: against a scripted model, in a network
namespace that has only loopback, with a throwaway home and a dummy key.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import claude_driver

from returnkit.export.example import example
from returnkit.registry.catalog import Catalog

ROOT = Path(__file__).resolve().parent.parent

TRANSLATED = {
    "type": "object",
    "x-owner": "nobody",
    "$ref": "#base",
    "properties": {
        "pair": {"type": "array", "prefixItems": [{"type": "string"}], "items": False},
        "child": {"$ref": "#"},
        "x-id": {"type": "string"},
    },
    "patternProperties": {"^x\\-": {"minLength": 2}},
    "dependentRequired": {"pair": ["id"]},
    "unevaluatedProperties": False,
    "$defs": {"base": {"$anchor": "base", "properties": {"id": {"type": "integer"}}}},
}
LOSSY = {
    "type": "object",
    "properties": {
        "name": {"not": {"format": "email"}},
        "when": {"oneOf": [{"type": "string", "format": "date"}, {"type": "string", "format": "time"}]},
        "own": {"format": "made-up"},
        "price": {"multipleOf": 0.1},
        "tags": {"contains": {"const": "a"}, "minContains": 2},
    },
}


class Answers:
    """A model that gives each answer in turn, for as long as the client asks."""

    def __init__(self, driver, project, answers):
        self.driver, self.project, self.answers = driver, project, list(answers)
        self.requests, self.received = [], {}

    def answer(self, request):
        self.requests.append(request)
        if self.answers and any(tool["name"] == "StructuredOutput" for tool in request.get("tools", ())):
            return [{**self.driver.call("StructuredOutput"), "input": self.answers.pop(0)}]
        return [self.driver.say("Done.")]


def scenarios(folder):
    """Yield what to export, up to four answers that the client must refuse, and one that it must take."""
    catalog = Catalog(str(ROOT / "schemas" / "registry.yaml")).usable()
    for name in catalog.map.schemas:
        schema = catalog.schema(name)
        good = example(catalog, schema)
        envelope = good["handover"]
        bad = [
            {**good, "handover": {**envelope, **fault}} for fault in ({"status": "odd"}, {"next-action": ""})
        ]
        if name == "probe":  # a conditional rule
            bad.append({"handover": {**envelope, "status": "blocked"}})
        yield name, bad, good
    for name, schema in (("translated", TRANSLATED), ("lossy", LOSSY)):
        (folder / f"{name}.json").write_text(json.dumps(schema), encoding="utf-8")
    bad = [{"id": 1, "pair": ["a", "b"]}, {"pair": ["a"]}, {"child": {"other": 1}}, {"x-id": 12}]
    yield "translated.json", bad, {"id": 1, "pair": ["a"], "x-id": "ab", "child": {"id": 2}}
    good = {"name": "Ada", "when": "2031-04-09", "own": "x", "price": 0.3, "tags": ["a", "a"]}
    yield "lossy.json", [{"when": 1}, {"tags": ["b", "b"]}], good


def main():
    args, driver = claude_driver.start(argparse.ArgumentParser(description=__doc__))
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, bad, good in scenarios(folder):
            export = [sys.executable, "-m", "returnkit", "export", name, "--as", "claude-code"]
            export += ["--registry", ROOT / "schemas"]
            form = subprocess.run(
                export, cwd=folder, capture_output=True, encoding="utf-8", check=True
            ).stdout
            model = Answers(driver, folder, [*bad, good])
            result = driver.drive(args.cli.resolve(), model, ["--json-schema", form], 120, folder / "record")
            lines = (folder / "record" / "stream.jsonl").read_text(encoding="utf-8").splitlines()
            taken = json.loads(lines[-1]).get("structured_output") if lines else None
            is_right = result["exit_code"] == 0 and taken == good and not model.answers
            print(
                f"{'ok' if is_right else 'FAILED'}: {name} (Claude Code {result['cli_version']})", flush=True
            )
            if not is_right:
                print(f"  exit {result['exit_code']}, took {json.dumps(taken)}\n  {result['stderr']}")
            failed |= not is_right
    return failed


if __name__ == "__main__":
    sys.exit(main())
