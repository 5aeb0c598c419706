"""Writes answers to a strict form as a model would, from nothing but the form's schema."""

import json

import jsonschema_rs
from dialect_rules import resolve, subschemas

UNWRITABLE = object()

_ANY = {}


class Writer:
    def __init__(self, form):
        self.form = form
        self._validators = {}
        self._known_branches = None

    def write(self, document):
        """The document as an answer, with its keys in the form's order. `UNWRITABLE` if the form has no way."""
        return self._write(self.form, document, ())

    def fits(self, answer, node=None):
        node = self.form if node is None else node
        if id(node) not in self._validators:
            whole = json.loads(
                json.dumps({"form": self.form, "node": node}).replace('"$ref": "#', '"$ref": "#/$defs/form')
            )
            schema = {"$defs": whole, "$ref": "#/$defs/node"}
            self._validators[id(node)] = jsonschema_rs.Draft202012Validator(schema, validate_formats=True)
        return self._validators[id(node)].is_valid(answer)

    def _write(self, node, value, trail):
        node = resolve(self.form, node)
        if id(node) in trail:
            return UNWRITABLE
        ways = self._ways(node, value, (*trail, id(node)))
        return next((way for way in ways if not _has_gap(way) and self.fits(way, node)), UNWRITABLE)

    def _ways(self, node, value, trail):
        description = node.get("description", "")
        if "inside a string" in description and node.get("type") != "object" and node.get("type") != "array":
            yield json.dumps(value)
        elif "anyOf" in node:
            yield from (self._write(branch, value, trail) for branch in node["anyOf"])
        elif "list of its keys and values" in description:
            if isinstance(value, dict):
                yield [
                    self._write(node["items"], {"key": key, "value": held}, ()) for key, held in value.items()
                ]
        elif node.get("type") == "array" and isinstance(value, list):
            schemas = [*node.get("prefixItems", ()), *[node.get("items", _ANY)] * len(value)]
            yield [self._write(schema, item, ()) for schema, item in zip(schemas, value, strict=False)]
        elif node.get("type") == "object":
            yield from self._objects(node, value, trail)
        else:
            yield value

    def _objects(self, node, value, trail):
        fields = node["properties"]
        if isinstance(value, dict):
            others = {name: held for name, held in value.items() if name not in fields}
            spread = next(
                (name for name in ("case", "other-fields") if name in fields and name not in value), None
            )
            value = dict(value)
            for name in self._halved(fields, value) if spread == "case" else ():
                shared, whole = resolve(self.form, fields[name])["properties"], value[name]
                value[name] = {key: held for key, held in whole.items() if key in shared}
                others[name] = {key: held for key, held in whole.items() if key not in shared}
            answer = {}
            for name, field in fields.items():
                if name == spread:
                    answer[name] = self._write(field, others, ())
                elif name in value:
                    answer[name] = self._write(field, value[name], ())
                    if answer[name] is UNWRITABLE and value[name] is None:
                        del answer[name]  # the form has merged null with absent
                elif name in node["required"]:
                    answer[name] = None
            rest = node["additionalProperties"]
            if not spread:
                answer |= {name: self._write(rest or _ANY, held, ()) for name, held in others.items()}
            if value or len(fields) != 1 or not self._is_wrapper(node):
                yield answer
        if len(fields) == 1 and self._is_wrapper(node):
            yield {name: self._write(field, value, trail) for name, field in fields.items()}

    def _halved(self, fields, value):
        """The objects that have some of their fields beside `case`, and the others under it."""
        wrapper = resolve(self.form, resolve(self.form, fields["case"]).get("anyOf", [_ANY])[0])
        own = [resolve(self.form, case) for case in wrapper.get("properties", {}).values()]
        names = [name for case in own for name in case.get("properties", ()) if name != "case"]
        return [name for name in names if name in fields and isinstance(value.get(name), dict)]

    def _is_wrapper(self, node):
        """The root's `result`, or a branch of a union."""
        if node is self.form:
            return "result" in node["properties"]
        return bool(node["required"]) and any(node is branch for branch in self._branches())

    def _branches(self):
        if self._known_branches is None:
            unions = (node["anyOf"] for _, node in subschemas(self.form) if "anyOf" in node)
            self._known_branches = [resolve(self.form, branch) for union in unions for branch in union]
        return self._known_branches


def random_answer(form, pick, scalars, node=None, depth=0):
    """A value that follows the form's structure, made of `scalars`. It may break a bound, so check that it fits."""
    node = resolve(form, form if node is None else node)

    def inner(child):
        return random_answer(form, pick, scalars, child, depth + 1) if depth < 30 else None

    if "anyOf" in node:
        return inner(pick.choice(node["anyOf"]) if depth < 10 else node["anyOf"][-1])
    if "enum" in node:
        return pick.choice(node["enum"])
    if node.get("type") == "object":
        names = [
            name for name in node["properties"] if name in node["required"] or pick.random() < 3 / (6 + depth)
        ]
        others = {"z": inner(rest)} if (rest := node["additionalProperties"]) is not False else {}
        return {name: inner(node["properties"][name]) for name in names} | others
    if node.get("type") == "array":
        length = max(node.get("minItems", 0), pick.randint(0, min(node.get("maxItems", 2), 2 * (depth < 8))))
        return [
            inner(item)
            for item in [*node.get("prefixItems", ()), *[node.get("items", _ANY)] * length][:length]
        ]
    return pick.choice(list(filter(jsonschema_rs.validator_for(node).is_valid, scalars)) or [None])


def _has_gap(answer):
    inner = answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else ()
    return answer is UNWRITABLE or any(member is UNWRITABLE for member in inner)
