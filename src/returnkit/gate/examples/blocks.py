"""Finds the code blocks of a Markdown file that may hold data, with the markers and the prose before them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from markdown_it.token import Token

from returnkit.gate.markdown import block_tokens
from returnkit.problems import Problem
from returnkit.reading.document import Syntax
from returnkit.reading.markdown import LABELS
from returnkit.reading.source import Block, Source

_WITH_COMMENTS = ("jsonc", "json5")
_UNLABELLED = ("", "text", "txt", "plaintext")
_JSON_LINES = ("jsonl", "ndjson")
_OF_A_REPORT = ("markdown", "md")
_DEEPEST_REPORT = 3
_LONGEST_LEAD_IN = 300
_LABEL = re.compile(r"[{.]*([\w+-]*)")
_MARKER = re.compile(r"<!--\s*returnkit\s*:(.{0,100}?)-->", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_OPENS_AS_JSON = re.compile(r'\s*(?:\{|"[^"\n]*"\s*:)')
# On one line, or with each brace on its own line. A closing bracket after it makes it a part of something larger.
_BARE_OBJECT = re.compile(
    r'(?:^[ \t]*\{ ?".*\}|^([ \t]*)\{[ \t]*\n(?:.*\n)*?\1\})[ \t]*$(?!\s*[\]}])', re.MULTILINE
)

Line = tuple[str, int]
"""A line without any list indentation or quote marker, and the offset in the file at which it ends."""


@dataclass(frozen=True, slots=True)
class DataBlock:
    block: Block
    syntax: Syntax
    label: str
    lead_in: str
    """The sentence or the heading just before it."""
    is_marked_invalid: bool

    @property
    def allows_comments(self) -> bool:
        return self.label in _WITH_COMMENTS

    @property
    def is_labelled(self) -> bool:
        return self.label not in _UNLABELLED


@dataclass
class Page:
    source: Source
    blocks: list[DataBlock] = field(default_factory=list)
    skipped_lines: set[int] = field(default_factory=set)
    """The lines of comments, and of the blocks that are marked as skipped."""
    data_lines: set[int] = field(default_factory=set)
    """The lines of the blocks that are labelled as JSON or YAML."""
    problems: list[Problem] = field(default_factory=list)


def read_page(source: Source) -> Page:
    page, texts = Page(source), source.text.split("\n")
    ends = (end - 1 for end in accumulate(len(text) + 1 for text in texts))
    _scan(page, list(zip(texts, ends, strict=True)), depth=0)
    return page


def _scan(page: Page, lines: list[Line], depth: int, is_invalid: bool = False) -> None:
    marker, lead_in = "", ""
    for token in block_tokens("\n".join(text for text, _ in lines)):
        if token.map is None or token.type not in ("html_block", "inline", "fence"):
            continue
        own = lines[slice(*token.map)]
        if marker == "skip" or token.type == "html_block":
            page.skipped_lines.update(page.source.line(end) for _, end in own)
        if token.type == "html_block":
            marker = _marker_in(page, token, own[0])
        elif token.type == "inline":
            if marker != "skip":
                _add_bare_objects(page, own, lead_in, is_invalid or marker == "invalid")
            marker = _marker_in(page, token, own[-1]) if token.content.endswith("-->") else ""
            lead_in = _last_sentence(token.content)
        else:
            if marker != "skip":
                texts = token.content.removesuffix("\n").split("\n")
                content = [(text, end) for text, (_, end) in zip(texts, own[1:], strict=False)]
                _add_fence(page, token, content, lead_in, depth, is_invalid or marker == "invalid")
            marker = lead_in = ""


def _last_sentence(prose: str) -> str:
    return _SENTENCE_END.split(prose[-_LONGEST_LEAD_IN:])[-1]


def _add_bare_objects(page: Page, lines: list[Line], lead_in: str, is_invalid: bool) -> None:
    """Add each JSON object that has lines to itself but no fence: an indented one, or one in <example> tags."""
    paragraph = "\n".join(text for text, _ in lines)
    for found in _BARE_OBJECT.finditer(paragraph):
        first, last = (paragraph.count("\n", 0, offset) for offset in found.span())
        prose = _last_sentence(paragraph[: found.start()]) or lead_in
        block = _block_of(page.source, lines[first : last + 1])
        page.blocks.append(DataBlock(block, "json", "", prose, is_invalid))


def _marker_in(page: Page, comment: Token, line: Line) -> str:
    found = _MARKER.search(comment.content)
    word = found[1].strip() if found else ""
    if found and word not in ("skip", "invalid"):
        message = "this is not a marker\nwrite <!-- returnkit: skip --> or <!-- returnkit: invalid -->"
        text, end = line
        page.problems.append(page.source.block().problem("malformed-marker", message, end - len(text), end))
    return word


def _add_fence(
    page: Page, fence: Token, lines: list[Line], lead_in: str, depth: int, is_invalid: bool
) -> None:
    label = _LABEL.findall(fence.info.strip().lower())[0]
    holds_a_fence = "```" in fence.content or "~~~" in fence.content
    if label in _OF_A_REPORT or (label in _UNLABELLED and holds_a_fence):
        if depth < _DEEPEST_REPORT:
            _scan(page, lines, depth + 1, is_invalid)
    elif label in (*LABELS, *_WITH_COMMENTS, *_JSON_LINES, *_UNLABELLED):
        is_json = label in (*_WITH_COMMENTS, *_JSON_LINES) or _OPENS_AS_JSON.match(fence.content)
        syntax = LABELS.get(label) or ("json" if is_json else "yaml")
        if label not in _UNLABELLED:
            page.data_lines.update(page.source.line(end) for _, end in lines)
        for part in ([line] for line in lines) if label in _JSON_LINES else _documents(lines):
            page.blocks.append(DataBlock(_block_of(page.source, part), syntax, label, lead_in, is_invalid))


def _documents(lines: list[Line]) -> Iterator[list[Line]]:
    """The parts between lines of `---`, which separate alternatives or enclose front matter."""
    groups = groupby(lines, key=lambda line: line[0].rstrip() == "---")
    return (list(group) for is_separator, group in groups if not is_separator)


def _block_of(source: Source, lines: list[Line]) -> Block:
    ends = [end - 1 for end in accumulate(len(text) + 1 for text, _ in lines)]
    return Block(source, "\n".join(text for text, _ in lines), ends, [end for _, end in lines])
