#!/usr/bin/env python3
"""Hold the bundle and the Claude Code form to the JSON Schema Test Suite, and to the real Ajv.

A bundle must give the suite's verdict. A Claude Code form must accept each valid document, give the suite's
verdict where it lists no lost rule, and compile as the client compiles it. On random schemas, a bundle must
compile in strict Ajv if its schema does, or else come with a warning. Needs Node, with ajv and ajv-formats
on NODE_PATH. Exits 1 on a wrong answer, or on a figure that `docs/export.md` does not give.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from random_schemas import SchemaMaker

from returnkit.export.bundle import bundle, reopened
from returnkit.export.caveats import bundle_caveats
from returnkit.export.claude_code import claude_code_form
from returnkit.export.overview import overview
from returnkit.problems import UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema, literal_schema
from returnkit.validation.engine import Engine

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "export.md"
REMOTES = "http://localhost:1234/"  # only a name for the suite's folder; nothing listens there
RANDOM_SCHEMAS = 600
ROWS = {
    "bundle": "`bundle`: the suite's verdict",
    "form": "`claude-code`: the suite's verdict",
    "lost": "`claude-code`: an invalid document passes, and a lost rule is listed",
    "refused": "both: the schema is refused",
}

AJV = """
const make = {
  strict: () => require("ajv-formats")(new (require("ajv/dist/2020"))({ strict: true, allowUnionTypes: true })),
  client: () => new (require("ajv"))({ validateFormats: false, logger: false }),
};
const errorIn = (schema) => {
  try { make[process.argv[1]]().compile(schema); return null; } catch (error) { return error.message; }
};
console.log(JSON.stringify(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(errorIn)));
"""


def ajv_errors(mode, schemas):
    """For each schema, why Ajv refuses it, or None."""
    command = ["node", "-e", AJV, mode]
    run = subprocess.run(command, input=json.dumps(schemas).encode(), stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)


def judge(exported):
    schema = reopened(exported, "export")
    if schema.problems:
        sys.exit(f"an export is not self-contained: {schema.problems[0]}")
    return Engine(schema, formats=False).accepts


def suite_groups(suite):
    """The title, the schema and the tests of each group."""
    folder = SchemaFolder(suite / "remotes", location=REMOTES)
    for file in sorted((suite / "draft2020-12").glob("*.json")):
        for group in json.loads(file.read_text(encoding="utf-8")):
            schema = Schema("case", folder.literal(group["schema"], "case.json"), folder)
            yield f"{file.name}: {group['description']}", schema, group["tests"]


def run_suite(suite):
    tally, forms = Counter(), {}
    for title, schema, tests in suite_groups(suite):
        tally["all"] += len(tests)
        try:
            as_bundle = judge(bundle(schema))
        except UnusableError:
            tally["refused"] += len(tests)
            continue
        overview(schema)  # it must not crash
        forms[title], lost = claude_code_form(schema)
        as_form = judge(forms[title])
        for test in tests:
            if as_bundle(test["data"]) == test["valid"]:
                tally["bundle"] += 1
            else:
                yield f"bundle: {title}: {test['description']}"
            if as_form(test["data"]) == test["valid"]:
                tally["form"] += 1
            elif lost and not test["valid"]:
                tally["lost"] += 1
            else:
                yield f"claude-code: {title}: {test['description']}"
    for title, error in zip(forms, ajv_errors("client", list(forms.values())), strict=True):
        if error:
            yield f"claude-code: {title}: {error}"
    yield from check_figures(tally)


def check_figures(tally):
    page = PAGE.read_text(encoding="utf-8")
    for key, title in ROWS.items():
        row = f"| {title} | {tally[key]:,} of {tally['all']:,} |"
        print(row)
        if not tally["all"] or row not in page:
            yield f"{PAGE.name} does not have the row {row}"


def run_builtin():
    catalog = Catalog(str(ROOT / "schemas" / "registry.yaml")).usable()
    names = list(catalog.map.entries)
    errors = ajv_errors("strict", [bundle(catalog.schema(name)) for name in names])
    yield from (f"bundle: {name}: {error}" for name, error in zip(names, errors, strict=True) if error)
    print(f"{errors.count(None)} of {len(names)} built-in bundles compile in strict Ajv")


def random_cases():
    """The seed, source, bundle, caveats and Claude Code form of each random schema that can be exported."""
    for seed in range(RANDOM_SCHEMAS):
        source = SchemaMaker(seed).schema()
        schema = literal_schema("case", source, "case.json")
        try:
            exports = bundle(schema), bundle_caveats(schema), claude_code_form(schema).schema
        except UnusableError:
            continue
        overview(schema)  # it must not crash
        yield seed, source, *exports


def run_random():
    seeds, sources, bundles, caveats, forms = zip(*random_cases(), strict=True)
    in_sources, in_bundles = ajv_errors("strict", sources), ajv_errors("strict", bundles)
    results = zip(seeds, sources, caveats, in_sources, in_bundles, ajv_errors("client", forms), strict=True)
    for seed, source, warnings, before, after, in_client in results:
        # Ajv does not look at what a $dynamicRef leads to, and so misses the faults in it.
        is_worse = after and not before and "$dynamicRef" not in json.dumps(source)
        if is_worse or bool(after) != bool(warnings):
            yield f"bundle: seed {seed}: Ajv says {after}; export gave {len(warnings)} warnings"
        if in_client:
            yield f"claude-code: seed {seed}: {in_client}"
    print(
        f"of {len(seeds)} random schemas, strict Ajv compiles {in_sources.count(None)}, "
        f"and {in_bundles.count(None)} of their bundles"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds suites/")
    shared = parser.parse_args().shared
    if not (shared / "suites").is_dir():
        parser.error(f"{shared} has no suites folder")
    failures = [*run_suite(shared / "suites" / "json-schema"), *run_builtin(), *run_random()]
    for failure in failures:
        print("FAILED", failure, file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
