"""Gets YAML 1.2 events from libyaml, which implements YAML 1.1.

Where the two differ, the character that libyaml would misread is swapped for a private-use one before
parsing, and swapped back in each scalar. The swap is one for one, so offsets do not change. The `check_`
functions reject what libyaml accepts but YAML 1.2 forbids, since other parsers would fail or disagree.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from yaml import AliasEvent, ScalarEvent, YAMLError

from returnkit import lazy_re
from returnkit.problems import Problem, UnusableError
from returnkit.reading import json_model
from returnkit.reading.json_model import RefusedValueError
from returnkit.reading.limits import MAX_DEPTH
from returnkit.reading.source import Block
from returnkit.text import quote

_NO_LIBYAML = (
    "this cannot be read as YAML, because the installed PyYAML was built without libyaml\n"
    "install a build that has it: pip install --force-reinstall --only-binary pyyaml pyyaml"
)

_ONLY_IN_QUOTES = lazy_re.compile("[\x7f-\x84\x86-\x9f\ufffe\uffff]")
_MISREAD_CHARACTER = lazy_re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
# An escaped backslash is matched too, so that the one after it is not taken for the start of an escape.
_SURROGATE_ESCAPE = lazy_re.compile(r"\\(?:\\|(?=u[dD][89a-fA-F][0-9a-fA-F]{2}))")
_QUESTION_MARK_AS_TEXT = lazy_re.compile(r"\?(?<![^\s\[{,]\?)(?=[^\s,\[\]{}])")
_COLON_AS_TEXT = lazy_re.compile(r':(?=[^\s,\[\]{}])(?:(?<=[\[{,]:)|(?<=[\[{,:] :)|(?<="::))')
_NO_CONTENT = lazy_re.compile(r"\ufeff*(?:\.\.\.(?!\S))?[ \t]*(?:#|$)")
_BLANK_LAST_LINE = lazy_re.compile(r"\n +\Z")

# A tab that only separates: on a line with no content, after "- ", or between indentation and a lone value.
_NO_BLOCK_COLLECTION = r"(?![ \t]|[-?:](?:\s|\Z)|.*:(?:\s|\Z))"
_SEPARATING_TABS = (
    rf"(?m)^[ \t]+(?=#|$)|^(?:[ ]|[-?:](?=[ \t]))+\t[ \t]*{_NO_BLOCK_COLLECTION}|\A\s+(?=[\[{{])"
)
_TAB_OPENING_A_LITERAL = r"(?m)\|[-+]? *\n(?: *\n)* +(\t)"


# For the syntax that libyaml accepts and YAML 1.2 forbids.
_PROPERTIES = lazy_re.compile(r"(?:[&!]\S*\s+|#.*\s+)*")
_ANCHOR_NAME = lazy_re.compile(r"(?:!\S*\s+)?[&*]([^\s,\[\]{}]*)")
_LINE_WITH_CONTENT = lazy_re.compile(r"\n( *)(?! )[ \t]*\S")
_BLOCK_SCALAR_HEADER = lazy_re.compile(r"[|>][-+0-9]*")
_GLUED_COMMENT = lazy_re.compile(r",?#")
_TAB_ALLOWANCE = 8  # a tab takes a column without counting as indentation


class EventStream:
    """The events of one block. `next_event` is libyaml's own method unless something had to be swapped."""

    def __init__(self, block: Block, *, fix_tabs: bool = False) -> None:
        if not yaml.__with_libyaml__:
            raise UnusableError([Problem(code="libyaml", file=block.source.name, message=_NO_LIBYAML)])
        self._block = block
        self._placeholders: dict[str, str] = {}
        self._unused = _unused_characters(block.text)
        text = self._mask(block.text)
        self._parser = _libyaml_parser(self._fix_tabs(text) if fix_tabs else text)
        self._originals = {ord(placeholder): original for original, placeholder in self._placeholders.items()}
        self.next_event: Callable[[], Any] = (
            self._restored_event if self._placeholders else self._parser.get_event
        )

    def _placeholder(self, original: str) -> str:
        if original not in self._placeholders:
            placeholder = next(self._unused, None)
            if placeholder is None:
                raise self._block.error("limit", "this is past the limit on private-use characters", 0)
            self._placeholders[original] = placeholder
        return self._placeholders[original]

    def _mask(self, text: str) -> str:
        def swap(match: re.Match[str]) -> str:
            return match[0] if len(match[0]) > 1 else self._placeholder(match[0])

        if "\ufeff" in text:
            text = _blank_byte_order_marks(text)
        if not text.isascii() or "\x7f" in text:
            text = _MISREAD_CHARACTER.sub(swap, text)
        if "\\u" in text:
            text = _SURROGATE_ESCAPE.sub(swap, text)
        if "?" in text:
            text = _QUESTION_MARK_AS_TEXT.sub(swap, text)
        if "[" in text or "{" in text:
            text = _COLON_AS_TEXT.sub(swap, text)
        return text + "\n" if text.endswith(" ") and _BLANK_LAST_LINE.search(text) else text

    def _restored_event(self) -> Any:
        event: Any = self._parser.get_event()
        if type(event) is ScalarEvent and not event.value.isascii():
            try:
                event.value = self._restore(event.value, event.style)
            except RefusedValueError as refusal:
                start, end = span(event)
                raise self._block.error(refusal.code, refusal.message, start, end) from None
        return event

    def _restore(self, text: str, style: str | None) -> str:
        backslash = self._placeholders.get("\\")
        if backslash and style == '"' and backslash in text:
            halves = re.sub(backslash + "u(....)", lambda escape: chr(int(escape[1], 16)), text)
            try:
                text = halves.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise json_model.half_surrogate() from None
        text = text.translate(self._originals)
        if style not in ('"', "'") and (control := _ONLY_IN_QUOTES.search(text)):
            raise control_character(control[0])
        return text

    def _fix_tabs(self, text: str) -> str:
        """Swap the tabs that YAML 1.2 allows and libyaml refuses.

        Whether a tab is content depends on the scalar around it, so a trial parse with every candidate
        swapped finds the scalars, and only the swaps that turn out right are kept.
        """
        swaps = {
            offset: " "
            for run in re.finditer(_SEPARATING_TABS, text)
            for offset in range(*run.span())
            if text[offset] == "\t"
        }
        openers = {match.start(1) for match in re.finditer(_TAB_OPENING_A_LITERAL, text)}
        swaps.update(dict.fromkeys(openers, self._placeholder("\t")))
        scalars = [(0, 0, ""), *_delimited_scalars(_swapped(text, swaps))]

        def is_right(offset: int) -> bool:
            _, end, style = scalars[bisect_right(scalars, (offset + 1,)) - 1]
            return offset < end and style == "|" if offset in openers else offset >= end

        return _swapped(text, {offset: char for offset, char in swaps.items() if is_right(offset)})


def _libyaml_parser(text: str) -> Any:
    return yaml.CBaseLoader(text)


def _blank_byte_order_marks(text: str) -> str:
    """Swap the byte-order marks before and after the document for characters that mean nothing there."""
    lines = text.split("\n")
    content = [index for index, line in enumerate(lines) if not _NO_CONTENT.match(line)] or [len(lines)]
    for index, line in enumerate(lines):
        rest = line.lstrip("\ufeff")
        if marks := len(line) - len(rest):
            if index > content[-1]:  # a line break here could become part of a block scalar
                lines[index] = "#" * marks + rest
            elif index <= content[0] or rest.startswith("---"):
                lines[index] = "\n" * marks + rest
    return "\n".join(lines)


def span(event: Any) -> tuple[int, int]:
    return event.start_mark.index, event.end_mark.index


def control_character(char: str) -> RefusedValueError:
    message = f"YAML cannot hold this control character; write it as \\u{ord(char):04x} inside double quotes"
    return RefusedValueError("syntax", message)


def _unused_characters(text: str) -> Iterator[str]:
    used = set(text)
    used.update(chr(int(code, 16)) for code in re.findall(r"\\U(000[fF][0-9a-fA-F]{4})", text))
    yield from (char for char in map(chr, range(0xF0000, 0xFFFFE)) if char not in used)


def _swapped(text: str, swaps: dict[int, str]) -> str:
    return re.sub("\t", lambda tab: swaps.get(tab.start(), "\t"), text)


def _delimited_scalars(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the span and style of each quoted or block scalar in `text`, up to the first syntax error."""
    parser, depth = _libyaml_parser(text), 0
    try:
        while depth <= MAX_DEPTH + 2 and (event := parser.get_event()):
            kind = type(event).__name__
            depth += kind.endswith("StartEvent") - kind.endswith("EndEvent")
            if isinstance(event, ScalarEvent) and event.style:
                yield *span(event), event.style
    except YAMLError:
        return


def indent_of(block: Block, collection: Any) -> int:
    """Return the column of a block collection's entries."""
    if not (collection.anchor or collection.tag):
        return int(collection.start_mark.column)
    # The event starts at the anchor or tag, and ends at or just after the start of the first entry.
    end = collection.end_mark
    return int(end.column) - (block.text[end.index - 1] == "-")


def check_node(block: Block, event: Any, indent: int, in_flow: bool) -> None:
    start, end = span(event)
    if event.anchor:
        _check_anchor_name(block, event, start)
    if in_flow and start < end and event.start_mark.column <= indent + _TAB_ALLOWANCE:
        line_start = start - event.start_mark.column
        if not block.text[line_start:start].strip(" \t,"):
            _check_indentation(block, max(line_start - 1, 0), start + 1, indent, "brackets")
    if type(event) is not ScalarEvent:
        return
    if event.style in ("|", ">"):
        properties = _PROPERTIES.match(block.text, start)
        if properties and (header := _BLOCK_SCALAR_HEADER.match(block.text, properties.end())):
            check_comment_is_set_off(block, header.end())
    elif event.style or in_flow:
        check_comment_is_set_off(block, end)
        _check_indentation(block, start, end, indent, "quotes" if event.style else "brackets")
        if event.value == "-" and not event.style and block.text[end : end + 1] in tuple(",]}"):
            raise block.error("syntax", 'a lone "-" inside brackets needs quotes', start)


def check_comment_is_set_off(block: Block, offset: int) -> None:
    if glued := _GLUED_COMMENT.match(block.text, offset):
        raise block.error("syntax", 'a comment needs a space before its "#"', glued.end() - 1)


def _check_anchor_name(block: Block, event: Any, start: int) -> None:
    written = _ANCHOR_NAME.match(block.text, start)
    if written and written[1] != event.anchor:
        kind = "alias" if type(event) is AliasEvent else "anchor"
        message = (
            f"YAML readers disagree on where the {kind} name {quote(written[1])} ends; "
            'use only letters, digits, "-" and "_", or put text in quotes'
        )
        raise block.error("syntax", message, *written.span(1))


def _check_indentation(block: Block, start: int, end: int, indent: int, enclosure: str) -> None:
    for line in _LINE_WITH_CONTENT.finditer(block.text, start, end):
        if len(line[1]) <= indent:
            message = (
                f"this line is still inside {enclosure}, so it must be indented with spaces, further than its "
                f"key; or a closing {enclosure[:-1]} is missing before it"
            )
            raise block.error("syntax", message, line.end() - 1)
