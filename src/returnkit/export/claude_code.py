"""The draft-07 form that `claude --json-schema` takes.

It never rejects a valid document. Where a rule cannot be held, a subschema has two translations: a loose one,
which accepts at least what it does, and a tight one, which accepts at most that. Under `not`, and in the test
of an `if`, it is the tight one that makes the whole looser.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from returnkit.export.bundle import DEFINITION, Copy, resolve, traced_bundle
from returnkit.export.caveats import lost_size_limit
from returnkit.export.losses import (
    UNEVALUATED,
    Keywords,
    Losses,
    counting_keywords,
    divides_exactly,
    for_the_rest,
    without_overlap,
    without_repeats,
)
from returnkit.problems import Problem, in_file_order
from returnkit.schema.keywords import ASSERTIONS, METASCHEMAS
from returnkit.schema.schema import Schema
from returnkit.text import unused_name

_KEPT = (ASSERTIONS - {"format", "multipleOf"}) | {"required", "title", "description", "default", "examples"}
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
        self._losses = Losses(root)
        self._names = {name.casefold() for name in root.get("$defs", ())}
        self._references = {("#", True): "#"}
        self._pending: list[tuple[str, Any, bool]] = []

    def run(self) -> Keywords:
        form: Keywords = self._translate(self.root, True)
        for name, target, is_loose in self._pending:  # it grows on the way
            form.setdefault("$defs", {})[name] = self._translate(target, is_loose)
        return form

    def takes_only_objects(self, schema: Any) -> bool:
        if not isinstance(schema, dict):
            return False
        parts = [*schema.get("allOf", ()), resolve(self.root, schema.get("$ref", ""))]
        unions = [schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema]
        return (
            schema.get("type") in ("object", ["object"])
            or any(map(self.takes_only_objects, parts))
            or any(all(map(self.takes_only_objects, branches)) for branches in unions)
        )

    def _translate(self, schema: Any, is_loose: bool) -> Any:
        if not isinstance(schema, Copy):
            return schema
        self.lost += (schema.warning("lost-rule", why, keyword) for keyword, why in self._losses.of(schema))
        form = {keyword: value for keyword, value in schema.items() if keyword in _KEPT}
        extra = []
        if form.get("enum") == []:  # the client cannot compile that
            del form["enum"]
            extra.append(_NOTHING)
        elif "enum" in form:
            form["enum"] = without_repeats(form["enum"])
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
        extra += self._translate_list(schema.get("allOf", []), is_loose)
        if not form and len(extra) == 1 and isinstance(extra[0], dict) and schema is not self.root:
            return extra[0]
        # In draft-07, whatever stands beside a $ref is ignored.
        return {**form, "allOf": extra} if extra else form

    def _translate_list(self, schemas: list[Any], is_loose: bool) -> list[Any]:
        return [self._translate(schema, is_loose) for schema in schemas]

    def _translate_map(self, schemas: Keywords, is_loose: bool) -> Keywords:
        return {name: self._translate(schema, is_loose) for name, schema in schemas.items()}

    def _values(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        if "format" in schema:
            # Unchecked, a format still tells the model what to write.
            yield {"format": schema["format"]} if is_loose else {"not": {"type": "string"}}
        if "multipleOf" in schema:
            if divides_exactly(schema["multipleOf"]):
                yield {"multipleOf": schema["multipleOf"]}
            elif not is_loose:
                yield {"not": {"type": "number"}}

    def _fields(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        form = {
            keyword: self._translate_map(schema[keyword], is_loose)
            for keyword in ("properties", "patternProperties")
            if keyword in schema
        }
        for keyword in ("additionalProperties", "propertyNames"):
            if keyword in schema:
                form[keyword] = self._translate(schema[keyword], is_loose)
        yield from without_overlap(form)
        for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            if needs := schema.get(keyword):
                yield {"dependencies": self._translate_map(needs, is_loose)}

    def _items(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        form: Keywords = {}
        if "prefixItems" in schema:
            form["items"] = self._translate_list(schema["prefixItems"], is_loose)
        if "items" in schema:
            form["additionalItems" if form else "items"] = self._translate(schema["items"], is_loose)
        yield form
        if "contains" in schema:
            if not is_loose and counting_keywords(schema):
                yield {"not": {"type": "array"}}
            elif least := schema.get("minContains", 1):
                yield {"contains": self._translate(schema["contains"], is_loose)}
                if least > 1:
                    yield {"minItems": least}

    def _unevaluated(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        for keyword in UNEVALUATED:
            if keyword in schema and for_the_rest(self.root, schema, keyword, False, is_loose=is_loose):
                rest = self._translate(schema[keyword], is_loose)
                parts = without_overlap(for_the_rest(self.root, schema, keyword, rest, is_loose=is_loose))
                yield next(parts)  # the other part would only say that some fields may be anything

    def _logic(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        if "$ref" in schema:
            yield self._reference(schema["$ref"], is_loose)
        if "not" in schema:
            yield {"not": self._translate(schema["not"], not is_loose)}
        if "anyOf" in schema:
            yield {"anyOf": self._translate_list(schema["anyOf"], is_loose)}
        if "oneOf" in schema:
            yield from self._one_of(schema["oneOf"], is_loose)
        if "if" in schema:
            yield from self._conditional(schema, is_loose)

    def _one_of(self, branches: list[Any], is_loose: bool) -> Iterator[Keywords]:
        translated = self._translate_list(branches, is_loose)
        if all(map(self._losses.is_exact, branches)):
            yield {"oneOf": translated}
            return
        # One branch holds; and of the opposite translations, no two do.
        opposite = self._translate_list(branches, not is_loose)
        yield {"anyOf": translated}
        yield {"if": {"anyOf": opposite}, "then": {"oneOf": opposite}}

    def _conditional(self, schema: Copy, is_loose: bool) -> Iterator[Keywords]:
        outcomes = {key: self._translate(schema[key], is_loose) for key in ("then", "else") if key in schema}
        if outcomes and self._losses.is_exact(schema["if"]):
            yield {"if": self._translate(schema["if"], is_loose), **outcomes}
            return
        if "then" in outcomes:
            yield {"if": self._translate(schema["if"], not is_loose), "then": outcomes["then"]}
        if "else" in outcomes:
            yield {"if": self._translate(schema["if"], is_loose), "else": outcomes["else"]}

    def _reference(self, reference: str, is_loose: bool) -> Keywords:
        target = resolve(self.root, reference)
        if target is None:
            return {} if is_loose else _NOTHING
        is_loose = is_loose or self._losses.is_exact(target)
        if (reference, is_loose) not in self._references:
            name = "root" if reference == "#" else reference.removeprefix(DEFINITION)
            name = name if is_loose else unused_name(f"{name}-for-certain", self._names)
            self._references[reference, is_loose] = DEFINITION + name
            self._pending.append((name, target, is_loose))
        return {"$ref": self._references[reference, is_loose]}


def _with_neighbours(part: Keywords) -> set[str]:
    """The keywords of `part`, and those that would change its meaning if they stood beside it."""
    groups = (
        {"properties", "patternProperties", "additionalProperties"},
        {"items", "additionalItems"},
        {"if", "then", "else"},
    )
    return set(part).union(*(group for group in groups if not group.isdisjoint(part)))
