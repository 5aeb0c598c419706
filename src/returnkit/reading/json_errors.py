"""Turns the JSON parser's errors into messages that say how to fix the text."""

import re
from json import JSONDecodeError

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.source import Block
from returnkit.text import quote

_CUT_OFF = "the JSON ends before it is complete; it was cut off, or a closing bracket or quote is missing"

# A pattern for the text at which the parser stopped, and the message for it.
_COMMON_MISTAKES = [
    (r"//.*|/\*.*|#.*", "JSON has no comments; remove this one"),
    (
        "[\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb]",
        'this is a curly quote; JSON needs straight double quotes (")',
    ),
    ("'", 'JSON has no single quotes; use double quotes (")'),
    (r"True\b", "True is Python; JSON spells it true"),
    (r"False\b", "False is Python; JSON spells it false"),
    (r"None\b", "None is Python; JSON spells it null"),
    (r"undefined\b", "JSON has no undefined; write null, or leave the field out"),
    (r"\.\.\.|…", "an ellipsis stands where JSON needs the content; write it out in full"),
    ("```+|~~~+", "a code fence cannot stand inside JSON; a closing fence needs its own line"),
    (
        r"[\u00a0\u200b\u2000-\u200a\u202f\u2060\u3000\ufeff]",
        "this is an invisible Unicode space; use a plain one",
    ),
]
_PARTIAL_TOKEN = lazy_re.compile(
    r"(t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4})?\s*\Z"
)
_WORD = lazy_re.compile(r'[^\s,:\[\]{}"]+|.')


def explain(block: Block, error: JSONDecodeError) -> UnreadableError:
    text, at = block.text, error.pos
    if not text.strip():
        return block.error("no-document", "this is empty; it should hold a JSON value", 0)
    is_complete = error.msg == "Extra data"
    if not is_complete and (error.msg.startswith("Unterminated") or _PARTIAL_TOKEN.match(text, at)):
        return block.error_at_end("truncated", _CUT_OFF)
    if error.msg.startswith("Invalid"):
        return block.error("syntax", _explain_string(text, at, error.msg), at)
    if not is_complete and (comma := _trailing_comma(text, at, error.msg)) is not None:
        return block.error("syntax", "JSON allows no trailing comma; remove it", comma)
    for pattern, message in _COMMON_MISTAKES:
        if mistake := re.compile(pattern).match(text, at):
            return block.error("syntax", message, at, mistake.end())
    word = next(_WORD.finditer(text, at))
    return block.error("syntax", _explain_token(text, at, word[0], error.msg), at, word.end())


def _trailing_comma(text: str, at: int, parser_error: str) -> int | None:
    if "trailing comma" in parser_error:  # Python 3.13 points at the comma, earlier ones at the bracket
        return at
    before = text[:at].rstrip()
    return len(before) - 1 if text[at] in "]}" and before.endswith(",") else None


def _explain_string(text: str, at: int, parser_error: str) -> str:
    if "control character" not in parser_error:
        return "this backslash starts no JSON escape; write a literal backslash as \\\\"
    if text[at] != "\n":
        return f"a JSON string cannot hold this control character; write it as {quote(text[at])[1:-1]}"
    if re.search("[\u201d\u2019],? *$", text[max(at - 20, 0) : at]):
        return 'this string ends in a curly quote; JSON needs a straight double quote (")'
    return "this string is not closed on its line; add the closing quote, or write the line break as \\n"


def _explain_token(text: str, at: int, word: str, parser_error: str) -> str:
    previous = text[at - 1 : at]
    if previous.isdigit() and word[0].isalnum() | (word[0] in "._"):
        return "this is not a JSON number (no leading zeros, units or separators); if it is text, put it in quotes"
    if parser_error == "Extra data" and word in ",]}":
        return f"the JSON value is already closed before this {quote(word)}; there is one closing bracket too many"
    if parser_error == "Extra data":
        return f"the JSON value is complete, but {quote(word)} follows it; only one value is allowed"
    if "property name" in parser_error:
        return f"found {quote(word)} where JSON needs a key in double quotes"
    if "':'" in parser_error:
        return f"found {quote(word)} where JSON needs a colon after the key"
    if "','" not in parser_error:
        return f"found {quote(word)} where JSON needs a value; text goes in double quotes"
    if word in "]}":
        return f"this {quote(word)} does not match the bracket that is open"
    if previous == '"' and word != ":":
        return 'the quote before this ends the string; write a quote inside a string as \\"'
    return f"a comma is missing before {quote(word)}"
