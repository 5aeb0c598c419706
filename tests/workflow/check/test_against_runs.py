"""Random scripts on random schemas: a read is reported just if it fails for some valid answer.

The schemas are small enough for every kind of valid answer to be tried. `RETURNKIT_SEED` varies them.
"""

import itertools
import os
import random
import re

import jsonschema_rs
import pytest
from support import write

from returnkit.workflow.check import check_scripts

SEED = int(os.environ.get("RETURNKIT_SEED", "0"))
ABSENT = object()
FIELDS = {
    "head": {"type": "object", "required": ["kind"], "properties": {"kind": {"enum": ["a", "b", "c"]}}},
    "n": {"type": "integer", "minimum": 0, "maximum": 2},
    "text": {"type": "string"},
    "list": {"type": "array"},
    "box": {"type": ["object", "null"], "properties": {"x": {"const": 1}}, "additionalProperties": False},
}
VALUES = {
    "head": [{"kind": kind} for kind in "abc"],
    "n": [ABSENT, 0, 1, 2],
    "text": [ABSENT, "", "t"],
    "list": [ABSENT, [], [0], [0, 0]],
    "box": [ABSENT, None, {}, {"x": 1}],
}
DOCUMENTS = [
    {name: value for name, value in zip(VALUES, values, strict=True) if value is not ABSENT}
    for values in itertools.product(*VALUES.values())
]
RULES = [
    *({"properties": {"head": {"properties": {"kind": {"const": kind}}}}} for kind in "abc"),
    *({"required": [name]} for name in ("n", "text", "list", "box")),
    *({"required": ["list"], "properties": {"list": {"minItems": size}}} for size in (1, 2)),
    {"properties": {"n": {"minimum": 1}}},
    {"required": ["text"], "properties": {"text": {"minLength": 1}}},
    {"required": ["box"], "properties": {"box": {"type": "object", "required": ["x"]}}},
]
TESTS = [
    *(f'kind {how} "{kind}"' for kind in "abc" for how in ("==", "!=")),
    *(f'"{name}" in r' for name in ("n", "text", "list", "box")),
    *(f'r.get("{name}")' for name in ("n", "text", "list", "box")),
    'r["head"]["kind"] in ("a", "c")',
    'r.get("n", 0) >= 2',
    'r.get("box") is None',
    '"x" in (r.get("box") or {})',
    'len(r.get("list", [])) > 1',
    '("list" in r and len(r["list"]) == 1)',
    "saved",
    "flag",
]
READS = ['r["n"]', 'r["text"]', 'r["list"]', 'r["list"][0]', 'r["list"][-2]', 'r["box"]', 'r["box"]["x"]']


def random_rule(rng):
    one, two, three = rng.sample(RULES, 3)
    trigger, needed = rng.sample(["n", "text", "list", "box"], 2)
    return rng.choice(
        [
            {"if": one, "then": two},
            {"if": one, "then": two, "else": three},
            {"anyOf": [one, two]},
            {"oneOf": [{"allOf": [RULES[0], one]}, {"allOf": [RULES[1], two]}, RULES[2]]},
            {"oneOf": [one, two]},
            {"not": {"allOf": [one, two]}},
            {"dependentRequired": {trigger: [needed]}},
            {"dependentSchemas": {trigger: one}},
        ]
    )


def random_test(rng, depth=2):
    if not depth or rng.random() < 0.5:
        return rng.choice(TESTS)
    one, two = random_test(rng, depth - 1), random_test(rng, depth - 1)
    return rng.choice([f"({one} and {two})", f"({one} or {two})", f"(not {one})"])


def random_block(rng, depth):
    def inner(indent="    "):
        return [indent + line for line in random_block(rng, depth - 1)]

    lines = []
    for _ in range(rng.randint(1, 3) if depth < 3 else 6):
        test, read = random_test(rng), f"log({rng.choice(READS)})"
        match rng.randrange(8) if depth else 0:
            case 0 | 1:
                lines += [read]
            case 2:
                lines += [f"saved = bool({test})"]
            case 3:
                lines += [f"if {test}:", f"    {read}", "    return"]
            case 4:
                lines += [f"log({rng.choice(READS)} if {test} else 0)"]
            case 5:
                lines += ["match r:", '    case {"head": {"kind": "a" | "b"}, "text": _}:', *inner(" " * 8)]
                lines += [f"    case _ if {test}:", *inner(" " * 8)]
            case _:
                lines += [f"if {test}:", *inner(), "else:", *inner()]
    return lines


def failing_lines(body, documents):
    """Run the code on each document, going on after a read that fails."""
    failed = set()

    def attempt(number, read):
        try:
            read()
        except (LookupError, TypeError):
            failed.add(number)

    lines = (re.sub(r"log\(", f"attempt({number}, lambda: ", line) for number, line in enumerate(body))
    names = {"attempt": attempt}
    exec("def run(r, flag):\n" + "".join(f"    {line}\n" for line in lines), names)
    for document, flag in itertools.product(documents, (True, False)):
        names["run"](document, flag)
    return failed


@pytest.mark.parametrize("seed", range(SEED * 60, SEED * 60 + 60))
def test_a_read_is_reported_just_if_it_can_fail(seed):
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(rng.randint(1, 3))]
    schema = {"type": "object", "required": ["head"], "properties": FIELDS, "allOf": rules}
    documents = list(filter(jsonschema_rs.validator_for(schema).is_valid, DOCUMENTS))
    body = ['kind, saved = r["head"]["kind"], False', *random_block(rng, 3)]
    start = ["from returnkit.workflow import agent, log", "async def main(flag):"]
    start.append(f'    r = await agent("Go.", {schema!r}, label="go")')
    script = write("flow.py", "\n".join([*start, *(f"    {line}" for line in body)]))
    problems = [one for one in check_scripts(["flow.py"], None).problems if one.code != "impossible-value"]
    reported = {problem.line - len(start) - 1 for problem in problems}
    assert reported == failing_lines(body, documents), script.read_text()
