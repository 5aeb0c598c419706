from support import contract_for

from returnkit.generate.builder import ValueBuilder
from returnkit.generate.search import find, shrink
from returnkit.validation.engine import Engine
from returnkit.values import ABSENT


def builder_for(schema):
    schema = contract_for(schema).schema
    return ValueBuilder(schema, Engine(schema, formats=True))


def test_a_fixed_field_brings_what_it_requires():
    blocked = {"required": ["status"], "properties": {"status": {"const": "blocked"}}}
    builder = builder_for({"type": "object", "if": blocked, "then": {"required": ["why"]}})
    assert find(builder, bool, fixed=[{("status",): "blocked"}]).keys() == {"status", "why"}


def test_a_seed_supplies_what_cannot_be_built():
    builder = builder_for({"type": "object", "required": ["a", "b"], "properties": {"a": {"type": "string"}}})

    def accept(document):
        return document["a"] == "hard to guess"

    assert find(builder, accept) is ABSENT
    assert find(builder, accept, [{"a": "hard to guess"}]).keys() == {"a", "b"}


def test_shrinking_removes_members_or_undoes_edits():
    document = {"a": [1, 2, 3], "b": {"c": 1}}

    def has_two(value):
        return 2 in value.get("a", ())

    assert shrink(document, has_two) == {"a": [2]}
    assert shrink(document, has_two, base={"a": [0, 0, 0], "d": 1}) == {"a": [0, 2, 0], "d": 1}
