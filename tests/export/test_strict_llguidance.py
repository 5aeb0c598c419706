"""llguidance, a constrained decoder that shares no code with returnkit, says what a form takes."""

import json
import random

import pytest
from dialect_rules import resolve
from export.conditional_schemas import random_document, random_schema, schema_file
from export.helpers import BUILTIN, documents_of
from export.sample_schemas import SAMPLES
from form_answers import UNWRITABLE, Writer
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from returnkit import UnusableError


class Bytes:
    """A vocabulary of the 256 bytes, so that no model is needed."""

    eos_token_id = 256
    bos_token_id = None
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")
    special_token_ids = (256,)

    def __call__(self, text):
        return list(text.encode() if isinstance(text, str) else text)


TOKENIZER = LLTokenizer(TokenizerWrapper(Bytes()))


def grammar_of(schema):
    """A function that says whether llguidance lets a model write a value."""
    start = LLMatcher(TOKENIZER, LLMatcher.grammar_from_json_schema(json.dumps(schema)), log_level=0)
    assert not start.is_error(), start.get_error()

    def takes(value):
        matcher = start.deep_copy()
        return (
            matcher.consume_tokens(list(json.dumps(value, ensure_ascii=False).encode()))
            and matcher.is_accepting()
        )

    return takes


def arranged(value, node, form):
    """A value with its keys in the order of a form's subschema, whether or not it fits."""
    node = resolve(form, node)
    if isinstance(value, list):
        return [arranged(item, node.get("items", {}), form) for item in value]
    if not isinstance(value, dict):
        return value
    fields = node.get("properties", {})
    return {
        name: arranged(value[name], fields.get(name, {}), form)
        for name in {**fields, **value}
        if name in value
    }


@pytest.mark.parametrize("name", BUILTIN.map.schemas)
def test_a_grammar_takes_the_valid_fixtures_and_refuses_the_invalid_ones_in_every_case(builtin, name):
    form = builtin.export(name, "grammar")
    takes, writer = grammar_of(form), Writer(form)
    cases = [resolve(form, branch)["properties"] for branch in form["properties"]["result"]["anyOf"]]
    verdicts = []
    for document in documents_of(name):
        answers = [
            {"result": {key: arranged(document, node, form)}} for case in cases for key, node in case.items()
        ]
        is_valid = builtin.validate_value(document, name).ok
        assert any(map(takes, answers)) == is_valid, document
        assert (writer.write(document) is not UNWRITABLE) == is_valid
        verdicts.append(is_valid)
    assert verdicts.count(True) >= 2
    assert verdicts.count(False) >= 10


@pytest.mark.parametrize("dialect", ["openai", "grammar"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_it_takes_an_answer_for_a_generated_schema(builtin, sample, dialect):
    schema, document = SAMPLES[sample]
    form = builtin.export(schema_file(schema), dialect)
    assert grammar_of(form)(Writer(form).write(document))


def test_it_takes_every_answer_that_can_be_written_for_random_schemas(builtin):
    taken = 0
    for seed in range(12):
        pick = random.Random(seed)
        schema = random_schema(pick)
        try:
            form = builtin.export(schema_file(schema, f"schema-{seed}"), "grammar")
        except UnusableError:  # no value passes it
            continue
        takes, writer = grammar_of(form), Writer(form)
        for answer in (writer.write(random_document(pick, schema)) for _ in range(10)):
            assert answer is UNWRITABLE or takes(answer), (seed, answer)
            taken += answer is not UNWRITABLE
    assert taken > 20
