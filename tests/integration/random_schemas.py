"""Seeded random schemas that sit near the line between what Ajv's strict mode accepts and refuses.

Each is built mostly by Ajv's rules, with a few slips. A schema with many faults would test little, since
any one of them makes both sides refuse it.
"""

import random
from collections.abc import Callable
from typing import Any

Keywords = dict[str, Any]

DRAFT = "https://json-schema.org/draft/2020-12/schema"
TYPES = ["object"] * 6 + ["array", "array", "string", "string", "number", "integer", "boolean", "null"]
NAMES = ["a", "b", "c"] * 4 + ["2", "10", "07", "toString", "__proto__", "format", "é"]
DEFINITIONS = ["one", "two", "a/b c"]
POINTERS = ["#/$defs/one", "#/$defs/two", "#/$defs/a~1b%20c"]
ODD_REFERENCES = [
    *("#", "#/", "#/$defs/none", "#/properties/a", "#/allOf/0", "#/$defs/one/properties/a", "#/$defs"),
    *("#mark", "#mark", "#node", "inner", "inner", "inner#mark", "inner#/properties/a", "inner#/$defs/one"),
    *("urn:test:inner", "absent.json", DRAFT, "http://json-schema.org/draft-07/schema#"),
]
DRAFTS = [
    *(DRAFT + "#", "http://json-schema.org/schema#", "http://json-schema.org/draft/2020-12/schema"),
    *("http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2019-09/schema", "urn:none"),
]
PATTERNS = [
    *("^x", "^y[0-9]+$", r"^\p{Lu}", r"^[\w\-]{9}$"),
    *(r"(?<n>z)\k<n>", "^(x|y+)*z$", r"^\u{78}", "q(?!r)"),
]
ODD_PATTERNS = [
    *("a", "^[0-9]", ".", r"^\p{L}$", "^(a|b)+$", r"\-", "(?P<n>a)", "(", "a{", "]", r"\A", r"\b+", "(?i)a"),
    *("[z-a]", r"[\d-x]", r"\p{Nope}", "[😀-😎]", r"[\u{1F600}-\u{1F64F}]", r"\1", "x|*"),
]
FORMATS = ["date", "date-time", "iso-time", "email", "uri", "uuid", "int32", "password", "url", "duration"]
ODD_FORMATS = ["iri", "idn-email", "datetime", "constructor"]
ODDITIES: list[Keywords] = [
    *({"x-note": 1}, {"id": "x"}, {"additionalItems": False}, {"constructor": 1}, {"valueOf": {}}),
    *({"$anchor": "mark"}, {"$recursiveAnchor": "r"}, {"$recursiveAnchor": True}, {"$async": True}),
    *({"nullable": True}, {"nullable": False}, {"nullable": "yes"}, {"enum": []}, {"type": "text"}),
    *({"minLength": -1}, {"required": "a"}, {"items": [True]}, {"allOf": []}, {"properties": {"a": 1}}),
    *({"if": True}, {"then": {}}, {"else": False}, {"minContains": 1}, {"formatMinimum": "2020-01-01"}),
    *({"$dynamicRef": "inner#node"}, {"$recursiveRef": "inner"}, {"$id": "inner#mark"}, {"$async": False}),
]
HARMLESS: list[Keywords] = [
    *({"title": "t"}, {"$comment": "c"}, {"default": {"$ref": "x"}}, {"examples": [{"$id": "inner"}]}),
    *({"const": 1}, {"enum": ["a", None]}, {"deprecated": True}, {"contentSchema": {"x": 1, "minimum": 1}}),
]


class SchemaMaker:
    def __init__(self, seed: int | str) -> None:
        self.random = random.Random(seed)
        self.slip_rate = 0.0
        self.themes: list[Callable[[int, list[str]], Keywords]] = []
        self.references = POINTERS

    def schema(self, other_references: tuple[str, ...] = ()) -> Keywords:
        pick = self.random
        self.slip_rate = pick.choice([0, 0.01, 0.03, 0.08])
        self.references = [*POINTERS, *other_references * 2]
        # A few themes for each schema, so that the keywords of one theme meet each other often.
        themes = [self.combinator, self.conditional, self.reference, self.names, self.dynamic]
        self.themes = [self.typed, self.typed, *pick.sample([*themes, self.evaluation, self.order], 3)]
        root = self.keywords(3, [])
        root["$defs"] = {name: self.definition() for name in DEFINITIONS}
        if self.chance(0.3):
            root["$id"] = pick.choice(["https://example.test/root", "root.json", "inner"])
        if self.chance(0.3):
            root["$schema"] = pick.choice(DRAFTS) if self.chance(0.1) else DRAFT
        if self.chance(0.03):
            root["$async"] = True
        return root

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def slip(self, weight: float = 1) -> bool:
        return self.chance(self.slip_rate * weight)

    def definition(self) -> Any:
        if self.chance(0.15):
            extra = self.random.choice([{}, {}, {"x-note": 1}, {"$anchor": "mark"}, {"$id": "inner"}])
            return self.reference(0, []) | extra
        return self.subschema(self.random.choice([1, 2]), [])

    def subschema(self, depth: int, context: list[str]) -> Any:
        if self.chance(0.15):
            odd = {"x-note": 1} if self.slip(4) else {}
            return self.random.choice([True, False, {}, {"title": "t"}, odd])
        return self.keywords(depth, context)

    def keywords(self, depth: int, context: list[str]) -> Keywords:
        pick = self.random
        found: Keywords = {}
        if self.chance(0.2 if context else 0.9):
            pool = context if context and not self.slip(3) else TYPES
            context = list(dict.fromkeys(pick.choices(pool, k=pick.choice([1, 1, 1, 2, 3]))))
            found["type"] = context[0] if len(context) == 1 else list(context)
            if self.chance(0.04):
                found["nullable"] = self.chance(0.7)
        for _ in range(pick.randint(1, 3) if depth > 0 else 0):
            found |= pick.choice(self.themes)(depth - 1, context)
        if self.chance(0.15):
            found |= pick.choice(HARMLESS)
        if self.slip():
            found |= pick.choice(ODDITIES)
        return dict(pick.sample(list(found.items()), len(found)))

    def fields(self, depth: int, context: list[str]) -> Keywords:
        names = self.random.choices(NAMES, k=self.random.randint(0, 3))
        return {name: self.subschema(depth, context) for name in names}

    def pattern(self) -> str:
        return self.random.choice(ODD_PATTERNS if self.slip(10) else PATTERNS)

    def typed(self, depth: int, context: list[str]) -> Keywords:
        kind = self.random.choice(TYPES if self.slip(2) else context or ["null"])
        if kind == "object":
            return self.object(depth, context)
        if kind == "array":
            return self.array(depth)
        if kind == "string":
            return self.string()
        if kind in ("number", "integer"):
            return self.random.choice([{"minimum": 1}, {"multipleOf": 2}, {"format": "int64"}])
        return {}

    def string(self) -> Keywords:
        name = self.random.choice(ODD_FORMATS if self.slip(6) else FORMATS)
        limit = {"format": name, "formatExclusiveMaximum": 1 if self.slip(3) else "2030-01-01"}
        options = [{"minLength": 1}, {"pattern": self.pattern()}, {"format": name}]
        return limit if self.chance(0.1) else self.random.choice(options)

    def array(self, depth: int) -> Keywords:
        pick = self.random
        if self.chance(0.35):
            length = pick.randint(1, 2)
            closing = pick.choice([{"items": False}, {"maxItems": length}])
            prefix = [self.subschema(depth, []) for _ in range(length)]
            found = {"prefixItems": prefix, "minItems": length - 1 if self.slip(4) else length}
            return found | ({"unevaluatedItems": False} if self.slip(4) else closing)
        if self.chance(0.4):
            bounds = [{}, {"minContains": 2}, {"minContains": 0, "maxContains": 0}, {"maxContains": 1}]
            odd = [{"minContains": 0}, {"maxContains": 0}, {"minContains": 3, "maxContains": 2}]
            return {"contains": self.subschema(depth, [])} | pick.choice(odd if self.slip(6) else bounds)
        return {pick.choice(["items", "items", "unevaluatedItems"]): self.subschema(depth, [])}

    def object(self, depth: int, context: list[str]) -> Keywords:
        pick = self.random
        found: Keywords = {"properties": self.fields(depth, [])} if self.chance(0.7) else {}
        if self.chance(0.4):
            pool = NAMES if self.chance(0.1) else list(found.get("properties", ()))
            found["required"] = pick.sample(pool, min(len(pool), 1))
        if self.chance(0.15):
            found["patternProperties"] = {self.pattern(): self.subschema(depth, [])}
        if self.chance(0.2):
            found[pick.choice(["additionalProperties", "unevaluatedProperties"])] = self.subschema(depth, [])
        if self.chance(0.1):
            found["propertyNames"] = self.subschema(depth, ["string"])
        if self.chance(0.15):
            found[pick.choice(["dependentSchemas", "dependencies"])] = self.fields(depth, context)
        if self.chance(0.05):
            found[pick.choice(["dependentRequired", "dependencies"])] = {"a": ["z"]}
        return found

    def combinator(self, depth: int, context: list[str]) -> Keywords:
        keyword = self.random.choice(["allOf", "allOf", "anyOf", "oneOf", "not"])
        branches = [self.subschema(depth, context) for _ in range(self.random.randint(1, 2))]
        return {keyword: branches[0] if keyword == "not" else branches}

    def conditional(self, depth: int, context: list[str]) -> Keywords:
        keywords = self.random.choice([("if", "then"), ("if", "else"), ("if", "then", "else")])
        return {keyword: self.subschema(depth, context) for keyword in keywords}

    def reference(self, depth: int, context: list[str]) -> Keywords:
        return {"$ref": self.random.choice(ODD_REFERENCES if self.chance(0.15) else self.references)}

    def names(self, depth: int, context: list[str]) -> Keywords:
        """An `$id` or an anchor in some place, often with a reference to it."""
        pick = self.random
        name, reference = pick.choice(
            [
                ({"$id": "inner"}, pick.choice(["inner", "inner#/properties/a"])),
                ({"$id": "urn:test:inner"}, "urn:test:inner"),
                ({"$dynamicAnchor": "mark"}, "#mark"),
                ({"$dynamicAnchor": "node"}, "#node"),
            ]
        )
        if self.chance(0.6):
            return {}
        named = self.keywords(depth, []) | name
        holders: list[Keywords] = [
            {"definitions": {"n": named}},
            {"allOf": [named]},
            {"contentSchema": named},
            {"definitions": {"n": {"prefixItems": [named]}}},
            {"definitions": {"n": {"dependentSchemas": {pick.choice(["a", "format"]): named}}}},
        ]
        return pick.choice(holders) | ({"$ref": reference} if self.chance(0.7) else {})

    def dynamic(self, depth: int, context: list[str]) -> Keywords:
        options = [{"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}, {"$recursiveRef": "#"}, {}]
        return self.random.choice(options)

    def evaluation(self, depth: int, context: list[str]) -> Keywords:
        """A fault in `unevaluated…`, which counts only if not everything is known to be evaluated."""
        pick = self.random
        if "object" in context:
            keyword = "unevaluatedProperties"
            sources = [{"additionalProperties": True}, {keyword: False}, {"properties": {"a": True}}]
            sources += [{"additionalProperties": False}, {"patternProperties": {"^x": True}}]
        elif "array" in context:
            keyword = "unevaluatedItems"
            sources = [{"items": True}, {keyword: False}, {"contains": {"const": 1}}, {"contains": True}]
        else:
            return {}
        found: Keywords = {keyword: {"minLength": 1}} if self.chance(0.4) else {}
        for _ in range(2):
            source = pick.choice(sources)
            routes: list[Keywords] = [{"allOf": [source]}, {"allOf": [source]}, {"anyOf": [source]}]
            routes += [{"if": source, "then": False}, {"if": True, "then": source}, {"not": source}, source]
            found = pick.choice(routes) | found
        return found

    def order(self, depth: int, context: list[str]) -> Keywords:
        """A name that is declared in one place and required in another."""
        if "object" not in context or self.chance(0.4):
            return {}
        pick = self.random
        name = pick.choice(NAMES)
        declares = self.object(depth, context) if self.chance(0.4) else {}
        declares["properties"] = self.fields(0, []) | {name: self.subschema(depth, [])}
        declares.pop("required", None)
        requires = {"required": [name]}
        options: list[Keywords] = [
            {"allOf": [declares, requires]},
            {"allOf": [declares]} | requires,
            {"if": declares, "then": requires},
            {pick.choice(["anyOf", "oneOf"]): [declares], "allOf": [requires]},
            {"not": declares} | requires,
            declares | {"dependentSchemas": {"a": requires}},
            {"$ref": pick.choice(self.references)} | requires,
        ]
        return pick.choice(options)
