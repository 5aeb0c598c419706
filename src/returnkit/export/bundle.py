"""A schema and all that it refers to, as one draft 2020-12 schema whose references are all local.

Each reference's target is copied under `$defs`, never inlined: strict Ajv judges an inlined subschema by its
surroundings. No `$id` or anchor is left, so a dynamic reference is settled here, once for each way to it.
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

DEFINITION = "#/$defs/"


_MOST_DEFINITIONS = 10_000


class Copy(dict[str, Any]):
    """A subschema of a bundle, which knows where it was written."""

    def __init__(self, origin: Node) -> None:
        super().__init__()
        self.origin = origin

    def warning(self, code: str, message: str, keyword: str | None = None) -> Problem:
        """A warning at `keyword` in the user's own file, or at the subschema if it is spelt otherwise there."""
        steps = [keyword] if keyword in self.origin.keywords else []
        return self.origin.problem(code, message, *steps, level="warning", at_key=bool(steps))


def bundle(schema: Schema) -> dict[str, Any] | bool:
    """Raises `UnusableError` if the schema is unsound, or if no bundle could keep its verdicts."""
    plain: dict[str, Any] | bool = json.loads(json.dumps(traced_bundle(schema)))
    return plain


def traced_bundle(schema: Schema) -> Copy | bool:
    """The bundle, in which each subschema other than `true` and `false` is a `Copy`."""
    check_schema(schema)
    for node in schema.nodes:
        check_dialect(node)
    return _Bundler(schema).run()


def resolve(bundled: Copy, reference: str) -> Any:
    """The subschema that one of the bundle's references leads to. None for the metaschema."""
    return bundled if reference == "#" else bundled.get("$defs", {}).get(reference.removeprefix(DEFINITION))


def reopened(bundled: dict[str, Any] | bool, name: str) -> Schema:
    """A bundle as a schema in its own right."""
    return literal_schema(name, bundled, "bundle.json")


class _Bundler:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._references: dict[tuple[Node, Scope], str] = {}
        self._pending: list[tuple[str, Node, Scope]] = []
        self._names: set[str] = set()
        self._counts_evaluated_items = any("unevaluatedItems" in node.keywords for node in schema.nodes)

    def run(self) -> Copy | bool:
        root = self.schema.root
        scope = self.schema.enter(root)
        self._references[root, scope] = "#"
        body = self._copy(root, scope)
        if isinstance(body, bool):
            return body
        whole = Copy(root)
        whole.update({"$schema": METASCHEMAS["2020-12"], **body})
        for name, node, scope in self._pending:  # it grows on the way
            whole.setdefault("$defs", {})[name] = self._copy(node, scope)
        return whole

    def _copy(self, node: Node, scope: Scope) -> Copy | bool:
        if isinstance(node.value, bool):
            return node.value
        scope, copy, references = self.schema.enter(node, scope), Copy(node), []
        for keyword, value in node.rules.items():
            if keyword in ("contentMediaType", "contentEncoding"):
                check_content_keyword(node, keyword)
            if keyword in REFERENCES:
                references.append(self._reference(node, keyword, scope))
                copy.setdefault("$ref", references[0])
            elif keyword in HOLD_SUBSCHEMAS:
                copy[keyword] = self._copy_subschemas(node, node.written_as(keyword), value, scope)
            else:
                copy[keyword] = value
        if "contains" in copy and node.file.draft != "2020-12" and self._counts_evaluated_items:
            reason = f"unevaluatedItems heeds contains in 2020-12, but not in {node.file.draft}"
            refuse(node, "contains", reason)
        _respell_patterns(copy)
        _place_references(copy, references)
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
                refuse(node, keyword, f"it would need more than {_MOST_DEFINITIONS:,} definitions")
            name = unused_name(_name_for(target), self._names)
            self._references[key] = DEFINITION + name
            self._pending.append((name, *key))
        return self._references[key]

    def _metaschema(self, node: Node, keyword: str) -> str:
        """Every validator of a draft carries that draft's metaschema, so a reference to it can stay."""
        reference = node.value[keyword]
        if reference.rstrip("#") != METASCHEMAS["2020-12"]:
            refuse(node, keyword, f"{quote(reference)} is not the whole metaschema of draft 2020-12")
        if any(other.keywords.get("$dynamicAnchor") == "meta" for other in self.schema.nodes):
            refuse(node, keyword, 'it extends the metaschema through the dynamic anchor "meta"')
        return METASCHEMAS["2020-12"]


def _place_references(copy: Copy, references: list[str]) -> None:
    """Leave at most one reference as `$ref`, and put the others first in `allOf`."""
    # Type generators let the fields beside a $ref replace its own, but they merge those of an allOf.
    # Strict Ajv compiles not, anyOf and oneOf between the two, and they may need the fields of the $ref.
    if references and "properties" in copy and copy.keys().isdisjoint(("not", "anyOf", "oneOf")):
        del copy["$ref"]
    else:
        references = references[1:]
    for reference in reversed(references):
        part = Copy(copy.origin)
        part["$ref"] = reference
        copy["allOf"] = [part, *copy.get("allOf", ())]


def _respell_patterns(copy: Copy) -> None:
    """returnkit forgives a needless escape such as `\\-`, which Ajv cannot compile."""

    def portable(pattern: str) -> str:
        return patterns.respell(pattern) if syntax_fault(pattern) else pattern

    if "pattern" in copy:
        copy["pattern"] = portable(copy["pattern"])
    if written := copy.get("patternProperties"):
        respelt = {portable(pattern): child for pattern, child in written.items()}
        copy["patternProperties"] = respelt if len(respelt) == len(written) else written


def _name_for(node: Node) -> str:
    """A name that needs no escaping in a reference."""
    names = [step for step in node.steps if isinstance(step, str)]
    name = names[-1] if names else schema_name(node.file.name)
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-_") or "definition"


# Merged:
# Schemas that cannot be exported, because draft 2020-12 would give them other verdicts.


def check_dialect(node: Node) -> None:
    """Refuse a `$schema` under which the keywords may not mean what their file's draft says."""
    declared = node.keywords.get("$schema")
    if isinstance(declared, str) and draft_named(declared) != node.file.draft:
        what = "another draft than its file's" if draft_named(declared) else "a custom metaschema"
        refuse(node, "$schema", f"{quote(declared)} is {what}, and an export has only one $schema")


def check_content_keyword(node: Node, keyword: str) -> None:
    """Refuse a `contentEncoding` or a `contentMediaType` that draft-07 validators check."""
    value = node.value[keyword]
    is_checked = value == "application/json" or value.startswith(("base16", "base32", "base64"))
    if is_checked and node.file.draft == "draft-07":
        refuse(node, keyword, f"{keyword} is a rule in draft-07, but only a remark in draft 2020-12")


def refuse(node: Node, keyword: str, reason: str) -> NoReturn:
    message = f"this schema cannot be exported: {reason}"
    raise UnusableError([node.problem("export", message, keyword, at_key=True)])
