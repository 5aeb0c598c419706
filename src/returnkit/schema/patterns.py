"""ECMA-262 patterns on the engine of jsonschema-rs, within a backtracking budget.

That engine runs a pattern in linear time unless it has a lookaround or a backreference.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import jsonschema_rs
import regress

from returnkit import lazy_re

MAX_BACKTRACKS = 1_000_000
_MAX_WORK = 100_000_000  # backtracks times characters, since each backtrack may rescan the text

_BACKTRACKS = lazy_re.compile(r"\(\?<?[=!]|\\[1-9kbB]")
_TOKEN = lazy_re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\.|\[\^?\]|[\[\]]", re.DOTALL
)
_ESCAPE_CLASS_OR_BAR = lazy_re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\|", re.DOTALL)
# Outside a character class, these mean something else to the engine, or nothing at all.
_RESPELT = {
    r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))",
    r"\B": r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))",
    "[^]": r"[\s\S]",
    "[]": r"[^\s\S]",
}
# ECMA-262's unicode mode forbids escaping these, but every dialect agrees on what it means.
_NEEDLESSLY_ESCAPED = frozenset(" !\"#%&',-:;=@_`~")


class PatternLimitError(Exception):
    """A pattern could not be decided on a text within the budget."""

    def __init__(self, pattern: str, text: str) -> None:
        super().__init__(pattern, text)
        self.pattern = pattern
        self.text = text


def backtracks(pattern: str) -> bool:
    return _BACKTRACKS.search(pattern) is not None


@lru_cache(maxsize=1024)
def respell(pattern: str) -> str:
    """The same ECMA-262 pattern, in the subset that the engine reads correctly."""
    in_class = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal in_class
        text = token[0]
        if token["pair"]:
            return bytes.fromhex(text.replace("\\u", "")).decode("utf-16-be")
        if text[0] == "\\" and text[1] in _NEEDLESSLY_ESCAPED:
            return rf"\x{ord(text[1]):02x}"
        if in_class:
            in_class = text[0] == "\\" or text[-1] != "]"
            return text
        in_class = text == "["
        return _RESPELT.get(text, text)

    return _TOKEN.sub(rewrite, pattern)


def syntax_error(pattern: str, *, unicode: bool = True) -> str | None:
    """Why `pattern` is not an ECMA-262 pattern, with or without the `u` flag, if it is not."""
    # `^` may stand wherever `|` may, and a long list of alternatives overflows the stack of regress.
    flat = _ESCAPE_CLASS_OR_BAR.sub(lambda token: "^" if token[0] == "|" else token[0], pattern)
    try:
        regress.Regex(flat, "u" if unicode else "")
    except regress.RegressError as error:
        return str(error)
    return None


def matches(pattern: str, text: str) -> bool:
    budget = min(MAX_BACKTRACKS, max(_MAX_WORK >> len(text).bit_length(), 16))
    matcher = _matcher(pattern, budget)
    if matcher.is_valid(text):
        return True
    if backtracks(pattern) and any(map(ran_out, matcher.iter_errors(text))):
        raise PatternLimitError(pattern, text)
    return False


def all_match(pattern: str, texts: Sequence[str]) -> bool:
    """Many texts in one call, which is much faster. False also if the pattern backtracks, so needs a budget."""
    return not backtracks(pattern) and _matcher(pattern, MAX_BACKTRACKS, of_items=True).is_valid(list(texts))


def ran_out(error: jsonschema_rs.ValidationError) -> bool:
    """Whether the engine gave up, which it reports much like a mismatch."""
    return type(error.kind).__name__.endswith(("BacktrackLimitExceeded", "RegexEngineFailure"))


@lru_cache(maxsize=1024)
def _matcher(pattern: str, budget: int, *, of_items: bool = False) -> jsonschema_rs.Validator:
    rule = {"pattern": respell(pattern)}
    options = jsonschema_rs.FancyRegexOptions(backtrack_limit=budget)
    return jsonschema_rs.Draft202012Validator(
        {"items": rule} if of_items else rule, pattern_options=options, offline=True
    )
