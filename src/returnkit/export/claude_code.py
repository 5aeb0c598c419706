"""The draft-07 form that `claude --json-schema` takes.

It never rejects a valid document. Where a rule cannot be held, a subschema has two translations: a loose one,
which accepts at least what it does, and a tight one, which accepts at most that. Under `not`, and in the test
of an `if`, it is the tight one that makes the whole looser.
"""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from returnkit.export.bundle import DEFINITION, Copy, traced_bundle
from returnkit.export.caveats import lost_size_limit
from returnkit.export.evaluated import evaluated
from returnkit.export.names import unused_name
from returnkit.gate.lint.regexes import finds
from returnkit.phrases import quote
from returnkit.problems import Problem, in_file_order
from returnkit.reasoning.edits import identity
from returnkit.registry.keywords import ASSERTIONS, HOLD_A_MAP, HOLD_SUBSCHEMAS, METASCHEMAS
from returnkit.registry.schema import Schema

Keywords = dict[str, Any]

_KEPT = (ASSERTIONS - {"format", "multipleOf"}) | {"required", "title", "description", "default", "examples"}
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")
_NOTHING: Keywords = {"not": {}}


class ClaudeCodeForm(NamedTuple):
    schema: Keywords
    """The client needs `"type": "object"` in it, which is there if only objects are valid."""
    lost: list[Problem]
    """A warning at each rule that the form does not hold. Without any, its verdicts are the schema's."""


def claude_code_form(schema: Schema) -> ClaudeCodeForm:
    """Raises `UnusableError` as `bundle` does."""
    bundled, lost = traced_bundle(schema), list(lost_size_limit(schema))
    if isinstance(bundled, bool):
        form = {} if bundled else dict(_NOTHING)
    else:
        translator = _Translator(bundled)
        form = translator.run()
        lost += translator.lost
        if "object" in form.get("type", "object") and translator.takes_only_objects(bundled):
            form["type"] = "object"
    return ClaudeCodeForm({"$schema": METASCHEMAS["draft-07"] + "#", **form}, in_file_order(lost))


class _Translator:
    def __init__(self, root: Copy) -> None:
        self.root = root
        self.lost: list[Problem] = []
        self._definitions: Keywords = root.get("$defs", {})
        self._names = {name.lower() for name in self._definitions}
        self._references = {("#", True): "#"}
        self._pending: list[tuple[str, Any, bool]] = []
        self._exact: dict[int, bool] = {}

    def run(self) -> Keywords:
        form: Keywords = self._translate(self.root, True)
        for name, target, is_loose in self._pending:  # it grows on the way
            form.setdefault("$defs", {})[name] = self._translate(target, is_loose)
        return form

    def takes_only_objects(self, schema: Any) -> bool:
        if not isinstance(schema, dict):
            return False
        parts = [*schema.get("allOf", ()), self._resolve(schema.get("$ref", ""))]
        unions = [schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema]
        return (
            schema.get("type") in ("object", ["object"])
            or any(map(self.takes_only_objects, parts))
            or any(all(map(self.takes_only_objects, branches)) for branches in unions)
        )

    def _translate(self, schema: Any, is_loose: bool) -> Any:
        if not isinstance(schema, Copy):
            return schema
        self.lost += (schema.warning("lost-rule", why, keyword) for keyword, why in self._losses(schema))
        form = {keyword: value for keyword, value in schema.items() if keyword in _KEPT}
        extra = []
        # The client cannot compile an enum that is empty, or that repeats a value.
        if form.get("enum") == []:
            del form["enum"]
            extra.append(_NOTHING)
        elif "enum" in form:
            form["enum"] = list({_as_javascript(value): value for value in form["enum"]}.values())
        for part in (
            *self._values(schema, is_loose),
            *self._fields(schema, is_loose),
            *self._items(schema, is_loose),
            *self._unevaluated(schema, is_loose),
            *self._logic(schema, is_loose),
        ):
            if form.keys().isdisjoint(_with_neighbours(part)) and "$ref" not in part:
                form |= part
            else:
                extra.append(part)
        extra += (self._translate(part, is_loose) for part in schema.get("allOf", ()))
        if not form and len(extra) == 1 and isinstance(extra[0], dict) and schema is not self.root:
            return extra[0]
        # In draft-07, whatever stands beside a $ref is ignored.
        return {**form, "allOf": extra} if extra else form

    def _values(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        if "format" in schema:
            # Unchecked, a format still tells the model what to write.
            yield {"format": schema["format"]} if is_loose else {"not": {"type": "string"}}
        if "multipleOf" in schema:
            if _divides_exactly(schema["multipleOf"]):
                yield {"multipleOf": schema["multipleOf"]}
            elif not is_loose:
                yield {"not": {"type": "number"}}

    def _fields(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        form = {
            keyword: {name: self._translate(child, is_loose) for name, child in schema[keyword].items()}
            for keyword in ("properties", "patternProperties")
            if keyword in schema
        }
        for keyword in ("additionalProperties", "propertyNames"):
            if keyword in schema:
                form[keyword] = self._translate(schema[keyword], is_loose)
        yield from _without_overlap(form)
        for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            if needs := schema.get(keyword):
                yield {
                    "dependencies": {name: self._translate(need, is_loose) for name, need in needs.items()}
                }

    def _items(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        form: Keywords = {}
        if "prefixItems" in schema:
            form["items"] = [self._translate(child, is_loose) for child in schema["prefixItems"]]
        if "items" in schema:
            form["additionalItems" if form else "items"] = self._translate(schema["items"], is_loose)
        yield form
        if "contains" in schema:
            if not is_loose and _counts_matches(schema):
                yield {"not": {"type": "array"}}
            elif least := schema.get("minContains", 1):
                yield {"contains": self._translate(schema["contains"], is_loose)}
                yield {"minItems": least} if least > 1 else {}

    def _unevaluated(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        for keyword in _UNEVALUATED:
            if keyword in schema and self._rest(schema, keyword, False, is_loose):
                rest = self._translate(schema[keyword], is_loose)
                parts = _without_overlap(self._rest(schema, keyword, rest, is_loose))
                yield next(parts)  # the other part would only say that some fields may be anything

    def _logic(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        if "$ref" in schema:
            yield self._reference(schema["$ref"], is_loose)
        if "not" in schema:
            yield {"not": self._translate(schema["not"], not is_loose)}
        if "anyOf" in schema:
            yield {"anyOf": [self._translate(branch, is_loose) for branch in schema["anyOf"]]}
        if "oneOf" in schema:
            branches = [self._translate(branch, is_loose) for branch in schema["oneOf"]]
            if all(map(self._is_exact, schema["oneOf"])):
                yield {"oneOf": branches}
            else:
                # One branch holds; and of the opposite translations, no two do.
                others = [self._translate(branch, not is_loose) for branch in schema["oneOf"]]
                yield {"anyOf": branches}
                yield {"if": {"anyOf": others}, "then": {"oneOf": others}}
        if "if" in schema:
            outcomes = {
                key: self._translate(schema[key], is_loose) for key in ("then", "else") if key in schema
            }
            if outcomes and self._is_exact(schema["if"]):
                yield {"if": self._translate(schema["if"], is_loose), **outcomes}
            else:
                for key, outcome in outcomes.items():
                    yield {"if": self._translate(schema["if"], is_loose == (key == "else")), key: outcome}

    def _reference(self, reference: str, is_loose: bool) -> Keywords:
        target = self._resolve(reference)
        if target is None:
            return {} if is_loose else _NOTHING
        is_loose = is_loose or self._is_exact(target)
        if (reference, is_loose) not in self._references:
            name = "root" if reference == "#" else reference.removeprefix(DEFINITION)
            name = name if is_loose else unused_name(f"{name}-for-certain", self._names)
            self._references[reference, is_loose] = DEFINITION + name
            self._pending.append((name, target, is_loose))
        return {"$ref": self._references[reference, is_loose]}

    def _resolve(self, reference: str) -> Any:
        return self.root if reference == "#" else self._definitions.get(reference.removeprefix(DEFINITION))

    def _rest(self, schema: Copy, keyword: str, rest: Any, is_loose: bool) -> Keywords:
        found = evaluated(schema, self._resolve, at_most=is_loose)
        return found.rest_of_items(rest) if keyword == "unevaluatedItems" else found.rest_of_fields(rest)

    def _losses(self, schema: Copy) -> Iterator[tuple[str, str]]:
        """Each of its own keywords that cannot be held, with the reason."""
        if "format" in schema:
            yield (
                "format",
                f"the format {quote(schema['format'])} is not checked: the client checks no format",
            )
        if not _divides_exactly(schema.get("multipleOf", 1)):
            step = quote(schema["multipleOf"])
            yield (
                "multipleOf",
                f"multipleOf is left out: the client's rounding would reject multiples of {step}",
            )
        if "contains" in schema:
            for keyword in _counts_matches(schema):
                yield keyword, f"{keyword} is not held: draft-07 cannot count the items that match"
        for keyword in _UNEVALUATED:
            if schema.get(keyword, True) not in (True, {}) and (
                self._rest(schema, keyword, False, True) != self._rest(schema, keyword, False, False)
            ):
                yield (
                    keyword,
                    f"{keyword} is not held in full: what it allows depends on which subschemas match",
                )
        if "$ref" in schema and self._resolve(schema["$ref"]) is None:
            yield "$ref", "this $ref is left out: the client lacks the metaschema of draft 2020-12"

    def _is_exact(self, start: Any) -> bool:
        """Whether no rule is lost in it, or in anything that it refers to."""
        if id(start) not in self._exact:
            self._exact[id(start)] = not any(any(self._losses(schema)) for schema in self._reached(start))
        return self._exact[id(start)]

    def _reached(self, start: Any) -> Iterator[Copy]:
        pending, seen = [start], set()
        for schema in pending:
            if isinstance(schema, Copy) and id(schema) not in seen:
                seen.add(id(schema))
                yield schema
                pending.append(self._resolve(schema.get("$ref", "")))
                for keyword in schema.keys() & (HOLD_SUBSCHEMAS - {"$defs", "contentSchema"}):
                    held = schema[keyword]
                    pending += (
                        held.values() if keyword in HOLD_A_MAP else held if isinstance(held, list) else [held]
                    )


def _as_javascript(value: Any) -> str:
    """Equal for values that JavaScript cannot tell apart, such as 1 and 1.0."""
    return identity(json.loads(json.dumps(value), parse_int=float))


def _divides_exactly(step: float) -> bool:
    """Whether binary floating point holds this number as it was written, as it holds 0.25 but not 0.1."""
    return Fraction(str(step)) == Fraction(step)


def _counts_matches(schema: Copy) -> list[str]:
    least = ["minContains"] if schema.get("minContains", 1) > 1 else []
    return least + (["maxContains"] if "maxContains" in schema else [])


def _with_neighbours(part: Keywords) -> set[str]:
    """The keywords of `part`, and those that would change its meaning if they stood beside it."""
    groups = (
        {"properties", "patternProperties", "additionalProperties"},
        {"items", "additionalItems"},
        {"if", "then", "else"},
    )
    return set(part).union(*(group for group in groups if not group.isdisjoint(part)))


def _without_overlap(form: Keywords) -> Iterator[Keywords]:
    """`form`, and apart from it, its `properties` if the client would refuse them beside its patterns.

    It refuses a name that a pattern matches, and to find out, it reads each pattern without the `u` flag.
    """
    declared, patterned = form.get("properties", {}), form.get("patternProperties", {})
    if all(finds(pattern, name, unicode=False) is False for pattern in patterned for name in declared):
        yield form
        return
    # As patterns, the names still count as declared for additionalProperties.
    names = {"^" + _SPECIAL.sub(r"\\\g<0>", name) + "$": True for name in declared}
    yield {**{k: v for k, v in form.items() if k != "properties"}, "patternProperties": names | patterned}
    yield {"properties": declared}
