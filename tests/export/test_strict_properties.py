"""Seeded properties of the strict forms, on random schemas. The `jsonschema` package gives the expected verdicts."""

import json
import random

import pytest
from dialect_rules import DIALECTS, violations
from export.conditional_schemas import SCALARS, random_document, random_schema, schema_file, without_nulls
from form_answers import UNWRITABLE, Writer, random_answer
from jsonschema import Draft202012Validator

from returnkit import UnusableError

SEEDS = range(40)


def check_both_directions(registry, dialect, seed):
    """Return how many valid documents were written, and how many answers to an exact form were decoded."""
    pick = random.Random(seed)
    schema = random_schema(pick)
    is_valid = Draft202012Validator(schema).is_valid
    documents = [random_document(pick, schema) for _ in range(25)]
    try:
        form = registry.strict(schema_file(schema, f"schema-{seed}"), dialect)
    except UnusableError:
        assert not any(map(is_valid, documents)), seed
        return 0, 0
    assert violations(dialect, form.schema) == [], seed
    writer = Writer(form.schema)

    valid = list(filter(is_valid, documents))
    for document in valid:
        answer = writer.write(document)
        assert answer is not UNWRITABLE, (seed, document)
        result = form.decode(json.dumps(answer))
        assert result.ok, (seed, document, result.problems)
        assert without_nulls(result.document) == without_nulls(document), seed
    if form.lost:
        return len(valid), 0

    answers = [writer.write(document) for document in documents if not is_valid(document)]
    answers += [random_answer(writer.form, pick, SCALARS) for _ in range(15)]
    fitting = [answer for answer in answers if answer is not UNWRITABLE and writer.fits(answer)]
    for answer in fitting:
        result = form.decode(json.dumps(answer))
        assert result.ok, (seed, answer, result.problems)
        assert is_valid(result.document), (seed, answer)
    return len(valid), len(fitting)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_valid_documents_can_be_written_and_answers_to_an_exact_form_are_valid(builtin, dialect):
    written, decoded = map(
        sum, zip(*(check_both_directions(builtin, dialect, seed) for seed in SEEDS), strict=True)
    )
    assert written > 200
    assert decoded > (200 if dialect in ("openai", "grammar") else 10)
