"""`lint --fix`: writes the missing types and stubs into a schema's own file."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from returnkit.lint.ajv.vocabulary import INERT
from returnkit.lint.context import Places, is_only_about_objects, outcomes, reachable
from returnkit.lint.findings import Finding, RuleSet
from returnkit.lint.json_edits import Insertion, JsonEditor
from returnkit.lint.linter import findings
from returnkit.lint.stubs import Stub, name_meant, stub_for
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

# Merged:
# Which type or stub mends a finding, and whether adding it leaves the schema's meaning as it is.

_TESTS = ("not", "if", "oneOf", "contains")
"""Making a subschema below one of these stricter can make the whole schema accept more."""

_IDLE_FOR_OTHER_TYPES = INERT | {"$comment", "allOf", "anyOf"} | json_types.KEYWORDS_OF_TYPE["object"]


class TypeMend(NamedTuple):
    types: Types
    narrows: bool = False
    """Whether values that are not objects passed before, and will now fail."""


class Mends:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._schema = places.schema

    @cached_property
    def in_use(self) -> set[Node]:
        return set(self._reach([self._schema.root], HOLD_SUBSCHEMAS - DEFINITIONS))

    def type_for(self, node: Node) -> TypeMend | None:
        if "type" in node.keywords or "nullable" in node.keywords:
            return None
        known = self._places.at(node).types
        if "object" in known and self._is_guard_for_objects(node):
            return TypeMend(OBJECT)
        if known != ANY:
            return TypeMend(known) if _suits(node, known) else None
        return TypeMend(OBJECT, narrows=True) if self._is_meant_for_objects(node) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        """None where a stub would hide a misspelt name, let a forbidden field in, or be a fault itself."""
        patterns = map(str, node.under("patternProperties"))
        if (
            name_meant(node, name, self._places)
            or _restricts(node, "additionalProperties")
            or not self._places.field(self._places.at(node), name).types
            or any(name not in self._evaluated_by(closed) for closed in self._closed_by.get(node, ()))
            or any(js_patterns.finds(pattern, name, unicode=False) is not False for pattern in patterns)
        ):
            return None
        return stub_for(node, name, self._places)

    def _is_guard_for_objects(self, node: Node) -> bool:
        """Whether `node` is an `if` whose outcomes pass any other value, so that its own answer is moot."""
        if self._places.keyword_holding(node) != "if" or node in self._places.referrers:
            return False
        parent, _ = self._places.parents[node]
        starts = [node, *outcomes(parent)]
        return all(
            part.value is not False and part.keywords.keys() <= _IDLE_FOR_OTHER_TYPES
            for part in reachable(starts, ("allOf", "anyOf"))
        )

    def _is_meant_for_objects(self, node: Node) -> bool:
        """Whether `node` describes a whole value, and nothing hints that this may be other than an object."""
        if self._places.keyword_holding(node) in SAME_VALUE or node in self._tested:
            return False
        describers = [*self._places.at(node).facts, *self._places.referrers.get(node, ())]
        return is_only_about_objects(node, self._schema) and all(
            self._places.at(describer).types in (ANY, OBJECT) and not self._hints_at_other_types(describer)
            for describer in describers
        )

    def _hints_at_other_types(self, node: Node) -> bool:
        examples = node.keywords.get("examples")
        samples = [node.keywords.get("default", {}), *(examples if isinstance(examples, list) else ())]
        is_unknown = any(key in node.keywords and not self._schema.target(node, key) for key in REFERENCES)
        return is_unknown or not all(isinstance(sample, dict) for sample in samples)

    def _evaluated_by(self, node: Node) -> set[str]:
        return {name for part in self._places.applied(node) for name in part.under("properties")}

    def _reach(self, starts: list[Node], through: frozenset[str]) -> list[Node]:
        """Like `reachable`, but a dynamic reference may lead to any dynamic anchor."""
        found = reachable(starts, through, self._schema)
        if any("$dynamicRef" in node.keywords for node in found):
            anchored = [node for node in self._schema.nodes if "$dynamicAnchor" in node.keywords]
            return reachable([*starts, *anchored], through, self._schema)
        return found

    @cached_property
    def _tested(self) -> set[Node]:
        tests = [node for node, (_, keyword) in self._places.parents.items() if keyword in _TESTS]
        return set(self._reach(tests, HOLD_SUBSCHEMAS - DEFINITIONS))

    @cached_property
    def _closed_by(self) -> dict[Node, list[Node]]:
        """For each subschema, those whose `unevaluatedProperties` would take notice of a stub in it."""
        closed_by: dict[Node, list[Node]] = {}
        for closed in self._schema.nodes:
            if _restricts(closed, "unevaluatedProperties"):
                for node in self._reach([closed], SAME_VALUE):
                    closed_by.setdefault(node, []).append(closed)
        return closed_by


def _restricts(node: Node, keyword: str) -> bool:
    return node.keywords.get(keyword, True) not in (True, {})


def _suits(node: Node, types: Types) -> bool:
    """Whether Ajv would find no fault with `node`, or with a type in its branches, if it stated `types`."""
    needs = [json_types.APPLIES_TO[keyword] for keyword in node.keywords if keyword in json_types.APPLIES_TO]
    stated = filter(None, (json_types.declared(part.keywords) for part in reachable([node], SAME_VALUE)))
    return bool(types) and all(needed & types for needed in needs) and all(own <= types for own in stated)


class AgreedMends:
    """The mends on which all the schemas that use a subschema agree. The first view is the file's own."""

    def __init__(self, views: Sequence[Places]) -> None:
        self._views = [Mends(places) for places in views]

    def type_for(self, node: Node) -> TypeMend | None:
        first, *others = (mends.type_for(node) for mends in self._users(node))
        return first if all(other == first for other in others) else None

    def stub_for(self, node: Node, name: str) -> Stub | None:
        stubs = [mends.stub_for(node, name) for mends in self._users(node)]
        if None in stubs:
            return None
        # Where they differ on the field's type, the stub that says nothing suits them all.
        return stubs[0] if all(stub == stubs[0] for stub in stubs) else True

    def _users(self, node: Node) -> list[Mends]:
        return [mends for mends in self._views if node in mends.in_use] or self._views[:1]


_MENDED_BY_A_TYPE = ("missing-type", "conditional-type")
_BEFORE_TYPE = ("$schema", "$id", "$dynamicAnchor", "$comment", "title", "description", "$ref")
_NARROWED = (
    '--fix added "type": "object" here, so a value that is not an object no longer passes\n'
    "if other types are meant to pass, list them in type"
)


class _Round(NamedTuple):
    insertions: list[Insertion]
    mended: int
    narrowed: list[Steps]


def fix_schema(
    schema: Schema,
    rules: RuleSet = "all",
    ignore: Collection[str] = (),
    *,
    notes: list[Problem] | None = None,
    users: Sequence[Schema] = (),
) -> int:
    """Mend what can be mended in the schema's own JSON file, and return how many findings that was.

    `notes` gains a warning for each added type that makes the schema accept less. Raises `OSError`.
    `users` are the other schemas that refer to the file: it is mended as they use it.
    """
    file = schema.root.file
    if file.path is None or file.document.syntax != "json":
        return 0
    content = Path(file.path).read_bytes()
    try:
        decode(content, file.name)  # raises for what the next line could not decode
        whole = content.decode(encoding_of(content))
        text = whole.lstrip("\ufeff")
        mended_text, mended, narrowed = _mend(schema, users, text, rules, ignore)
        content = (whole.removesuffix(text) + mended_text).encode(encoding_of(content))
        document = read_json(decode(content, file.name).block())
    except UnreadableError:  # it has changed since it was read, or the mends would take it past a limit
        return 0
    if mended:
        write_atomically(Path(file.path), content)
    if notes is not None:
        for steps in narrowed:
            notes.append(document.problem("narrowed", _NARROWED, (*steps, "type"), level="warning"))
    return mended


def _mend(
    schema: Schema, users: Sequence[Schema], text: str, rules: RuleSet, ignore: Collection[str]
) -> tuple[str, int, list[Steps]]:
    """One mend can make another provable, or make Ajv see a new fault, so this goes on until none is left."""
    original = schema.root.file
    mended = 0
    narrowed: list[Steps] = []
    while True:
        # The text keeps its own line endings, so that offsets into it are exact.
        file = SchemaFile(read_json(Source(original.name, text).block()), original.location, original.path)
        views = [_view(schema, file, file), *(_view(user, user.root.file, file) for user in users)]
        found = _findings_in(file, views, rules, ignore)
        editor, mends = JsonEditor(file.document), AgreedMends(views)
        step = _add_types(found, mends, editor) or _add_stubs(found, mends, editor)
        if step is None:
            return text, mended, narrowed
        text = editor.apply(step.insertions)
        mended += step.mended
        narrowed += step.narrowed


def _view(schema: Schema, root: SchemaFile, draft: SchemaFile) -> Places:
    """`schema` read again from `root`, with `draft` in place of the file that is being mended."""
    return Places(Schema(schema.name, root, FolderWithDraft(schema.folder, draft)), across_files=True)


def _findings_in(
    file: SchemaFile, views: list[Places], rules: RuleSet, ignore: Collection[str]
) -> list[Finding]:
    found = dict.fromkeys(finding for view in views for finding in findings(view, rules))
    return [finding for finding in found if finding.node.file is file and finding.problem.code not in ignore]


def _add_types(found: list[Finding], mends: AgreedMends, editor: JsonEditor) -> _Round | None:
    nodes = [finding.node for finding in found if finding.problem.code in _MENDED_BY_A_TYPE]
    chosen = {node: mend for node in dict.fromkeys(nodes) if (mend := mends.type_for(node))}
    insertions = []
    for node, mend in chosen.items():
        after = _last(takewhile(lambda keyword: keyword in _BEFORE_TYPE, node.keywords))
        insertions.append(editor.add(node.steps, {"type": json_types.as_keyword(mend.types)}, after))
    narrowed = [node.steps for node, mend in chosen.items() if mend.narrows]
    return _Round(insertions, sum(node in chosen for node in nodes), narrowed) if chosen else None


def _add_stubs(found: list[Finding], mends: AgreedMends, editor: JsonEditor) -> _Round | None:
    chosen: dict[Node, dict[str, Any]] = {}
    for _, node, name in found:
        if name is not None and (stub := mends.stub_for(node, name)):
            chosen.setdefault(node, {})[name] = stub
    insertions = [_stub_insertion(node, stubs, editor) for node, stubs in chosen.items()]
    return _Round(insertions, sum(map(len, chosen.values())), []) if chosen else None


def _stub_insertion(node: Node, stubs: dict[str, Any], editor: JsonEditor) -> Insertion:
    if "properties" in node.keywords:
        return editor.add((*node.steps, "properties"), stubs, after=_last(node.value["properties"]))
    return editor.add(node.steps, {"properties": stubs}, after="required")


def _last(keys: Iterable[str]) -> str | None:
    return next(reversed(list(keys)), None)
