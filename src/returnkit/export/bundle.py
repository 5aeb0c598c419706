"""A schema and all that it refers to, as one draft 2020-12 schema whose references are all local.

Each reference's target is copied under `$defs`, never inlined, because strict Ajv checks an inlined subschema
against its surroundings. No `$id` or anchor is left, so a dynamic reference is resolved here, once for each scope.
A schema is refused if draft 2020-12 would give it different verdicts.
"""

import json
import re
from typing import Any, NoReturn

from returnkit.problems import Problem, UnusableError
from returnkit.registry.map import schema_name
from returnkit.schema import patterns
from returnkit.schema.js_patterns import syntax_fault
from returnkit.schema.keywords import HOLD_A_MAP, HOLD_SUBSCHEMAS, METASCHEMAS, REFERENCES, draft_named
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema, Scope, literal_schema
from returnkit.text import quote, unused_name
from returnkit.validation.metaschema import check_schema
from returnkit.values import value_at

DEFINITION = "#/$defs/"

_MOST_DEFINITIONS = 10_000

Keywords = dict[str, Any]


class Bundle:
    """A bundle as a `Schema`, which can trace each of its subschemas back to the user's files."""

    def __init__(self, source: Schema) -> None:
        """Raises `UnusableError` as `bundle` does."""
        bundler = _Bundler(source)
        self._value = bundler.run()
        self.schema = reopened(self._value, source.name)
        self._origins = bundler.origins

    def warning(self, node: Node, code: str, message: str, keyword: str | None = None) -> Problem:
        """A warning at `keyword` in the user's own file, or at the subschema if the file spells it differently."""
        origin = self._origins[id(value_at(self._value, node.steps))]
        steps = [keyword] if keyword in origin.keywords else []
        return origin.problem(code, message, *steps, level="warning", at_key=bool(steps))


def bundle(schema: Schema) -> Keywords | bool:
    """The bundle as JSON. Raises `UnusableError` if the schema is invalid, or if no bundle could keep its verdicts."""
    copy: Keywords | bool = json.loads(json.dumps(_Bundler(schema).run()))
    return copy


def reopened(bundled: Keywords | bool, name: str) -> Schema:
    """Load a bundle's JSON as a `Schema`."""
    return literal_schema(name, bundled, "bundle.json")


def refers_to_metaschema(bundled: Schema, node: Node) -> bool:
    """Whether a subschema of a bundle has the one kind of `$ref` that leads outside it."""
    return "$ref" in node.rules and bundled.target(node) is None


class _Bundler:
    def __init__(self, schema: Schema) -> None:
        check_schema(schema)
        for node in schema.nodes:
            _check_dialect(node)
        self.schema = schema
        self.origins: dict[int, Node] = {}
        """For the `id` of each copied subschema, the original."""
        self._references: dict[tuple[Node, Scope], str] = {}
        self._pending: list[tuple[str, Node, Scope]] = []
        self._names: set[str] = set()
        self._counts_evaluated_items = any("unevaluatedItems" in node.keywords for node in schema.nodes)

    def run(self) -> Keywords | bool:
        root = self.schema.root
        scope = self.schema.enter(root)
        self._references[root, scope] = "#"
        body = self._copy(root, scope)
        if isinstance(body, bool):
            return body
        whole = {"$schema": METASCHEMAS["2020-12"], **body}
        self.origins[id(whole)] = root
        for name, node, scope in self._pending:  # copying one definition may add others
            whole.setdefault("$defs", {})[name] = self._copy(node, scope)
        return whole

    def _copy(self, node: Node, scope: Scope) -> Keywords | bool:
        if isinstance(node.value, bool):
            return node.value
        copy: Keywords = {}
        self.origins[id(copy)] = node
        scope, references = self.schema.enter(node, scope), []
        for keyword, value in node.rules.items():
            if keyword in ("contentMediaType", "contentEncoding"):
                _check_content_keyword(node, keyword)
            if keyword in REFERENCES:
                references.append(self._reference(node, keyword, scope))
                copy.setdefault("$ref", references[0])
            elif keyword in HOLD_SUBSCHEMAS:
                copy[keyword] = self._copy_subschemas(node, node.written_as(keyword), value, scope)
            else:
                copy[keyword] = value
        if "contains" in copy and node.file.draft != "2020-12" and self._counts_evaluated_items:
            reason = f"unevaluatedItems takes account of contains in 2020-12, but not in {node.file.draft}"
            _refuse(node, "contains", reason)
        _respell_patterns(copy)
        for part in _place_references(copy, references):
            self.origins[id(part)] = node
        return copy

    def _copy_subschemas(self, node: Node, keyword: str, value: Any, scope: Scope) -> Any:
        if keyword in HOLD_A_MAP:  # in dependencies, a list of names may stand for a subschema
            return {
                name: held if isinstance(held, list) else self._copy(node.child(keyword, name), scope)
                for name, held in value.items()
            }
        if isinstance(value, list):
            return [self._copy(child, scope) for child in node.under(keyword).values()]
        return self._copy(node.child(keyword), scope)

    def _reference(self, node: Node, keyword: str, scope: Scope) -> str:
        target = self.schema.target_in(scope, node, keyword)
        if target is None:
            return self._metaschema(node, keyword)
        key = target, self.schema.enter(target, scope)
        if key not in self._references:
            if len(self._pending) == _MOST_DEFINITIONS:
                _refuse(node, keyword, f"it would need more than {_MOST_DEFINITIONS:,} definitions")
            name = unused_name(_name_for(target), self._names)
            self._references[key] = DEFINITION + name
            self._pending.append((name, *key))
        return self._references[key]

    def _metaschema(self, node: Node, keyword: str) -> str:
        """The reference to the 2020-12 metaschema, which can stay because every validator has that built in."""
        reference = node.value[keyword]
        if reference.rstrip("#") != METASCHEMAS["2020-12"]:
            _refuse(node, keyword, f"{quote(reference)} is not the whole metaschema of draft 2020-12")
        if any(other.keywords.get("$dynamicAnchor") == "meta" for other in self.schema.nodes):
            _refuse(node, keyword, 'it extends the metaschema through the dynamic anchor "meta"')
        return METASCHEMAS["2020-12"]


def _place_references(copy: Keywords, references: list[str]) -> list[Keywords]:
    """Leave at most one reference as `$ref`, and put the others first in `allOf`. Returns those new parts."""
    # Type generators let the fields beside a $ref replace its own, but they merge those of an allOf.
    # Strict Ajv compiles not, anyOf and oneOf between the two, and they may need the fields of the $ref.
    if references and "properties" in copy and copy.keys().isdisjoint(("not", "anyOf", "oneOf")):
        del copy["$ref"]
    else:
        references = references[1:]
    parts = [{"$ref": reference} for reference in references]
    if parts:
        copy["allOf"] = [*parts, *copy.get("allOf", ())]
    return parts


def _respell_patterns(copy: Keywords) -> None:
    """Remove needless escapes such as `\\-`, which returnkit accepts but Ajv cannot compile."""

    def portable(pattern: str) -> str:
        return patterns.respell(pattern) if syntax_fault(pattern) else pattern

    if "pattern" in copy:
        copy["pattern"] = portable(copy["pattern"])
    if written := copy.get("patternProperties"):
        respelt = {portable(pattern): child for pattern, child in written.items()}
        copy["patternProperties"] = respelt if len(respelt) == len(written) else written


def _name_for(node: Node) -> str:
    names = [step for step in node.steps if isinstance(step, str)]
    return definition_name(names[-1] if names else schema_name(node.file.name))


def definition_name(text: str) -> str:
    """A name for `$defs` that needs no escaping in a reference."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-_") or "definition"


def _check_dialect(node: Node) -> None:
    """Refuse a `$schema` under which the keywords may not mean what their file's draft says."""
    declared = node.keywords.get("$schema")
    if isinstance(declared, str) and draft_named(declared) != node.file.draft:
        what = "another draft than its file's" if draft_named(declared) else "a custom metaschema"
        _refuse(node, "$schema", f"{quote(declared)} is {what}, and an export has only one $schema")


def _check_content_keyword(node: Node, keyword: str) -> None:
    """Refuse a `contentEncoding` or a `contentMediaType` that draft-07 validators check."""
    value = node.value[keyword]
    is_checked = value == "application/json" or value.startswith(("base16", "base32", "base64"))
    if is_checked and node.file.draft == "draft-07":
        _refuse(node, keyword, f"{keyword} is a rule in draft-07, but only an annotation in draft 2020-12")


def _refuse(node: Node, keyword: str, reason: str) -> NoReturn:
    message = f"this schema cannot be exported: {reason}"
    raise UnusableError([node.problem("export", message, keyword, at_key=True)])
