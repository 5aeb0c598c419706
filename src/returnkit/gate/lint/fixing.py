"""`lint --fix`: writes the missing types and stubs into a schema's own file."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from returnkit.gate.lint import json_types
from returnkit.gate.lint.json_edits import Insertion, JsonEditor
from returnkit.gate.lint.linting import findings
from returnkit.gate.lint.mends import AgreedMends
from returnkit.gate.lint.places import Places
from returnkit.gate.lint.rules import Finding, RuleSet
from returnkit.pointers import Steps
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.decoding import decode, encoding_of
from returnkit.reading.json_text import read_json
from returnkit.reading.source import Source
from returnkit.registry.folder import FolderWithDraft
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node, SchemaFile
from returnkit.storage import write_atomically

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
