"""Checks the bundle and the Claude Code form against the JSON Schema Test Suite and the real Ajv."""

import json
from collections import Counter

import pytest
from expected import assert_manual_quotes
from integration.json_schema_suite import groups
from integration.random_schemas import SchemaMaker
from support import ROOT

from returnkit.export.bundle import bundle, reopened
from returnkit.export.caveats import bundle_caveats
from returnkit.export.claude_code import claude_code_form
from returnkit.export.overview import overview
from returnkit.problems import UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.schema.schema import literal_schema
from returnkit.validation.engine import Engine

RANDOM_SCHEMAS = 600
ROWS = {
    "bundle": "`bundle`: the suite's verdict",
    "form": "`claude-code`: the suite's verdict",
    "lost": "`claude-code`: an invalid document passes, and a lost rule is listed",
    "refused": "both: the schema is refused",
}


def validator_for(exported):
    schema = reopened(exported, "export")
    assert not schema.problems, "the export is not self-contained"
    return Engine(schema, formats=False).accepts


@pytest.fixture
def exported_suite(suites):
    """The title, the schema, the tests and the bundle of each group. The bundle is None if it is refused."""

    def try_bundle(schema):
        try:
            return bundle(schema)
        except UnusableError:
            return None

    return [(title, schema, tests, try_bundle(schema)) for title, schema, tests in groups(suites, "*.json")]


def test_exports_give_the_suites_verdicts(exported_suite):
    """A Claude Code form may accept an invalid document, but only if it lists a lost rule."""
    tally, wrong = Counter(), []
    for title, schema, tests, bundled in exported_suite:
        tally["all"] += len(tests)
        if bundled is None:
            tally["refused"] += len(tests)
            continue
        overview(schema)  # it must not crash
        form, lost = claude_code_form(schema)
        bundle_accepts, form_accepts = validator_for(bundled), validator_for(form)
        for test in tests:
            if bundle_accepts(test["data"]) == test["valid"]:
                tally["bundle"] += 1
            else:
                wrong.append(f"bundle: {title}: {test['description']}")
            if form_accepts(test["data"]) == test["valid"]:
                tally["form"] += 1
            elif lost and not test["valid"]:
                tally["lost"] += 1
            else:
                wrong.append(f"claude-code: {title}: {test['description']}")
    assert wrong == []
    assert_manual_quotes({title: tally[key] for key, title in ROWS.items()}, tally["all"])


def test_the_suites_claude_code_forms_compile_as_the_client_compiles_them(exported_suite, ajv):
    forms = {
        title: claude_code_form(schema).schema
        for title, schema, _, bundled in exported_suite
        if bundled is not None
    }
    assert forms
    assert dict(zip(forms, ajv.errors(list(forms.values()), "claude-code"), strict=True)) == dict.fromkeys(
        forms
    )


def test_the_built_in_bundles_compile_in_strict_ajv(ajv):
    catalog = Catalog(str(ROOT / "schemas/registry.yaml")).usable()
    names = list(catalog.map.entries)
    errors = ajv.errors([bundle(catalog.schema(name)) for name in names])
    assert dict(zip(names, errors, strict=True)) == dict.fromkeys(names)
    print(f"{len(names)} built-in bundles compile in strict Ajv")


def random_exports():
    """Yield the seed, source, bundle, warnings and Claude Code form of each random schema that can be exported."""
    for seed in range(RANDOM_SCHEMAS):
        source = SchemaMaker(seed).schema()
        schema = literal_schema("case", source, "case.json")
        try:
            exports = bundle(schema), bundle_caveats(schema), claude_code_form(schema).schema
        except UnusableError:
            continue
        overview(schema)  # it must not crash
        yield seed, source, *exports


def test_exports_of_random_schemas_compile_in_ajv(ajv):
    """A bundle must compile if its source does, and must come with a warning exactly when it does not compile."""
    seeds, sources, bundles, caveats, forms = zip(*random_exports(), strict=True)
    in_sources, in_bundles, in_forms = (
        ajv.errors(sources),
        ajv.errors(bundles),
        ajv.errors(forms, "claude-code"),
    )
    wrong = []
    for seed, source, warnings, before, after, in_client in zip(
        seeds, sources, caveats, in_sources, in_bundles, in_forms, strict=True
    ):
        # Ajv does not look at what a $dynamicRef leads to, and so misses the faults in it.
        is_worse = after and not before and "$dynamicRef" not in json.dumps(source)
        if is_worse or bool(after) != bool(warnings):
            wrong.append(f"bundle: seed {seed}: Ajv says {after}; export gave {len(warnings)} warnings")
        if in_client:
            wrong.append(f"claude-code: seed {seed}: {in_client}")
    print(
        f"of {len(seeds)} random schemas, strict Ajv compiles {in_sources.count(None)}, "
        f"and {in_bundles.count(None)} of their bundles"
    )
    assert wrong == []
