"""The draft-07 form that `claude --json-schema` takes.

It never rejects a valid document. Where a rule cannot be expressed, a subschema has two translations: a loose one,
which accepts at least what it does, and a tight one, which accepts at most that. Under `not`, and in the test
of an `if`, it is the tight one that makes the whole looser.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from returnkit.export.bundle import DEFINITION, Bundle, Keywords
from returnkit.export.caveats import lost_size_limit
from returnkit.export.losses import UNEVALUATED, Losses, counting_keywords, divides_exactly, for_the_rest
from returnkit.problems import Problem, in_file_order
from returnkit.schema.js_patterns import finds
from returnkit.schema.keywords import ASSERTIONS, DEPENDENCIES, METASCHEMAS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import View
from returnkit.text import unused_name
from returnkit.values import canonical

_KEPT = (ASSERTIONS - {"format", "multipleOf"}) | {"required", "title", "description", "default", "examples"}
_NOTHING: Keywords = {"not": {}}
_SPECIAL_IN_A_PATTERN = re.compile(r"[\\^$.*+?()[\]{}|]")


class ClaudeCodeForm(NamedTuple):
    schema: Keywords
    """The client needs `"type": "object"` in it, which is there if only objects are valid."""
    lost: list[Problem]
    """A warning at each rule that the form does not enforce. Without any, its verdicts are the schema's."""


def claude_code_form(schema: Schema) -> ClaudeCodeForm:
    """The schema in draft-07, with the rules that this loses. Raises `UnusableError` as `bundle` does."""
    bundled, lost = Bundle(schema), list(lost_size_limit(schema))
    if isinstance(bundled.schema.root.value, bool):
        form = {} if bundled.schema.root.value else dict(_NOTHING)
    else:
        translator = _Draft07Translator(bundled)
        form = translator.run()
        lost += translator.lost
        if "object" in form.get("type", "object") and _declares_an_object(bundled.schema.root_view):
            form["type"] = "object"
    return ClaudeCodeForm({"$schema": METASCHEMAS["draft-07"] + "#", **form}, in_file_order(lost))


def _declares_an_object(view: View) -> bool:
    """Whether a `type` keyword allows only objects, here or in every branch of a union."""
    if any(types in ("object", ["object"]) for types in view.all("type")):
        return True
    return any(all(map(_declares_an_object, union.branches)) for union in view.unions)


class _Draft07Translator:
    def __init__(self, bundled: Bundle) -> None:
        self.lost: list[Problem] = []
        self._bundle = bundled
        self._schema = bundled.schema
        self._losses = Losses(bundled.schema)
        self._names = {name.casefold() for name in bundled.schema.root.under("$defs")}
        self._references = {("#", True): "#"}
        self._pending: list[tuple[str, Node, bool]] = []

    def run(self) -> Keywords:
        form: Keywords = self._translate(self._schema.root, True)
        for name, target, is_loose in self._pending:  # translating one definition may add others
            form.setdefault("$defs", {})[name] = self._translate(target, is_loose)
        return form

    def _translate(self, node: Node, is_loose: bool) -> Any:
        if not isinstance(node.value, dict):  # true, false, or the list of names in a dependency
            return node.value
        for keyword, why in self._losses.of(node):
            self.lost.append(self._bundle.warning(node, "lost-rule", why, keyword))
        form = {keyword: value for keyword, value in node.rules.items() if keyword in _KEPT}
        extra = []
        if form.get("enum") == []:  # the client cannot compile that
            del form["enum"]
            extra.append(_NOTHING)
        elif "enum" in form:
            form["enum"] = _without_repeats(form["enum"])
        for part in (
            *self._values(node, is_loose),
            *self._fields(node, is_loose),
            *self._items(node, is_loose),
            *self._unevaluated(node, is_loose),
            *self._logic(node, is_loose),
        ):
            if form.keys().isdisjoint(_with_neighbours(part)) and "$ref" not in part:
                form |= part
            else:
                extra.append(part)
        extra += self._translate_all(node.under("allOf").values(), is_loose)
        if not form and len(extra) == 1 and isinstance(extra[0], dict) and node != self._schema.root:
            return extra[0]
        # In draft-07, whatever stands beside a $ref is ignored.
        return {**form, "allOf": extra} if extra else form

    def _translate_all(self, nodes: Iterable[Node], is_loose: bool) -> list[Any]:
        return [self._translate(node, is_loose) for node in nodes]

    def _translate_map(self, node: Node, keyword: str, is_loose: bool) -> Keywords:
        return {name: self._translate(node.child(keyword, name), is_loose) for name in node.rules[keyword]}

    def _values(self, node: Node, is_loose: bool) -> Iterator[Keywords]:
        if "format" in node.rules:
            # Unchecked, a format still tells the model what to write.
            yield {"format": node.rules["format"]} if is_loose else {"not": {"type": "string"}}
        if "multipleOf" in node.rules:
            if divides_exactly(node.rules["multipleOf"]):
                yield {"multipleOf": node.rules["multipleOf"]}
            elif not is_loose:
                yield {"not": {"type": "number"}}

    def _fields(self, node: Node, is_loose: bool) -> Iterator[Keywords]:
        form: Keywords = {
            keyword: self._translate_map(node, keyword, is_loose)
            for keyword in ("properties", "patternProperties")
            if keyword in node.rules
        }
        for keyword in ("additionalProperties", "propertyNames"):
            if child := node.rule_child(keyword):
                form[keyword] = self._translate(child, is_loose)
        yield from _without_overlap(form)
        for keyword in DEPENDENCIES:
            if node.rules.get(keyword):
                yield {"dependencies": self._translate_map(node, keyword, is_loose)}

    def _items(self, node: Node, is_loose: bool) -> Iterator[Keywords]:
        form: Keywords = {}
        if "prefixItems" in node.rules:
            form["items"] = self._translate_all(node.under("prefixItems").values(), is_loose)
        if items := node.rule_child("items"):
            form["additionalItems" if form else "items"] = self._translate(items, is_loose)
        yield form
        if wanted := node.rule_child("contains"):
            if not is_loose and counting_keywords(node):
                yield {"not": {"type": "array"}}
            elif least := node.rules.get("minContains", 1):
                yield {"contains": self._translate(wanted, is_loose)}
                if least > 1:
                    yield {"minItems": least}

    def _unevaluated(self, node: Node, is_loose: bool) -> Iterator[Keywords]:
        for keyword in UNEVALUATED:
            if keyword in node.rules and for_the_rest(self._schema, node, keyword, False, is_loose=is_loose):
                rest = self._translate(node.child(keyword), is_loose)
                parts = _without_overlap(for_the_rest(self._schema, node, keyword, rest, is_loose=is_loose))
                yield next(parts)  # the other part would only say that some fields may be anything

    def _logic(self, node: Node, is_loose: bool) -> Iterator[Keywords]:
        if "$ref" in node.rules:
            yield self._reference(node, is_loose)
        if forbidden := node.rule_child("not"):
            yield {"not": self._translate(forbidden, not is_loose)}
        if branches := node.rule_children("anyOf"):
            yield {"anyOf": self._translate_all(branches.values(), is_loose)}
        if branches := node.rule_children("oneOf"):
            yield from self._one_of(list(branches.values()), is_loose)
        if test := node.rule_child("if"):
            yield from self._conditional(node, test, is_loose)

    def _one_of(self, branches: list[Node], is_loose: bool) -> Iterator[Keywords]:
        translated = self._translate_all(branches, is_loose)
        if all(map(self._losses.is_exact, branches)):
            yield {"oneOf": translated}
            return
        # One branch holds; and of the opposite translations, no two do.
        opposite = self._translate_all(branches, not is_loose)
        yield {"anyOf": translated}
        yield {"if": {"anyOf": opposite}, "then": {"oneOf": opposite}}

    def _conditional(self, node: Node, test: Node, is_loose: bool) -> Iterator[Keywords]:
        keywords = (keyword for keyword in ("then", "else") if keyword in node.rules)
        outcomes: Keywords = {keyword: self._translate(node.child(keyword), is_loose) for keyword in keywords}
        if outcomes and self._losses.is_exact(test):
            yield {"if": self._translate(test, is_loose), **outcomes}
            return
        if "then" in outcomes:
            yield {"if": self._translate(test, not is_loose), "then": outcomes["then"]}
        if "else" in outcomes:
            yield {"if": self._translate(test, is_loose), "else": outcomes["else"]}

    def _reference(self, node: Node, is_loose: bool) -> Keywords:
        reference, target = node.rules["$ref"], self._schema.target(node)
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


def _without_repeats(values: list[Any]) -> list[Any]:
    """An enum's distinct values: the client cannot compile one with a repeat."""
    return list({_as_javascript(value): value for value in values}.values())


def _without_overlap(form: Keywords) -> Iterator[Keywords]:
    """`form`, split in two if the client would refuse its `properties` beside its `patternProperties`.

    The client refuses a declared name that a pattern matches. It reads the patterns without the `u` flag.
    """
    declared, patterned = form.get("properties", {}), form.get("patternProperties", {})
    if all(finds(pattern, name, unicode=False) is False for pattern in patterned for name in declared):
        yield form
        return
    # As patterns, the names still count as declared for additionalProperties.
    names = {"^" + _SPECIAL_IN_A_PATTERN.sub(r"\\\g<0>", name) + "$": True for name in declared}
    others = {keyword: value for keyword, value in form.items() if keyword != "properties"}
    yield others | {"patternProperties": names | patterned}
    yield {"properties": declared}


def _as_javascript(value: Any) -> str:
    """Like `canonical`, but integers are rounded to floating point first, as JavaScript rounds them."""
    return canonical(json.loads(json.dumps(value), parse_int=float))
