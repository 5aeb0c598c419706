"""The full YAML reader, which builds a JSON value directly from the parser's events."""

from typing import Any

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    MarkedYAMLError,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamEndEvent,
    YAMLError,
)

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading import json_model
from returnkit.reading.document import Document, Outline, ValueWarning
from returnkit.reading.json_model import RefusedValueError, too_deep
from returnkit.reading.limits import MAX_ALIASED_TEXT, MAX_ALIASED_VALUES, MAX_DEPTH
from returnkit.reading.source import Block
from returnkit.reading.yaml import events
from returnkit.reading.yaml.events import EventStream, span
from returnkit.reading.yaml.scalars import (
    CORE_TAG,
    MAY_NOT_BE_TEXT,
    resolve_plain,
    resolve_tagged,
    unknown_tag,
)
from returnkit.text import byte_size, quote

# "#42" or "# 42" reads as part of a sentence; "# a remark" reads as a comment.
_HASH_AS_TEXT = lazy_re.compile(r"#(?:[^\s#]| [0-9])")
_CUT_BY_HASH = lazy_re.compile(rf"[ \t]+({_HASH_AS_TEXT.pattern}.*)")


class NotAMappingError(Exception):
    """The text does not start as a YAML mapping."""


def build_document(block: Block, *, only_mapping: bool = False) -> Document:
    """Read one document. With `only_mapping`, give up early on text that is anything else, such as prose."""
    for fix_tabs in (False, True):
        builder = _Builder(block, EventStream(block, fix_tabs=fix_tabs))
        try:
            value = builder.document(only_mapping)
        except YAMLError as error:
            if fix_tabs or "\t" not in block.text:
                if only_mapping and not builder.has_started and isinstance(error, MarkedYAMLError):
                    raise NotAMappingError from None
                from returnkit.reading.yaml.errors import explain

                raise explain(block, error) from None
        else:
            break
    return Document(value, block, "yaml", lambda: build_outline(block, fix_tabs), builder.warnings)


def build_outline(block: Block, fix_tabs: bool = False) -> Outline:
    outline, anchors = Outline(), {}
    next_event = EventStream(block, fix_tabs=fix_tabs).next_event
    while event := next_event():
        kind = type(event)
        if kind is ScalarEvent:
            anchors[event.anchor] = outline.add_scalar(*span(event), event.value, merges=_is_merge_key(event))
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            anchors[event.anchor] = outline.open(event.start_mark.index, is_list=kind is SequenceStartEvent)
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            outline.close(event.end_mark.index)
        elif kind is AliasEvent:
            outline.add_alias(*span(event), anchors[event.anchor])
    return outline


def _is_merge_key(event: Any) -> bool:
    return bool(event.value == "<<" and not event.style and event.tag is None)


class _Builder:
    def __init__(self, block: Block, events: EventStream) -> None:
        self.block = block
        self.next_event = events.next_event
        self.anchors = Anchors()
        self.steps: list[str | int] = []
        self.warnings: list[ValueWarning] = []
        self.has_started = False
        self.has_hash_as_text = _HASH_AS_TEXT.search(block.text) is not None

    def document(self, only_mapping: bool) -> Any:
        self.next_event()
        root = None if type(self.next_event()) is StreamEndEvent else self.next_event()
        if only_mapping and type(root) is not MappingStartEvent:
            raise NotAMappingError
        if root is None:
            raise self.block.error("no-document", "this is empty; it should hold a YAML document", 0)
        self.has_started = True
        value = self.node(root, indent=-1, in_flow=False)
        self.next_event()
        if type(following := self.next_event()) is not StreamEndEvent:
            message = "a second YAML document starts here; only one is allowed"
            raise self.block.error("several-documents", message, *span(following))
        return value

    def node(self, event: Any, indent: int, in_flow: bool) -> Any:
        """Build the value that starts at `event`, inside a block collection at column `indent`."""
        kind = type(event)
        try:
            if in_flow or event.anchor or (kind is ScalarEvent and event.style):
                events.check_node(self.block, event, indent, in_flow)
            if kind is AliasEvent:
                return self.anchors.expand(event.anchor, MAX_DEPTH - len(self.steps))
            if event.anchor:
                self.anchors.begin(event.anchor)
            value = self.scalar(event) if kind is ScalarEvent else self.collection(event, indent)
        except RefusedValueError as refusal:
            raise self.block.error(refusal.code, refusal.message, *span(event)) from None
        if event.anchor:
            self.anchors.finish(event.anchor, value, event.value if kind is ScalarEvent else None)
        return value

    def scalar(self, event: Any) -> Any:
        value = event.value
        if event.tag is not None:
            value = resolve_tagged(value, event.tag)
        elif event.style:
            return value
        elif value[:1] in MAY_NOT_BE_TEXT:
            value = resolve_plain(value)
        if type(value) is int and abs(value) > json_model.LARGEST_EXACT_INTEGER:
            self.warn("big-integer", json_model.BIG_INTEGER, *span(event))
        if self.has_hash_as_text and not event.style and (type(value) is str or not event.value):
            self.check_for_cut(event)
        return value

    def check_for_cut(self, event: Any) -> None:
        if cut := _CUT_BY_HASH.match(self.block.text, event.end_mark.index):
            message = (
                f'"#" starts a comment, so {quote(cut[1])} is not part of the value; put the value in quotes'
            )
            self.warn("comment-cuts-value", message, *cut.span(1))

    def warn(self, code: str, message: str, start: int, end: int) -> None:
        self.warnings.append(ValueWarning(code, message, start, end, tuple(self.steps)))

    def collection(self, event: Any, indent: int) -> Any:
        is_list = type(event) is SequenceStartEvent
        if event.tag not in (None, "!", CORE_TAG + ("seq" if is_list else "map")):
            raise unknown_tag(event.tag)
        if len(self.steps) == MAX_DEPTH:
            raise json_model.too_deep()
        in_flow = bool(event.flow_style)
        if not in_flow:
            indent = events.indent_of(self.block, event)
        self.steps.append(0)
        value, last = self.sequence(indent, in_flow) if is_list else self.mapping(indent, in_flow)
        self.steps.pop()
        if in_flow:
            events.check_comment_is_set_off(self.block, last.end_mark.index)
        return value

    def sequence(self, indent: int, in_flow: bool) -> tuple[list[Any], Any]:
        items: list[Any] = []
        while type(event := self.next_event()) is not SequenceEndEvent:
            self.steps[-1] = len(items)
            items.append(self.node(event, indent, in_flow))
        return items, event

    def mapping(self, indent: int, in_flow: bool) -> tuple[dict[str, Any], Any]:
        fields: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        offsets: dict[str | None, int] = {}
        while type(event := self.next_event()) is not MappingEndEvent:
            is_usual = type(event) is ScalarEvent and not (in_flow or event.anchor or event.tag)
            key = self.steps[-1] = event.value if is_usual else self.unusual_key(event, indent, in_flow)
            merges = key == "<<" and type(event) is ScalarEvent and _is_merge_key(event)
            slot = None if merges else key
            if slot in offsets:
                raise json_model.duplicate_key(self.block, key, offsets[slot], *span(event))
            offsets[slot] = event.start_mark.index
            value = self.node(self.next_event(), indent, in_flow)
            if merges:
                merged = self.merge(value, event)
            else:
                fields[key] = value
        return merged | fields if merged else fields, event

    def unusual_key(self, event: Any, indent: int, in_flow: bool) -> str:
        key: str | None = None
        if type(event) is AliasEvent:
            self.node(event, indent, in_flow)
            key = self.anchors.text_of(str(event.anchor))
        elif type(event) is ScalarEvent:
            key = event.value
            if event.anchor or event.tag:
                self.node(event, indent, in_flow)
            else:
                events.check_node(self.block, event, indent, in_flow)
        if key is None:
            raise self.collection_as_key(event)
        return key

    def collection_as_key(self, event: Any) -> UnreadableError:
        message = (
            'a key must be text, not a list or a mapping; if this is text, as in "{{name}}", put it in quotes'
        )
        return self.block.error("not-json", message, *span(event))

    def merge(self, value: Any, key_event: Any) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for mapping in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(mapping, dict):
                message = 'the merge key "<<" needs a mapping, or a list of mappings'
                raise self.block.error("syntax", message, *span(key_event))
            merged.update(mapping)
        return merged


class Anchors:
    """The anchors of one document, with a budget that limits how far their aliases can expand."""

    def __init__(self) -> None:
        self._finished: dict[str, tuple[Any, str | None]] = {}
        self._begun: set[str] = set()
        self._values_left = MAX_ALIASED_VALUES
        self._text_left = MAX_ALIASED_TEXT

    def begin(self, name: str) -> None:
        self._finished.pop(name, None)
        self._begun.add(name)

    def finish(self, name: str, value: Any, text: str | None) -> None:
        # An anchor of the same name inside this one was written later, so it takes precedence.
        self._finished.setdefault(name, (value, text))

    def text_of(self, name: str) -> str | None:
        """Return the text of an anchored scalar, or None for a collection."""
        return self._finished[name][1]

    def expand(self, name: str, levels_left: int) -> Any:
        """Return a copy of the anchored value, so that no two parts of a document share a list or a mapping."""
        if name in self._finished:
            return self._copy(self._finished[name][0], levels_left)
        alias = quote("*" + name)
        if name in self._begun:
            raise RefusedValueError(
                "not-json", f"the alias {alias} lies inside its own anchor, so it never ends"
            )
        raise RefusedValueError(
            "syntax", f"{alias} is an alias with no anchor; if it is text, put it in quotes"
        )

    def _copy(self, value: Any, levels_left: int) -> Any:
        self._values_left -= 1
        self._text_left -= len(value) if isinstance(value, str) else 0
        if self._values_left < 0 or self._text_left < 0:
            limit = f"{MAX_ALIASED_VALUES:,} values or {byte_size(MAX_ALIASED_TEXT)} of text"
            raise RefusedValueError("limit", f"the aliases expand past the alias limit of {limit}")
        if not isinstance(value, dict | list):
            return value
        if levels_left == 0:
            raise too_deep()
        if isinstance(value, list):
            return [self._copy(item, levels_left - 1) for item in value]
        self._text_left -= sum(map(len, value))
        return {key: self._copy(item, levels_left - 1) for key, item in value.items()}
