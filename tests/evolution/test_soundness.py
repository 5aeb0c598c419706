"""Random edits of random schemas: no answer of `diff` may be contradicted by a document."""

import copy
import random

import jsonschema
from support import random_schema, random_value, version_of

from returnkit.evolution.comparing import compare
from returnkit.reasoning.edits import ABSENT


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            inner = (
                value
                if isinstance(value, list)
                else value.values()
                if keyword.endswith(("roperties", "Schemas")) and isinstance(value, dict) and "a" in value
                else [value]
            )
            yield from (
                found for part in inner if keyword != "dependentRequired" for found in subschemas(part)
            )


def edited(generator, schema):
    schema = copy.deepcopy(schema)
    part = generator.choice(list(subschemas(schema)))
    if part and generator.random() < 0.5:
        del part[generator.choice(sorted(part))]
    else:
        part.update(new if isinstance(new := random_schema(generator, 1), dict) else {"minLength": 2})
    return schema


def check_edits(seed, rounds):
    """How many questions were answered true, false and neither."""
    generator, answers = random.Random(seed), []
    documents = [random_value(generator) for _ in range(150)]
    for _ in range(rounds):
        old = {
            "allOf": [random_schema(generator, 2)],
            "properties": {"b": {"$ref": "#"}} if generator.random() < 0.2 else {},
        }
        old = {key: value for key, value in old.items() if value}
        new = edited(generator, {"allOf": old["allOf"]}) | {key: old[key] for key in old if key != "allOf"}
        diff = compare(version_of(old), version_of(new))
        before, after = (jsonschema.Draft202012Validator(schema).is_valid for schema in (old, new))
        for direction, answer, was, is_now in (
            ("narrows", diff.narrows, before, after),
            ("widens", diff.widens, after, before),
        ):
            witnesses = [change.witness for change in diff.changes if change.direction == direction]
            assert all(w is not ABSENT and was(w) and not is_now(w) for w in witnesses), (old, new)
            assert bool(witnesses) == (answer is True), (old, new)
            assert answer is not False or not any(was(d) and not is_now(d) for d in documents), (old, new)
            assert answer is False or diff.bump in ("minor", "major")
            assert answer is not None or diff.bump == "major"
            answers.append(answer)
    return [answers.count(answer) for answer in (True, False, None)]


def test_every_true_has_a_witness_and_no_false_has_one():
    true, false, unproven = check_edits(seed=3, rounds=150)
    assert min(true, false) > 40 > unproven
