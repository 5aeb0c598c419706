"""Seeded random schemas that are rich in conditionals, with documents that have only declared fields."""

import json

import jsonschema_rs
from support import write

SCALARS = ["x", "y", "z", "", "xy", 0, 1, 2, 5, -1, 1.5, True, False, None]

_NAMES = ["a", "b", "c", "d"]
_LEAVES = [
    *(
        {"enum": ["x", "y", "z"]},
        {"type": "string", "enum": ["x", "y"]},
        {"type": "string"},
        {"type": "boolean"},
    ),
    *({"type": "integer"}, {"type": ["integer", "null"], "minimum": 0}, {"type": "number", "maximum": 2}),
    *({"type": "string", "minLength": 1}, {"enum": [1, 2, "x", None]}, {"type": "string", "pattern": "^x"}),
    {"anyOf": [{"type": "string"}, {"type": "integer", "exclusiveMinimum": 0}]},
    {"oneOf": [{"type": "integer", "minimum": 1}, {"type": "integer", "maximum": 1}]},
]
_TESTS = [
    *({"const": "x"}, {"const": "y"}, {"enum": ["x", "z"]}, {"const": True}, {"const": 1}, {"minimum": 2}),
    *({"type": "string"}, {"type": "null"}, {"minLength": 1}, {"not": {"const": "x"}}, {"minItems": 1}, {}),
    *({"pattern": "y"}, {"type": "integer"}, False, {"maxItems": 1}, {"exclusiveMaximum": 1}),
]


def random_schema(pick, depth=2):
    fields = {name: _field(pick, depth) for name in _NAMES}
    schema = {"type": "object", "required": pick.sample(_NAMES, pick.randint(0, 2)), "properties": fields}
    if rules := [_rule(pick, fields) for _ in range(pick.randint(0, depth + 1))]:
        schema["allOf"] = rules
    return schema | pick.choice([{}, {}, {"additionalProperties": False}, {"unevaluatedProperties": False}])


def _field(pick, depth):
    roll = pick.random()
    if depth and roll < 0.12:
        return random_schema(pick, depth - 1)
    if depth and roll < 0.27:
        return {
            "type": "array",
            "items": random_schema(pick, depth - 1) if roll < 0.2 else pick.choice(_LEAVES),
        }
    return pick.choice(_LEAVES)


def _rule(pick, fields):
    def test():
        return _test(pick, fields)

    name, other = pick.sample(_NAMES, 2)
    return pick.choice(
        [
            {"if": test(), "then": test()},
            {"if": test(), "then": test()},
            {"if": test(), "then": test(), "else": test()},
            {"if": test(), "then": {"if": test(), "then": test()}},
            {"if": {"anyOf": [test(), test()]}, "then": test()},
            {"if": {"not": test()}, "then": test()},
            {"if": {"oneOf": [test(), test()]}, "else": test()},
            {"anyOf": [test(), test()]},
            {"oneOf": [test(), test(), test()]},
            {"not": {"required": [name, other]}},
            {"not": {"if": test(), "then": test()}},
            {"dependentRequired": {name: [other]}},
            {"dependentSchemas": {name: test()}},
        ]
    )


def _test(pick, fields):
    names = pick.sample(_NAMES, pick.randint(1, 2))
    tested = {name: _field_test(pick, fields[name]) for name in names if pick.random() < 0.7}
    return {"required": [name for name in names if pick.random() < 0.7], "properties": tested}


def _field_test(pick, field):
    if "properties" in field:
        return _test(pick, field["properties"])
    if "items" in field and pick.random() < 0.3:
        return {pick.choice(["items", "contains"]): _field_test(pick, field["items"])}
    return pick.choice(_TESTS)


def random_document(pick, schema):
    """A document whose values mostly have the declared types, so that the conditionals decide its verdict."""
    if "properties" in schema:
        names = [name for name in _NAMES if name in schema["required"] or pick.random() < 0.6]
        return {name: random_document(pick, schema["properties"][name]) for name in names}
    if "items" in schema:
        return [random_document(pick, schema["items"]) for _ in range(pick.randint(0, 2))]
    fitting = list(filter(jsonschema_rs.validator_for(schema).is_valid, SCALARS))
    return pick.choice(fitting if pick.random() < 0.97 else SCALARS)


def schema_file(schema, name="report"):
    """Write a schema, with one keyword on each line, and return its path."""
    write(f"{name}.json", json.dumps(schema, indent=1))
    return f"{name}.json"


def without_nulls(value):
    """A form may merge null with absent, where a field may be either."""
    if isinstance(value, dict):
        return {name: without_nulls(held) for name, held in value.items() if held is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
