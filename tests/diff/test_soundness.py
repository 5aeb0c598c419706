"""Random edits of random schemas: no answer of `diff` may be contradicted by a document."""

import copy
import itertools
import random

import jsonschema
from support import random_schema, random_value, version_of

from returnkit.diff.compare import compare
from returnkit.schema.keywords import HOLD_A_MAP, HOLD_SUBSCHEMAS
from returnkit.values import ABSENT


def subschemas(schema):
    """The very objects that `schema` is made of, so that an edit to one is an edit to it."""
    if isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in HOLD_A_MAP:
                value = list(value.values())
            if keyword in HOLD_SUBSCHEMAS:
                for part in value if isinstance(value, list) else [value]:
                    yield from subschemas(part)


def edited(generator, schema):
    schema = copy.deepcopy(schema)
    part = generator.choice(list(subschemas(schema)))
    if part and generator.random() < 0.5:
        del part[generator.choice(sorted(part))]
    else:
        added = random_schema(generator, 1)
        part.update(added if isinstance(added, dict) else {"minLength": 2})
    return schema


def check_edits(seed, rounds):
    """How many questions were answered true, false and neither."""
    generator, answers = random.Random(seed), []
    documents = [random_value(generator) for _ in range(150)]
    for _ in range(rounds):
        rules = {"allOf": [random_schema(generator, 2)]}
        recursion = {"properties": {"b": {"$ref": "#"}}} if generator.random() < 0.2 else {}
        old, new = rules | recursion, edited(generator, rules) | recursion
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


def random_text_rules(generator, depth=2):
    patterns = ["a", "^a+$", "^[ab]{1,3}$", "^(ab)*$", "b$", "^[^a]", "^.{2}$", "^(a|ab)$"]
    rules = [
        {"pattern": generator.choice(patterns)},
        {generator.choice(["minLength", "maxLength"]): generator.randrange(4)},
        {"enum": generator.sample(["", "a", "ab", "bb", "abab", 1], 2)},
    ]
    if depth:
        first, second = (random_text_rules(generator, depth - 1) for _ in range(2))
        rules += [{"not": first}, {generator.choice(["anyOf", "oneOf"]): [first, second]}]
    return generator.choice(rules) | (rules[0] if generator.random() < 0.5 else {})


def check_text_rules(seed, rounds):
    """How many questions were proved false. Every string of up to four letters is tried, as a value and a key."""
    generator, proofs = random.Random(seed), 0
    texts = ["".join(letters) for size in range(5) for letters in itertools.product("abc", repeat=size)]
    documents = [1, *texts, *({text: 1} for text in texts)]
    for _ in range(rounds):
        pair = [random_text_rules(generator) for _ in range(2)]
        old, new = pair if generator.random() < 0.6 else ({"propertyNames": rules} for rules in pair)
        if compare(version_of(old), version_of(new)).narrows is False:
            before, after = (jsonschema.Draft202012Validator(schema).is_valid for schema in (old, new))
            assert all(map(after, filter(before, documents))), (old, new)
            proofs += 1
    return proofs


def test_no_string_contradicts_a_proof_about_patterns():
    assert check_text_rules(seed=1, rounds=80) > 10
