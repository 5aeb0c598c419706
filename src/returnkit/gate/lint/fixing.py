"""`lint --fix`: writes the missing types and stubs into a schema's own file."""

from collections.abc import Collection, Sequence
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
        decode(content, file.name)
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
        notes += (document.problem("narrowed", _NARROWED, (*s, "type"), level="warning") for s in narrowed)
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
        roots = [(schema, file), *((user, user.root.file) for user in users)]
        drafts = [Schema(old.name, root, FolderWithDraft(old.folder, file)) for old, root in roots]
        views = [Places(draft, across_files=True) for draft in drafts]
        wanted = (f for view in views for f in findings(view, rules) if f.node.file is file)
        found = list(dict.fromkeys(f for f in wanted if f.problem.code not in ignore))
        editor, mends = JsonEditor(file.document), AgreedMends(views)
        step = _add_types(found, mends, editor) or _add_stubs(found, mends, editor)
        if step is None:
            return text, mended, narrowed
        text = editor.apply(step.insertions)
        mended += step.mended
        narrowed += step.narrowed


def _add_types(found: list[Finding], mends: AgreedMends, editor: JsonEditor) -> _Round | None:
    nodes = [finding.node for finding in found if finding.problem.code in _MENDED_BY_A_TYPE]
    chosen = {node: mend for node in dict.fromkeys(nodes) if (mend := mends.type_for(node))}
    insertions = []
    for node, mend in chosen.items():
        after = [None, *takewhile(_BEFORE_TYPE.__contains__, node.keywords)][-1]
        insertions.append(editor.add(node.steps, {"type": json_types.as_keyword(mend.types)}, after))
    narrowed = [node.steps for node, mend in chosen.items() if mend.narrows]
    return _Round(insertions, sum(node in chosen for node in nodes), narrowed) if chosen else None


def _add_stubs(found: list[Finding], mends: AgreedMends, editor: JsonEditor) -> _Round | None:
    chosen: dict[Node, dict[str, Any]] = {}
    for _, node, name in found:
        if name is not None and (stub := mends.stub_for(node, name)):
            chosen.setdefault(node, {})[name] = stub
    insertions = [
        editor.add((*node.steps, "properties"), stubs, [None, *node.value["properties"]][-1])
        if "properties" in node.keywords
        else editor.add(node.steps, {"properties": stubs}, "required")
        for node, stubs in chosen.items()
    ]
    return _Round(insertions, sum(map(len, chosen.values())), []) if chosen else None
