"""Runs `diff` on real changes to SchemaStore's schemas, and checks the prover's logic against public suites."""

import json
import os
import subprocess
import sys
from functools import cache

import jsonschema_rs
from integration.json_schema_suite import groups

from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.prover import Prover
from returnkit.diff.terms import TermFactory, negation
from returnkit.diff.translation import TermTranslator
from returnkit.registry.catalog import lone_schema

MIN_SETTLED_SHARE = 0.95


def pairs_in(schemastore):
    pairs = sorted((schemastore / "pairs").iterdir())
    assert pairs
    return [(pair.name, pair / "old.json", pair / "new.json") for pair in pairs]


@cache
def validator(path, definition=None):
    schema = json.loads(path.read_bytes())
    if definition is not None:
        keyword = "$defs" if definition in schema.get("$defs", ()) else "definitions"
        schema["allOf"] = [{"$ref": f"#/{keyword}/{definition}"}]
        schema.pop("type", None)
    return jsonschema_rs.validator_for(schema, validate_formats=True, offline=True)


def check_witnesses(name, diff, old, new):
    """Each true answer has a witness, and a validator that is given the files as they are confirms each."""
    directions = {change.get("direction") for change in diff["changes"]}
    assert [diff[key] is True for key in ("narrows", "widens")] == [
        key in directions for key in ("narrows", "widens")
    ]
    for change in (change for change in diff["changes"] if "witness" in change):
        verdicts = tuple(
            validator(path, change.get("definition")).is_valid(change["witness"]) for path in (old, new)
        )
        assert verdicts == {"narrows": (True, False), "widens": (False, True)}[change["direction"]], name


def test_real_changes_are_settled(schemastore, cli):
    pairs, unsettled = pairs_in(schemastore), []
    for name, old, new in pairs:
        run = cli("diff", str(old), str(new), "--format", "json")
        if run.status:
            unsettled.append(f"{name} is refused")
            continue
        diff = json.loads(run.out)
        check_witnesses(name, diff, old, new)
        if None in (diff["narrows"], diff["widens"]) or not all(
            change["proven"] for change in diff["changes"]
        ):
            unsettled.append(f"{name} is unproven")
    settled = len(pairs) - len(unsettled)
    print(f"{settled} of {len(pairs)} real changes are answered with nothing unproven", *unsettled, sep="\n")
    assert settled >= MIN_SETTLED_SHARE * len(pairs), unsettled


def test_the_output_does_not_depend_on_the_hash_seed(schemastore):
    for _, old, new in sorted(pairs_in(schemastore), key=lambda pair: pair[2].stat().st_size)[-4:]:
        command = [sys.executable, "-m", "returnkit", "diff", old, new, "--format", "json"]
        runs = (
            subprocess.run(
                command, capture_output=True, check=True, env=os.environ | {"PYTHONHASHSEED": seed}
            )
            for seed in ("1", "2")
        )
        assert len({run.stdout for run in runs}) == 1


def disagreements(schema, documents):
    """The documents on which a schema's term differs from the validator, or that refute a proof about it."""
    terms, version = TermFactory(), SchemaVersion(schema)
    term = TermTranslator(terms, [(version, schema.root)]).view(schema.root_view)
    for document in documents:
        own = term if version.engine.accepts(document) else negation(term)
        if not terms.holds(own, document) or Prover(terms).is_empty(
            terms.all_of(own, terms.among([document]))
        ):
            yield document


def test_terms_give_the_validators_verdicts_on_the_json_schema_suite(suites):
    wrong, checked = [], 0
    for title, schema, tests in groups(suites, "*.json"):
        if not schema.problems and not title.startswith("vocabulary.json"):
            wrong += ((title, own) for own in disagreements(schema, [test["data"] for test in tests]))
            checked += len(tests)
    print(f"{checked} documents of the JSON Schema Test Suite: {len(wrong)} wrong")
    assert checked > 1000
    assert wrong == []


def test_terms_give_the_validators_verdicts_on_real_documents(schemastore):
    checked = 0
    for path in sorted(schemastore.glob("schemas/*/schema.json")):
        documents = [json.loads(own.read_bytes()) for own in sorted(path.parent.glob("*valid/*.json"))]
        assert list(disagreements(lone_schema(str(path)), documents)) == [], path
        checked += len(documents)
    print(f"{checked} documents of SchemaStore: 0 wrong")
    assert checked
