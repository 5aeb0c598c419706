"""Edits the map with ruamel.yaml. Each edit is read back, to check its value and that no comment is lost."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from io import StringIO
from itertools import product, takewhile
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.source import decode, encoding_of
from returnkit.reading.yaml.reader import read_yaml
from returnkit.text import field_name, printable, quote
from returnkit.values import ABSENT, Edit, Steps, get, put, value_at
from returnkit.yaml_writer import is_plain

_COMMENT = re.compile(r"#.*\S|#")
_LINE_END = re.compile(r"\r\n?|\n")
_JSON_START = re.compile(r'\s*\{(?:\s*\n([ \t]*)| *)"')
_BY_HAND = "or add the role by hand"


def edit_map(content: bytes, name: str, edits: Iterable[Edit]) -> bytes:
    """Apply `edits`, keeping the file's encoding, byte-order mark and line endings.

    Raises `UnusableError` if an edit would lose a comment or change another value, as through an alias.
    """
    original = document = _read(content, name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ruamel.yaml warns of valid YAML, such as a reused anchor
        for edit in edits:
            document = _edited(document, edit, original)
    encoding = encoding_of(content)
    old = content.decode(encoding)
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    line_end = found[0] if (found := _LINE_END.search(old)) else "\n"
    return (mark + document.block.text.replace("\n", line_end)).encode(encoding)


def additions(path: Steps, present: Sequence[str], wanted: Iterable[str]) -> Iterator[Edit]:
    """The edits that add each missing one of `wanted` to the list at `path`, which holds `present`."""
    missing = [item for item in wanted if item not in present]
    if present:
        yield from (Edit((*path, index), item) for index, item in enumerate(missing, len(present)))
    elif missing:
        yield Edit(path, missing)


def _read(content: bytes | str, name: str) -> Document:
    return read_yaml(decode(content, name).block())


def _edited(document: Document, edit: Edit, original: Document) -> Document:
    """The first rewrite that reads back as intended. Errors are placed in `original`, the user's file."""
    while get(document.value, edit.steps[:-1]) in (None, ABSENT):
        edit = Edit(edit.steps[:-1], {edit.steps[-1]: edit.value})
    intended = put(document.value, edit.steps, edit.value)
    text = document.block.text
    why = f"without changing something else\nwrite it out in full, with no anchor, alias or merge key, {_BY_HAND}"
    try:
        comments = _comments(text)
        for candidate in _rewrites(text, edit, intended):
            try:
                edited = _read(candidate, document.block.source.name)
            except UnreadableError:
                continue
            if edited.value != intended:
                continue
            kept = iter(_comments(candidate))
            lost = next((comment for comment in comments if comment not in kept), None)
            if lost is None:
                return edited
            why = f"without losing or moving the comment {quote(lost)}\nput it on a line above its key, {_BY_HAND}"
    except KeyError:
        why = f"because a key on its path has a tag\nremove the tag, {_BY_HAND}"
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}" if mark else "the map"
        cause = printable(str(getattr(error, "problem", error)))
        why = f"because ruamel.yaml cannot read {where}: {cause}\nrewrite that, {_BY_HAND}"
    path = edit.steps[:-1] or edit.steps
    place = () if get(original.value, path) is ABSENT else path
    raise UnusableError([original.problem("map", f"{field_name(path)} cannot be edited {why}", place)])


def _rewrites(text: str, edit: Edit, intended: Any) -> Iterator[str]:
    """The edited text: first with only the changed lines replaced, then all as ruamel.yaml writes it."""
    ending = "\n" if text.endswith("\n") else ""
    if (start := _JSON_START.match(text)) and _is_json(text):
        yield json.dumps(intended, indent=start[1], ensure_ascii=False) + ending
    lines = text.removesuffix("\n").split("\n")
    indents = min(
        product((2, 4, 3), (2, 0, 4)), key=lambda indents: len(set(_dump(text, *indents)) - set(lines))
    )
    before, after = _dump(text, *indents), _dump(text, *indents, edit)
    yield "\n".join(_patched(lines, before, after)) + ending
    yield "\n".join(after) + ending


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


class _TextResolver(VersionedResolver):
    """Reads plain scalars as text, so that `007`, `~` or a date is written back as it was."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return super().resolve(kind, value, implicit if value in ("", "<<") else (False, False))


def _dump(text: str, indent: int, dash_indent: int, edit: Edit | None = None) -> list[str]:
    """The lines that ruamel.yaml writes for `text`, with `edit` applied."""
    yaml = YAML()
    yaml.Resolver = _TextResolver
    yaml.preserve_quotes = True
    yaml.width = 2**20
    yaml.indent(mapping=indent, sequence=dash_indent + 2, offset=dash_indent)
    tree = yaml.load(_without_tabs(text))
    if edit:
        parent, step = value_at(tree, edit.steps[:-1]), edit.steps[-1]
        if isinstance(parent, CommentedSeq):
            _append(parent, edit.value)
        elif step in parent and isinstance(edit.value, str):
            parent[step] = edit.value  # ruamel.yaml keeps the old value's quotes
        else:
            parent.update(_styled({step: edit.value}, parent if len(edit.steps) > 1 else None))
    stream = StringIO()
    yaml.dump(tree, stream)
    return stream.getvalue().removesuffix("\n").split("\n")


def _without_tabs(text: str) -> str:
    """ruamel.yaml refuses a tab between tokens, which YAML allows. Unchanged lines keep theirs."""
    return text.replace("\t", " ")


def _append(items: CommentedSeq, value: Any) -> None:
    if items.ca.items or items.ca.end:
        items.fa.set_block_style()  # ruamel.yaml drops comments between brackets
    elif not items:
        items.fa.set_flow_style()
    items.anchor.always_dump = True
    items.append(_styled(value, items[-1] if items else None))


def _styled(value: Any, model: Any) -> Any:
    """`value` as a node with the quotes and the flow or block style of `model`, its neighbour."""
    if isinstance(value, str):
        if isinstance(model, SingleQuotedScalarString | DoubleQuotedScalarString):
            return type(model)(value)
        # ruamel.yaml would leave "yes" unquoted, which YAML 1.1 reads as true.
        return value if is_plain(value) else DoubleQuotedScalarString(value)
    if isinstance(value, bool):
        return value
    node: CommentedMap | CommentedSeq
    if isinstance(value, list):
        model = model if isinstance(model, CommentedSeq) else None
        node = CommentedSeq(_styled(item, model[-1] if model else None) for item in value)
        is_flow = not model or model.fa.flow_style()
    else:
        fields = dict(model) if isinstance(model, CommentedMap) else {}
        last = next(reversed(fields), None)
        node = CommentedMap(
            (_styled(key, last), _styled(member, fields.get(key, fields.get(last))))
            for key, member in value.items()
        )
        is_flow = fields and model.fa.flow_style()
    if is_flow:
        node.fa.set_flow_style()
    return node


def _patched(lines: list[str], before: list[str], after: list[str]) -> list[str]:
    """Apply to `lines` the one change between two dumps, so that ruamel.yaml reformats nothing else."""
    start = _common_length(before, after)
    tail = _common_length(before[start:][::-1], after[start:][::-1])
    end, new = len(before) - tail, after[start : len(after) - tail]
    if start == end and new:
        # ruamel.yaml appends below the blank lines and comments that introduce the next key.
        introduction = re.compile(rf"\s*$| {{0,{_indent(new[0])}}}#")
        while start and introduction.match(before[start - 1]):
            start = end = start - 1
    # Pairs of line numbers at which the dump and the file are at the same place.
    matcher = SequenceMatcher(None, _squeezed(before), _squeezed(lines), autojunk=False)
    aligned = [
        (0, 0),
        *((i + n, j + n) for i, j, size in matcher.get_matching_blocks() for n in range(size + 1)),
    ]
    stop = min(pair for pair in aligned if pair[0] >= end)
    first = max(pair for pair in aligned if pair[0] <= start and pair <= stop)
    return [*lines[: first[1]], *before[first[0] : start], *new, *before[end : stop[0]], *lines[stop[1] :]]


def _common_length(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _squeezed(lines: list[str]) -> list[tuple[int, str]]:
    return [(_indent(line), "".join(line.split())) for line in lines]


def _comments(text: str) -> list[str]:
    """Each `#` outside a quoted or plain scalar, with the rest of its line."""
    text = _without_tabs(text)
    characters = list(text)
    for token in YAML().scan(text):
        if token.id == "<scalar>" and token.style not in ("|", ">"):  # a block scalar's header may hold one
            start, end = token.start_mark.index, token.end_mark.index
            characters[start:end] = " " * (end - start)
    return _COMMENT.findall("".join(characters))
