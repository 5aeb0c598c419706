"""Turns libyaml's errors into messages that say how to fix the text."""

from typing import Any

from yaml import YAMLError
from yaml.reader import ReaderError

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.json_model import too_deep
from returnkit.reading.source import Block
from returnkit.reading.yaml.events import control_character
from returnkit.text import printable, quote

_KEY_AND_VALUE = lazy_re.compile(r" *(?:- +)*[^\s\"'].*?: +\S")
_QUOTED_VALUE_BEFORE = lazy_re.compile(r"""(["'\]}]) *\Z""")
_INVISIBLE_SPACE = lazy_re.compile(r"(?m)(?:^ *-?|^(?: *- )* *[\w-]+:)\u00a0")
_REWORDED = {
    "found unknown escape character": "this backslash starts no YAML escape; double it, or use single quotes",
    "did not find expected hexdecimal number": (
        "this backslash starts an escape that needs hex digits; double it, or use single quotes"
    ),
    "block sequence entries are not allowed in this context": (
        '"- " starts a list item, which needs a line of its own; if it is text, put the value in quotes'
    ),
    "mapping keys are not allowed in this context": '"? " starts a key; if it is text, put the value in quotes',
    "did not find expected <document start>": (
        "the YAML document is complete before this; check the indentation, and remove any prose"
    ),
}
_INDICATOR_CONTEXTS = ("alias", "anchor", "tag", "block scalar", "next token")


def explain(block: Block, error: YAMLError) -> UnreadableError:
    if isinstance(error, ReaderError):
        char = chr(error.character)
        return block.error("syntax", control_character(char).message, max(block.text.find(char), 0))
    return _explain_marked(block, error)


def _explain_marked(block: Block, error: Any) -> UnreadableError:
    text, problem, context = block.text, error.problem, error.context or ""
    at = min(error.problem_mark.index, len(text))
    opened = error.context_mark.index if error.context_mark else at
    before = text[text.rfind("\n", 0, at) + 1 : at]

    def syntax(message: str, offset: int = at) -> UnreadableError:
        return block.error("syntax", message, offset)

    if "nesting depth" in problem:  # libyaml reads ahead, and can meet its own limit before we meet ours
        return block.error("limit", too_deep().message, at)
    if text.startswith("\t", at) or "tab character" in problem or (before.isspace() and "\t" in before):
        return syntax("YAML cannot be indented with a tab; use spaces")
    if space := _INVISIBLE_SPACE.search(text, text.rfind("\n", 0, max(at - len(before) - 1, 0)) + 1, at + 1):
        return syntax(
            "this is a no-break space, which YAML takes for text; use a plain space", space.end() - 1
        )
    if "quoted scalar" in context and "unexpected" in problem:
        message = (
            "the quote that opens here never closes; the text was cut off, or the closing quote is missing"
        )
        return block.error("truncated", message, opened)
    if "directive" in context:
        return syntax('"%" at the start of a line is a YAML directive; only %YAML and %TAG are read', opened)
    if "flow" in context:
        if not text[at:].strip():
            return block.error_at_end(
                "truncated", "the text ends inside brackets; it was cut off, or one is missing"
            )
        where = f" that open on line {block.line(opened)}" if opened != at else ""
        return syntax(
            f"the brackets{where} need a comma, a closing bracket or quotes around the text before this"
        )
    if problem == "mapping values are not allowed in this context":
        if _KEY_AND_VALUE.match(before[:1000]) or before.rstrip().endswith(":"):
            return syntax('this value contains ": ", which YAML reads as a new key; put it in quotes')
        return syntax(
            "this line continues the value above it, but has a colon that YAML reads as a new key; "
            "line it up with the other keys, or put the value in quotes"
        )
    if "simple key" in context:
        return syntax(
            'this line is not "key: value"; add ": " after the key, or indent it under its key', opened
        )
    if problem in _REWORDED:
        return syntax(_REWORDED[problem])
    if text.startswith(("```", "~~~"), opened):
        return syntax(
            "a code fence cannot stand inside YAML, unless it is indented in a block scalar", opened
        )
    if context.endswith(_INDICATOR_CONTEXTS):
        return syntax(
            f"a YAML value cannot start with {quote(text[opened])}; put the value in quotes", opened
        )
    if closer := _QUOTED_VALUE_BEFORE.search(before[-100:]):
        return syntax(
            f"the {quote(closer[1])} before this ends the value, but more text follows; "
            "put the whole value in quotes, and escape the quotes inside it"
        )
    if "block" in context and not before.strip():
        return syntax(f"this line does not line up with the entries that start on line {block.line(opened)}")
    return syntax(printable(f"this is not valid YAML: {problem} {context}".strip()))
