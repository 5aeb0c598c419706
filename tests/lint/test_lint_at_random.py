"""Promises that hold for any schema, tried on seeded random ones."""

import json
import random

import pytest
from jsonschema import Draft202012Validator

from returnkit.lint import RULES, fix_schema, lint_schema
from returnkit.registry.catalog import lone_schema
from returnkit.values import members

NAMES = ["a", "b"]
SCALARS = [None, True, 0, 2, 1.5, "", "xy"]
TYPES = ["object", "object", "object", ["object", "null"], "string", "integer", "number", "array"]
LEAVES = [{"minLength": 1}, {"minimum": 1}, {"minItems": 1}, {"enum": [0, "xy"]}, {"const": 2}]
JUNK = [None, True, 3, "", "#", "http://[", [], [[]], [None], ["a", {}], {}, {"a": None}, {"if": []}, 10**400]


def random_schema(pick, depth, may_refer=True):
    def inner():
        return pick.random() < 0.5 if pick.random() < 0.1 else random_schema(pick, depth - 1, may_refer)

    simple = [lambda: {"required": pick.sample(NAMES, 1)}, lambda: pick.choice(LEAVES)]
    nested = [
        lambda: {"properties": {name: inner() for name in pick.sample(NAMES, pick.randint(0, 2))}},
        lambda: {"properties": {pick.choice(NAMES): inner()}, "required": pick.sample(NAMES, 1)},
        lambda: {keyword: inner() for keyword in ["if", "then", "else"][: pick.randint(2, 3)]},
        lambda: {pick.choice(["allOf", "anyOf", "oneOf"]): [inner(), inner()]},
        lambda: {pick.choice(["not", "items", "contains"]): inner()},
        lambda: {
            pick.choice(["additionalProperties", "unevaluatedProperties"]): pick.choice([False, inner()])
        },
        lambda: {"$ref": "#/$defs/it"} if may_refer else {},
    ]
    schema = {"type": pick.choice(TYPES)} if pick.random() < 0.4 else {}
    for make in pick.sample(simple + nested * 2 if depth else simple, pick.randint(1, 2)):
        schema |= make()
    return schema


def random_root(pick):
    return random_schema(pick, 3) | {"$defs": {"it": random_schema(pick, 2, may_refer=False)}}


def random_document(pick, depth=3):
    if not depth or pick.random() < 0.3:
        return pick.choice(SCALARS)
    if pick.random() < 0.15:
        return [random_document(pick, depth - 1) for _ in range(pick.randint(0, 2))]
    return {name: random_document(pick, depth - 1) for name in pick.sample(NAMES, pick.randint(0, 2))}


def is_subsequence(short, long):
    rest = iter(long)
    return all(byte in rest for byte in short)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for _, member in members(value):
            yield from containers(member)


@pytest.mark.parametrize("seed", range(4))
def test_fix_only_inserts_bytes_and_keeps_verdicts_unless_it_says_so(seed, tmp_path):
    pick, path = random.Random(seed), tmp_path / "main.json"
    neutral_fixes = 0
    for _ in range(40):
        schema, notes = random_root(pick), []
        text = json.dumps(schema, indent=pick.choice([None, 0, 2, "\t"]))
        text = text.replace("\n", pick.choice(["\n", "\r\n"]))
        before = text.encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"]))
        path.write_bytes(before)
        fix_count = fix_schema(lone_schema(str(path)), "all", (), notes=notes)
        after = path.read_bytes()
        assert is_subsequence(before, after)
        assert (after != before) == (fix_count > 0)
        assert fix_schema(lone_schema(str(path)), "all", ()) == 0
        old, new = Draft202012Validator(schema), Draft202012Validator(json.loads(after))
        for document in (random_document(pick) for _ in range(40 if fix_count else 0)):
            was_valid, is_valid = old.is_valid(document), new.is_valid(document)
            assert is_valid <= was_valid if notes else is_valid == was_valid, (schema, document)
        neutral_fixes += bool(fix_count and not notes)
    assert neutral_fixes >= 10


@pytest.mark.parametrize("seed", range(4))
def test_a_malformed_schema_is_reported_and_never_raises(seed, saved):
    pick = random.Random(seed)
    for _ in range(40):
        value = json.loads(json.dumps(random_root(pick)))
        for container in pick.choices(list(containers(value)), k=4):
            container[pick.choice([step for step, _ in members(container)])] = pick.choice(JUNK)
        schema = saved(value)
        strict, everything = lint_schema(schema, "ajv"), lint_schema(schema)
        assert set(strict) <= set(everything)
        assert all(RULES[problem.code].level == problem.level for problem in everything)
        assert strict or Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(value)
        fix_schema(schema, "all", ())


@pytest.mark.parametrize("value", [None, 3, "text", [{"type": "string"}]])
def test_a_file_that_holds_no_schema_is_one_finding(value, saved):
    assert [problem.code for problem in lint_schema(saved(value))] == ["metaschema"]
    assert fix_schema(saved(value), "all", ()) == 0
