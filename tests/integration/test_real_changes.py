"""Runs `diff` on real changes to SchemaStore's schemas, and checks the prover's logic against public suites."""

import json
import os
import subprocess
import sys

import jsonschema_rs
from integration.json_schema_suite import groups

from returnkit.diff.evidence import Version
from returnkit.diff.prover import Prover
from returnkit.diff.terms import Terms, negation
from returnkit.diff.translation import Translator
from returnkit.registry.catalog import lone_schema

MIN_SETTLED_SHARE = 0.95


def pairs_in(suites):
    pairs = sorted((suites / "schemastore/pairs").iterdir())
    assert pairs
    return [(pair.name, pair / "old.json", pair / "new.json") for pair in pairs]


def validator(path):
    return jsonschema_rs.validator_for(json.loads(path.read_bytes()), validate_formats=True, offline=True)


def check_witnesses(name, diff, old, new):
    """Each true answer has a witness, and a validator that is given the files as they are confirms each."""
    directions = {change.get("direction") for change in diff["changes"]}
    assert [diff[key] is True for key in ("narrows", "widens")] == [
        key in directions for key in ("narrows", "widens")
    ]
    schema = json.loads(new.read_bytes())
    if not schema.keys() & {"type", "properties", "$ref", "allOf", "anyOf", "oneOf"}:
        return  # its witnesses are for single definitions
    before, after = validator(old), validator(new)
    for change in (change for change in diff["changes"] if "witness" in change):
        verdicts = before.is_valid(change["witness"]), after.is_valid(change["witness"])
        assert verdicts == {"narrows": (True, False), "widens": (False, True)}[change["direction"]], name


def test_real_changes_are_settled(suites, cli):
    pairs, unsettled = pairs_in(suites), []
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


def test_the_output_does_not_depend_on_the_hash_seed(suites):
    for _, old, new in sorted(pairs_in(suites), key=lambda pair: pair[2].stat().st_size)[-4:]:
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
    terms, version = Terms(), Version(schema)
    term = Translator(terms, [(version, schema.root)]).view(schema.root_view)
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


def test_terms_give_the_validators_verdicts_on_real_documents(suites):
    checked = 0
    for path in sorted(suites.glob("schemastore/schemas/*/schema.json")):
        documents = [json.loads(own.read_bytes()) for own in sorted(path.parent.glob("*valid/*.json"))]
        assert list(disagreements(lone_schema(str(path)), documents)) == [], path
        checked += len(documents)
    print(f"{checked} documents of SchemaStore: 0 wrong")
    assert checked
