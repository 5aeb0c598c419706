"""Parses the Markdown files that the gate reads: changelogs, and briefs with worked examples."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, html_block, lheading, paragraph
from markdown_it.token import Token

_LONGEST_PARAGRAPH = 50  # in lines; a longer one is split, which bounds the search for its end
_INTERRUPTS = ["paragraph", "reference", "blockquote"]


def block_tokens(text: str) -> list[Token]:
    """The blocks of a text, in order. Inline markup is left as it is written."""
    return _parser().parse(text)


@cache
def _parser() -> MarkdownIt:
    # Without "code", a fence that is indented under a tag or a line of prose still counts, as it does for
    # a model. Link references are of no use here, and take quadratic time.
    parser = MarkdownIt("commonmark").disable(["code", "reference", "lheading", "inline", "text_join"])
    parser.block.ruler.at("blockquote", _quote, {"alt": [*_INTERRUPTS, "list"]})
    parser.block.ruler.at("html_block", _comment, {"alt": _INTERRUPTS})
    parser.block.ruler.at("paragraph", _prose)
    return parser


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A quote that ends at the first line without ">". Looking past such lines takes quadratic time."""
    if not _starts_with(state, start, ">"):
        return False
    if not silent:
        end = next((line for line in range(start, end) if not _starts_with(state, line, ">")), end)
    return blockquote(state, start, end, silent)


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only a comment is HTML. A tag such as <example> would hide the fence on its next line."""
    return _starts_with(state, start, "<!--") and html_block(state, start, end, silent)


def _prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A paragraph or an underlined heading, which ends at a fence however far that is indented."""
    limit = min(end, start + _LONGEST_PARAGRAPH)
    end = next((line for line in range(start + 1, limit) if _starts_with(state, line, ("```", "~~~"))), limit)
    last, state.lineMax = state.lineMax, end
    found = lheading(state, start, end, silent) or paragraph(state, start, end, silent)
    state.lineMax = last
    return found


def _starts_with(state: StateBlock, line: int, text: str | tuple[str, ...]) -> bool:
    return state.src.startswith(text, state.bMarks[line] + state.tShift[line])
