"""`lint --fix`: writes missing types and stubs into a schema's own file.

A fix keeps every verdict. The one exception is an added `"type": "object"`, which is reported as a warning.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from returnkit.lint.ajv.vocabulary import INERT
from returnkit.lint.context import Contexts, is_only_about_objects, outcomes
from returnkit.lint.findings import Finding
from returnkit.lint.json_edits import Insertion, JsonEditor
from returnkit.lint.linter import findings
from returnkit.lint.stubs import Stub, name_meant, stub_for
from returnkit.lint.table import RuleSet, rule_for
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.json_text import read_json
from returnkit.reading.source import Source, decode, encoding_of
from returnkit.schema import js_patterns, json_types
from returnkit.schema.folder import FolderWithDraft
from returnkit.schema.json_types import ANY, OBJECT, Types
from returnkit.schema.keywords import DEFINITIONS, HOLD_SUBSCHEMAS, REFERENCES, SAME_VALUE
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.schema import Schema
from returnkit.storage import write_atomically
from returnkit.values import Steps

_TESTS = ("not", "if", "oneOf", "contains")
"""Making a subschema below one of these stricter can make the whole schema accept more."""

_PASS_OTHER_TYPES = INERT | {"$comment", "allOf", "anyOf"} | json_types.KEYWORDS_OF_TYPE["object"]

_BEFORE_TYPE = ("$schema", "$id", "$dynamicAnchor", "$comment", "title", "description", "$ref")
_NARROWED = (
    '--fix added "type": "object" here, so a value that is not an object no longer passes\n'
    "if other types are meant to pass, list them in type"
)


class _TypeFix(NamedTuple):
    types: Types
    narrows: bool = False
    """Whether values that are not objects passed before, and will now fail."""


class _Fixes:
    """Chooses the type or the stub that is safe to add to a subschema, as one schema uses it."""

    def __init__(self, contexts: Contexts) -> None:
        self._contexts = contexts
        self._schema = contexts.schema

    @cached_property
    def in_use(self) -> set[Node]:
        return set(self._reach([self._schema.root], HOLD_SUBSCHEMAS - DEFINITIONS))

    def type_for(self, node: Node) -> _TypeFix | None:
        if "type" in node.keywords or "nullable" in node.keywords:
            return None
        known = self._contexts.at(node).types
        if "object" in known and self._is_guard_for_objects(node):
            return _TypeFix(OBJECT)
        if known != ANY:
            return _TypeFix(known) if _suits(node, known, self._schema) else None
        return _TypeFix(OBJECT, narrows=True) if self._is_meant_for_objects(node) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        """None where a stub would hide a misspelt name, let a forbidden field in, or be a finding itself."""
        patterns = map(str, node.under("patternProperties"))
        if (
            name_meant(node, name, self._contexts)
            or _restricts(node, "additionalProperties")
            or not self._contexts.field(self._contexts.at(node), name).types
            or any(name not in self._schema.view(closed).fields for closed in self._closed_by.get(node, ()))
            or any(js_patterns.finds(pattern, name, unicode=False) is not False for pattern in patterns)
        ):
            return None
        return stub_for(node, name, self._contexts)

    def _is_guard_for_objects(self, node: Node) -> bool:
        """Whether `node` is an `if` whose outcomes pass any other value, so that only objects matter to it."""
        if self._contexts.keyword_holding(node) != "if" or node in self._contexts.referrers:
            return False
        parent, _ = self._contexts.parents[node]
        starts = [node, *outcomes(parent)]
        return all(
            part.value is not False and part.keywords.keys() <= _PASS_OTHER_TYPES
            for part in self._schema.reachable(starts, ("allOf", "anyOf"), references=False)
        )

    def _is_meant_for_objects(self, node: Node) -> bool:
        """Whether `node` describes a whole value, and nothing hints that this may be other than an object."""
        if self._contexts.keyword_holding(node) in SAME_VALUE or node in self._tested:
            return False
        describers = [*self._contexts.at(node).nodes, *self._contexts.referrers.get(node, ())]
        return is_only_about_objects(node, self._schema, references=True) and all(
            self._contexts.at(describer).types in (ANY, OBJECT) and not self._hints_at_other_types(describer)
            for describer in describers
        )

    def _hints_at_other_types(self, node: Node) -> bool:
        examples = node.keywords.get("examples")
        samples = [node.keywords.get("default", {}), *(examples if isinstance(examples, list) else ())]
        is_unknown = any(key in node.keywords and not self._schema.target(node, key) for key in REFERENCES)
        return is_unknown or not all(isinstance(sample, dict) for sample in samples)

    def _reach(self, starts: list[Node], through: frozenset[str]) -> list[Node]:
        """Like `Schema.reachable`, but a dynamic reference may lead to any dynamic anchor."""
        found = self._schema.reachable(starts, through)
        if any("$dynamicRef" in node.keywords for node in found):
            anchored = [node for node in self._schema.nodes if "$dynamicAnchor" in node.keywords]
            return self._schema.reachable([*starts, *anchored], through)
        return found

    @cached_property
    def _tested(self) -> set[Node]:
        tests = [node for node, (_, keyword) in self._contexts.parents.items() if keyword in _TESTS]
        return set(self._reach(tests, HOLD_SUBSCHEMAS - DEFINITIONS))

    @cached_property
    def _closed_by(self) -> dict[Node, list[Node]]:
        """For each subschema, those whose `unevaluatedProperties` would be affected by a stub in it."""
        closed_by: dict[Node, list[Node]] = {}
        for closed in self._schema.nodes:
            if _restricts(closed, "unevaluatedProperties"):
                for node in self._reach([closed], SAME_VALUE):
                    closed_by.setdefault(node, []).append(closed)
        return closed_by


def _restricts(node: Node, keyword: str) -> bool:
    return node.keywords.get(keyword, True) not in (True, {})


def _suits(node: Node, types: Types, schema: Schema) -> bool:
    """Whether Ajv would accept `node` and the types in its branches if it stated `types`."""
    needs = [json_types.APPLIES_TO[keyword] for keyword in node.keywords if keyword in json_types.APPLIES_TO]
    parts = schema.reachable([node], SAME_VALUE, references=False)
    stated = filter(None, (json_types.declared(part.keywords) for part in parts))
    return bool(types) and all(needed & types for needed in needs) and all(own <= types for own in stated)


class _AgreedFixes:
    """The fixes on which all the schemas that use a subschema agree. The first is the file's own."""

    def __init__(self, users: Sequence[Contexts]) -> None:
        self._each = [_Fixes(contexts) for contexts in users]

    def type_for(self, node: Node) -> _TypeFix | None:
        first, *others = (fixes.type_for(node) for fixes in self._users(node))
        return first if all(other == first for other in others) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        stubs = [fixes.stub_for(node, name) for fixes in self._users(node)]
        if None in stubs:
            return None
        # Where they differ on the field's type, the stub that says nothing suits them all.
        return stubs[0] if all(stub == stubs[0] for stub in stubs) else True

    def _users(self, node: Node) -> list[_Fixes]:
        return [fixes for fixes in self._each if node in fixes.in_use] or self._each[:1]


class _Round(NamedTuple):
    insertions: list[Insertion]
    fixed: int
    narrowed: list[Steps]


def fix_schema(
    schema: Schema,
    rules: RuleSet = "all",
    ignore: Collection[str] = (),
    *,
    notes: list[Problem] | None = None,
    users: Sequence[Schema] = (),
) -> int:
    """Fix the schema's own JSON file, and return the number of findings fixed.

    `notes` gains a warning for each added type that makes the schema accept less. Raises `OSError`.
    `users` are the other schemas that refer to the file: it is fixed as they use it.
    """
    file = schema.root.file
    if file.path is None or file.document.syntax != "json":
        return 0
    content = Path(file.path).read_bytes()
    try:
        decode(content, file.name)  # raises for what the next line could not decode
        whole = content.decode(encoding_of(content))
        text = whole.lstrip("\ufeff")
        fixed_text, fixed, narrowed = _fix_text(schema, users, text, rules, ignore)
        content = (whole.removesuffix(text) + fixed_text).encode(encoding_of(content))
        document = read_json(decode(content, file.name).block())
    except UnreadableError:  # it has changed since it was read, or the fixes would take it past a limit
        return 0
    if fixed:
        write_atomically(Path(file.path), content)
    if notes is not None:
        for steps in narrowed:
            notes.append(document.problem("narrowed", _NARROWED, (*steps, "type"), level="warning"))
    return fixed


def _fix_text(
    schema: Schema, users: Sequence[Schema], text: str, rules: RuleSet, ignore: Collection[str]
) -> tuple[str, int, list[Steps]]:
    """One fix can make another provable, or make Ajv see a new error, so this goes on until none is left."""
    original = schema.root.file
    fixed = 0
    narrowed: list[Steps] = []
    while True:
        # The text keeps its own line endings, so that offsets into it are exact.
        file = SchemaFile(read_json(Source(original.name, text).block()), original.location, original.path)
        all_contexts = [
            _contexts_with(schema, file, file),
            *(_contexts_with(user, user.root.file, file) for user in users),
        ]
        found = _findings_in(file, all_contexts, rules, ignore)
        editor, fixes = JsonEditor(file.document), _AgreedFixes(all_contexts)
        step = _add_types(found, fixes, editor) or _add_stubs(found, fixes, editor)
        if step is None:
            return text, fixed, narrowed
        text = editor.apply(step.insertions)
        fixed += step.fixed
        narrowed += step.narrowed


def _contexts_with(schema: Schema, root: SchemaFile, draft: SchemaFile) -> Contexts:
    """`schema` read again from `root`, with `draft` in place of the file that is being fixed."""
    return Contexts(Schema(schema.name, root, FolderWithDraft(schema.folder, draft)), across_files=True)


def _findings_in(
    file: SchemaFile, all_contexts: list[Contexts], rules: RuleSet, ignore: Collection[str]
) -> list[Finding]:
    found = dict.fromkeys(finding for contexts in all_contexts for finding in findings(contexts, rules))
    return [finding for finding in found if finding.node.file is file and finding.problem.code not in ignore]


def _add_types(found: list[Finding], fixes: _AgreedFixes, editor: JsonEditor) -> _Round | None:
    nodes = [finding.node for finding in found if rule_for(finding.problem.code).fixed_by_type]
    chosen = {node: fix for node in dict.fromkeys(nodes) if (fix := fixes.type_for(node))}
    insertions = []
    for node, fix in chosen.items():
        after = _last(takewhile(lambda keyword: keyword in _BEFORE_TYPE, node.keywords))
        insertions.append(editor.add(node.steps, {"type": json_types.as_keyword(fix.types)}, after))
    narrowed = [node.steps for node, fix in chosen.items() if fix.narrows]
    return _Round(insertions, sum(node in chosen for node in nodes), narrowed) if chosen else None


def _add_stubs(found: list[Finding], fixes: _AgreedFixes, editor: JsonEditor) -> _Round | None:
    chosen: dict[Node, dict[str, Any]] = {}
    for _, node, name in found:
        if name is not None and (stub := fixes.stub_for(node, name)):
            chosen.setdefault(node, {})[name] = stub
    insertions = [_stub_insertion(node, stubs, editor) for node, stubs in chosen.items()]
    return _Round(insertions, sum(map(len, chosen.values())), []) if chosen else None


def _stub_insertion(node: Node, stubs: dict[str, Any], editor: JsonEditor) -> Insertion:
    if "properties" in node.keywords:
        return editor.add((*node.steps, "properties"), stubs, after=_last(node.value["properties"]))
    return editor.add(node.steps, {"properties": stubs}, after="required")


def _last(keys: Iterable[str]) -> str | None:
    return next(reversed(list(keys)), None)
